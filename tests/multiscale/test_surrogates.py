import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import natscene as ns
from tests.reference.fields import dead_leaves, gaussian_field
from tests.reference.singular import step_edge


def p_values(fields):
    return np.array([ns.gaussian_test(field, surrogates=19, rng=1).p_value for field in fields])


def test_it_rejects_five_percent_of_gaussian_fields():
    found = p_values(gaussian_field((48, 64), seed % 5, seed) for seed in range(600))
    assert 0.02 <= np.mean(found <= 0.05) <= 0.08
    assert found.mean() == pytest.approx(0.525, abs=0.05)


def test_rounding_does_not_make_a_gaussian_field_fail():
    fields = [np.rint(60 * gaussian_field((96, 96), 4, seed)) for seed in range(60)]
    assert ns.gaussian_test(fields[0]).lag > 1
    assert np.mean(p_values(fields) <= 0.05) <= 0.15


@pytest.mark.parametrize("alpha", [1, 4])
def test_gaps_do_not_make_a_gaussian_field_fail(alpha):
    missing = gaussian_field((48, 48), 3, 0) > 1.08
    found = p_values(
        ns.Image(gaussian_field((48, 48), alpha, s), mask=missing) for s in range(1, 41)
    )
    assert np.mean(found <= 0.05) <= 0.15
    assert 0.35 < found.mean() < 0.7


def test_edges_are_rejected_with_or_without_gaps():
    image = dead_leaves((96, 96), 0)
    assert ns.gaussian_test(image, rng=0).p_value == 0.01
    image[20:50, 30:60] = np.nan
    result = ns.gaussian_test(image, rng=0)
    assert (result.p_value, result.flags) == (0.01, {"gaps"})


def test_the_shared_images_are_rejected(data):
    crops = (np.asarray(ns.read(path))[384:640, 640:896] for path in data.glob("vanhateren/*.iml"))
    assert np.mean(p_values(crops) <= 0.05) >= 0.9


@pytest.mark.parametrize("gain", [1, 1e-200, -1e200])
def test_the_statistic_is_the_kurtosis_of_differences_inside_the_rim(gain):
    image = dead_leaves((64, 96), 1)
    differences = [np.diff(image[4:-4, 6:-6], axis=axis) for axis in (0, 1)]
    expected = np.sqrt(np.prod([np.mean(d**4) / np.mean(d**2) ** 2 for d in differences]))
    result = ns.gaussian_test(gain * (image + 1e6), surrogates=1)
    assert result.kurtosis == pytest.approx(expected, rel=1e-5)


def test_rounding_that_no_lag_escapes_is_flagged():
    result = ns.gaussian_test(np.rint(15 * gaussian_field((96, 96), 4, 0)), surrogates=1)
    assert (result.lag, result.flags) == (8, {"quantised"})


def test_a_direction_without_change_is_left_out():
    result = ns.gaussian_test(step_edge(64, 0)[0], rng=0)
    assert (result.p_value, result.kurtosis) == (0.01, pytest.approx(55))


def test_an_image_that_changes_only_at_its_rim_has_no_verdict():
    image = np.ones((64, 64))
    image[0] = 2
    result = ns.gaussian_test(image)
    assert np.isnan(result.p_value)
    assert result.flags == {"no_differences"}


def test_one_seed_gives_one_result_for_any_threads():
    image = gaussian_field((100, 131), 2, 0)
    with ns.limit_threads(1):
        alone = ns.gaussian_test(image, rng=7)
    with ns.limit_threads(3):
        shared = pickle.loads(pickle.dumps(ns.gaussian_test(image, rng=7)))
    assert_array_equal(shared.surrogate_kurtosis, alone.surrogate_kurtosis)
    assert len(set(alone.to_dict()["surrogate_kurtosis"])) == 99
    assert shared.plot(Figure().subplots()).lines[1].get_xdata()[0] == alone.kurtosis


@pytest.mark.parametrize("surrogates", [0, 2.5, 10**9])
def test_an_impossible_number_of_surrogates_is_refused(surrogates):
    with pytest.raises(ns.InputError, match="surrogates"):
        ns.gaussian_test(np.eye(32), surrogates=surrogates)
