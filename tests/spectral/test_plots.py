import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import natscene as ns
from tests.reference.spectra import broken_law, filtered_noise, grating


@pytest.fixture(scope="module")
def broken():
    field = filtered_noise(256, broken_law(1, 4, 1 / 12), 0)
    return ns.spectrum(ns.Image(field, spacing=2, unit="km"))


def legend(ax):
    return " ".join(text.get_text() for text in ax.get_legend().get_texts())


def test_rings_and_break(broken):
    ax = broken.plot()
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "frequency (cycles/km)")
    assert_allclose(ax.lines[0].get_ydata(), broken.power)
    assert f"{broken.alpha:.2f}" in legend(ax)
    assert "break at" in legend(broken.scale_break().plot())


def test_orientation_is_polar_unless_the_axes_are_not(broken):
    sectors = broken.oriented(10)
    polar, flat = sectors.plot(), sectors.plot(Figure().subplots())
    assert polar.name == "polar"
    assert_allclose(polar.lines[0].get_ydata()[18:36], sectors.relative_contrast)
    assert_allclose(flat.lines[0].get_xdata()[:-1], sectors.angle)


def test_the_plane_shows_a_grating_at_its_wave_vector():
    picture = ns.spectrum(grating((200, 800), 0.2, 30)).plot_2d().images[0]
    left, right, bottom, top = picture.get_extent()
    values = picture.get_array()
    row, column = np.unravel_index(values[:100].argmax(), values[:100].shape)
    fx = left + (column + 0.5) / values.shape[1] * (right - left)
    fy = top - (row + 0.5) / values.shape[0] * (top - bottom)
    assert_allclose([fx, fy], [0.2 * np.sqrt(0.75), 0.1], atol=0.005)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("factor", [1, 1e200])
def test_undefined_results_and_odd_units_still_draw(factor):
    found = ns.spectrum(ns.Image(factor * grating((64, 64), 1 / 8, 0), spacing=1, unit="$^$"))
    figure = Figure(dpi=30)
    plots = [found.plot, found.plot_2d, found.oriented().plot, found.scale_break().plot]
    for plot, ax in zip(plots, figure.subplots(4), strict=True):
        assert plot(ax) is ax
    figure.draw_without_rendering()
    assert "α" not in legend(figure.axes[0])
