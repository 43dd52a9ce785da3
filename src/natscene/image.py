"""``Image``, and the one place where input is checked."""

import copy
import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from natscene.core.errors import InputError
from natscene.core.summary import Summary, exact_float, for_kernel, summarise

MIN_SIDE = 32
Spacing = float | tuple[float, float]

FLAG_MEANINGS = {
    "assumed_encoding": "No encoding was declared, so one was assumed; set encoding to change it.",
    "gaps": "Some pixels are missing.",
}


class Image:
    """A 2-D field of linear values with its pixel spacing. NaN marks a missing pixel.

    Parameters
    ----------
    array
        Real values of any dtype, taken as they are. The image keeps its own copy.
    spacing, unit
        The size of a pixel, as one number or ``(dy, dx)``, and its unit.
    pixels_per_degree
        In place of ``spacing`` and ``unit``, for degrees of visual angle.
    mask, nodata
        Pixels where ``mask`` is true, or that equal ``nodata``, are missing.
    """

    pixels: np.ndarray
    """Read-only, in the dtype and layout it came in. Kernels take `rows` instead."""
    spacing: tuple[float, float]
    unit: str
    encoding: str
    """What the stored values were decoded from."""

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
        self.spacing, self.unit = _geometry(spacing, unit, pixels_per_degree)
        self._hold(np.array(_with_gaps(_plane(array), mask, nodata)))
        self._borrowed = False

    @classmethod
    def _borrow(cls, array: ArrayLike) -> "Image":
        image = cls.__new__(cls)
        image.spacing, image.unit = _geometry(None, None, None)
        image._hold(_with_gaps(_plane(array), None, None))
        image._borrowed = True
        return image

    def _hold(self, pixels: np.ndarray) -> None:
        self.encoding = "linear"
        self._assumed_encoding = pixels.dtype == np.uint8
        self.summary: Summary = summarise(pixels)
        if math.isinf(self.summary.low) or math.isinf(self.summary.high):
            pixels = np.where(np.isinf(pixels), np.nan, pixels)
            self.summary = summarise(pixels)
        self.pixels = pixels.view()
        self.pixels.flags.writeable = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def valid_fraction(self) -> float:
        return self.summary.count / self.pixels.size

    @property
    def has_gaps(self) -> bool:
        return self.summary.count < self.pixels.size

    @property
    def flags(self) -> frozenset[str]:
        raised = {"assumed_encoding": self._assumed_encoding, "gaps": self.has_gaps}
        return frozenset(flag for flag, is_raised in raised.items() if is_raised)

    @cached_property
    def rounding_variance(self) -> float:
        """Mean of step²/12 over the pixels, as a share of their variance; about 0 if unrounded.

        A pixel's step is the distance to the nearest other level in a sample of the image.
        """
        stride = max(1, math.isqrt(self.pixels.size // 8192))
        sample = self.pixels[::stride, ::stride].astype(np.float64)
        levels, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
        if len(levels) < 2 or len(levels) > counts.sum() / 2:
            return 0.0
        between = np.diff(levels) / self.summary.sd
        steps = np.minimum(np.append(between, np.inf), np.append(np.inf, between))
        return float(np.average(steps**2, weights=counts) / 12)

    def rows(self, strip: slice = slice(None), dtype: type | None = None) -> np.ndarray:
        """Rows as read-only contiguous floats: by default float32 where that is exact."""
        return for_kernel(self.pixels[strip], dtype)

    def snapshot(self) -> "Image":
        """An image that is safe to keep: the caller may refill an array that it only lent."""
        if not self._borrowed:
            return self
        kept = copy.copy(self)
        kept.pixels, kept._borrowed = self.pixels.copy(), False
        kept.pixels.flags.writeable = False
        return kept

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels, dtype=dtype or exact_float(self.pixels.dtype), copy=copy)

    def __repr__(self) -> str:
        return (
            f"Image(shape={self.shape}, spacing={self.spacing}, unit={self.unit!r}, "
            f"encoding={self.encoding!r}, flags={{{', '.join(sorted(self.flags))}}})"
        )


ImageLike = Image | ArrayLike


def as_image(source: ImageLike) -> Image:
    """``source`` as an image that can be analysed. A bare array is borrowed, not copied."""
    image = source if isinstance(source, Image) else Image._borrow(source)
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


def _plane(array: Any) -> np.ndarray:
    plane = np.asanyarray(array)
    if plane.dtype.kind == "c":
        raise InputError("the array is complex; pass its real part or its modulus")
    if plane.dtype.kind not in "buif":
        raise InputError(f"expected an array of numbers, not {type(array).__name__}")
    if plane.ndim == 3:
        raise InputError(
            f"the array is 3-D, of shape {plane.shape}; convert a colour image with "
            'Image.from_array(a, channel_axis=-1, encoding="srgb")'
        )
    if plane.ndim != 2 or plane.size == 0:
        raise InputError(f"expected a 2-D array with pixels, not one of shape {plane.shape}")
    return plane


def _with_gaps(plane: np.ndarray, mask: ArrayLike | None, nodata: float | None) -> np.ndarray:
    values, missing = np.asarray(plane), np.ma.getmask(plane)
    if mask is not None:
        if np.shape(mask) != plane.shape:
            raise InputError(f"the mask has shape {np.shape(mask)} and the image {plane.shape}")
        missing = missing | np.asarray(mask, dtype=bool)
    if nodata is not None:
        missing = missing | (values == nodata)
    if not missing.any():
        return values
    return np.where(missing, exact_float(values.dtype).type(np.nan), values)


def _geometry(
    spacing: Spacing | None, unit: str | None, pixels_per_degree: float | None
) -> tuple[tuple[float, float], str]:
    if pixels_per_degree is not None:
        if spacing is not None or unit is not None or not pixels_per_degree > 0:
            raise InputError("pixels_per_degree must be positive, and replaces spacing and unit")
        spacing, unit = 1 / pixels_per_degree, "deg"
    steps = np.atleast_1d(np.asarray(1.0 if spacing is None else spacing, dtype=float))
    if steps.shape not in ((1,), (2,)) or not np.all(np.isfinite(steps) & (steps > 0)):
        raise InputError(f"spacing must be one positive number or (dy, dx), not {spacing}")
    return (float(steps[0]), float(steps[-1])), unit or ("pixel" if spacing is None else "unit")
