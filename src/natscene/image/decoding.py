"""Stored bands to one plane of linear values, in a single pass."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from natscene.colour import SRGB, Encoding
from natscene.core.summary import exact_float, for_kernel
from natscene.core.threads import aligned_strips, map_threads, strips
from natscene.image.orientation import as_stored, upright
from natscene.image.weighing import look_up, weigh_srgb

_STRIP_PIXELS = 1 << 17

Fill = Callable[[np.ndarray, np.ndarray, np.ndarray], bool | None]
"""From stored values, fills contiguous arrays with their light and with where they are clipped.

True if it saw on the way that all are within a signal's range.
"""

Calibration = tuple[tuple[float, float], ...]
"""The scale and offset of each band."""


class Decoding(NamedTuple):
    """``Σ weights · encoding.decode(values / white)`` over the leading one or three bands.

    With no encoding, the values are weighted as they are stored, or as they are calibrated.
    """

    encoding: Encoding | None
    white: float
    weights: tuple[float, ...]
    calibration: Calibration | None = None

    def light(self, values: np.ndarray) -> np.ndarray:
        """The linear bands, before they are weighted."""
        bands = values[..., : len(self.weights)].astype(exact_float(values.dtype), copy=False)
        if self.calibration:
            scales, offsets = np.transpose(self.calibration[: len(self.weights)])
            with np.errstate(invalid="ignore", over="ignore"):
                return bands * scales + offsets
        if self.encoding is None:
            return bands
        with np.errstate(invalid="ignore", over="ignore"):  # Infinities become gaps later.
            return self.encoding.decode(bands if self.white == 1 else bands / self.white)

    def precise_light(self, values: np.ndarray) -> np.ndarray:
        """`light` in float64, as a new array."""
        count = len(self.weights)
        is_tabled = _are_codes(values.dtype) and values.size > 256**values.itemsize
        if count > 1 or not is_tabled:
            return self.light(values[..., :count].astype(float))
        table, light = _tables(self, 256**values.itemsize)[0], np.empty((*values.shape[:2], 1))
        for strip in aligned_strips(*values.shape[:2], _STRIP_PIXELS // 8, 1):
            table.take(values[strip, :, :1], out=light[strip], mode="clip")
        return light

    def plane(
        self, values: np.ndarray, orientation: int = 1
    ) -> tuple[np.ndarray, np.ndarray, bool | None]:
        """The upright plane, where a band that it draws on is at full scale, and `Fill`'s word."""
        fill, pixels = _method(self, values.dtype)
        clipped = np.empty(values.shape[:2], bool)
        real = float if self.calibration else exact_float(values.dtype)
        plane = np.empty(upright(clipped, orientation).shape, real)
        if orientation == 1 and plane.size <= pixels:
            return plane, clipped, fill(values, plane, clipped)
        target = as_stored(plane, orientation)

        def decode(strip: slice) -> bool | None:
            if orientation == 1:
                return fill(values[strip], target[strip], clipped[strip])
            part = np.empty(clipped[strip].shape, plane.dtype)
            is_in_range = fill(values[strip], part, clipped[strip])
            target[strip] = part  # Turned while the strip is still in the cache.
            return is_in_range

        in_range = map_threads(decode, strips(len(values), max(32, pixels // values.shape[1])))
        return plane, upright(clipped, orientation), all(in_range)


@lru_cache(maxsize=16)
def _method(decoding: Decoding, dtype: np.dtype) -> tuple[Fill, int]:
    """How to decode values of this type, and how many pixels at a time."""
    encoding, white, weights, calibration = decoding
    if _are_codes(dtype) and not calibration and (encoding is None or encoding.is_separable):
        size = 256**dtype.itemsize
        unclipped = np.array([min(white, size) - 1 if w else size - 1 for w in weights], dtype.type)
        tables = _tables(decoding, size)
        return partial(_fill_by_kernel, look_up, dtype.type, (tables, unclipped)), _STRIP_PIXELS
    if dtype.kind == "f" and (encoding, white) == (SRGB, 1):
        real = exact_float(dtype)
        return partial(_fill_by_kernel, weigh_srgb, real, (np.array(weights, real),)), _STRIP_PIXELS
    return partial(_fill_directly, decoding), _STRIP_PIXELS // 8  # That makes temporaries.


def _are_codes(dtype: np.dtype) -> bool:
    """Whether a table can hold every value."""
    return dtype.kind == "u" and dtype.itemsize <= 2


@lru_cache(maxsize=16)
def _tables(decoding: Decoding, size: int) -> np.ndarray:
    """What each code of each band adds to the plane."""
    count = len(decoding.weights)
    alone = np.eye(count)[:, None, :] * np.arange(size)[:, None]
    tables = np.einsum("ijk,k", decoding.light(alone), decoding.weights)
    tables[1:] -= tables[1:, :1]  # Black, which need not be 0, counts once.
    return np.ascontiguousarray(tables)


def _fill_by_kernel(
    weigh: Callable[..., bool | None],
    dtype: np.dtype | type,
    constants: tuple[np.ndarray, ...],
    values: np.ndarray,
    out: np.ndarray,
    clipped: np.ndarray,
) -> bool | None:
    step, band_step = values.shape[2], 1
    if step > 4 or not values.flags.c_contiguous:  # Most often there is a plane for each band.
        values, step, band_step = values.transpose(2, 0, 1)[:3], 1, out.size
    flat = for_kernel(values, dtype).ravel()
    return weigh(flat, step, band_step, *constants, out.ravel(), clipped.ravel())


def _fill_directly(
    decoding: Decoding, values: np.ndarray, out: np.ndarray, clipped: np.ndarray
) -> None:
    light = decoding.light(values)
    out[:], clipped[:] = 0, False
    for band, weight in enumerate(decoding.weights):
        if weight:
            with np.errstate(invalid="ignore", over="ignore"):
                out += weight * light[..., band]
            clipped |= values[..., band] == decoding.white
