"""Pictures of the singularity exponents and of their spectrum."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from natscene.core.plotting import COLOURS, add_colour_bar, axes_or_new, show_plane

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from natscene.multiscale.singular.estimate import Singularities
    from natscene.multiscale.singular.spectrum import SingularitySpectrum

_NO_EXPONENT = "#b4b4b4"


def plot_map(result: "Singularities", spacing: tuple[float, float], ax: "Axes | None") -> "Axes":
    from matplotlib import colormaps

    ax = axes_or_new(ax)
    colours = colormaps["RdBu"].with_extremes(bad=_NO_EXPONENT)
    picture = show_plane(ax, result.h, spacing, cmap=colours, vmin=-1, vmax=1)
    add_colour_bar(ax, picture, "h", extend="both", ticks=[-1, -0.5, 0, 0.5, 1])
    ax.set_title("Singularity exponents")
    return ax


def plot_edges(result: "Singularities", spacing: tuple[float, float], ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax)
    show_plane(ax, result.most_singular(), spacing, cmap="gray_r", vmin=0, vmax=1)
    dimension = result.most_singular_dimension
    ax.set_title("Most singular set" + ("" if math.isnan(dimension) else f", D = {dimension:.2f}"))
    return ax


def plot_spectrum(result: "SingularitySpectrum", ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax)

    def draw(h: np.ndarray, dimension: np.ndarray, *style: str, **options: Any) -> None:
        shown = dimension >= 0
        ax.plot(h[shown], dimension[shown], *style, **options)

    draw(result.h, result.histogram, "o", color=COLOURS[0], ms=4, label="histogram of $h$")
    if result.h.size:
        h = np.linspace(result.h[0], result.h[-1], 400)
        draw(h, result.transform(h), color=COLOURS[1], label=r"Legendre transform of $\tau_p$")
        if result.d_inf < 2:
            h = np.linspace(-result.delta, max(h[-1], 0), 400)
            label = rf"log-Poisson, $\beta$ = {result.beta:.2f}, $D_\infty$ = {result.d_inf:.2f}"
            draw(h, result.model(h), "--", color=COLOURS[6], lw=1, label=label)
    ax.set(xlabel="singularity exponent $h$", ylabel="dimension $D(h)$")
    ax.set(ylim=(0, 2.7), yticks=[0, 0.5, 1, 1.5, 2])
    ax.legend(loc="upper right", fontsize="small", frameon=False)
    return ax
