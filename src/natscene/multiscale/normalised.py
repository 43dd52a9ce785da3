"""Curves that put many images on one plot (2000 eq. 19 to 24), and their selection by χ²."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel, inlined
from natscene.core.plotting import COLOURS, GREY, axes_or_new
from natscene.core.results import Result
from natscene.multiscale.log_poisson import rho_model
from natscene.multiscale.options import column_of, with_second_order
from natscene.multiscale.plots import DOTS
from natscene.multiscale.pooling import same_settings
from natscene.multiscale.result import Multiscaling

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class NormalisedScaling(Result):
    """Each element's curves, mapped so that exact scaling puts them all on one line.

    Attributes
    ----------
    ss
        ``S′_p[element, scale, order]`` (eq. 20), which is ``ln r`` under exact SS.
    ess_x, ess
        ``y′[element, scale]`` (eq. 22) and ``E′_p[element, scale, order]`` (eq. 23), which are
        equal under exact ESS.
    rho
        ``ρ′[element, order]`` (eq. 24), which is the law at ``beta0`` for any log-Poisson element.
        It is NaN at order 1, where the law is 0.
    """

    scales: np.ndarray
    orders: np.ndarray
    beta0: float
    ss: np.ndarray
    ess_x: np.ndarray
    ess: np.ndarray
    rho: np.ndarray

    _shown = ("n_elements", "scales", "orders", "beta0")
    _exported = ("ss", "ess_x", "ess", "rho")

    @property
    def n_elements(self) -> int:
        return len(self.rho)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The mean ρ′(p, 2) with bars of twice its SD, and the law at ``beta0`` (Fig. 2)."""
        ax = axes_or_new(ax)
        orders = np.linspace(self.orders.min(), self.orders.max(), 200)
        label = f"log-Poisson, β = {self.beta0:g}"
        ax.plot(orders, rho_model(orders, self.beta0), "--", color=GREY, label=label)
        mean, sd = _mean_and_sd(self.rho)
        ax.errorbar(self.orders, mean, 2 * sd, label="mean ± 2 SD", **DOTS)
        return _labelled(ax, "order p", "normalised ESS exponent ρ′(p, 2)")

    def plot_ss(self, ax: "Axes | None" = None, *, order: float = 2) -> "Axes":
        """The mean S′_p with bars of its SD, against ``ln r`` (Fig. 1 I)."""
        mean, sd = _mean_and_sd(self.ss[..., column_of(self.orders, order)])
        ax, x = axes_or_new(ax), np.log(self.scales)
        ax.plot(x, x, "--", color=GREY, label="exact SS")
        ax.errorbar(x, mean, sd, label="mean ± SD", **DOTS)
        return _labelled(ax, "ln r (r in pixels)", f"normalised log moment S′, p = {order:g}")

    def plot_ess(self, ax: "Axes | None" = None, *, order: float = 3) -> "Axes":
        """Every element's E′_p against y′ (Fig. 1 II)."""
        curves = self.ess[..., column_of(self.orders, order)]
        ax = axes_or_new(ax)
        ax.plot(self.ess_x.ravel(), curves.ravel(), ".", color=COLOURS[0], ms=3, label="measured")
        ax.plot([0, 1], [0, 1], "--", color=GREY, label="exact ESS")
        return _labelled(
            ax, "normalised log moment y′, p = 2", f"normalised log moment E′, p = {order:g}"
        )


def normalised_scaling(results: Iterable[Multiscaling], *, beta0: float = 0.5) -> NormalisedScaling:
    """The SS, ESS and ρ curves of many images or sets, normalised onto common lines (2000 §4.1).

    ``results`` share their scales and orders. A curve whose slope is 0 or undefined is NaN.
    """
    members = same_settings(results, variable=False)
    if not 0 <= beta0 <= 1:
        raise InputError(f"beta0 must lie between 0 and 1, not {beta0}")
    scales, orders = members[0].scales, members[0].orders
    moments = _stacked([member.tables[0] for member in members])
    tau = _stacked([member.tau for member in members])
    rho = _stacked([member.rho for member in members])
    laws = rho_model(orders, [beta0, *[member.beta for member in members]])
    ss, ess = np.empty((2, len(members), len(scales), len(orders)))
    ess_x, second = np.empty(ss.shape[:2]), with_second_order(orders).tolist().index(2)
    _normalise(moments, second, np.log(scales), tau, rho, ss, ess_x, ess)
    with np.errstate(divide="ignore", invalid="ignore"):
        rho = rho / laws[1:] * laws[0]
    return NormalisedScaling(scales, orders, beta0, ss, ess_x, ess, rho)


def select_by_chi2(
    results: Iterable[Multiscaling], *, keep: float = 375 / 400
) -> list[Multiscaling]:
    """The share ``keep`` of the results that fit the law best, in their own order (2000 §4.3).

    A result whose β is 1 or more, or undefined, is never kept.
    """
    members = same_settings(results, variable=False)
    if not 0 < keep <= 1:
        raise InputError(f"keep must be a share above 0 and at most 1, not {keep}")
    chi2 = np.array([member.chi2 if member.beta < 1 else math.inf for member in members])
    best = chi2.argsort(kind="stable")[: max(round(keep * len(members)), 1)]
    return [members[index] for index in np.sort(best[chi2[best] < math.inf]).tolist()]


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    """``np.stack`` for small float64 arrays, without its cost for each of them."""
    return np.frombuffer(b"".join(map(np.ndarray.tobytes, arrays))).reshape(-1, *arrays[0].shape)


@bare_kernel
def _normalise(
    moments: np.ndarray, second: int, log_scales: np.ndarray, tau: np.ndarray, rho: np.ndarray,
    ss: np.ndarray, ess_x: np.ndarray, ess: np.ndarray,
) -> None:  # fmt: skip
    """Map each ``y`` to ``(y − a)/b``, where ``a + b·x`` is its least-squares line."""
    scales = range(log_scales.size)
    for element, table in enumerate(moments):
        low, high, x = math.inf, -math.inf, ess_x[element]
        for scale in scales:
            low, high = (
                np.minimum(low, table[scale, second]),
                np.maximum(high, table[scale, second]),
            )
        for scale in scales:
            x[scale] = (table[scale, second] - low) / (high - low)
        ss_middle, ess_middle = _mean(log_scales), _mean(x)
        for order in range(tau.shape[1]):
            middle = _mean(table[:, order])
            ss_gain = _inverse(tau[element, order])
            ess_gain = _inverse(rho[element, order] * (high - low))
            for scale in scales:
                centred = table[scale, order] - middle
                ss[element, scale, order] = centred * ss_gain + ss_middle
                ess[element, scale, order] = centred * ess_gain + ess_middle


@inlined
def _mean(values: np.ndarray) -> float:
    total = 0.0
    for index in range(values.size):
        total += values[index]
    return total / values.size


@inlined
def _inverse(slope: float) -> float:
    return 1 / slope if abs(slope) >= 1e-9 else math.nan


def _mean_and_sd(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    defined = np.ma.masked_invalid(curves)
    return defined.mean(axis=0).filled(np.nan), defined.std(axis=0).filled(np.nan)


def _labelled(ax: "Axes", xlabel: str, ylabel: str) -> "Axes":
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return ax
