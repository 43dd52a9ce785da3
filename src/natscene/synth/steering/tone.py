"""A smooth rectifier, which gives a field a high contrast without a negative pixel."""

import math

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel, inlined

_STEEPNESSES = np.geomspace(0.02, 32, 96, dtype=np.float32)
_BINS = 1024
_SPARE = 1.01
"""A little contrast in hand, so that making it exact only ever lifts the darkest pixel."""


def rectify(field: np.ndarray, contrast: float) -> tuple[np.ndarray, np.ndarray]:
    """A positive image of at least ``contrast`` from a field of mean 0 and SD 1, and its slope.

    The curve is ``t + √(t² + 1)`` with ``t = k·(field − k/8)``, and is straight for a small ``k``.
    Unlike an exponential it is always straight in the bright parts, so they peak less.
    """
    steepness = np.float32(_steepness(field, _SPARE * contrast))
    pixels, slope = np.empty_like(field), np.empty_like(field)
    _bend(field.ravel(), steepness, pixels.ravel(), slope.ravel())
    return pixels, slope


def _steepness(field: np.ndarray, contrast: float) -> float:
    """The least ``k`` that gives ``contrast``, from the field's histogram."""
    low, contrasts = field.min(), np.empty(len(_STEEPNESSES))
    width = (field.max() - low) / _BINS
    _tabulate_contrasts(field.ravel(), low, width, np.zeros(_BINS + 1), contrasts)
    if contrasts.max() < contrast:
        raise InputError(
            f"the r.m.s. contrast is more than this texture can have without negative pixels, "
            f"about {contrasts.max() / _SPARE:.2g}; give a lower rms_contrast"
        )
    rising = slice(np.argmax(contrasts >= contrast) + 1)
    return float(
        np.interp(contrast, np.maximum.accumulate(contrasts[rising]), _STEEPNESSES[rising])
    )


@bare_kernel
def _tabulate_contrasts(
    field: np.ndarray, low: float, width: float, counts: np.ndarray, contrasts: np.ndarray
) -> None:
    for value in field:
        counts[np.uintp(min(max(int((value - low) / width), 0), _BINS))] += 1
    for index, steepness in enumerate(_STEEPNESSES):
        first = second = 0.0
        for level in range(counts.size):
            pixel = np.float64(_curve(np.float32(low + width * (level + 0.5)), steepness)[0])
            first, second = first + counts[level] * pixel, second + counts[level] * pixel * pixel
        contrasts[index] = math.sqrt(second * field.size / (first * first) - 1)


@bare_kernel
def _bend(field: np.ndarray, steepness: np.float32, pixels: np.ndarray, slope: np.ndarray) -> None:
    for at in range(field.size):
        pixel, root = _curve(field[at], steepness)
        pixels[at], slope[at] = pixel, steepness * pixel / root


@inlined
def _curve(value: np.float32, steepness: np.float32) -> tuple[np.float32, np.float32]:
    t = steepness * (value - steepness / np.float32(8))
    root = np.sqrt(t * t + np.float32(1))
    return t + root, root
