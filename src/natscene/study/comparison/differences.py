"""The difference of two groups' means, for several statistics at once.

The unit is a cluster's mean within a group. A cluster with images in both groups is a pair.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from natscene.study.comparison.resampling import batches, permutation_p_values


@dataclass(frozen=True)
class Units:
    """``values[unit, statistic]``, NaN where undefined, and the sorted cluster of each unit."""

    values: np.ndarray
    clusters: np.ndarray


class _Contrast:
    """Welch's statistic, less the covariance of pairs, for any assignment of units to groups."""

    def __init__(self, a: Units, b: Units) -> None:
        _, in_a, in_b = np.intersect1d(a.clusters, b.clusters, return_indices=True)
        alone_a, alone_b = np.delete(a.values, in_a, axis=0), np.delete(b.values, in_b, axis=0)
        values = np.concatenate([a.values[in_a], b.values[in_b], alone_a, alone_b])
        self.pairs = len(in_a)
        sizes = [self.pairs, self.pairs, len(alone_a), len(alone_b)]
        self.in_b = np.repeat([0.0, 1.0, 0.0, 1.0], sizes)  # Floats also shuffle sooner.
        valid = np.isfinite(values)
        self.centre = np.where(valid, values, 0).sum(0) / valid.sum(0)
        centred = np.where(valid, values - self.centre, 0)
        first, second = slice(self.pairs), slice(self.pairs, 2 * self.pairs)
        paired = np.zeros_like(valid)
        paired[first] = paired[second] = valid[first] & valid[second]
        self.whole_pairs = paired[first].sum(0)
        self.products = (centred[first] * centred[second]).sum(0)
        self.terms = np.hstack([valid, centred, centred**2, centred * paired])

    def moments(self, in_b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Count, mean and variance as ``[group, assignment, statistic]``, and the squared error."""
        of_b = in_b @ self.terms
        count, total, squares, paired = np.split(np.stack([self.terms.sum(0) - of_b, of_b]), 4, -1)
        mean = total / count
        variance = np.where(count > 1, np.maximum(squares - total * mean, 0) / (count - 1), np.nan)
        cross = self.products - (paired * mean[::-1]).sum(0) + self.whole_pairs * mean.prod(0)
        covariance = cross / np.sqrt((count * (count - 1)).prod(0))
        return count, mean, variance, np.maximum((variance / count).sum(0) - 2 * covariance, 0)

    def difference(self, mean: np.ndarray) -> np.ndarray:
        """b − a, or 0 where that is only rounding."""
        rounding = 1e-12 * (np.abs(self.centre) + np.abs(mean).sum(0))
        return np.where(np.abs(mean[1] - mean[0]) <= rounding, 0, mean[1] - mean[0])

    def size(self, in_b: np.ndarray) -> np.ndarray:
        """|t|."""
        _, mean, _, squared_error = self.moments(in_b)
        return np.abs(self.difference(mean)) / (squared_error + 1e-300) ** 0.5

    def shuffled(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Swap each pair at random, and permute the labels of the other units."""
        in_b = np.tile(self.in_b, (count, 1))
        first, second, alone = np.split(in_b, [self.pairs, 2 * self.pairs], axis=1)
        first[:] = rng.random((count, self.pairs)) < 0.5
        second -= first
        rng.permuted(alone, axis=1, out=alone)
        return in_b


@np.errstate(divide="ignore", invalid="ignore")
def differences(
    a: Units, b: Units, *, margins: np.ndarray, resamples: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """The comparison table's columns for b − a. A NaN margin stands for half the pooled SD."""
    contrast = _Contrast(a, b)
    observed = contrast.in_b[None]
    count, mean, variance, squared_error = (
        np.take(part, 0, axis=-2) for part in contrast.moments(observed)
    )
    difference, error = contrast.difference(mean), np.sqrt(squared_error)
    shares = variance / count + 1e-150
    welch = shares.sum(0) ** 2 / (shares**2 / (count - 1)).sum(0)
    freedom = np.minimum(welch, count.sum(0) - contrast.whole_pairs - 1)
    reach = stdtrit(freedom, 0.975) * error
    pooled_sd = np.sqrt((variance * (count - 1)).sum(0) / (count.sum(0) - 2))
    # Equated stimuli have no spread but rounding, which is no yardstick for a difference.
    fixed = pooled_sd <= 1e-12 * np.abs(contrast.centre) + 1e-6 * np.abs(difference)
    margins = np.where(np.isnan(margins), np.where(fixed, 0, pooled_sd / 2), margins)
    effect = difference / pooled_sd * (1 - 3 / (4 * count.sum(0) - 9))  # Hedges' g
    p_equivalence = stdtr(freedom, (np.abs(difference) - margins) / error)
    null = [contrast.size(contrast.shuffled(n, rng)) for n in batches(resamples, observed.size)]
    uncorrected, corrected = permutation_p_values(contrast.size(observed)[0], np.concatenate(null))
    return {
        "n_a": count[0].astype(int),
        "n_b": count[1].astype(int),
        "mean_a": mean[0] + contrast.centre,
        "mean_b": mean[1] + contrast.centre,
        "difference": difference,
        "low": difference - reach,
        "high": difference + reach,
        "effect_size": np.where(fixed, np.nan, effect),
        "p_value": corrected,
        "p_uncorrected": uncorrected,
        "margin": margins,
        "p_equivalence": np.where(fixed, np.abs(difference) > margins, p_equivalence),
    }
