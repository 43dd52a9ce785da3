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
    """Shrink each panel until its labels are in its cell. A row has one height; maps, one size."""
    for _, panels in groupby(figure.axes, lambda ax: ax.get_position(original=True).y0):
        margins = {ax: _margins(ax) for ax in panels}
        widest = _, bottom, _, top = np.max(list(margins.values()), axis=0)
        are_maps = all(ax.get_aspect() != "auto" for ax in margins)
        for ax, own in margins.items():
            left, _, right, _ = widest if are_maps else own
            cell = ax.get_position(original=True).transformed(figure.transFigure)
            room = np.array(cell.size)
            size = np.maximum(room - (left + right, bottom + top), _LEAST_SHARE * room)
            box = Bbox.from_bounds(cell.x0 + left, cell.y0 + bottom, *size)
            ax.set_position(box.transformed(figure.transFigure.inverted()))


def _margins(ax: Axes) -> np.ndarray:
    """How far the labels reach past the left, bottom, right and top of the frame."""
    ax.apply_aspect()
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
        locator.set_params(nbins=min(bins, max(axis.get_tick_space(), 1)))
    if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):
        axis.set_major_formatter(_PowersOfTen())
        axis.set_minor_formatter(_PowersOfTen())
    if isinstance(locator, LogLocator):
        locator.set_params(numticks=bins + 2)
        decades = np.ptp(np.log10(axis.get_view_interval()))
        if decades > _MOST_DECADES_WITH_MINOR_TICKS:
            axis.set_minor_locator(NullLocator())


class _PowersOfTen(LogFormatterSciNotation):
    """Matplotlib's labels for a log axis, in plain text; over a short range, as decimals."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        if not super().__call__(x, pos):
            return ""
        low, high = sorted(self.axis.get_view_interval())  # type: ignore[union-attr]
        if low > 1e-3 and high < min(1e4, 100 * low):
            return f"{x:g}"
        factor, exponent = map(float, f"{x:e}".split("e"))
        return f"{factor:g}×" * (factor != 1) + "10" + f"{exponent:z.0f}".translate(_SUPERSCRIPTS)


@cache
def _ruler() -> RendererSVG:
    """One renderer measures for all figures, since Matplotlib keeps text sizes by renderer."""
    return RendererSVG(1, 1, io.StringIO())
