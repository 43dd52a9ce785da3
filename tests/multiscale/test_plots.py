import io

import numpy as np
import pytest
from matplotlib.figure import Figure

import natscene as ns
from tests.reference.fields import dead_leaves
from tests.reference.moments import rho_law


@pytest.fixture(scope="module")
def result():
    return ns.multiscaling(dead_leaves((128, 128), 0, leaves=200))


def test_the_rho_plot_shows_the_data_and_the_fitted_law(result):
    ax = result.plot()
    law, measured = ax.lines[:2]
    np.testing.assert_allclose(law.get_ydata(), rho_law(law.get_xdata(), result.beta), atol=1e-9)
    np.testing.assert_allclose(np.array(measured.get_ydata(), float), result.rho)


def test_the_lines_have_the_slopes_that_are_reported(result):
    r, y = result.plot_ss(Figure().subplots(), orders=[5]).lines[1].get_data()
    assert np.polyfit(np.log(r), y, 1)[0] == pytest.approx(result.tau[4])
    x, y = result.plot_ess(Figure().subplots(), orders=[5], reference=3).lines[1].get_data()
    assert np.polyfit(x, y, 1)[0] == pytest.approx(result.ess(3)[4])


def test_undefined_results_still_draw_labelled_axes():
    ramp = np.tile(np.arange(64.0), (64, 1))
    result, figure = ns.multiscaling(ramp, variable="vertical"), Figure()
    for plot, ax in zip(
        (result.plot, result.plot_ss, result.plot_ess), figure.subplots(3), strict=True
    ):
        assert plot(ax) is ax
        assert ax.get_xlabel()
        assert ax.get_ylabel()
    figure.savefig(io.BytesIO())
