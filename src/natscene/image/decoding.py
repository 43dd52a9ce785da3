"""Stored bands to one plane of linear values, in a single pass."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from natscene.colour import Encoding
from natscene.core.kernels import kernel
from natscene.core.summary import exact_float, for_kernel
from natscene.core.threads import map_threads, strips
from natscene.image.orientation import as_stored, upright

_STRIP_PIXELS = 1 << 17


@dataclass(frozen=True)
class Decoding:
    """``Σ weights · encoding.decode(values / white)`` over the leading one or three bands.

    With no encoding, the values are weighted as they are stored.
    """

    encoding: Encoding | None
    white: float
    weights: tuple[float, ...]

    def light(self, values: np.ndarray) -> np.ndarray:
        """The linear bands, before they are weighted."""
        bands = values[..., : len(self.weights)].astype(exact_float(values.dtype), copy=False)
        if self.encoding is None:
            return bands
        with np.errstate(invalid="ignore", over="ignore"):  # Infinities become gaps later.
            return self.encoding.decode(bands if self.white == 1 else bands / self.white)

    def plane(self, values: np.ndarray, orientation: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The upright plane, and where a band that it draws on is at full scale."""
        plane = np.empty(upright(values, orientation).shape[:2], exact_float(values.dtype))
        target, clipped = as_stored(plane, orientation), np.empty(values.shape[:2], bool)
        has_tables = self._has_tables(values.dtype)
        fill = self._fill_from_tables if has_tables else self._fill_directly
        pixels = _STRIP_PIXELS if has_tables else _STRIP_PIXELS // 8  # That makes temporaries.

        def decode(strip: slice) -> None:
            if orientation == 1:
                fill(values[strip], target[strip], clipped[strip])
            else:  # Turned while the strip is still in the cache.
                part = np.empty(clipped[strip].shape, plane.dtype)
                fill(values[strip], part, clipped[strip])
                target[strip] = part

        map_threads(decode, strips(len(values), max(32, pixels // values.shape[1])))
        return plane, upright(clipped, orientation)

    def _has_tables(self, dtype: np.dtype) -> bool:
        is_separable = self.encoding is None or self.encoding.is_separable
        return dtype.kind == "u" and dtype.itemsize <= 2 and is_separable

    def _fill_from_tables(self, values: np.ndarray, out: np.ndarray, clipped: np.ndarray) -> None:
        if values.flags.c_contiguous:
            step, bands = values.shape[2], [values.ravel()[at:] for at in range(len(self.weights))]
        else:  # Most often a plane for each band, which then needs no copy.
            step, bands = 1, [values[..., at].ravel() for at in range(len(self.weights))]
        red, green, blue = ([for_kernel(band, band.dtype.type) for band in bands] * 3)[:3]
        tables = _tables(self, 256**values.itemsize)
        tops = tuple(int(self.white) if weight else 1 << 16 for weight in (self.weights * 3)[:3])
        _look_up((red, green, blue), step, tables, tops, out.ravel(), clipped.ravel())

    def _fill_directly(self, values: np.ndarray, out: np.ndarray, clipped: np.ndarray) -> None:
        light = self.light(values)
        out[:], clipped[:] = 0, False
        for band, weight in enumerate(self.weights):
            if weight:
                with np.errstate(invalid="ignore"):
                    out += weight * light[..., band]
                clipped |= values[..., band] == self.white


@lru_cache(maxsize=16)
def _tables(decoding: Decoding, size: int) -> np.ndarray:
    """What each code of each band adds to the plane."""
    count = len(decoding.weights)
    alone = np.eye(count)[:, None, :] * np.arange(size)[:, None]
    tables = np.einsum("ijk,k", decoding.light(alone), decoding.weights)
    tables[1:] -= tables[1:, :1]  # Black, which need not be 0, counts once.
    return np.ascontiguousarray(tables)


@kernel
def _look_up(
    bands: tuple[np.ndarray, np.ndarray, np.ndarray],
    stride: int,
    tables: np.ndarray,
    tops: tuple[int, ...],
    out: np.ndarray,
    clipped: np.ndarray,
) -> None:
    reds, greens, blues = bands
    step = np.uint64(stride)  # Unsigned indices spare the test for negative ones.
    if len(tables) == 1:
        for pixel in range(np.uint64(out.size)):
            grey = reds[pixel * step]
            out[pixel] = tables[0, grey]
            clipped[pixel] = grey >= tops[0]
        return
    for pixel in range(np.uint64(out.size)):
        at = pixel * step
        red, green, blue = reds[at], greens[at], blues[at]
        out[pixel] = tables[0, red] + tables[1, green] + tables[2, blue]
        clipped[pixel] = (red >= tops[0]) | (green >= tops[1]) | (blue >= tops[2])
