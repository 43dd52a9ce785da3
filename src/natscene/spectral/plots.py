"""The figures of one image's spectrum."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from natscene.core.plotting import (
    COLOURS,
    GREY,
    add_colour_bar,
    axes_or_new,
    label_frequency_plane,
    literal,
)

if TYPE_CHECKING:
    from natscene.spectral.breaks import ScaleBreak
    from natscene.spectral.orientation import Oriented
    from natscene.spectral.result import Spectrum

_LEGEND: dict[str, Any] = {
    "frameon": False,
    "loc": "lower left",
    "fontsize": "small",
    "handlelength": 1,
}
_PICTURE_SIDE = 384
_PICTURE_DECADES = 12


def plot_rings(spectrum: "Spectrum", ax: Axes | None) -> Axes:
    """Ring power on log axes, with the band shaded and the fit drawn over it."""
    ax = _power_axes(ax, spectrum.unit, spectrum.frequency, spectrum.power)
    ax.axvspan(*spectrum.band, color=GREY, alpha=0.12, linewidth=0, label="band")
    if not math.isnan(spectrum.alpha):
        inside, (low, high) = spectrum.in_band, spectrum.alpha_ci
        label = f"α = {spectrum.alpha:.2f} ({low:.2f} to {high:.2f})"
        ax.plot(spectrum.frequency[inside], spectrum.fitted_power[inside], COLOURS[1], label=label)
    ax.legend(**_LEGEND)
    return ax


def plot_break(found: "ScaleBreak", ax: Axes | None) -> Axes:
    """The band's rings, the two laws, and where they meet."""
    ax = _power_axes(ax, found.unit, found.ring_frequency, found.ring_power)
    label = f"α = {found.alpha_below:.2f}, no break"
    if not math.isnan(found.frequency):
        label = f"α = {found.alpha_below:.2f}, then {found.alpha_above:.2f}"
        scale = f"break at {found.wavelength:.3g} {literal(found.unit)}"
        ax.axvline(found.frequency, color=GREY, linestyle=":", label=scale)
    if not math.isnan(found.alpha_below):
        ax.plot(found.ring_frequency, found.fitted_power, COLOURS[1], label=label)
    ax.legend(**_LEGEND)
    return ax


def plot_oriented(oriented: "Oriented", ax: Axes | None) -> Axes:
    """Relative whitened contrast by direction. Polar axes show both halves of the circle."""
    ax = axes_or_new(ax, projection="polar")
    is_polar, label = ax.name == "polar", "whitened contrast / overall"
    count = len(oriented.angle) * (2 if is_polar else 1)
    steps = np.arange(count + 1)
    angle = np.radians(steps * oriented.width) if is_polar else steps * oriented.width
    ax.plot(angle, oriented.relative_contrast[steps % len(oriented.angle)], COLOURS[0])
    ax.plot(np.linspace(0, angle[-1], 181), np.ones(181), GREY, linestyle=":", linewidth=1)
    ax.set_ylim(bottom=0)
    if is_polar:
        ax.yaxis.set_major_locator(MaxNLocator(4))
        ax.set_xlabel(f"{label}\nby direction of the wave vector")
    else:
        ax.set(xlabel="direction of the wave vector (degrees)", ylabel=label, xlim=(0, 180))
        ax.set_xticks(range(0, 181, 45))
    return ax


def plot_plane(spectrum: "Spectrum", ax: Axes | None) -> Axes:
    """Log power over the frequency plane, averaged down to the size of a figure."""
    ax = axes_or_new(ax)
    power, fx, fy = spectrum.power_2d, spectrum.frequency_x, spectrum.frequency_y
    down, across = (-(-side // _PICTURE_SIDE) for side in power.shape)
    rows, columns = len(fy) // down, len(fx) // across
    blocks = power[: rows * down, : columns * across].reshape(rows, down, columns, across)
    means = blocks.mean(axis=(1, 3))
    logs = np.log10(np.where(means > 0, means, np.nan))
    half_x, half_y = (fx[1] - fx[0]) / 2, (fy[0] - fy[1]) / 2
    left, right = fx[0] - half_x, fx[columns * across - 1] + half_x
    bottom, top = fy[rows * down - 1] - half_y, fy[0] + half_y
    picture = ax.imshow(logs, extent=(left, right, bottom, top), origin="upper", cmap="magma")
    if not np.isnan(logs).all():
        faint, strongest = np.nanpercentile(logs, [2, 100])
        picture.set_clim(max(faint, strongest - _PICTURE_DECADES), strongest)
    for limit in spectrum.band:
        ax.add_patch(Circle((0, 0), limit, fill=False, color="white", linestyle=":", linewidth=0.8))
    label_frequency_plane(ax, spectrum.unit)
    add_colour_bar(ax, picture, f"log₁₀ power (value² {literal(spectrum.unit)}²)")
    return ax


def _power_axes(ax: Axes | None, unit: str, frequency: np.ndarray, power: np.ndarray) -> Axes:
    ax, unit = axes_or_new(ax), literal(unit)
    ax.set(xscale="log", yscale="log")
    ax.tick_params(axis="x", which="minor", labelsize="x-small")
    ax.set(xlabel=f"frequency (cycles/{unit})", ylabel=f"power (value² {unit}²)")
    shown = power > 0
    ax.plot(frequency[shown], power[shown], ".", color=COLOURS[0], markersize=3, label="rings")
    return ax
