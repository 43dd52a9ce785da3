"""The result of ``multiscaling`` and of ``pool``."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from natscene.core.results import Result
from natscene.multiscale import plots
from natscene.multiscale.exponents import Exponents, slopes
from natscene.multiscale.flags import AGAINST_VERDICT, fit_flags, raised
from natscene.multiscale.intervals import Interval, Intervals
from natscene.multiscale.log_poisson import RIVALS, modulation_rate
from natscene.multiscale.options import column_of, with_second_order
from natscene.multiscale.variables import VARIABLES

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Multiscaling(Result):
    """Moments of ε_r, their exponents, and the log-Poisson law that fits them best.

    Attributes
    ----------
    scales, orders
        The sides r of the windows, in pixels, and the orders p.
    tau, rho
        For each order, the slopes of ``ln M_p`` on ``ln r`` (SS, 2000 eq. 9) and on ``ln M_2``
        (ESS, eq. 10). ``tau2`` is τ at order 2.
    beta, chi2
        The law's parameter (eq. 11) and the sum of its squared residuals. ``beta_h`` and
        ``beta_v`` are those of one direction, NaN where the variable has no such direction.
    beta_ci, tau2_ci, d_inf_ci
        95% intervals: a jackknife over blocks of one image, or a bootstrap over a set's images.
    kurtosis, edge_share
        Of one image: the kurtosis of its pixel differences, and the share of its highest moment
        that comes from the patch around its strongest window. None for a set.
    n_images, how, largest_image, largest_share, rho_dispersion
        Of a set: see `pool`.
    """

    variable: str
    scales: np.ndarray
    orders: np.ndarray
    tau: np.ndarray
    rho: np.ndarray
    tau2: float
    beta: float
    beta_h: float
    beta_v: float
    chi2: float
    beta_ci: Interval
    tau2_ci: Interval
    d_inf_ci: Interval
    flags: frozenset[str]
    encoding: str
    tables: np.ndarray
    """``ln M`` of the whole and then of each direction, with order 2 added if it was missing."""
    kurtosis: float | None = None
    edge_share: float | None = None
    n_images: int = 1
    how: str | None = None
    largest_image: int | None = None
    largest_share: float | None = None
    rho_dispersion: np.ndarray | None = None

    _shown = ("variable", "beta", "beta_ci", "tau2", "d_inf", "chi2", "log_poisson", "flags")
    _exported = (
        *("beta_h", "beta_v", "tau2_ci", "delta", "s_bar", "d_inf_ci", "rival_chi2", "kurtosis"),
        *("edge_share", "n_images", "how", "largest_image", "largest_share", "rho_dispersion"),
        *("encoding", "scales", "orders", "tau", "rho", "log_moments"),
    )

    @property
    def log_moments(self) -> np.ndarray:
        """``ln M_p(r)`` as ``[scale, order]``, in the image's own units."""
        return self.tables[0, :, : len(self.orders)]

    @property
    def log_moments_by_direction(self) -> np.ndarray:
        """``[direction, scale, order]``: horizontal then vertical for ``"both"``, else one."""
        return self.tables[1:, :, : len(self.orders)]

    @property
    def moments(self) -> np.ndarray:
        """``M_p(r) = ⟨ε_r^p⟩`` as ``[scale, order]``; past float64's range, use `log_moments`."""
        with np.errstate(over="ignore", under="ignore"):
            return np.exp(self.log_moments)

    @property
    def s_bar(self) -> float:
        """``s̄ = −τ₂/(1−β)²``, the mean number of modulations per unit of ``ln r`` (eq. 12)."""
        return modulation_rate(self.beta, self.tau2)

    @property
    def delta(self) -> float:
        """``Δ = −τ₂/(1−β)``: the sharpest edges have the singularity exponent −Δ (eq. 17)."""
        return self.s_bar * (1 - self.beta)

    @property
    def d_inf(self) -> float:
        """``D∞ = 2 − s̄``, the dimension of the sharpest edges (eq. 17)."""
        return 2 - self.s_bar

    @property
    def log_poisson(self) -> bool:
        """Whether the law fits well, with admissible parameters, something that is not noise."""
        return not self.flags & AGAINST_VERDICT

    @property
    def rival_chi2(self) -> dict[str, float]:
        """The χ² of the laws of ρ(p, 2) that have no parameter, to set beside `chi2`.

        ``single_exponent`` is ``p/2`` (1998 eq. 5), ``monofractal`` is ``p − 1`` (the limit
        β = 0) and ``log_normal`` is ``p(p−1)/2`` (the limit β = 1).
        """
        defined = ~np.isnan(self.rho)
        orders, rho = self.orders[defined], self.rho[defined]
        return {
            name: float(np.sum((rho - law(orders)) ** 2)) if defined.any() else math.nan
            for name, law in RIVALS.items()
        }

    def log_moment(self, order: float) -> np.ndarray:
        """``ln M_p`` at each scale, for one of the measured orders or for order 2."""
        return self.tables[0, :, column_of(with_second_order(self.orders), order)]

    def ess(self, reference: float = 2) -> np.ndarray:
        """ρ(p, q) for each order: the slope of ``ln M_p`` on ``ln M_q`` (1998 eq. 3)."""
        return slopes(self.log_moment(reference), self.log_moments)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """ρ(p, 2) with the fitted law and its rivals (1998 Fig. 3)."""
        return plots.plot_rho(self, ax)

    def plot_ss(
        self, ax: "Axes | None" = None, *, orders: "Sequence[float] | None" = None
    ) -> "Axes":
        """Moments against scale, with the fitted power laws (1998 Fig. 1)."""
        return plots.plot_ss(self, ax, orders)

    def plot_ess(
        self,
        ax: "Axes | None" = None,
        *,
        orders: "Sequence[float] | None" = None,
        reference: float = 2,
    ) -> "Axes":
        """Moments against the ``reference`` moment, with the fitted lines (1998 Fig. 2)."""
        return plots.plot_ess(self, ax, orders, reference)


def fitted_fields(
    variable: str,
    scales: np.ndarray,
    orders: np.ndarray,
    tables: np.ndarray,
    fits: Exponents,
    intervals: Intervals,
    flags: frozenset[str],
) -> dict[str, Any]:
    """The fields that an image and a set share. ``fits`` starts with those of ``tables``."""
    beta, tau2, chi2 = float(fits.beta[0]), float(fits.tau2[0]), float(fits.chi2[0])
    names = [field.name for field in VARIABLES[variable]]
    betas = dict(zip(names, fits.beta[1 : len(tables)].tolist(), strict=True))
    own = fit_flags(tables[0], with_second_order(orders), fits.rho[0], beta, tau2, chi2)
    own["one_direction"] = not math.isnan(beta) and math.isnan(sum(betas.values()))
    own["no_interval"] = not math.isnan(beta) and math.isnan(intervals.beta[0])
    return {
        "variable": variable,
        "scales": scales,
        "orders": orders,
        "tables": tables,
        "tau": fits.tau[0, : len(orders)].copy(),
        "rho": fits.rho[0, : len(orders)].copy(),
        "tau2": tau2,
        "beta": beta,
        "beta_h": betas.get("horizontal", math.nan),
        "beta_v": betas.get("vertical", math.nan),
        "chi2": chi2,
        "beta_ci": intervals.beta,
        "tau2_ci": intervals.tau2,
        "d_inf_ci": intervals.d_inf,
        "flags": flags | raised(own),
    }
