import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import natscene as ns
from tests.reference.fields import dead_leaves
from tests.reference.singular import kolmogorov_distances

SCALES = {"small": 4, "large": 16}


@pytest.fixture(scope="module")
def images():
    return [dead_leaves((80, 96), seed) for seed in range(4)]


@pytest.mark.parametrize(
    ("variable", "beta"),
    [("both", 0.45), ("horizontal", 0), ("vertical", 1.3), ("gradient", 0.9), ("values", 0.5)],
)
def test_distances_equal_those_of_the_windows_themselves(variable, beta):
    image = dead_leaves((270, 290), 0)
    image[100:140, 200:260] = np.nan
    image[200:240, :60] = 0
    result = ns.distribution_test(image, small=3, large=13, beta=beta, variable=variable)
    expected = kolmogorov_distances(image, variable, 3, 13, beta)
    assert_allclose([result.distance, result.no_change_distance], expected, atol=0.004)
    assert ("inadmissible" in result.flags) == (beta > 1)


def test_a_cascade_is_predicted_far_better_than_by_no_change():
    field = ns.synth.multiplicative_cascade(512, beta=0.5, d_inf=1, rng=0)
    result = ns.distribution_test(field, variable="values", beta=0.5, **SCALES)
    assert result.distance < 0.04 < 0.1 < result.no_change_distance
    assert np.abs(np.cumsum(result.predicted_histogram - result.small_histogram)).max() < 0.04
    assert result.large_histogram[result.edges[1:] < 1.001].sum() == pytest.approx(1, abs=1e-3)


def test_the_shared_images_meet_the_prediction(data):
    result = ns.distribution_test(data / "vanhateren", small=16, large=64)
    assert result.beta == pytest.approx(0.447, abs=0.005)
    assert result.distance == pytest.approx(0.049, abs=0.003)
    assert result.no_change_distance == pytest.approx(0.11, abs=0.01)


def test_beta_is_that_of_the_image_or_of_the_pool(images):
    fits = [ns.multiscaling(image) for image in images]
    assert ns.distribution_test(images[0], **SCALES).beta == fits[0].beta
    assert ns.distribution_test(iter(images), **SCALES).beta == ns.pool(fits).beta


def test_the_log_normal_limit_is_continuous(images):
    near = [ns.distribution_test(images[0], beta=b, **SCALES).distance for b in (0.98, 1, 1.02)]
    assert np.ptp(near) < 0.005


def test_error_bars_are_the_rms_miss_of_the_groups(images):
    whole = ns.distribution_test(images, beta=0.4, groups=2, **SCALES)
    halves = [ns.distribution_test(half, beta=0.4, **SCALES) for half in (images[:2], images[2:])]
    misses = [
        np.interp(whole.f, half.f, half.predicted_histogram - half.small_histogram, 0, 0)
        for half in halves
    ]
    assert_allclose(whole.error, np.sqrt(np.mean(np.square(misses), axis=0)), atol=1e-4)
    assert whole.distance == np.median([half.distances for half in halves])
    single = ns.distribution_test(images[0], beta=0.4, **SCALES)
    assert np.isnan(single.error).all()
    assert single.flags == {"no_error_bars"}


def test_units_and_workers_do_not_matter(images):
    expected = ns.distribution_test(images, workers=1, **SCALES)
    assert_array_equal(ns.distribution_test(images, workers=2, **SCALES).error, expected.error)
    scaled = ns.distribution_test([1e200 * images[0], *images[1:]], **SCALES)
    assert_allclose(scaled.distances, expected.distances, atol=0.002)


def test_unusable_images_are_named(images):
    scattered = images[1].copy()
    scattered[:, ::8] = np.nan
    stripes = np.tile(np.arange(64.0)[:, None], 64)
    result = ns.distribution_test(
        [images[0], np.ones((64, 64)), scattered, stripes], variable="horizontal", **SCALES
    )
    assert result.count == 1
    assert "skipped" in result.flags
    for (_, cause), word in zip(result.skipped, ["constant", "missing", "zero"], strict=True):
        assert word in cause


def test_a_ramp_has_no_beta_to_test():
    ramp = np.add.outer(np.arange(64.0), np.arange(64))
    result = ns.distribution_test(ramp, **SCALES)
    assert np.isnan(result.distance)
    assert "no_scaling" in result.flags
    assert ns.distribution_test(ramp, beta=0.5, **SCALES).distance == 0


def test_the_result_pickles_and_plots(images):
    result = pickle.loads(pickle.dumps(ns.distribution_test(images, **SCALES)))
    assert result.to_dict()["count"] == 4
    assert_array_equal(
        result.plot(Figure().subplots()).lines[1].get_ydata(), result.small_histogram
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"small": 64, "large": 16}, "less than"),
        ({"small": 0}, "small"),
        ({"large": 80}, "windows up to 79"),
        ({"beta": -1}, "beta"),
        ({"groups": 0}, "groups"),
        ({"variable": "edges"}, "variable"),
    ],
)
def test_bad_options_are_refused(images, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.distribution_test(images[0], **options)
