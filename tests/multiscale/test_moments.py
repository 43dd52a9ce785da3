"""Moments against the slow twin, and against values known exactly."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import natscene as ns
from natscene.multiscale.moments import sweep
from tests.reference import moments as twin
from tests.reference.fields import dead_leaves

VARIABLES = ["both", "horizontal", "vertical", "gradient", "values"]
WHOLE = [1, 2, 3, 4, 5, 6, 7]
ANY = [-2, -0.3, 0, 0.1, 0.5, 1, 1.5, 2, 3.7, 12]


def texture(shape, seed=0):
    return np.random.default_rng(seed).lognormal(size=shape)


def assert_matches_twin(pixels, variable, scales=(3, 8, 9, 10, 25), orders=WHOLE):
    result = ns.multiscaling(pixels, variable=variable, scales=scales, orders=orders)
    expected = twin.log_moments(pixels, variable, scales, orders)
    np.testing.assert_allclose(result.log_moments, expected, rtol=0, atol=1e-9)
    return result


def with_blobs(pixels, seed=0):
    y, x = np.indices(pixels.shape)
    holed, rng = pixels.copy(), np.random.default_rng(seed)
    while np.isnan(holed).mean() < 0.2:
        centre = rng.random(2) * pixels.shape
        holed[np.hypot(y - centre[0], x - centre[1]) < 12] = np.nan
    return holed


@pytest.mark.parametrize("variable", VARIABLES)
@pytest.mark.parametrize("orders", [WHOLE, range(11), ANY], ids=["whole", "to 10", "any"])
@pytest.mark.parametrize("gaps", [False, True])
def test_every_variable_and_order(variable, orders, gaps):
    pixels = texture((131, 147))
    result = assert_matches_twin(with_blobs(pixels) if gaps else pixels, variable, orders=orders)
    assert np.isfinite(result.log_moments).all()
    assert ("gaps" in result.flags) == gaps


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", "<u2", ">u2", ">i4", "i8", "f2", "f4", ">f8", "g"]
)
@pytest.mark.parametrize("variable", ["both", "gradient", "values"])
def test_every_dtype_and_stride(dtype, variable):
    pixels = (np.random.default_rng(1).random((80, 135)) * 127).astype(dtype)
    pixels[::3, ::7] = 0
    assert_matches_twin(pixels[::-2, ::3].T, variable)


@given(
    shape=st.tuples(st.integers(32, 100), st.integers(32, 100)),
    variable=st.sampled_from(VARIABLES),
    scales=st.lists(st.integers(1, 25), min_size=1, max_size=5, unique=True),
    orders=st.lists(
        st.integers(-30, 90).map(lambda n: n / 10), min_size=1, max_size=5, unique=True
    ),
)
def test_any_shape_and_any_sequence_of_scales_and_orders(shape, variable, scales, orders):
    result = assert_matches_twin(texture(shape), variable, scales, orders)
    assert (result.scales.tolist(), result.orders.tolist()) == (scales, orders)


@pytest.mark.parametrize(
    ("shape", "variable", "scales"),
    [
        ((290, 270), "both", [1, 14, 67]),
        ((290, 270), "gradient", [1, 14, 67]),
        ((33, 1300), "horizontal", [2, 150, 325]),
        ((1300, 33), "vertical", [2, 150, 325]),
        ((33, 13000), "both", [2, 5]),
        ((33, 13000), "values", [2, 5]),
        ((770, 700), "values", [2, 3]),
    ],
)
def test_large_scales_and_many_tiles(shape, variable, scales):
    pixels = texture(shape)
    pixels[20, 30] = pixels[-1, -1] = np.nan
    assert_matches_twin(pixels, variable, scales, [2, 7])


@pytest.mark.parametrize("variable", VARIABLES)
@pytest.mark.parametrize("orders", [[2, 7], [-1, 0.5, 2]], ids=["whole", "any"])
@pytest.mark.parametrize("scales", [[65, 96, 97], [3, 64, 70]])
def test_windows_too_long_for_a_tile(variable, orders, scales, monkeypatch):
    pixels = texture((397, 421))
    pixels[20, 30], pixels[-1, -1], pixels[300, 150] = np.nan, np.nan, 1e9
    options = {"variable": variable, "scales": scales, "orders": orders}
    in_tiles = ns.multiscaling(pixels, **options)
    monkeypatch.setattr(sweep, "_LONGEST_IN_TILES", 64)
    in_strips = ns.multiscaling(pixels, **options)
    np.testing.assert_allclose(in_strips.tables, in_tiles.tables, rtol=0, atol=1e-9)
    assert in_strips.tau2_ci == pytest.approx(in_tiles.tau2_ci, abs=1e-7, nan_ok=True)
    assert in_strips.edge_share == pytest.approx(in_tiles.edge_share)


@pytest.mark.parametrize("variable", VARIABLES)
@pytest.mark.parametrize("orders", [WHOLE, ANY], ids=["whole", "any"])
@pytest.mark.parametrize("brightness", [1e6, 1e40])
def test_faint_windows_survive_beside_a_bright_spot(variable, orders, brightness):
    pixels = texture((70, 90))
    pixels[0, 0] = pixels[40, 33] = brightness
    assert_matches_twin(pixels, variable, orders=orders)


@pytest.mark.parametrize("variable", VARIABLES)
@pytest.mark.parametrize("brightness", [1e4, 1e6, 1e9, 1e36])
def test_a_bright_pixel_that_no_window_reaches_changes_nothing(variable, brightness):
    pixels = texture((70, 90))
    pixels[8:13, 8:13] = np.nan
    pixels[9:12, 9:12] = brightness * texture((3, 3))
    assert_matches_twin(pixels, variable, scales=[4, 8])


@pytest.mark.parametrize("variable", ["both", "gradient", "values"])
def test_negative_orders_over_a_flat_patch_are_nan_with_a_flag(variable):
    pixels = 1e6 * texture((90, 90))
    pixels[40:55, 40:55] = 0
    result = assert_matches_twin(pixels, variable, [4, 8, 20], [-1, 0.1, 2, 3, 4])
    assert np.isnan(result.moments[:, 0]).tolist() == [True, True, False]
    assert np.isnan([result.tau[0], result.rho[0]]).all()
    assert "zero_windows" in result.flags
    assert np.isfinite(result.beta)


@pytest.mark.parametrize("variable", ["both", "gradient", "values"])
def test_extreme_orders_do_not_overflow(variable):
    assert_matches_twin(texture((50, 60)), variable, orders=[-300, 2, 300])


@pytest.mark.parametrize("variable", ["both", "gradient", "values"])
@pytest.mark.parametrize("orders", [WHOLE, ANY], ids=["whole", "any"])
@pytest.mark.parametrize("gain", [1e30, 1e-30, 1e300, 1e-300])
def test_the_units_change_only_the_size_of_the_moments(variable, orders, gain):
    pixels = texture((64, 64))
    plain, scaled = (
        ns.multiscaling(g * pixels, variable=variable, orders=orders) for g in (1, gain)
    )
    shift = np.log(gain) * plain.orders * (2 if variable == "both" else 1)
    np.testing.assert_allclose(scaled.log_moments, plain.log_moments + shift, rtol=0, atol=1e-9)
    np.testing.assert_allclose(scaled.tau, plain.tau, atol=1e-9)
    assert scaled.beta_ci == pytest.approx(plain.beta_ci, abs=1e-7)
    assert scaled.flags == plain.flags


@pytest.mark.parametrize("options", [{}, {"variable": "gradient"}, {"orders": [0.5, 3]}])
def test_results_are_identical_for_any_number_of_threads(options):
    pixels, results = dead_leaves((400, 300), 0, leaves=300), []
    for count in (1, 2, 5):
        with ns.limit_threads(count):
            results.append(ns.multiscaling(pixels, **options).to_dict())
    np.testing.assert_equal(results[1:], [results[0]] * 2)


@pytest.mark.parametrize(("dtype", "high"), [("u1", 16), ("u2", 65535)])
def test_unsigned_differences_do_not_wrap(dtype, high):
    stripes = np.tile(np.array([high, 0], dtype), (32, 16))
    result = ns.multiscaling(stripes, variable="horizontal", scales=[1, 2], orders=[1])
    np.testing.assert_allclose(result.moments, float(high) ** 2, rtol=1e-12)


def test_transposing_swaps_the_directions():
    pixels = dead_leaves((120, 90), 0, leaves=200)
    upright, turned = ns.multiscaling(pixels), ns.multiscaling(pixels.T)
    np.testing.assert_allclose(
        turned.log_moments_by_direction, upright.log_moments_by_direction[::-1], atol=1e-10
    )
    assert (turned.beta_h, turned.beta_v) == pytest.approx((upright.beta_v, upright.beta_h))


@pytest.mark.parametrize("variable", ["both", "gradient"])
@pytest.mark.parametrize("scales", [None, [8, 375]])
def test_memory_is_a_small_share_of_a_large_image(variable, scales):
    pixels = np.random.default_rng(0).integers(256, size=(6000, 1500), dtype=np.uint8)
    ns.multiscaling(pixels[:1500], variable=variable, scales=scales)
    tracemalloc.start()
    with ns.limit_threads(1):
        ns.multiscaling(pixels, variable=variable, scales=scales)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < pixels.size
