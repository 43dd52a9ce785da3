import numpy as np
import pytest

from natscene.core.summary import summarise


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i4", "f2", "f4", ">f8"])
def test_matches_numpy_over_several_strips(dtype):
    pixels = (np.random.default_rng(0).random((1400, 500)) * 200).astype(dtype)[::-1, ::2]
    exact, summary = pixels.astype(float), summarise(pixels)
    assert (summary.mean, summary.sd) == pytest.approx((exact.mean(), exact.std()), rel=1e-12)
    assert (summary.low, summary.high) == (exact.min(), exact.max())
    assert (summary.count, summary.at_high) == (exact.size, (exact == exact.max()).sum())


@pytest.mark.parametrize(("offset", "gain"), [(1e9, 1), (0, 1e250), (0, 1e-250)])
def test_spread_survives_offsets_and_extreme_units(offset, gain):
    values = np.random.default_rng(1).normal(size=(64, 64))
    assert summarise(offset + gain * values).sd / gain == pytest.approx(values.std(), rel=1e-7)


def test_missing_pixels_do_not_count():
    pixels = np.random.default_rng(2).random((1200, 500))
    pixels[:700] = pixels[::3, ::2] = np.nan
    summary = summarise(pixels)
    assert summary.count == np.isfinite(pixels).sum()
    assert summary.sd == pytest.approx(np.nanstd(pixels), rel=1e-12)


@pytest.mark.parametrize("place", [(0, 0), (0, 1), (60, 5), (89, 89)])
def test_one_missing_pixel_is_found_anywhere(place):
    pixels = np.random.default_rng(2).random((90, 90))
    pixels[place] = np.nan
    found = summarise(pixels)
    assert (found.count, found.low, found.high) == (8099, np.nanmin(pixels), np.nanmax(pixels))
    assert found.mean == pytest.approx(np.nanmean(pixels), rel=1e-12)


def test_extremes_of_either_sign_and_infinities():
    pixels = -np.random.default_rng(3).random((90, 90))
    assert (summarise(pixels).low, summarise(pixels).high) == (pixels.min(), pixels.max())
    pixels[40, 3], pixels[80, 8] = -0.0, 0.0
    assert (summarise(pixels).high, summarise(pixels).at_high) == (0, 2)
    pixels[0, 0], pixels[70, 7] = np.inf, -np.inf
    assert (summarise(pixels).low, summarise(pixels).high) == (-np.inf, np.inf)
