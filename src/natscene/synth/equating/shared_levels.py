"""The mean and contrast of each image of an equated set, chosen so that none leaves [0, 1]."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from natscene.core.errors import InputError
from natscene.core.summary import Summary
from natscene.core.threads import map_threads
from natscene.synth.chromaticity import channel_peaks
from natscene.synth.levels import HEADROOM, Levels, Reach, choose_levels, preferred_levels


@dataclass(frozen=True)
class Member:
    """One image: the summaries of its luminance before and after it was reshaped."""

    original: Summary
    summary: Summary
    load_colour: Callable[[], tuple[np.ndarray, np.ndarray]] | None
    """For a colour image, fetches its RGB and its reshaped luminance."""

    def peak(self, contrast: float) -> float:
        """Its largest channel value at this contrast and a mean of 1."""
        if self.load_colour is None:
            return Reach.of(self.summary).peak(contrast)
        peaks, deviations = self._colour_pixels()
        return float(np.nanmax(peaks * (1 + contrast * deviations)))

    def highest_contrast(self, mean: float) -> float:
        """The contrast at which, with this mean, a channel reaches 1."""
        if self.load_colour is None:
            return (1 / mean - 1) / Reach.of(self.summary).above
        peaks, deviations = self._colour_pixels()
        bright = deviations > 0
        return float(np.min((1 / (mean * peaks[bright]) - 1) / deviations[bright]))

    def _colour_pixels(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.load_colour is not None
        colours, field = self.load_colour()
        return channel_peaks(colours), (field - self.summary.mean) / self.summary.sd


def choose_set_levels(
    members: Sequence[Member],
    *,
    same_mean: bool,
    same_contrast: bool,
    mean: float | None,
    rms_contrast: float | None,
) -> list[Levels]:
    """The set's average levels or each image's own, lowered alike until nothing clips."""
    originals = [member.original for member in members]
    if not (same_mean and same_contrast) and not all(summary.low >= 0 for summary in originals):
        raise InputError("an image has negative values, so equate both its mean and its contrast")
    if mean is not None and rms_contrast is not None:
        return [Levels(mean, rms_contrast)] * len(members)
    average = preferred_levels(originals)
    if same_contrast:
        contrasts = [rms_contrast or _shared_contrast(members, average, mean)] * len(members)
    else:
        contrasts = [summary.sd / summary.mean for summary in originals]
    overall = fmean(summary.mean for summary in originals)
    shares = [1.0 if same_mean else summary.mean / overall for summary in originals]
    peak = max(
        map_threads(lambda at: shares[at] * members[at].peak(contrasts[at]), range(len(members)))
    )
    if mean is None:
        mean = min(average.mean, HEADROOM / peak)
    elif same_contrast and mean < 1 and (contrasts[0] <= 0 or mean * peak > 1):
        usual = _shared_contrast(members, average, None)
        fitting = HEADROOM / max(member.peak(usual) for member in members)
        raise InputError(
            f"these colours do not fit in [0, 1] at a mean of {mean:g}; they do at {fitting:.3g}"
        )
    return [Levels(mean * share, c) for share, c in zip(shares, contrasts, strict=True)]


def _shared_contrast(members: Sequence[Member], average: Levels, mean: float | None) -> float:
    reach = Reach.widest(Reach.of(member.summary) for member in members)
    contrast = choose_levels(reach, preferred=average).rms_contrast
    if mean is None or mean >= 1:
        return contrast
    limits = map_threads(lambda member: member.highest_contrast(mean), members)
    return min(contrast, HEADROOM * min(limits))
