"""Pictures of a comparison."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from natscene.core.plotting import (
    COLOURS,
    GREY,
    add_colour_bar,
    axes_or_new,
    label_frequency_plane,
    literal,
    shortened,
)
from natscene.study.comparison.findings import LEVEL, name_of
from natscene.study.comparison.profiles import MeanCurve, Profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from natscene.study.comparison.result import Comparison

FEWEST_SHADED = 5
_MOST_INSIDE = 2
_LESS = " − "


def add_legend(ax: "Axes", handles: Sequence[Any], names: Sequence[str]) -> None:
    """Name the groups, or pairs of them; beside the axes if they would hide much of them."""
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 1}
    where, most = (beside, 16) if len(names) > _MOST_INSIDE else ({}, 30)
    parts = ([shortened(group, most) for group in name.split(_LESS, 1)] for name in names)
    less = _LESS if max(map(len, names), default=0) <= most else f"\n{_LESS}"
    texts = [" " + less.join(groups) for groups in parts]
    ax.legend(handles, texts, frameon=False, fontsize="small", labelspacing=0.3, **where)


def plot_effects(comparison: "Comparison", ax: "Axes | None") -> "Axes":
    """A point and its interval per row of the table, filled where the corrected test finds it.

    Where there are more pairs than colours, only the first group's are drawn.
    """
    ax, table = axes_or_new(ax), comparison.table
    statistics = list(comparison.values.columns)
    if comparison.is_correlation:
        table = table.assign(shown=table["correlation"], pair="")
        ax.set_xlabel(f"Spearman correlation with\n{shortened(comparison.by)}")
    else:
        if math.comb(len(comparison.groups), 2) > len(COLOURS):
            table = table[table["group_a"] == comparison.groups[0]]
        per_unit = table["effect_size"] / table["difference"]
        table = table.assign(low=table["low"] * per_unit, high=table["high"] * per_unit)
        table = table.assign(shown=table["effect_size"], pair=table.group_b + _LESS + table.group_a)
        only = f"\n{shortened(table['pair'][0], 36)}" if table["pair"].nunique() == 1 else ""
        ax.set_xlabel(f"effect size (Hedges’ g){only}")
    pairs, handles = list(table.groupby("pair", sort=False)), []
    for index, ((_, rows), colour) in enumerate(zip(pairs, cycle(COLOURS))):
        y = np.arange(len(rows)) + 0.7 * ((index + 0.5) / len(pairs) - 0.5)
        handles.append(ax.hlines(y, rows["low"], rows["high"], color=colour))
        fill = np.where(rows["p_value"] < LEVEL, colour, "white")
        ax.scatter(rows["shown"], y, s=24, c=fill, edgecolors=colour, zorder=3)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_yticks(range(len(statistics)), [literal(name_of(name)) for name in statistics])
    ax.set_ylim(len(statistics) - 0.5, -0.5)
    if len(pairs) > 1:
        add_legend(ax, handles, [str(name) for name, _ in pairs])
    return ax


def plot_spectra(profiles: Mapping[str, Profile], ax: "Axes | None") -> "Axes":
    """Mean log power against log frequency."""
    from matplotlib.ticker import LogLocator

    ax, any_profile = axes_or_new(ax), next(iter(profiles.values()))
    _plot_curves(ax, {name: profile.spectrum for name, profile in profiles.items()})
    ax.set_xscale("log")
    is_short = np.ptp(np.log10(ax.get_xlim())) < 2.3
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_short else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.tick_params("x", which="minor", labelbottom=False)
    ax.set_xlabel(f"frequency (cycles per {literal(any_profile.unit)})")
    ax.set_ylabel("log₁₀ power / mean²" if any_profile.is_relative else "log₁₀ power")
    return ax


def plot_orientations(profiles: Mapping[str, Profile], ax: "Axes | None") -> "Axes":
    """Mean relative contrast against the wave vector's angle."""
    ax = axes_or_new(ax)
    _plot_curves(ax, {name: _wrapped(profile.orientation) for name, profile in profiles.items()})
    ax.axhline(1, color=GREY, linewidth=0.8)
    ax.set(xlim=(0, 180), xticks=range(0, 181, 45), ylabel="whitened contrast / image’s own")
    ax.set_xlabel("wave-vector angle (°); 0 is vertical stripes")
    return ax


def _wrapped(curve: MeanCurve | None) -> MeanCurve | None:
    """The curve with its first point again at 180°."""
    if curve is None:
        return None
    around = np.arange(len(curve.x) + 1) % len(curve.x)
    values = (curve.mean, curve.low, curve.high, curve.examples)
    return MeanCurve(np.append(curve.x, 180), *(each[..., around] for each in values))


def _plot_curves(ax: "Axes", curves: Mapping[str, MeanCurve | None]) -> None:
    handles, bands = {}, []
    for (name, curve), colour in zip(curves.items(), cycle(COLOURS)):
        if curve is not None:
            if len(curves) == 1:
                ax.plot(curve.x, curve.examples.T, color=GREY, linewidth=0.5, alpha=0.4)
            (handles[name],) = ax.plot(curve.x, curve.mean, color=colour)
            bands.append((curve, colour))
    low, high = ax.get_ylim()
    for curve, colour in (band for band in bands if len(band[0].examples) >= FEWEST_SHADED):
        ax.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.18, linewidth=0)
    # The very wide band of a small group must not flatten the curves.
    ax.set_ylim(*np.clip(ax.get_ylim(), low - (high - low) / 4, high + (high - low) / 4))
    if len(curves) > 1:
        add_legend(ax, list(handles.values()), list(handles))


def plot_plane_difference(half: np.ndarray, a: str, b: str, ax: "Axes | None") -> "Axes":
    """The half plane ``fx ≥ 0`` and its mirror image, on a scale centred on no difference."""
    ax = axes_or_new(ax)
    whole = np.hstack([half[::-1, :0:-1], half])
    reach = max(float(np.quantile(np.abs(np.nan_to_num(whole)), 0.999)), 0.01)
    edge = 0.5 + 0.5 / (len(whole) - 1)
    picture = ax.imshow(whole, "RdBu_r", vmin=-reach, vmax=reach, extent=(-edge, edge, -edge, edge))
    add_colour_bar(ax, picture, "difference of log₁₀ power")
    ax.set_title(f"{shortened(b, 18)} − {shortened(a, 18)}")
    label_frequency_plane(ax, "pixel")
    return ax
