"""Give a field its mean and r.m.s. contrast, or choose them so that it lies in [0, 1]."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.core.summary import Summary, summarise

PREFERRED_MEAN = 0.5
PREFERRED_CONTRAST = 0.15
"""Leaves 6.7 SD on either side, so Gaussian noise gets the same contrast from every seed."""
_HEADROOM = 0.999  # Rounding must not push the extreme pixel out of [0, 1].


@dataclass(frozen=True)
class Levels:
    """The mean of a stimulus and its r.m.s. contrast, SD / mean."""

    mean: float
    rms_contrast: float


@dataclass(frozen=True)
class Reach:
    """How far a field's extremes lie below and above its mean, in SDs."""

    below: float
    above: float

    @classmethod
    def of(cls, summary: Summary) -> "Reach":
        if not summary.sd > 0:
            raise InputError("the field is constant, so it cannot be given a contrast")
        return cls(
            (summary.mean - summary.low) / summary.sd, (summary.high - summary.mean) / summary.sd
        )

    @classmethod
    def widest(cls, reaches: Iterable["Reach"]) -> "Reach":
        """The reach of a whole set."""
        below, above = zip(*((reach.below, reach.above) for reach in reaches), strict=True)
        return cls(max(below), max(above))

    def fits(self, levels: Levels) -> bool:
        """Whether the field lies in [0, 1] at these levels."""
        sd = levels.mean * levels.rms_contrast
        return sd * self.below <= levels.mean and sd * self.above <= 1 - levels.mean


def check_levels(mean: float | None, rms_contrast: float | None) -> None:
    """Refuse levels that no image has. Call it before any costly work."""
    for name, value in (("mean", mean), ("rms_contrast", rms_contrast)):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} must be a positive number, not {value}")


def choose_levels(
    reach: Reach,
    *,
    mean: float | None = None,
    rms_contrast: float | None = None,
    preferred: Levels = Levels(PREFERRED_MEAN, PREFERRED_CONTRAST),  # noqa: B008
) -> Levels:
    """The given levels, and for the others the nearest to ``preferred`` at which nothing clips.

    Given levels are kept even where they leave [0, 1]. No mean helps a contrast above
    ``1 / reach.below``, and a mean of 1 or more is taken to be in other units, such as cd/m².
    """
    check_levels(mean, rms_contrast)
    if rms_contrast is None:
        rms_contrast = min(preferred.rms_contrast, _HEADROOM / reach.below)
        if mean is not None and mean < 1:
            rms_contrast = min(rms_contrast, _HEADROOM * (1 / mean - 1) / reach.above)
    if mean is None:
        mean = min(preferred.mean, _HEADROOM / (1 + rms_contrast * reach.above))
    return Levels(mean, rms_contrast)


def set_levels(
    field: np.ndarray, *, mean: float | None = None, rms_contrast: float | None = None
) -> np.ndarray:
    """Shift and scale a 2-D float ``field`` in place, and return it. NaN stays NaN.

    What is not given is chosen by `choose_levels`. Nothing is ever clipped.
    """
    summary = summarise(field)
    levels = choose_levels(Reach.of(summary), mean=mean, rms_contrast=rms_contrast)
    return rescale(field, summary, levels)


def rescale(field: np.ndarray, summary: Summary, levels: Levels) -> np.ndarray:
    """Take ``field``, whose ``summary`` is known, to ``levels`` in place, and return it."""
    gain = levels.mean * levels.rms_contrast / summary.sd
    field *= gain
    field += levels.mean - gain * summary.mean
    return field
