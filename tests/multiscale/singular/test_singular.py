import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import natscene as ns
from tests.reference.fields import dead_leaves
from tests.reference.singular import exponents, gradient, step_edge

RAMP = np.add.outer(0.3 * np.arange(72), 0.7 * np.arange(80))


@pytest.fixture(scope="module")
def leaves():
    return dead_leaves((150, 60), 0)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    ("variable", "sides"), [("gradient", [17, 5, 9]), ("values", [1, 2, 3, 4, 7, 16, 23])]
)
def test_the_map_equals_its_slow_twin(leaves, variable, sides, gaps, partial):
    image = leaves.copy()
    if gaps:
        image[60:70, 20:28] = image[120, 40] = np.nan
    samples = gradient(image) if variable == "gradient" else image
    h = ns.singularities(image, variable=variable, scales=sides, partial=partial).h
    assert_allclose(h, exponents(samples, sides, partial=partial) + 0 * image, atol=1e-10)


@pytest.mark.parametrize("partial", [False, True])
def test_a_wide_map_has_no_seams(partial):
    image = np.random.default_rng(0).random((32, 1600))
    h = ns.singularities(image, scales=[2, 5], partial=partial).h
    assert_allclose(h, exponents(gradient(image), [2, 5], partial=partial), atol=1e-10)


def test_faint_texture_is_exact_beside_a_very_bright_edge():
    image = 1e-12 * np.random.default_rng(0).random((100, 100))
    image[:20] = image[:, :20] = 1e12
    expected = exponents(gradient(image), [5, 9, 17, 33])
    assert_allclose(ns.singularities(image).h, expected, atol=1e-10)


@pytest.mark.parametrize("degrees", [0, 3, 17, 30, 38, 45, 60, 90, 135, 160])
@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_step_edge_has_exponent_minus_one_and_dimension_one(degrees, noise):
    image, distance = step_edge(192, degrees)
    result = ns.singularities(image + noise * np.random.default_rng(0).standard_normal(image.shape))
    inside = np.s_[17:-17, 17:-17]
    assert_allclose(result.h[inside][distance[inside] < 0.71], -1, atol=0.07)
    assert distance[result.most_singular()].max() < 4
    assert result.most_singular_dimension == pytest.approx(1, abs=0.1)
    assert result.dimension(result.component(-1)) == pytest.approx(1, abs=0.1)


def test_a_ramp_has_exponent_zero_and_fills_the_plane():
    result = ns.singularities(RAMP)
    assert_allclose(result.h[17:-17, 17:-17], 0, atol=1e-10)
    assert result.valid_fraction == pytest.approx(38 * 46 / RAMP.size)
    assert result.dimension() == pytest.approx(2)
    assert not result.flags
    assert_allclose(ns.singularities(RAMP, partial=True).h, 0, atol=1e-10)


def test_a_point_has_exponent_minus_two_and_dimension_zero():
    image = np.zeros((128, 128))
    image[64, 64] = 1
    result = ns.singularities(image, variable="values", scales=[1, 3, 9])
    assert result.h[64, 64] == pytest.approx(-2)
    assert result.dimension() == pytest.approx(0, abs=1e-9)


def test_flat_regions_have_no_exponent_and_a_flag():
    image, distance = step_edge(80, 0)
    result = ns.singularities(image)
    assert np.isnan(result.h[distance > 4]).all()
    assert result.flags == {"flat"}


def test_scattered_gaps_leave_exponents_only_with_partial_boxes():
    image = RAMP.copy()
    image[::8, ::8] = np.nan
    strict, partial = ns.singularities(image), ns.singularities(image, partial=True)
    assert strict.flags == {"gaps", "no_exponents", "no_dimension"}
    assert np.isnan([strict.h_min, strict.most_singular_dimension]).all()
    assert not strict.most_singular().any()
    assert partial.flags == {"gaps"}
    assert partial.most_singular_dimension == pytest.approx(2, abs=0.01)
    assert_allclose(partial.h, 0 * image, atol=1e-10)


@pytest.mark.parametrize("gain", [1e-200, 1e30, -1e200])
def test_units_do_not_matter(leaves, gain):
    assert_allclose(ns.singularities(leaves * gain).h, ns.singularities(leaves).h, atol=1e-10)


def test_integers_layout_and_threads_do_not_matter(leaves):
    stored = (leaves * 65535).astype(">u2").T
    with ns.limit_threads(1):
        expected = ns.singularities(stored.astype(float).copy()).h
    with ns.limit_threads(3):
        assert_array_equal(ns.singularities(stored).h, expected)
        assert_allclose(ns.singularities(stored.T).h.T, expected, atol=1e-10)


def test_components_are_bands_of_h(leaves):
    result = ns.singularities(leaves)
    assert_array_equal(result.component(-0.3, width=0.2), np.abs(result.h + 0.3) <= 0.2)
    assert_array_equal(result.most_singular(threshold=-0.1), result.h <= -0.1)


def test_default_scales_suit_the_image():
    image = np.random.default_rng(0).random((32, 500))
    assert ns.singularities(image).scales.tolist() == [5, 9, 17]
    assert ns.singularities(image, variable="values").scales.tolist() == [1, 3, 9]


def test_the_result_outlives_the_callers_buffer(leaves):
    buffer = leaves.copy()
    result = ns.singularities(buffer)
    buffer[:] = 0
    result = pickle.loads(pickle.dumps(result))
    assert_array_equal(result.spectrum().tau, ns.singularities(leaves).spectrum().tau)
    assert result.to_dict()["h_min"] == result.h_min
    assert "h_min=" in repr(result)


def test_plots_show_the_map_and_the_edges(leaves):
    result = ns.singularities(ns.Image(leaves, spacing=(2, 1)))
    map_axes, edge_axes = Figure().subplots(1, 2)
    assert_allclose(result.plot(map_axes).images[0].get_array().filled(np.nan), result.h, atol=1e-6)
    assert_array_equal(result.plot_edges(edge_axes).images[0].get_array(), result.most_singular())
    assert map_axes.get_aspect() == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ns.singularities(RAMP, variable="both"), "variable"),
        (lambda: ns.singularities(RAMP - 1, variable="values"), "non-negative"),
        (lambda: ns.singularities(RAMP, scales=[5]), "two scales"),
        (lambda: ns.singularities(RAMP, scales=[5, 71]), "too large"),
        (lambda: ns.singularities(RAMP, scales=[0, 3]), "at least 1"),
        (lambda: ns.singularities(RAMP).component(0, width=0), "width"),
        (lambda: ns.singularities(RAMP).most_singular(threshold=np.nan), "threshold"),
        (lambda: ns.singularities(RAMP).dimension(RAMP), "boolean mask"),
    ],
)
def test_bad_options_are_refused(call, cause):
    with pytest.raises(ns.InputError, match=cause):
        call()
