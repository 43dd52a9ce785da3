import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from natscene.core.plotting import add_colour_bar
from natscene.report.drawing import styled_figure
from natscene.report.layout import fit_panels
from natscene.study.comparison.plots import add_legend


def long_ticks(ax):
    ax.plot([-0.00031, 0.00042], [0, 1])
    ax.set_yticks([0, 1], ["a rather long statistic", "b"])
    ax.set(xlabel="two\nlines", title="a title")


def legend_beside(ax):
    add_legend(ax, ax.plot(np.eye(3) * 1e9), ["a long group name"] * 3)
    ax.set_ylabel("offset")


def colour_bar(ax):
    add_colour_bar(ax, ax.imshow(np.arange(-60, 60).reshape(4, 30) / 7e3), "power")
    ax.set(xlabel="x", ylabel="y")


def many_decades(ax):
    ax.loglog([1, 300], [1e-13, 1e4])
    ax.set(xlabel="x", ylabel="two\nlines")


PLOTS = [long_ticks, legend_beside, colour_bar, many_decades]


def test_every_label_lies_in_its_cell_and_little_room_is_wasted():
    with styled_figure((8.8, 6.6)) as figure:
        axes = figure.subplots(2, 2).ravel()
        cells = [ax.bbox.frozen() for ax in axes]
        for plot, ax in zip(PLOTS, axes, strict=True):
            plot(ax)
        fit_panels(figure)
        FigureCanvasAgg(figure).draw()
        for cell, ax in zip(cells, axes, strict=True):
            drawn = ax.get_tightbbox()
            assert all(cell.contains(*corner) for corner in drawn.corners())
            assert drawn.width > 0.9 * cell.width
        assert axes[0].bbox.intervaly == pytest.approx(axes[1].bbox.intervaly)


@pytest.mark.parametrize(
    ("limits", "labels"),
    [
        ((0.009, 1.1), ["10⁻²", "10⁻¹", "10⁰"]),
        ((19e-6, 45e-6), ["2×10⁻⁵", "3×10⁻⁵", "4×10⁻⁵"]),
        ((0.019, 0.045), ["0.02", "0.03", "0.04"]),
    ],
)
def test_log_axes_are_labelled_in_plain_text(limits, labels):
    with styled_figure() as figure:
        ax = figure.subplots(subplot_kw={"xscale": "log", "xlim": limits})
        fit_panels(figure)
        shown = ax.get_xticklabels(which="both")
        inside = [each for each in shown if limits[0] <= each.get_position()[0] <= limits[1]]
        assert [each.get_text() for each in inside if each.get_text()] == labels


def test_a_legend_of_pairs_names_both_groups():
    pairs = [f"forest_{season} − forest_autumn" for season in ("spring", "summer", "winter")]
    with styled_figure() as figure:
        ax = figure.subplots()
        add_legend(ax, ax.plot(np.eye(3)), pairs)
        assert [" ".join(text.get_text().split()) for text in ax.get_legend().texts] == pairs
