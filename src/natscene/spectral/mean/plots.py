"""The figures of a set's spectra (1996 Fig. 2.1 to 2.3)."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from natscene.core.plotting import (
    COLOURS,
    GREY,
    add_colour_bar,
    axes_or_new,
    label_frequency_plane,
    literal,
)
from natscene.spectral.fits import fit_power_law

if TYPE_CHECKING:
    from natscene.spectral.mean.result import Average, MeanSpectrum

_DECADES_APART = 2


def plot_radial(mean: "MeanSpectrum", label: str, ax: Axes | None) -> Axes:
    """The geometric mean of the rings, one SD either side, and the band."""
    ax = _plot_average(mean.frequency, mean.radial, label, ax)
    ax.axvspan(*mean.band, color=GREY, alpha=0.12, linewidth=0, label=f"band: α = {mean.alpha:.2f}")
    ax.set(xscale="log", xlabel=f"frequency (cycles/{literal(mean.unit)})")
    ax.legend(frameon=False)
    return ax


def plot_angular(mean: "MeanSpectrum", label: str, ax: Axes | None) -> Axes:
    """The geometric mean of the sectors, and one SD either side."""
    ax = _plot_average(mean.angle, mean.angular, label, ax)
    ax.set(xlabel="direction of the wave vector (degrees)", xticks=range(0, 181, 45))
    ax.margins(y=0.15)
    ax.legend(frameon=False, ncols=2, loc="upper center")
    return ax


def plot_plane(mean: "MeanSpectrum", label: str, ax: Axes | None) -> Axes:
    """The mean of log power, out to the top of the band."""
    ax, reach = axes_or_new(ax), mean.band[1]
    fx, fy = mean.frequency_x, mean.frequency_y
    columns, rows = np.abs(fx) <= reach, np.abs(fy) <= reach
    logs = mean.plane.log_power[np.ix_(rows, columns)]
    picture = ax.pcolormesh(fx[columns], fy[rows], logs, cmap="magma", rasterized=True)
    ax.set_aspect("equal")
    label_frequency_plane(ax, mean.unit)
    add_colour_bar(ax, picture, f"log₁₀ {literal(label)}")
    return ax


def plot_examples(
    mean: "MeanSpectrum", frequency: np.ndarray, traces: np.ndarray, label: str, ax: Axes | None
) -> Axes:
    """Each trace and its power law, the later ones shifted down."""
    ax = axes_or_new(ax)
    ax.set(xscale="log", yscale="log", xlabel=f"frequency (cycles/{literal(mean.unit)})")
    ax.set_ylabel(f"{literal(label)}\neach trace {_DECADES_APART} decades below the last")
    for index, trace in enumerate(traces):
        power = np.where(trace > 0, trace, np.nan) / 10 ** (_DECADES_APART * index)
        law = fit_power_law(frequency, power, weighting=mean.weighting)
        ax.plot(frequency, power, ".", color=COLOURS[index], markersize=3)
        ax.plot(frequency, law.power(frequency), COLOURS[index], label=f"α = {law.alpha:.2f}")
    ax.margins(y=0.15)
    ax.legend(frameon=False, fontsize="small", ncols=3, loc="lower left", handlelength=1)
    return ax


def plot_distribution(values: np.ndarray, statistic: str, ax: Axes | None) -> Axes:
    """A histogram over images, or over sectors if ``values`` is 2-D."""
    ax, known = axes_or_new(ax), values[~np.isnan(values)]
    bins = min(max(round(2 * known.size ** (1 / 3)), 5), 60)
    ax.hist(known, bins, color=COLOURS[0], edgecolor="white", linewidth=0.5)
    name = "α" if statistic == "alpha" else "r.m.s. contrast in the band"
    is_oriented = values.ndim == 2
    ax.set_xlabel(f"oriented {name}" if is_oriented else name)
    ax.set_ylabel("sectors" if is_oriented else "images")
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    return ax


def _plot_average(x: np.ndarray, average: "Average", label: str, ax: Axes | None) -> Axes:
    ax, centre, sd = axes_or_new(ax), average.log_power, average.log_power_sd
    ax.set(yscale="log", ylabel=literal(label))
    ax.plot(x, 10**centre, ".", color=COLOURS[0], markersize=4, label="geometric mean")
    lower, upper = 10 ** (centre - sd), 10 ** (centre + sd)
    ax.fill_between(x, lower, upper, color=COLOURS[0], alpha=0.2, linewidth=0, label="± 1 SD")
    return ax
