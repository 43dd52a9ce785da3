"""The plots of one multiscaling result."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from natscene.core.plotting import COLOURS, GREY, axes_or_new
from natscene.multiscale.exponents import slopes
from natscene.multiscale.log_poisson import RIVALS, rho_model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from natscene.multiscale.result import Multiscaling

DOTS: dict[str, Any] = {"fmt": "o", "color": COLOURS[0], "markersize": 4, "capsize": 2, "zorder": 3}
_MOST_CURVES = 7


def plot_rho(result: "Multiscaling", ax: "Axes | None") -> "Axes":
    ax = axes_or_new(ax)
    orders = np.linspace(result.orders.min(), result.orders.max(), 200)
    if not math.isnan(result.beta):
        label = f"log-Poisson, β = {result.beta:.2f}"
        ax.plot(orders, rho_model(orders, result.beta), color=COLOURS[1], label=label)
    ax.errorbar(result.orders, result.rho, result.rho_dispersion, label="measured", **DOTS)
    ax.set_ylim(ax.get_ylim())  # The rivals may leave the frame.
    for (name, law), dashes in zip(RIVALS.items(), (":", "-.", "--"), strict=True):
        label = name.replace("log_", "log-").replace("_", " ")
        ax.plot(orders, law(orders), dashes, color=GREY, linewidth=1, label=label)
    ax.set(xlabel="order p", ylabel="ESS exponent ρ(p, 2)")
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return ax


def plot_ss(result: "Multiscaling", ax: "Axes | None", orders: Sequence[float] | None) -> "Axes":
    from matplotlib.ticker import LogLocator, NullLocator, ScalarFormatter

    ax = axes_or_new(ax)
    _plot_moments(ax, result, orders, np.log(result.scales), result.scales, "τ")
    ax.set(xscale="log", xlabel="scale r (pixels)")
    narrow = result.scales.max() <= 8 * result.scales.min()
    ax.xaxis.set_major_locator(LogLocator(2, (1, 1.5) if narrow else (1,)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(ScalarFormatter())
    return ax


def plot_ess(
    result: "Multiscaling", ax: "Axes | None", orders: Sequence[float] | None, reference: float
) -> "Axes":
    x = _relative(result, reference)
    ax = axes_or_new(ax)
    _plot_moments(ax, result, orders, x, x, "ρ")
    ax.set_xlabel(_moment_label(result, f"{reference:g}"))
    return ax


def _plot_moments(
    ax: "Axes",
    result: "Multiscaling",
    orders: Sequence[float] | None,
    x: np.ndarray,
    drawn_x: np.ndarray,
    exponent: str,
) -> None:
    """Each moment with its least-squares line on ``x``, which is drawn at ``drawn_x``."""
    if orders is None:
        orders = np.sort(result.orders)[:: -math.ceil(len(result.orders) / _MOST_CURVES)][
            ::-1
        ].tolist()
    for order, colour in zip(orders, cycle(COLOURS)):
        y = _relative(result, order)
        slope = slopes(x, y[:, None])[0]
        fitted = "" if math.isnan(slope) else f", {exponent} = {slope:z.2f}".replace("-", "−")
        ax.plot(drawn_x, y, "o", color=colour, markersize=3, label=f"p = {order:g}{fitted}")
        ax.plot(drawn_x, y.mean() + slope * (x - x.mean()), color=colour, linewidth=1)
    ax.set_ylabel(_moment_label(result, "p"))
    ax.legend(frameon=False, fontsize="small", reverse=True, labelspacing=0.2, handletextpad=0.1)


def _relative(result: "Multiscaling", order: float) -> np.ndarray:
    """``ln M_p`` less its value at the largest scale, so that all orders fit one frame."""
    log_moment = result.log_moment(order)
    log_moment = np.where(np.isfinite(log_moment), log_moment, np.nan)
    return log_moment - log_moment[result.scales.argmax()]


def _moment_label(result: "Multiscaling", order: str) -> str:
    return f"ln [M(r) / M({result.scales.max()})] for order {order}"
