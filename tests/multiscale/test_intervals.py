import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage, stats

import natscene as ns
from natscene.multiscale.intervals import bootstrap_intervals, jackknife_intervals
from natscene.multiscale.moments import block_sums
from natscene.multiscale.variables import fields_of


def test_one_image_s_intervals_cover_the_mean_and_are_not_idle():
    rng = np.random.default_rng(0)
    images = (ndimage.gaussian_filter(rng.standard_normal((256, 256)), 1.5) for _ in range(150))
    results = [ns.multiscaling(image) for image in images]
    for name in ("beta", "tau2", "d_inf"):
        values = np.array([getattr(result, name) for result in results])
        low, high = np.array([getattr(result, f"{name}_ci") for result in results]).T
        truth = np.median(values) if name == "d_inf" else values.mean()  # D∞ has no mean.
        assert np.mean((low <= truth) & (truth <= high)) >= 0.85
        assert np.all((low <= values) & (values <= high))
        assert np.median(high - low) < 10 * values.std()


@pytest.mark.parametrize("blocks", [4, 10, 64])
def test_the_jackknife_of_a_mean_is_student_s_interval(blocks):
    values = 0.5 + 0.1 * np.resize([1, -1], blocks)
    without_each = (values.sum() - values) / (blocks - 1)
    intervals = jackknife_intervals(0.5, -0.5, without_each, -without_each)
    expected = stats.t.interval(0.95, blocks - 1, 0.5, stats.sem(values))
    assert intervals.beta == pytest.approx(expected, abs=1e-3)
    assert intervals.d_inf == pytest.approx([2 - b / (1 - b) ** 2 for b in intervals.beta[::-1]])


def test_d_inf_is_unbounded_when_beta_may_reach_one():
    betas, tau2s = np.linspace(0.5, 1.1, 41), np.full(41, -0.2)
    assert jackknife_intervals(0.8, -0.2, betas, tau2s).d_inf[0] == -np.inf
    intervals = bootstrap_intervals(0.8, -0.2, betas, tau2s, units=10**9)
    assert intervals.beta == pytest.approx((0.515, 1.085))
    assert intervals.d_inf == pytest.approx((-np.inf, 2 - 0.2 / 0.485**2))


def test_structure_in_one_block_gives_no_interval():
    pixels = np.zeros((256, 256))
    pixels[95:110, 95:110] = np.random.default_rng(0).random((15, 15))
    result = ns.multiscaling(pixels)
    assert np.isfinite(result.beta)
    assert np.isnan([result.beta_ci, result.tau2_ci, result.d_inf_ci]).all()
    assert "no_interval" in result.flags


def test_each_block_that_has_windows_is_left_out_in_turn():
    pixels, orders = np.random.default_rng(0).random((64, 64)), np.array([2.0, 7.0])
    pixels[:32, 32:] = np.nan
    blocks = block_sums(pixels, fields_of("both"), np.array([5]), orders, gain=1.0, gaps=True)
    expected = []
    for top, left in [(0, 0), (32, 0), (32, 32)]:
        moments = []
        for axis in (0, 1):
            means = sliding_window_view(np.diff(pixels, axis=axis) ** 2, 5, axis).mean(axis=-1)
            means[top : top + 32, left : left + 32] = np.nan
            moments.append(np.nanmean(means[..., None] ** orders, axis=(0, 1)))
        expected.append(np.log(np.mean(moments, axis=0)))
    found = blocks.tables(blocks.counts, jackknife=True)[3:, 0]
    np.testing.assert_allclose(found, expected, rtol=1e-12)
