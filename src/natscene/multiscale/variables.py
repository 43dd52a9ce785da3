"""The samples that ε_r averages: squared differences, |∇l| or the pixels themselves."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.image import Image


@dataclass(frozen=True, eq=False)
class Field:
    """One kind of sample, and the window that averages it."""

    name: str
    margin: tuple[int, int]
    """The field has this many rows and columns fewer than the image."""
    degree: int
    """Multiplying the image by g multiplies the samples by ``g**degree``."""
    axes: tuple[int, ...]
    """The axes along which a window extends: one for a line, both for a box."""

    def shape(self, image_shape: tuple[int, ...]) -> tuple[int, int]:
        return image_shape[0] - self.margin[0], image_shape[1] - self.margin[1]

    def samples(
        self,
        pixels: np.ndarray,
        gain: float = 1.0,
        columns: slice = slice(None),
        out: np.ndarray | None = None,
    ) -> np.ndarray:
        """The float64 samples of ``gain * pixels``, NaN where one touches a missing pixel.

        ``pixels`` comes from `Image.rows`. ``columns`` picks some of the field's columns, and
        ``out`` is a flat buffer to reuse.
        """
        height, width = self.shape(pixels.shape)
        first, last, _ = columns.indices(width)
        shape = max(height, 0), max(last - first, 0)
        out = np.empty(shape) if out is None else out[: shape[0] * shape[1]].reshape(shape)
        if self.degree == 2:
            _squared_differences(pixels, first, *self.margin, gain, out)
        elif self is GRADIENT:
            _gradient_modulus(pixels, first, gain, out)
        else:
            _values(pixels, first, gain, out)
        return out


HORIZONTAL = Field("horizontal", margin=(0, 1), degree=2, axes=(1,))
VERTICAL = Field("vertical", margin=(1, 0), degree=2, axes=(0,))
GRADIENT = Field("gradient", margin=(2, 2), degree=1, axes=(0, 1))
VALUES = Field("values", margin=(0, 0), degree=1, axes=(0, 1))

VARIABLES = {
    "both": (HORIZONTAL, VERTICAL),
    "horizontal": (HORIZONTAL,),
    "vertical": (VERTICAL,),
    "gradient": (GRADIENT,),
    "values": (VALUES,),
}


def fields_of(variable: str, image: Image | None = None) -> tuple[Field, ...]:
    """The fields of a variable, one for each direction, checked to be defined on ``image``."""
    if not isinstance(variable, str) or variable not in VARIABLES:
        raise InputError(f"variable must be one of {', '.join(VARIABLES)}, not {variable!r}")
    if variable == "values" and image is not None and image.summary.low < 0:
        raise InputError(
            'the "values" variable needs non-negative pixels, and the lowest is '
            f'{image.summary.low:g}; use "gradient" or "both" for a signed field'
        )
    return VARIABLES[variable]


def unit_gain(image: Image) -> float:
    """The power of two that brings the pixels within ±1: exact, and no sample then overflows."""
    if math.isinf(image.summary.high - image.summary.low):
        raise InputError("the pixels differ by more than a float64 can hold; rescale the image")
    exponent = math.frexp(max(-image.summary.low, image.summary.high))[1]
    return math.ldexp(1.0, min(-exponent, 1023))


@bare_kernel
def _squared_differences(
    pixels: np.ndarray, first: int, down: int, right: int, gain: float, out: np.ndarray
) -> None:
    for y in range(out.shape[0]):
        here, beyond, row = pixels[y, first:], pixels[y + down, first + right :], out[y]
        for x in range(row.size):
            difference = (np.float64(beyond[x]) - here[x]) * gain
            row[x] = difference * difference


@bare_kernel
def _values(pixels: np.ndarray, first: int, gain: float, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        here, row = pixels[y, first:], out[y]
        for x in range(row.size):
            row[x] = here[x] * gain


@bare_kernel
def _gradient_modulus(pixels: np.ndarray, first: int, gain: float, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        above, here, below = pixels[y, first:], pixels[y + 1, first:], pixels[y + 2, first:]
        row = out[y]
        for x in range(row.size):
            across = (np.float64(here[x + 2]) - here[x]) * gain
            down = (np.float64(below[x + 1]) - above[x + 1]) * gain
            modulus = math.sqrt(across * across + down * down) / 2
            row[x] = modulus if here[x + 1] == here[x + 1] else math.nan
