"""The figures of the information gain (1996 Fig. 2.5, 2.6 and 2.8)."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from natscene.core.plotting import COLOURS, GREY, axes_or_new
from natscene.spectral.information.models import MEASURES

if TYPE_CHECKING:
    from pandas import DataFrame

    from natscene.spectral.information.result import InformationGain

_GAIN = "information gain (bits per coordinate)"
_MODELS = ("flat", "1/f²", "1/f^α", "mean\nspectrum", "c(φ)", "c(φ),\nα(φ)")
_MEASURES = ("r.m.s.", "whitened", "log")
_MARKERS = "os^"


def plot_models(gain: "InformationGain", ax: Axes | None) -> Axes:
    """The three measures side by side for each model."""
    ax, places = axes_or_new(ax), np.arange(len(_MODELS))
    _draw(ax, gain.table, places, apart=0.2, linestyle="none")
    ax.set_xticks(places, _MODELS)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.set_xlabel("model of the spectrum")
    return ax


def plot_by_alpha(gain: "InformationGain", ax: Axes | None) -> Axes:
    """One curve for each measure, with the histogram of the images' α along the bottom."""
    ax, table = axes_or_new(ax), gain.by_alpha
    counts, edges = np.histogram(gain.alphas, np.linspace(0, 4, 33))
    ax.stairs(
        0.2 * counts / counts.max(initial=1),
        edges,
        fill=True,
        color=GREY,
        alpha=0.3,
        transform=ax.get_xaxis_transform(),
        label="α of the images",
    )
    _draw(ax, table, table.index.to_numpy())
    ax.set_xlabel("α, fixed for the whole set")
    ax.legend(frameon=False, fontsize="small", ncols=2, loc="upper center")
    return ax


def plot_by_bandwidth(gain: "InformationGain", ax: Axes | None) -> Axes:
    """One curve for each measure, from no orientation on the left to the finest."""
    ax, table = axes_or_new(ax), gain.by_bandwidth
    widths = table.index.to_numpy()
    _draw(ax, table, widths)
    ax.set(xscale="log", xlabel="orientation bandwidth (degrees)", xlim=(220, 2.5))
    ax.set_xticks(widths, [f"{width:g}" for width in widths])
    ax.minorticks_off()
    return ax


def _draw(ax: Axes, table: "DataFrame", x: np.ndarray, *, apart: float = 0, **style: Any) -> None:
    for index, measure in enumerate(MEASURES):
        ax.errorbar(
            x + apart * (index - 1),
            table[measure].to_numpy(),
            table[f"{measure}_error"].fillna(0).to_numpy(),
            color=COLOURS[index],
            marker=_MARKERS[index],
            markersize=4,
            linewidth=1,
            label=_MEASURES[index],
            **style,
        )
    ax.set_ylabel(_GAIN)
    ax.margins(y=0.3)  # Room for the legend above, and for a histogram below.
    ax.legend(
        frameon=False,
        fontsize="small",
        title="contrast",
        title_fontsize="small",
        ncols=len(MEASURES),
        loc="upper left",
        alignment="left",
        columnspacing=0.8,
        handletextpad=0.3,
    )
