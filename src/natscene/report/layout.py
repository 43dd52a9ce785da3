"""Margins and ticks for a grid of panels, from one measurement of each.

Matplotlib's own engines cost as much as the drawing, and its mathematical text nearly so.
"""

import io
from functools import cache
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, LogFormatterSciNotation, LogLocator, NullLocator
from matplotlib.transforms import Bbox

_POINTS_PER_INCH = 72
_PAD_POINTS = 5
_LEAST_SHARE = 0.2
_MOST_DECADES_WITH_MINOR_TICKS = 2
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def gridded_figure(inches: tuple[float, float]) -> Figure:
    """A figure whose subplots fill their cells until `fit_panels` makes room for the labels."""
    figure = Figure(inches, _POINTS_PER_INCH)
    figure.set_layout_engine("none")
    figure.subplots_adjust(0, 0, 1, 1, 0, 0)
    return figure


def fit_panels(figure: Figure) -> None:
    """Shrink each panel until its labels lie in its cell. Those of a row keep one height."""
    for _, panels in groupby(figure.axes, lambda ax: ax.get_position(original=True).y0):
        margins = {ax: _margins(ax) for ax in panels}
        _, bottom, _, top = np.max(list(margins.values()), axis=0)
        for ax, (left, _, right, _) in margins.items():
            cell = ax.get_position(original=True).transformed(figure.transFigure)
            room = np.array(cell.size)
            size = np.maximum(room - (left + right, bottom + top), _LEAST_SHARE * room)
            box = Bbox.from_bounds(cell.x0 + left, cell.y0 + bottom, *size)
            ax.set_position(box.transformed(figure.transFigure.inverted()))


def _margins(ax: Axes) -> np.ndarray:
    """How far the labels reach past the left, bottom, right and top of the frame."""
    _settle_ticks(ax.xaxis, bins=5)
    _settle_ticks(ax.yaxis, bins=6)
    legend = ax.get_legend()
    outside = [legend] if legend and legend.get_bbox_to_anchor() is not ax.bbox else []
    whole = ax.get_tightbbox(
        _ruler(), bbox_extra_artists=[*ax.child_axes, *outside], for_layout_only=True
    )
    assert whole is not None
    return np.abs(np.subtract(whole.extents, ax.bbox.extents)) + _PAD_POINTS


def _settle_ticks(axis: Axis, *, bins: int) -> None:
    """Ticks that stay as they were measured when the panel shrinks."""
    if isinstance(locator := axis.get_major_locator(), AutoLocator):
        locator.set_params(nbins=bins)
    if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
        axis.set_major_formatter(_PowersOfTen())
        axis.set_minor_formatter(_PowersOfTen())
    if isinstance(locator, LogLocator):
        locator.set_params(numticks=bins + 2)
        decades = np.ptp(np.log10(axis.get_view_interval()))
        if decades > _MOST_DECADES_WITH_MINOR_TICKS:
            axis.set_minor_locator(NullLocator())


class _PowersOfTen(LogFormatterSciNotation):
    """Matplotlib's labels for a log axis, in plain text."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        if not super().__call__(x, pos):
            return ""
        factor, exponent = map(float, f"{x:e}".split("e"))
        return f"{factor:g}×" * (factor != 1) + "10" + f"{exponent:z.0f}".translate(_SUPERSCRIPTS)


@cache
def _ruler() -> RendererSVG:
    """One renderer measures for all figures, since Matplotlib keeps text sizes by renderer."""
    return RendererSVG(1, 1, io.StringIO())
