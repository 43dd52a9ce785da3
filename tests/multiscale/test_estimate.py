"""Exponents, flags and refusals of ``multiscaling``."""

import csv
import json
import pickle

import numpy as np
import pytest

import natscene as ns
from natscene.multiscale.flags import FLAG_MEANINGS
from tests.reference import moments as twin
from tests.reference.fields import dead_leaves, gaussian_field


@pytest.fixture(scope="module")
def scene():
    return dead_leaves((256, 256), 3)


def step_edge(height=40):
    return np.tile(np.arange(1024) >= 500, (height, 1)).astype(float)


def test_exponents_follow_their_definitions(scene):
    result = ns.multiscaling(scene)
    assert (result.scales.tolist(), result.orders.tolist()) == ([*range(8, 26)], [*range(1, 8)])
    tau, rho, beta, chi2 = twin.fit(result.log_moments, result.scales, result.orders)
    np.testing.assert_allclose([result.tau, result.rho], [tau, rho], atol=1e-9)
    assert (result.beta, result.chi2, result.tau2) == pytest.approx((beta, chi2, tau[1]), abs=1e-6)
    rate = -tau[1] / (1 - beta) ** 2
    expected = rate, -tau[1] / (1 - beta), 2 - rate
    assert (result.s_bar, result.delta, result.d_inf) == pytest.approx(expected, abs=1e-5)
    assert result.beta_h == pytest.approx(ns.multiscaling(scene, variable="horizontal").beta)
    assert result.beta_v == pytest.approx(ns.multiscaling(scene, variable="vertical").beta)
    assert result.log_poisson
    assert not result.flags


def test_ess_against_any_order(scene):
    result = ns.multiscaling(scene)
    expected = np.polyfit(result.log_moments[:, 2], result.log_moments, 1)[0]
    np.testing.assert_allclose(result.ess(3), expected, atol=1e-9)
    np.testing.assert_allclose(result.ess(), result.rho, atol=1e-12)
    with pytest.raises(ns.InputError, match="order 9 was not measured"):
        result.ess(9)


def test_order_two_need_not_be_asked_for(scene):
    without, with_it = (ns.multiscaling(scene, orders=o) for o in ([3, 5], [2, 3, 5]))
    assert without.moments.shape == (18, 2)
    assert (without.beta, without.tau2) == pytest.approx((with_it.beta, with_it.tau2))


def test_rivals_fit_a_cascade_worse():
    result = ns.multiscaling(
        ns.synth.multiplicative_cascade(512, beta=0.5, d_inf=1.5, rng=0), variable="values"
    )
    p = result.orders
    laws = {"single_exponent": p / 2, "monofractal": p - 1, "log_normal": p * (p - 1) / 2}
    expected = {name: np.sum((result.rho - law) ** 2) for name, law in laws.items()}
    assert result.rival_chi2 == pytest.approx(expected)
    assert min(expected.values()) > 20 * result.chi2
    assert result.log_poisson


def test_a_step_edge_is_a_line_of_singularities():
    result = ns.multiscaling(step_edge(), variable="horizontal")
    assert (result.beta, result.tau2, result.d_inf) == pytest.approx((0, -1, 1), abs=0.02)


def test_a_beta_at_its_bound_is_flagged():
    edge_at_the_border = np.tile(np.arange(200) >= 12, (64, 1))
    result = ns.multiscaling(edge_at_the_border, variable="horizontal")
    assert result.beta == 0
    assert "at_bound" in result.flags
    assert not result.log_poisson


def test_a_range_that_overflows_is_refused():
    with pytest.raises(ns.InputError, match="rescale"):
        ns.multiscaling(1.7e308 * np.random.default_rng(0).uniform(-1, 1, (32, 32)))


def test_a_flat_direction_spoils_only_itself():
    both = ns.multiscaling(step_edge())
    assert both.beta == pytest.approx(0, abs=0.02)
    assert np.isnan(both.beta_v)
    assert "one_direction" in both.flags
    vertical = ns.multiscaling(step_edge(), variable="vertical", orders=[0.5, 2])
    assert not vertical.moments.any()
    assert np.isnan([vertical.tau2, vertical.beta, vertical.edge_share]).all()
    assert "no_scaling" in vertical.flags


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("variable", ["both", "horizontal", "gradient"])
def test_a_ramp_has_no_scaling(dtype, variable):
    ramp = np.add.outer(np.linspace(0, 0.3, 200), np.linspace(0.1, 1, 300)).astype(dtype)
    result = ns.multiscaling(ramp, variable=variable)
    np.testing.assert_allclose(result.tau, 0, atol=1e-6)
    assert np.isnan([*result.rho, result.beta, result.d_inf, *result.beta_ci]).all()
    assert np.isnan(list(result.rival_chi2.values())).all()
    assert result.flags == {"no_scaling"}


@pytest.mark.parametrize("beta", [0.2, 0.4, 0.6])
def test_cascades_return_their_parameters(beta):
    rng = np.random.default_rng(0)
    draws = (
        ns.synth.multiplicative_cascade(1024, beta=beta, d_inf=1.5, rng=rng) for _ in range(50)
    )
    results = [ns.multiscaling(draw, variable="values") for draw in draws]
    assert np.mean([r.beta for r in results]) == pytest.approx(beta, abs=0.03)
    assert np.mean([r.tau2 for r in results]) == pytest.approx(-0.5 * (1 - beta) ** 2, abs=0.015)


@pytest.mark.parametrize("alpha", [0, 2, 3, 4])
@pytest.mark.parametrize("contrast", [0.01, 0.05, 0.2])
def test_gaussian_fields_never_pass(alpha, contrast):
    field = gaussian_field((256, 256), alpha, alpha, contrast=contrast)
    levels = np.clip(np.round(128 * field), 0, 255).astype(np.uint8)
    assert "gaussian" in ns.multiscaling(field).flags
    for image in (levels, ns.Image.from_array(levels, encoding="srgb")):
        result = ns.multiscaling(image)
        assert result.flags & {"gaussian", "quantised"}
        assert not result.log_poisson


def test_rounding_that_mimics_edges_is_flagged(scene):
    smooth = np.round(128 * gaussian_field((256, 256), 4, 0, contrast=0.01)).astype(np.uint8)
    result = ns.multiscaling(smooth)
    assert result.kurtosis > 5
    assert "quantised" in result.flags
    levels = np.round(255 * scene).astype(np.uint8)
    assert ns.multiscaling(levels).flags == {"assumed_encoding"}


def test_clipped_highlights_are_flagged(scene):
    assert "saturated" in ns.multiscaling(np.minimum(scene, 0.7)).flags


def test_kurtosis_is_that_of_the_valid_differences():
    pixels = np.random.default_rng(0).laplace(size=(700, 400)) + np.arange(400)
    pixels[100:200, 50:90] = np.nan
    centred = [d - np.nanmean(d) for d in (np.diff(pixels, axis=axis) for axis in (0, 1))]
    expected = np.mean([np.nanmean(d**4) / np.nanmean(d**2) ** 2 for d in centred])
    assert ns.multiscaling(pixels).kurtosis == pytest.approx(expected)


@pytest.mark.parametrize("variable", ["both", "gradient", "values"])
@pytest.mark.parametrize("spot", [(0, 0), (127, 128), (200, 255)])
def test_one_bright_spot_carries_the_top_moment(scene, variable, spot):
    spotted = scene.copy()
    spotted[max(spot[0] - 1, 0) : spot[0] + 1, spot[1] - 1 if spot[1] else slice(0, 2)] = 1e3
    result = ns.multiscaling(spotted, variable=variable)
    assert result.edge_share == pytest.approx(1, abs=1e-3)
    assert "one_edge" in result.flags
    assert ns.multiscaling(scene, variable=variable).edge_share < 0.5


def test_equal_spots_share_the_top_moment():
    pixels = np.zeros((200, 300))
    pixels[[30, 64, 150, 170], [40, 192, 100, 250]] = 1
    assert ns.multiscaling(pixels).edge_share == pytest.approx(1 / 4)


def test_a_bad_fit_and_impossible_parameters_are_flagged():
    spiked = np.random.default_rng(0).random((300, 300))
    spiked[150, 150] = 2.9
    result = ns.multiscaling(spiked)
    assert result.beta > 1
    assert result.chi2 > 1.3
    assert np.isnan([result.delta, result.s_bar, result.d_inf, *result.d_inf_ci]).all()
    assert {"poor_fit", "inadmissible"} <= result.flags
    noise = ns.multiscaling(np.random.default_rng(0).standard_normal((256, 256)))
    assert noise.d_inf < 0
    assert "inadmissible" in noise.flags


@pytest.mark.parametrize(
    ("options", "flag", "has_beta"),
    [
        ({"orders": [1, 2]}, "few_orders", False),
        ({"orders": [2, 3]}, "few_orders", True),
        ({"scales": [8]}, "no_scaling", False),
    ],
)
def test_too_little_to_fit_gives_no_verdict(scene, options, flag, has_beta):
    result = ns.multiscaling(scene, **options)
    assert np.isfinite(result.moments).all()
    assert flag in result.flags <= set(FLAG_MEANINGS)
    assert np.isfinite(result.beta) == has_beta
    assert not result.log_poisson


@pytest.mark.parametrize("variable", ["both", "values"])
@pytest.mark.parametrize("orders", [None, [-1, 0, 2.5]])
def test_gaps_that_leave_no_large_window(scene, variable, orders):
    pixels = np.abs(scene)
    pixels[::20] = pixels[:, ::20] = np.nan
    result = ns.multiscaling(pixels, variable=variable, orders=orders)
    assert np.isfinite(result.moments[0]).all()
    assert np.isnan([*result.moments[-1], result.tau2, result.beta]).all()
    assert "no_windows" in result.flags


@pytest.mark.parametrize(("variable", "samples_added"), [("both", 17), ("values", 25**2 - 8**2)])
@pytest.mark.parametrize("spared", [0.3, 0.8])
def test_gaps_that_thin_the_large_windows_are_flagged(variable, samples_added, spared):
    rng = np.random.default_rng(0)
    pixels = rng.exponential(size=(300, 300))
    pixels[rng.random(pixels.shape) > spared ** (1 / samples_added)] = np.nan
    assert ("few_windows" in ns.multiscaling(pixels, variable=variable).flags) == (spared < 0.5)


def test_borders_do_not_count_as_gaps():
    pixels = np.random.default_rng(0).exponential(size=(32, 32))
    pixels[0, 0] = np.nan
    assert "few_windows" not in ns.multiscaling(pixels, variable="values").flags


@pytest.mark.parametrize("side", [32, 64, 99, 100])
def test_small_images_keep_the_default_scales_and_say_so(side):
    result = ns.multiscaling(np.random.default_rng(0).laplace(size=(side, side)))
    assert result.scales[-1] == 25
    assert np.isfinite(result.beta)
    assert ("small_image" in result.flags) == (side < 100)
    assert ("no_interval" in result.flags) == np.isnan(result.beta_ci[0]) == (side == 32)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"variable": "diagonal"}, "variable must be one of"),
        ({"variable": "values"}, "non-negative"),
        ({"scales": [8, 65]}, "a quarter"),
        ({"scales": range(1, 10**12)}, "too many scales"),
        ({"scales": [0, 4]}, "at least 1"),
        ({"scales": [2.5, 4]}, "whole numbers"),
        ({"scales": [4, 4]}, "repeat"),
        ({"scales": []}, "not empty"),
        ({"scales": "8"}, "sequence of numbers"),
        ({"orders": [2, np.nan]}, "finite"),
        ({"orders": [2, 1e9]}, "between"),
        ({"orders": np.linspace(0, 9, 5000)}, "too many orders"),
    ],
)
def test_bad_options_name_their_cause(scene, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.multiscaling(scene - 0.5, **options)


def test_a_result_stands_alone(scene):
    pixels = scene.copy()
    result = ns.multiscaling(pixels)
    np.testing.assert_array_equal(pixels, scene)
    pixels[:] = 0
    stored = pickle.dumps(result)
    assert len(stored) < 8000
    exported = json.loads(json.dumps(pickle.loads(stored).to_dict()))
    assert exported["beta"] == ns.multiscaling(scene).beta
    assert repr(result).startswith("Multiscaling(variable='both', beta=0.")


def test_calibrated_photographs(data):
    with (data / "vanhateren-expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    results = [ns.multiscaling(ns.read(data / "vanhateren" / row["file"])) for row in rows]
    for row, result in zip(rows, results, strict=True):
        for name in ("beta", "beta_h", "beta_v", "tau2", "d_inf", "chi2"):
            assert getattr(result, name) == pytest.approx(float(row[name]), abs=1e-4, nan_ok=True)
        assert not result.flags & {"gaussian", "quantised"}
    by_log, by_mean = ns.pool(results), ns.pool(results, how="mean")
    assert (by_log.beta, by_log.d_inf, by_mean.beta) == pytest.approx(
        (0.447, 0.8, 0.867), abs=0.005
    )
    assert by_log.beta_ci == pytest.approx((0.35, 0.55), abs=0.02)
    assert by_mean.largest_share == pytest.approx(0.99, abs=0.005)


@pytest.mark.parametrize("alpha", [2, 3, 4])
@pytest.mark.parametrize("encoding", ["linear", "srgb"])
def test_noise_that_was_clipped_does_not_pass(alpha, encoding):
    field = gaussian_field((256, 256), alpha, 0)
    levels = np.clip(np.round(128 + 128 * (field - field.mean()) / field.std()), 0, 255)
    result = ns.multiscaling(ns.Image.from_array(levels.astype(np.uint8), encoding=encoding))
    assert result.kurtosis > 3.5
    assert "gaussian" in result.flags
