"""``Image``: one plane of linear values, and what is known of how it was stored."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from natscene.colour import Channel, parse_channel
from natscene.core.errors import InputError
from natscene.core.summary import Summary, exact_float, for_kernel, summarise
from natscene.image.grid import Grid, Spacing, checked_spacing, geometry
from natscene.image.orientation import upright
from natscene.image.raster import Raster, array_raster
from natscene.image.rounding import Rounding, is_piled_up, sample

MIN_SIDE = 32


class Image:
    """A 2-D field of linear values with its pixel spacing. NaN marks a missing pixel.

    ``np.asarray(image)`` gives the values as floats: float32 where that is exact, else float64.

    Parameters
    ----------
    array
        Real values of any dtype, taken as they are. The image keeps its own copy. An xarray
        ``DataArray`` brings its spacing and unit, and is turned so that y points up and x right.
    spacing, unit
        The size of a pixel, as one number or ``(dy, dx)``, and its unit. Alone, ``unit``
        converts a ``DataArray``'s own spacing.
    pixels_per_degree
        In place of ``spacing`` and ``unit``, for degrees of visual angle.
    mask, nodata
        Pixels where ``mask`` is true, or that equal ``nodata``, are missing. So are NaN,
        infinities and the masked elements of a masked array.
    """

    pixels: np.ndarray
    """Read-only, in the dtype and layout it came in. Kernels take `rows` instead."""
    summary: Summary
    spacing: tuple[float, float] = (1.0, 1.0)
    unit: str = "pixel"
    encoding: str = "linear"
    """What the stored values were decoded from."""

    _flags: frozenset[str] = frozenset()
    _borrowed = False
    # The next two stay None where the pixels themselves are the stored values.
    _rounding: Rounding | None = None
    _clipped: np.ndarray | float | None = None
    """Where the stored values were at full scale, or only the share that was."""

    def __init__(
        self,
        array: ArrayLike,
        *,
        spacing: Spacing | None = None,
        unit: str | None = None,
        pixels_per_degree: float | None = None,
        mask: ArrayLike | None = None,
        nodata: float | None = None,
    ) -> None:
        raster = array_raster(array, mask=mask)
        if isinstance(array, Image):
            is_plain = (array.spacing, array.unit) == ((1.0, 1.0), "pixel")
            grid = Grid() if is_plain else Grid(array.spacing, array.unit)
            raster = replace(raster, grid=grid, flags=array._flags)
        self.spacing, self.unit = geometry(raster.grid, spacing, unit, pixels_per_degree)
        self._load(raster, None, None, nodata, lent=True)
        if isinstance(array, Image):
            self.encoding = array.encoding
            self._rounding, self._clipped = array._rounding, array._clipped
        self._own()

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        *,
        channel_axis: int | None = None,
        encoding: str | float | None = None,
        channel: Channel = None,
        spacing: Spacing | None = None,
        unit: str | None = None,
        pixels_per_degree: float | None = None,
        mask: ArrayLike | None = None,
        nodata: float | None = None,
    ) -> Image:
        """The linear luminance, or one channel, of a grey or colour array.

        Parameters
        ----------
        channel_axis
            The axis of a 3-D array that holds grey, RGB, RGB and opacity, or other bands.
        encoding
            ``"srgb"`` or a gamma decodes floats in [0, 1], uint16 up to 65535, or other whole
            numbers up to 255, to light in [0, 1]. By default values are linear as they are.
        channel
            ``"red"``, ``"green"``, ``"blue"`` or a band's index, in place of luminance,
            ``0.2126 R + 0.7152 G + 0.0722 B``. With an index, no band is taken for opacity.
        spacing, unit, pixels_per_degree, mask, nodata
            As for `Image`.
        """
        raster = array_raster(array, channel_axis, mask=mask)
        raster.override_encoding(encoding)
        if isinstance(channel := parse_channel(channel), int):
            raster = raster.as_bands()
        image = Image.__new__(Image)
        image.spacing, image.unit = geometry(raster.grid, spacing, unit, pixels_per_degree)
        image._load(raster, channel, None, nodata, lent=True)
        image._own()
        return image

    def _load(
        self,
        raster: Raster,
        channel: Channel,
        mask: ArrayLike | None,
        nodata: float | None,
        *,
        lent: bool,
    ) -> None:
        raster = raster.choose(channel)
        gaps = raster.gaps(mask, nodata)
        if raster.encoding is None and raster.colours == 1 and not raster.calibration:
            pixels = upright(raster.values[..., 0], raster.orientation)
            self._borrowed = lent and gaps is None
            if gaps is not None and pixels.dtype.kind == "u":  # As floats, they have no full scale.
                self._clipped = pixels == np.iinfo(pixels.dtype).max
        else:
            decoding = raster.decoding(channel)
            pixels, clipped, is_in_range = decoding.plane(raster.values, raster.orientation)
            if not is_in_range:
                raster.check_range(gaps)
            self._rounding = Rounding(sample(raster.values), decoding)
            # Linear floats have no full scale.
            is_unbounded = raster.encoding is None and raster.values.dtype.kind != "u"
            self._clipped = None if is_unbounded else clipped
        if gaps is not None:
            pixels = np.where(gaps, exact_float(pixels.dtype).type(np.nan), pixels)
        self.encoding = raster.encoding.name if raster.encoding else "linear"
        self._flags = raster.flags
        self._hold(pixels)

    def _hold(self, pixels: np.ndarray) -> None:
        self.pixels = pixels.view()
        self.pixels.setflags(write=False)
        self.summary = summary = summarise(self.pixels)
        if math.isinf(summary.low) or math.isinf(summary.high):
            self._hold(np.where(np.isinf(self.rows()), np.nan, pixels))

    def _own(self) -> None:
        if self._borrowed:
            self.pixels, self._borrowed = self.pixels.copy(), False
            self.pixels.setflags(write=False)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape

    @property
    def valid_fraction(self) -> float:
        return self.summary.count / self.pixels.size

    @property
    def has_gaps(self) -> bool:
        return self.summary.count < self.pixels.size

    @property
    def flags(self) -> frozenset[str]:
        return self._flags | {"gaps"} if self.has_gaps else self._flags

    @cached_property
    def rounding_variance(self) -> float:
        """The share of the variance that is rounding: the mean of step²/12, divided by SD².

        A pixel's step is the change in its linear value from one stored level to the next. The
        share is about 0 for floats that were never rounded, however few values they take.
        """
        return self._known_rounding().variance(self.pixels, self.summary.sd)

    @cached_property
    def saturated_fraction(self) -> float:
        """The share of the valid pixels that are clipped from above.

        Those are the pixels with a stored colour at full scale, or else the pixels at the highest
        value if they pile up there, as at a sensor's ceiling.
        """
        if isinstance(self._clipped, float):
            return self._clipped
        count = 0
        if self._clipped is not None:
            clipped = self._clipped & ~np.isnan(self.pixels) if self.has_gaps else self._clipped
            count = int(np.count_nonzero(clipped))
        if self.summary.at_high > count and self._has_ceiling():
            count = self.summary.at_high
        return count / max(self.summary.count, 1)

    def _has_ceiling(self) -> bool:
        summary = self.summary
        if self.pixels.dtype.kind == "u" and summary.high == np.iinfo(self.pixels.dtype).max:
            return True
        share = summary.at_high / self.pixels.size
        return share > 1e-3 and is_piled_up(self.pixels, summary.high, share)

    def _known_rounding(self) -> Rounding:
        return self._rounding or Rounding(sample(self.pixels))

    def crop(self, rows: slice, columns: slice) -> Image:
        """A part of the image, without a copy, that knows its own rounding and saturation."""
        if {rows.step, columns.step} - {None, 1}:
            raise InputError("a crop takes every row and column: its slices have no step")
        part = self._with_pixels(self.pixels[rows, columns])
        if isinstance(self._clipped, np.ndarray):
            part._clipped = self._clipped[rows, columns]
        return part

    def derive(
        self, pixels: ArrayLike, *, spacing: Spacing | None = None, averaged: float | None = None
    ) -> Image:
        """An image of ``pixels``, not copied, that were made from this one's by resampling.

        It keeps the unit, encoding, flags, rounding steps and saturated fraction.

        Parameters
        ----------
        spacing
            The new pixels' size; by default the same.
        averaged
            How many old pixels each new one averages; by default the ratio of their areas.
        """
        derived = self._with_pixels(pixels)
        if spacing is not None:
            derived.spacing = checked_spacing(spacing)
        averaged = averaged or math.prod(derived.spacing) / math.prod(self.spacing)
        known = self._known_rounding()
        derived._rounding = replace(known, averaged=known.averaged * max(averaged, 1.0))
        derived._clipped = self.saturated_fraction
        return derived

    def _twin(self) -> Image:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def _with_pixels(self, pixels: ArrayLike) -> Image:
        image = self._twin()
        for stale in ("rounding_variance", "saturated_fraction"):
            image.__dict__.pop(stale, None)
        image._hold(array_raster(pixels).values[..., 0])
        image._borrowed = self._borrowed and np.may_share_memory(image.pixels, self.pixels)
        return image

    def rows(self, strip: slice = slice(None), dtype: type | None = None) -> np.ndarray:
        """Rows as read-only contiguous floats: by default float32 where that is exact."""
        return for_kernel(self.pixels[strip], dtype)

    def snapshot(self) -> Image:
        """An image that is safe to keep: the caller may refill an array that it only lent."""
        if not self._borrowed:
            return self
        kept = self._twin()
        kept._own()
        return kept

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels, dtype=dtype or exact_float(self.pixels.dtype), copy=copy)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.pixels.setflags(write=False)

    def __repr__(self) -> str:
        return (
            f"Image(shape={self.shape}, spacing={self.spacing}, unit={self.unit!r}, "
            f"encoding={self.encoding!r}, flags={{{', '.join(sorted(self.flags))}}})"
        )


ImageLike = Image | ArrayLike


def from_raster(
    raster: Raster,
    *,
    channel: Channel = None,
    mask: ArrayLike | None = None,
    nodata: float | None = None,
    lent: bool = False,
) -> Image:
    """The image of ``raster``, on its own grid. Unless they are only lent, it keeps the values."""
    image = Image.__new__(Image)
    image.spacing, image.unit = geometry(raster.grid, None, None, None)
    image._load(raster, channel, mask, nodata, lent=lent)
    return image


def as_image(source: ImageLike) -> Image:
    """``source`` as an image that can be analysed. A bare array is borrowed, not copied."""
    if isinstance(source, Image):
        image = source
    elif (
        type(source) is np.ndarray and source.dtype.kind == "f" and source.ndim == 2 and source.size
    ):
        image = Image.__new__(Image)  # It declares nothing, so there is nothing to apply.
        image._borrowed = True
        image._hold(source)
    else:
        image = from_raster(array_raster(source), lent=True)
    if min(image.shape) < MIN_SIDE:
        height, width = image.shape
        raise InputError(
            f"the image is too small: {height} x {width} pixels, where each side needs {MIN_SIDE}"
        )
    if image.summary.count == 0:
        raise InputError("every pixel is missing (NaN, infinite, masked or transparent)")
    if image.summary.low == image.summary.high:
        raise InputError(f"the image is constant: every pixel is {image.summary.low:g}")
    return image
