from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import natscene as ns
from tests.reference.fields import dead_leaves
from tests.reference.moments import rho_law


@pytest.fixture(scope="module")
def results():
    return [ns.multiscaling(dead_leaves((112, 112), seed, leaves=200)) for seed in range(5)]


def test_curves_follow_equations_19_to_24(results):
    curves = ns.normalised_scaling(results, beta0=0.4)
    for element, result in enumerate(results):
        y, top = result.log_moments[:, 1], result.log_moments[:, 6]
        b, a = np.polyfit(np.log(result.scales), top, 1)
        d, c = np.polyfit(y, top, 1)
        np.testing.assert_allclose(curves.ss[element, :, 6], (top - a) / b)
        np.testing.assert_allclose(curves.ess_x[element], (y - y.min()) / np.ptp(y))
        expected = (top - (c + d * y.min())) / (d * np.ptp(y))
        np.testing.assert_allclose(curves.ess[element, :, 6], expected, atol=1e-9)
        expected = result.rho[6] / rho_law(7, result.beta) * rho_law(7, 0.4)
        assert curves.rho[element, 6] == pytest.approx(expected)
    assert np.isnan(curves.rho[:, 0]).all()
    assert curves.to_dict()["n_elements"] == 5


def test_plots_show_the_mean_of_the_defined_curves(results):
    ramp = ns.multiscaling(np.add.outer(np.arange(112.0), np.arange(112.0)))
    curves = ns.normalised_scaling([*results, ramp])
    assert np.isnan(curves.ss[-1]).all()
    rho = curves.plot(Figure().subplots()).containers[0].lines[0].get_ydata()
    np.testing.assert_allclose(np.array(rho, float)[1:], curves.rho[:-1, 1:].mean(axis=0))
    ss = curves.plot_ss(Figure().subplots(), order=7).containers[0].lines[0].get_ydata()
    np.testing.assert_allclose(np.array(ss, float), curves.ss[:-1, :, 6].mean(axis=0))
    ess = curves.plot_ess(Figure().subplots()).lines[0].get_ydata()
    np.testing.assert_array_equal(ess, curves.ess[..., 2].ravel())


def test_selection_keeps_the_best_admissible_fits_in_order(results):
    fits = [(0.5, 3.0), (1.2, 0.0), (0.5, 2.0), (np.nan, np.nan), (0.0, 1.0)]
    members = [replace(results[0], beta=beta, chi2=chi2) for beta, chi2 in fits]
    assert [member.chi2 for member in ns.select_by_chi2(members, keep=0.4)] == [2, 1]
    assert [member.chi2 for member in ns.select_by_chi2(members, keep=1)] == [3, 2, 1]


def test_bad_options_name_their_cause(results):
    with pytest.raises(ns.InputError, match="keep"):
        ns.select_by_chi2(results, keep=94)
    with pytest.raises(ns.InputError, match="beta0"):
        ns.normalised_scaling(results, beta0=-1)
