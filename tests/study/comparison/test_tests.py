from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from natscene.study.comparison.correlation import correlations
from natscene.study.comparison.differences import Units, differences
from natscene.study.comparison.profiles import simultaneous_reach


def contrast(a, b, *, paired=0, resamples=199, margin=np.nan, rng=0):
    """The first ``paired`` rows of ``b`` share their clusters with those of ``a``."""
    clusters = np.arange(len(b)) + np.where(np.arange(len(b)) < paired, 0, len(a))
    return differences(
        Units(a, np.arange(len(a))),
        Units(b, clusters),
        margins=np.full(a.shape[1], margin),
        resamples=resamples,
        rng=np.random.default_rng(rng),
    )


def test_independent_groups_give_welchs_interval_and_hedges_g():
    rng = np.random.default_rng(0)
    a, b = rng.normal(5, 1, (12, 1)), rng.normal(6, 3, (20, 1))
    a[3] = np.nan
    result, kept = contrast(a, b, margin=2), np.delete(a, 3)
    expected = stats.ttest_ind(b[:, 0], kept, equal_var=False).confidence_interval()
    assert (result["low"][0], result["high"][0]) == pytest.approx(expected)
    pooled = np.sqrt((10 * kept.var(ddof=1) + 19 * b.var(ddof=1)) / 29)
    assert result["effect_size"] == pytest.approx((b.mean() - kept.mean()) / pooled * (1 - 3 / 115))
    one_sided = [
        stats.ttest_ind(b[:, 0] + shift, kept, equal_var=False, alternative=side).pvalue
        for shift, side in ((2, "greater"), (-2, "less"))
    ]
    assert result["p_equivalence"] == pytest.approx(max(one_sided))


def test_clusters_in_both_groups_give_the_paired_interval():
    rng = np.random.default_rng(1)
    a = rng.normal(0, 5, (10, 1))
    b = a + rng.normal(0.5, 0.2, (10, 1))
    result = contrast(a, b, paired=10)
    expected = stats.ttest_rel(b[:, 0], a[:, 0]).confidence_interval()
    assert (result["low"][0], result["high"][0]) == pytest.approx(expected)
    assert result["p_value"] <= 0.02


def test_the_p_value_is_that_of_listing_every_assignment():
    values = np.random.default_rng(2).normal(size=9) + np.repeat([0, 1], [4, 5])
    sizes = [
        abs(stats.ttest_ind(values[[*a]], np.delete(values, a), equal_var=False).statistic)
        for a in combinations(range(9), 4)
    ]
    result = contrast(values[:4, None], values[4:, None], resamples=40_000)
    assert result["p_value"] == pytest.approx(np.mean(np.array(sizes) >= sizes[0]), abs=0.008)


@pytest.mark.parametrize("paired", [0, 6, 15])
def test_any_of_six_statistics_differs_by_chance_in_one_trial_of_twenty(paired):
    rng, found = np.random.default_rng(3), []
    for _ in range(1000):
        a, b = rng.exponential(size=(2, 15, 6)) + rng.normal(size=(2, 15, 1))
        b[:paired] += (shared := rng.normal(0, 2, (15, 6)))[:paired]
        b[paired:] += rng.normal(0, 2, (15 - paired, 6))
        found.append(contrast(a + shared, b, paired=paired, rng=rng)["p_value"].min() < 0.05)
    assert 0.03 <= np.mean(found) <= 0.07


def test_constant_and_undefined_statistics_find_nothing():
    a, b = np.tile([0.1, np.nan, 1], (8, 1)), np.tile([0.1, 2, 2], (9, 1))
    result = contrast(a, b)
    assert result["p_value"][0] == 1
    assert np.isnan(result["p_value"][1])
    assert result["p_value"][2] <= 0.01


def test_correlations_are_spearmans_and_pearsons():
    rng = np.random.default_rng(4)
    scores = rng.integers(1, 8, 60).astype(float)
    values = np.exp(0.3 * scores[:, None] + rng.normal(size=(60, 1)))
    values[5] = np.nan
    result = correlations(values, scores, np.arange(60), resamples=999, rng=rng)
    x, y = np.delete(scores, 5), np.delete(values, 5)
    assert result["correlation"] == pytest.approx(stats.spearmanr(x, y).statistic)
    assert result["pearson"] == pytest.approx(stats.pearsonr(x, y).statistic)
    assert 0 < result["low"] < result["correlation"] < result["high"] < 1
    assert result["p_value"] < 0.01


def test_correlation_within_clusters_alone_is_found_by_chance_only():
    rng, clusters, found = np.random.default_rng(5), np.repeat(np.arange(25), 6), []
    for _ in range(400):
        x, y = rng.normal(size=(2, 25))[:, clusters] + 0.5 * rng.normal(size=(2, 150))
        found.append(
            correlations(y[:, None], x, clusters, resamples=199, rng=rng)["p_value"] < 0.05
        )
    assert 0.03 <= np.mean(found) <= 0.07


@pytest.mark.parametrize(("count", "highest"), [(5, 1), (25, 0.975)])
def test_the_band_holds_the_whole_curve(count, highest):
    rng, held = np.random.default_rng(6), []
    for _ in range(400):
        curves = rng.normal(size=(count, 30)).cumsum(1)
        held.append((abs(curves.mean(0)) < simultaneous_reach(curves - curves.mean(0), rng)).all())
    assert 0.925 <= np.mean(held) <= highest
