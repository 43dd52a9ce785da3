"""Statistics against a numeric column, such as a rating."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from natscene.study.comparison.resampling import batches, permutation_p_values


@np.errstate(divide="ignore", invalid="ignore")
def correlations(
    values: np.ndarray,
    scores: np.ndarray,
    clusters: np.ndarray,
    *,
    resamples: int,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """The correlation table's columns for ``values[image, statistic]`` against ``scores``.

    Spearman's coefficient has a jackknife interval over clusters. Its test flips the sign of each
    cluster's part of the covariance, which holds whether scores vary within or between clusters.
    """
    valid = np.isfinite(values)
    x = pd.DataFrame(np.where(valid, scores[:, None], np.nan))
    y = pd.DataFrame(np.where(valid, values, np.nan))
    raw, ranked = _cluster_sums(x, y, clusters), _cluster_sums(x.rank(), y.rank(), clusters)
    present = ranked[0] > 0
    count = present.sum(0)
    spearman = np.where(count > 3, _pearson(ranked.sum(1)), np.nan)
    without_one = np.where(present, _fisher(_pearson(ranked.sum(1, keepdims=True) - ranked)), 0)
    spread = np.where(present, without_one - without_one.sum(0) / count, 0)
    reach = stdtrit(count - 1, 0.975) * np.sqrt((spread**2).sum(0) * (count - 1) / count)
    parts = np.nan_to_num(ranked[5] / np.sqrt((ranked[5] ** 2).sum(0)))
    signs = (rng.choice([-1.0, 1.0], (n, len(parts))) for n in batches(resamples, len(parts)))
    null = np.concatenate([np.abs(batch @ parts) for batch in signs])
    observed = np.where(np.isnan(spearman), np.nan, np.abs(parts.sum(0)))
    uncorrected, corrected = permutation_p_values(observed, null)
    return {
        "n": valid.sum(0),
        "clusters": count,
        "correlation": spearman,
        "low": np.tanh(_fisher(spearman) - reach),
        "high": np.tanh(_fisher(spearman) + reach),
        "pearson": np.where(count > 3, _pearson(raw.sum(1)), np.nan),
        "p_value": corrected,
        "p_uncorrected": uncorrected,
    }


def _cluster_sums(x: pd.DataFrame, y: pd.DataFrame, clusters: np.ndarray) -> np.ndarray:
    """Sums of 1, x, y, x², y² and xy about the means, as ``[term, cluster, statistic]``."""
    x, y = x - x.mean(), y - y.mean()
    terms = (x.notna(), x, y, x * x, y * y, x * y)
    return np.stack([term.groupby(clusters).sum().to_numpy(float) for term in terms])


def _pearson(sums: np.ndarray) -> np.ndarray:
    n, x, y, xx, yy, xy = sums
    return (xy - x * y / n) / np.sqrt((xx - x * x / n) * (yy - y * y / n))


def _fisher(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(correlation, -1 + 1e-12, 1 - 1e-12))
