"""The distribution of ε at a small scale, predicted from a large one (1998 eq. 6, Fig. 4)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.errors import InputError
from natscene.core.plotting import COLOURS, GREY, axes_or_new
from natscene.core.results import Result
from natscene.image import Image, as_image
from natscene.multiscale.distribution.counts import Counts, Mixture, count_windows
from natscene.multiscale.estimate import multiscaling
from natscene.multiscale.flags import AGAINST_VERDICT, raised
from natscene.multiscale.pooling import pool
from natscene.multiscale.result import Multiscaling
from natscene.multiscale.variables import fields_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOG_F_EDGES = np.arange(-100, 17) * math.log(2) / 2
# Nearer to 1 the Poisson sum grows without limit, and is log-normal already.
_CLOSEST_TO_ONE = 0.01
_FAINTEST_KEPT = 1e-4


@dataclass(frozen=True)
class Sample:
    """What the test keeps of one image, so that β can be fitted to the whole set afterwards."""

    small: Counts
    large: Counts
    fit: Multiscaling | None
    flags: frozenset[str]
    encoding: str

    @classmethod
    def of(cls, image: Image, *, variable: str, small: int, large: int, fit: bool) -> Sample:
        image = as_image(image)
        fields = fields_of(variable, image)
        limit = min(field.shape(image.shape)[axis] for field in fields for axis in field.axes)
        if large > limit:
            raise InputError(f"large is {large}, and this image holds windows up to {limit}")
        at_small, at_large = count_windows(image, fields, (small, large))
        if math.isnan(at_large.second_moment):
            raise InputError(f"every window of {large} pixels touches a missing pixel")
        if at_large.second_moment == 0 or at_small.second_moment == 0:
            raise InputError(f'the "{variable}" variable is zero in every window')
        flags = image.flags | raised({"small_image": large > (limit + 2) // 4})
        fitted = multiscaling(image, variable=variable) if fit else None
        return cls(at_small, at_large, fitted, flags, image.encoding)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DistributionTest(Result):
    """How well the log-Poisson kernel predicts the small scale from the large.

    Attributes
    ----------
    distances
        For each image in ``names``, the Kolmogorov distance between the measured and predicted
        distributions of ε at the scale ``small``. `distance` is their median.
    no_change_distances
        The same for the rival prediction that the distribution is that at ``large``.
    edges
        Of the histograms' bins, in ``f = ε / ε∞``.
    small_histogram, large_histogram, predicted_histogram
        The share of windows in each bin, averaged over the images. Flat windows are in no bin.
    error
        The r.m.s. difference between the predicted and measured histograms over ``groups``.
    skipped
        The name of each image that was left out, and why.
    """

    _shown = ("distance", "no_change_distance", "beta", "small", "large", "count", "flags")
    _exported = (
        *("variable", "groups", "names", "skipped", "distances", "no_change_distances", "edges"),
        *("small_histogram", "large_histogram", "predicted_histogram", "error", "encoding"),
    )

    distances: np.ndarray
    no_change_distances: np.ndarray
    edges: np.ndarray
    small_histogram: np.ndarray
    large_histogram: np.ndarray
    predicted_histogram: np.ndarray
    error: np.ndarray
    beta: float
    small: int
    large: int
    variable: str
    groups: int
    names: tuple[str, ...]
    skipped: tuple[tuple[str, str], ...]
    flags: frozenset[str]
    encoding: str

    @property
    def distance(self) -> float:
        return median(self.distances.tolist())

    @property
    def no_change_distance(self) -> float:
        return median(self.no_change_distances.tolist())

    @property
    def count(self) -> int:
        return len(self.names)

    @property
    def f(self) -> np.ndarray:
        """The geometric centres of the bins."""
        return np.sqrt(self.edges[:-1] * self.edges[1:])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The histograms at both scales, and the prediction with its error bars (1998 Fig. 4)."""
        ax = axes_or_new(ax)
        ax.plot(self.f, self.large_histogram, "+-", color=GREY, lw=0.6, label=f"L = {self.large}")
        ax.plot(
            self.f, self.small_histogram, "D", color=COLOURS[0], ms=4, label=f"r = {self.small}"
        )
        label = f"r predicted from L, β = {self.beta:.2f}"
        ax.errorbar(
            self.f, self.predicted_histogram, self.error, color=COLOURS[1], lw=1, label=label
        )
        ax.set(xscale="log", xlabel="f = ε / ε∞")
        ax.set(ylabel="share of windows per half octave", ylim=(0, 1.25 * ax.get_ylim()[1]))
        ax.legend(fontsize="small", loc="upper left", frameon=False)
        return ax


def compare_scales(
    named: Sequence[tuple[str, Sample]],
    *,
    variable: str,
    small: int,
    large: int,
    beta: float | None,
    groups: int,
    skipped: Sequence[tuple[str, str]],
) -> DistributionTest:
    """The test of the ``named`` samples, with their own β unless one is given."""
    names, samples = zip(*named, strict=True)
    flags = frozenset().union(*(sample.flags for sample in samples))
    if beta is None:
        fits = [sample.fit for sample in samples]
        fit = fits[0] if len(fits) == 1 else pool(fits, resamples=0)
        beta, flags = fit.beta, flags | (fit.flags & AGAINST_VERDICT)
    groups = min(groups, len(samples))
    totals, distances = np.zeros((groups, 3, len(_LOG_F_EDGES) - 1)), np.empty((2, len(samples)))
    group_of = np.arange(len(samples)) * groups // len(samples)
    most_gain = len(fields_of(variable)[0].axes) * math.log(large / small)
    for index, sample in enumerate(samples):
        distances[:, index], histograms = _compare(sample, beta, most_gain)
        totals[group_of[index]] += histograms
    mean = totals.sum(axis=0) / len(samples)
    misses = (totals[:, 2] - totals[:, 0]) / np.bincount(group_of)[:, None]
    error = np.sqrt(np.mean(misses**2, axis=0)) if groups > 1 else np.full(len(mean[0]), np.nan)
    highest = np.fmax.reduce(mean)
    (used,) = (highest >= _FAINTEST_KEPT * highest.max()).nonzero()
    bins = slice(used[0], used[-1] + 1)
    own = {"no_error_bars": groups < 2, "skipped": bool(skipped), "inadmissible": beta >= 1}
    return DistributionTest(
        distances=distances[0],
        no_change_distances=distances[1],
        edges=np.exp(_LOG_F_EDGES[bins.start : bins.stop + 1]),
        small_histogram=mean[0, bins],
        large_histogram=mean[1, bins],
        predicted_histogram=mean[2, bins],
        error=error[bins],
        beta=float(beta),
        small=small,
        large=large,
        variable=variable,
        groups=groups,
        names=names,
        skipped=tuple(skipped),
        flags=flags | raised(own),
        encoding=", ".join(sorted({sample.encoding for sample in samples})),
    )


def _compare(sample: Sample, beta: float, most_gain: float) -> tuple[np.ndarray, np.ndarray]:
    """The two distances, and the small, large and predicted histograms of f.

    ε∞ is the highest ε at the large scale. At the small one it has grown as if unmodulated, or by
    ``exp(most_gain)`` if that is less: a small window cannot hold more than all of a large one.
    """
    small, large = sample.small, sample.large
    growth = max(math.log(small.second_moment / large.second_moment), 0.0)
    shifts, chances = mixture = _log_poisson_kernel(beta, growth)
    at_large = _LOG_F_EDGES + large.log_edges[-1]
    at_small = at_large + (min(growth / (1 - beta), most_gain) if beta < 1 else most_gain)
    log_edges = np.concatenate([small.log_edges, large.log_edges])
    points, edges = np.concatenate([log_edges, at_small]), len(log_edges)
    unchanged = large.cdf(np.concatenate([log_edges, at_large]))
    cdfs = np.array([small.cdf(points), unchanged, large.cdf(points, mixture)])
    gaps = np.abs(cdfs[:0:-1, :edges] - cdfs[0, :edges]).max(axis=1)
    # Flat windows, and all modulated ones if β = 0, make a jump at zero that no edge shows.
    zeros, lost = large.below[0], chances[np.isinf(shifts)].sum()
    at_zero = np.array([zeros + (1 - zeros) * lost, zeros]) - small.below[0]
    return np.maximum(gaps, np.abs(at_zero)), cdfs[:, edges + 1 :] - cdfs[:, edges:-1]


def _log_poisson_kernel(beta: float, growth: float) -> Mixture:
    """The likely values of ``ln(βⁿ e^(s(1−β)))`` and their chances, for ``s = growth/(1−β)²``."""
    if math.isnan(beta):
        return np.zeros(1), np.full(1, np.nan)
    if growth == 0:
        return np.zeros(1), np.ones(1)
    if abs(1 - beta) < _CLOSEST_TO_ONE:
        beta = 1 - _CLOSEST_TO_ONE
    mean = growth / (1 - beta) ** 2
    reach = 5 * math.sqrt(mean) + 5
    counts = np.arange(max(int(mean - reach), 0), int(mean + reach))
    log_chances = np.log(mean / np.maximum(counts, 1)).cumsum()
    chances = np.exp(log_chances - log_chances.max())
    log_powers = counts * math.log(beta) if beta else np.where(counts, -np.inf, 0.0)
    return log_powers + mean * (1 - beta), chances / chances.sum()
