"""Stored values with all that is declared about them, and their reduction to one plane."""

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from natscene.colour import COLOUR_NAMES, LUMINANCE, Channel, Encoding, parse_encoding
from natscene.core.errors import InputError
from natscene.core.summary import exact_float
from natscene.image.coordinates import is_labelled, labelled_grid
from natscene.image.decoding import Calibration, Decoding
from natscene.image.grid import Grid
from natscene.image.orientation import as_stored, upright
from natscene.image.weighing import HIGHEST_SIGNAL, LOWEST_SIGNAL

ASSUMED = frozenset({"assumed_encoding"})
_UNDECLARED = Grid()
_BANDS_LAST = ((1, 2, 0), (0, 2, 1), (0, 1, 2))
_COLOURS_BY_BANDS = {1: 1, 3: 3, 4: 3}
_NODATA_ATTRIBUTES = "_FillValue", "missing_value", "nodata"


@dataclass(eq=False, slots=True)
class Raster:
    """Pixels as a file or an array stores them. Whoever makes one fills in what is declared."""

    values: np.ndarray
    """Rows, columns, bands."""
    colours: int = 1
    """The leading bands are grey (1), red, green and blue (3), or not colours at all (0)."""
    has_alpha: bool = False
    """Whether the band after the colours is opacity."""
    encoding: Encoding | None = None
    """None: the values are linear as they are."""
    white: float | None = None
    """The value at full scale, where it is not the dtype's."""
    orientation: int = 1
    """As in Exif."""
    missing: np.ndarray | None = None
    nodata: float | None = None
    grid: Grid = _UNDECLARED
    flags: frozenset[str] = frozenset()
    calibration: Calibration | None = None
    """From the stored values to the file's own unit, in place of an encoding."""

    @property
    def full_scale(self) -> float:
        dtype = self.values.dtype
        if self.white is not None or dtype.kind in "bf":
            return self.white or 1.0
        return 65535.0 if dtype.kind == "u" and dtype.itemsize == 2 else 255.0

    def choose(self, channel: Channel) -> Raster:
        """The bands that ``channel`` needs."""
        if isinstance(channel, int):
            count = self.colours or self.values.shape[2]
            if channel >= count:
                raise InputError(f"there is no channel {channel}: the last band is {count - 1}")
            if not self.colours:
                values = self.values[..., channel, None]
                calibration = self.calibration and (self.calibration[channel],)
                return replace(self, values=values, colours=1, calibration=calibration)
        if not self.colours:
            raise InputError(
                f"it has {self.values.shape[2]} bands that are not declared to be colours; "
                "choose one with channel=, counting from 0"
            )
        return self

    def decoding(self, channel: Channel = None) -> Decoding:
        """From the bands that `choose` kept, to luminance or to ``channel``."""
        weights: tuple[float, ...] = LUMINANCE if self.colours == 3 else (1.0,)
        if channel is not None and self.colours == 3:
            weights = tuple(float(channel in names) for names in enumerate(COLOUR_NAMES))
        return Decoding(self.encoding, self.full_scale, weights, self.calibration)

    def as_bands(self) -> Raster:
        """With no band taken for a colour or for opacity."""
        return replace(self, colours=0, has_alpha=False)

    def override_encoding(self, encoding: str | float | None) -> None:
        """Put the user's ``encoding=`` in place of what was declared or assumed."""
        if encoding is not None:
            self.encoding, self.flags = parse_encoding(encoding), self.flags - ASSUMED

    def gaps(self, mask: ArrayLike | None, nodata: float | None) -> np.ndarray | None:
        """Where upright pixels are missing, transparent, masked, or no-data in every colour."""
        layers = [] if self.missing is None else [self.missing]
        for value in (self.nodata, nodata):
            if value is not None:
                equal = _equal_to(self.values[..., : self.colours], value)
                layers.append(np.logical_and.reduce(equal, axis=2))
        if self.has_alpha:
            layers.append(self.values[..., self.colours] == 0)
        if mask is not None:
            shape = upright(self.values, self.orientation).shape[:2]
            layers.append(as_stored(_checked_mask(mask, shape), self.orientation))
        layers = layers and [layer for layer in layers if layer.any()]
        return upright(np.logical_or.reduce(layers), self.orientation) if layers else None

    def check_range(self, gaps: np.ndarray | None) -> None:
        """Refuse to put values through a curve when their scale is evidently another."""
        kind, size = self.values.dtype.kind, self.values.itemsize
        if self.encoding is None or self.encoding.curve == 1 or (kind in "bu" and size <= 2):
            return
        values = upright(self.values[..., : self.colours], self.orientation)
        values = values if gaps is None else values[~gaps]
        low, high = _span(values)
        if not (math.isfinite(low) and math.isfinite(high)):
            low, high = _span(values[np.isfinite(values)])
        lowest, highest = (LOWEST_SIGNAL, HIGHEST_SIGNAL) if kind == "f" else (0, self.full_scale)
        if low < lowest or high > highest:
            raise InputError(
                f"{self.encoding.name} values of type {self.values.dtype.name} run from 0 to "
                f"{self.full_scale:g}, but these span {low:g} to {high:g}; rescale them, or "
                'pass encoding="linear" to take them as they are'
            )


def array_raster(array: Any, channel_axis: int | None = None, *, mask: Any = None) -> Raster:
    """A view of an array given in Python. Three bands are colours, and a fourth is opacity.

    ``mask`` is laid out as the array is, before any turning.
    """
    values = _numbers(array)
    if channel_axis is None:
        _check_plane(values)
        values = values[..., None]
    elif values.ndim == 3 and values.size and channel_axis in range(-3, 3):
        values = values.transpose(_BANDS_LAST[channel_axis])
    else:
        raise InputError(f"channel_axis={channel_axis} does not fit the shape {values.shape}")
    count = values.shape[2]
    raster = Raster(np.asarray(values), _COLOURS_BY_BANDS.get(count, 0), count == 4)
    if values.dtype.type is np.uint8:
        raster.flags = ASSUMED
    if np.ma.is_masked(values):
        raster.missing = np.ma.getmaskarray(values).max(axis=2)
    if is_labelled(array):
        banded = None if channel_axis is None else array.dims[channel_axis]
        sides = [name for name in array.dims if name != banded]
        raster.grid, raster.orientation = labelled_grid(array, *sides)
        if is_labelled(mask) and set(mask.dims) == set(sides):
            mask = mask.transpose(*sides)
        for nodata in map(array.attrs.get, _NODATA_ATTRIBUTES):
            if isinstance(nodata, Real):
                _add_missing(raster, _equal_to(values, float(nodata)).all(axis=2))
    if mask is not None:
        _add_missing(raster, _checked_mask(mask, values.shape[:2]))
    return raster


def _add_missing(raster: Raster, absent: Any) -> None:
    raster.missing = absent if raster.missing is None else raster.missing | absent


def _span(values: np.ndarray) -> tuple[float, float]:
    """The extremes, taken with 0."""
    return np.minimum.reduce(values, None, initial=0), np.maximum.reduce(values, None, initial=0)


def _numbers(array: Any) -> np.ndarray:
    if type(array) is np.ndarray and array.dtype.kind in "buif":
        return array
    if getattr(array, "mode", None) in ("P", "PA", "CMYK", "YCbCr", "LAB", "HSV"):
        raise InputError(f"a Pillow image of mode {array.mode} does not hold light; use ns.read")
    try:
        values = array if np.ma.isMaskedArray(array) else np.asarray(array)
    except (ValueError, TypeError) as error:
        raise InputError(f"expected an array of numbers: {error}") from error
    if values.dtype.kind == "c":
        raise InputError("the array is complex; pass its real part or its modulus")
    if values.dtype.kind not in "buif":
        hint = "; to open a file, use ns.read" if values.ndim == 0 else f" of {values.dtype}"
        raise InputError(f"expected an array of numbers, not {type(array).__name__}{hint}")
    return values


def _check_plane(values: np.ndarray) -> None:
    if values.ndim == 3:
        raise InputError(
            f"the array is 3-D, of shape {values.shape}; convert a colour image with "
            'Image.from_array(a, channel_axis=-1, encoding="srgb")'
        )
    if values.ndim != 2 or values.size == 0:
        raise InputError(f"expected a 2-D array with pixels, not one of shape {values.shape}")


def _checked_mask(mask: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    if np.shape(mask) != shape:
        raise InputError(f"the mask has shape {np.shape(mask)} and the image {shape}")
    return np.asarray(mask, dtype=bool)


def _equal_to(values: np.ndarray, nodata: float) -> np.ndarray:
    """Where ``values`` hold ``nodata`` as their dtype would store it."""
    if not isinstance(nodata, Real):
        raise InputError(f"nodata must be a number, not {nodata!r}")
    if values.dtype.kind != "f":
        return values == nodata
    largest = float(np.finfo(exact_float(values.dtype)).max)
    if abs(abs(float(nodata)) / largest - 1) < 1e-5:  # It is often printed to six digits.
        return np.sign(nodata) * values >= largest * (1 - 1e-5)
    with np.errstate(over="ignore"):
        return values == values.dtype.type(nodata)
