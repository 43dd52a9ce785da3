"""Give a field its mean and r.m.s. contrast, or choose them so that it lies in [0, 1]."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.core.rows import over_rows
from natscene.core.summary import Summary, summarise

HEADROOM = 0.999  # Rounding must not push the extreme pixel out of [0, 1].


@dataclass(slots=True)
class Levels:
    """The mean of a stimulus and its r.m.s. contrast, SD / mean."""

    mean: float
    rms_contrast: float

    @property
    def sd(self) -> float:
        return self.mean * self.rms_contrast


PREFERRED = Levels(mean=0.5, rms_contrast=0.15)
"""Leaves 6.7 SD on either side, so Gaussian noise gets the same levels from every seed."""


@dataclass(slots=True)
class Reach:
    """How far a field's extremes lie below and above its mean, in SDs."""

    below: float
    above: float

    @classmethod
    def of(cls, summary: Summary) -> Reach:
        if not summary.sd > 0:
            raise InputError("the field is constant, so it cannot be given a contrast")
        return cls(
            (summary.mean - summary.low) / summary.sd, (summary.high - summary.mean) / summary.sd
        )

    @classmethod
    def widest(cls, reaches: Iterable[Reach]) -> Reach:
        """The reach of a whole set."""
        columns = zip(*((reach.below, reach.above) for reach in reaches), strict=True)
        return cls(*map(max, columns))

    def peak(self, rms_contrast: float) -> float:
        """The highest value at this contrast and a mean of 1."""
        return 1 + rms_contrast * self.above

    def fits(self, levels: Levels) -> bool:
        """Whether the field lies in [0, 1] at these levels."""
        contrast = levels.rms_contrast
        return contrast * self.below <= 1 and levels.mean * self.peak(contrast) <= 1


def check_levels(mean: float | None, rms_contrast: float | None) -> None:
    """Refuse levels that no image has. Call it before any costly work."""
    if mean is not None and not 0 < mean < math.inf:
        raise InputError(f"mean must be a positive number, not {mean}")
    if rms_contrast is not None and not 0 < rms_contrast < math.inf:
        raise InputError(f"rms_contrast must be a positive number, not {rms_contrast}")


def choose_levels(
    reach: Reach,
    *,
    mean: float | None = None,
    rms_contrast: float | None = None,
    preferred: Levels = PREFERRED,
) -> Levels:
    """The given levels, and for the others the nearest to ``preferred`` at which nothing clips.

    Given levels are kept even where they leave [0, 1]. No mean helps a contrast above
    ``1 / reach.below``, and a mean of 1 or more is taken to be in other units, such as cd/m².
    """
    check_levels(mean, rms_contrast)
    if rms_contrast is None:
        rms_contrast = min(preferred.rms_contrast, HEADROOM / reach.below)
        if mean is not None and mean < 1:
            rms_contrast = min(rms_contrast, HEADROOM * (1 / mean - 1) / reach.above)
    if mean is None:
        mean = min(preferred.mean, HEADROOM / reach.peak(rms_contrast))
    return Levels(mean, rms_contrast)


def preferred_levels(summaries: Sequence[Summary]) -> Levels:
    """The average levels of some images, as far as those suit a stimulus."""
    mean = contrast = 0.0
    for summary in summaries:
        if not summary.mean > 0:
            return PREFERRED
        mean += summary.mean / len(summaries)
        contrast += summary.sd / summary.mean / len(summaries)
    return Levels(mean if mean < 1 else PREFERRED.mean, contrast)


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
    gain = levels.sd / summary.sd
    over_rows(_stretch, field.shape, field, gain, levels.mean - gain * summary.mean)
    return field


@bare_kernel
def _stretch(first: int, stop: int, field: np.ndarray, gain: float, offset: float) -> None:
    gain, offset = field.dtype.type(gain), field.dtype.type(offset)
    for y in range(first, stop):
        row = field[y]
        for x in range(row.size):
            row[x] = row[x] * gain + offset
