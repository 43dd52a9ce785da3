"""A smooth rectifier, which gives a field a high contrast without a negative pixel."""

import numpy as np

from natscene.core.errors import InputError

_STEEPNESSES = np.geomspace(0.02, 32, 96, dtype=np.float32)
_BINS = 1024
_SPARE = 1.01
"""A little contrast in hand, so that making it exact only ever lifts the darkest pixel."""


def rectify(field: np.ndarray, contrast: float) -> tuple[np.ndarray, np.ndarray]:
    """A positive image of at least ``contrast`` from a field of mean 0 and SD 1, and its slope.

    The curve is ``t + √(t² + 1)`` with ``t = k·(field − k/8)``, and is straight for a small ``k``.
    Unlike an exponential it is always straight in the bright parts, so they peak less.
    """
    steepness = _steepness(field, _SPARE * contrast)
    pixels, root = _curve(field, steepness)
    return pixels, steepness * pixels / root


def _curve(field: np.ndarray, steepness: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    t = steepness * (field - steepness / 8)
    root = np.sqrt(t * t + 1)
    return t + root, root


def _steepness(field: np.ndarray, contrast: float) -> float:
    """The least ``k`` that gives ``contrast``, from the field's histogram."""
    low = float(field.min())
    width = (float(field.max()) - low) / _BINS
    shares = np.bincount(((field - low) / width).astype(np.intp).ravel()) / field.size
    used = np.flatnonzero(shares)
    levels = _curve((low + width * (used + 0.5)).astype(np.float32), _STEEPNESSES[:, None])[0]
    first, second = (np.einsum("kb,b->k", power, shares[used]) for power in (levels, levels**2))
    contrasts = np.sqrt(second / first**2 - 1)
    if contrasts.max() < contrast:
        raise InputError(
            f"the r.m.s. contrast is more than this texture can have without negative pixels, "
            f"about {contrasts.max() / _SPARE:.2g}; give a lower rms_contrast"
        )
    rising = slice(np.argmax(contrasts >= contrast) + 1)
    return float(
        np.interp(contrast, np.maximum.accumulate(contrasts[rising]), _STEEPNESSES[rising])
    )
