"""The singularity spectrum D(h), three ways (2000 eq. 14 to 16)."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.results import Result
from natscene.image import Image
from natscene.multiscale.exponents import fit_exponents, slopes
from natscene.multiscale.flags import fit_flags, raised
from natscene.multiscale.log_poisson import modulation_rate
from natscene.multiscale.moments import block_sums
from natscene.multiscale.options import check_orders
from natscene.multiscale.singular import plots
from natscene.multiscale.variables import fields_of, unit_gain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from natscene.multiscale.singular.estimate import Singularities

_ORDERS = np.append(np.arange(-2, 3, 0.25), np.arange(3, 7.5, 0.5))
_BINS_PER_SD = 3
_NARROWEST_BIN = 0.01


def log_poisson_spectrum(h: ArrayLike, *, beta: float, d_inf: float) -> np.ndarray:
    """``D(h) = D∞ + x(1 − ln(x/s̄))``, where ``x = −(h + Δ)/ln β`` (2000 eq. 16).

    ``s̄ = 2 − D∞`` and ``Δ = s̄(1 − β)``. No pixel has an h below −Δ, so D is NaN there.
    """
    if not (0 <= beta < 1 and d_inf < 2):
        raise InputError(f"D(h) needs 0 ≤ beta < 1 and d_inf < 2, not {beta} and {d_inf}")
    rate = 2 - d_inf
    excess = np.asarray(h, dtype=np.float64) + rate * (1 - beta)
    with np.errstate(divide="ignore", invalid="ignore"):
        events = -excess / np.log(beta)
        gained = np.where(events > 0, events * (1 - np.log(events / rate)), 0.0)
    return np.where(excess > -1e-12, d_inf + gained, np.nan)


def legendre_spectrum(h: ArrayLike, orders: ArrayLike, tau: ArrayLike) -> np.ndarray:
    """``D(h) = min_p (ph + 2 − τ_p)`` over the orders whose τ is defined (2000 eq. 15).

    Where the minimum is at the first or last of them it is only a bound, and D is NaN.
    """
    h, orders, tau = (np.asarray(values, dtype=np.float64) for values in (h, orders, tau))
    if orders.ndim != 1 or orders.shape != tau.shape:
        raise InputError("orders and tau must be flat sequences of one length")
    known = [index for index in orders.argsort() if np.isfinite(tau[index])]
    if len(known) < 3:
        return np.full(h.shape, np.nan)
    bounds = h[..., None] * orders[known] + 2 - tau[known]
    inner = bounds[..., 1:-1].min(axis=-1)
    return np.where(inner <= bounds[..., [0, -1]].min(axis=-1) + 1e-9, inner, np.nan)


@dataclass(frozen=True, eq=False, repr=False)
class SingularitySpectrum(Result):
    """The dimension of the fractal component at each exponent ``h``. NaN is undefined."""

    _shown = ("variable", "scales", "beta", "d_inf", "flags")
    _exported = ("h", "histogram", "legendre", "closed_form", "delta", "orders", "tau", "encoding")

    h: np.ndarray
    """The centres of the histogram's bins."""
    histogram: np.ndarray
    """``2 + ln(count / highest count) / ln(largest side / smallest side)``."""
    orders: np.ndarray
    tau: np.ndarray
    """The exponents of the moments of the map's variable, over the map's scales."""
    beta: float
    d_inf: float
    """Fitted to orders 1 to 7 of those moments."""
    variable: str
    scales: np.ndarray
    flags: frozenset[str]
    encoding: str

    @property
    def delta(self) -> float:
        return (2 - self.d_inf) * (1 - self.beta)

    @property
    def legendre(self) -> np.ndarray:
        """The Legendre transform of ``tau`` (eq. 15)."""
        return self.transform(self.h)

    def transform(self, h: ArrayLike) -> np.ndarray:
        """`legendre` at any ``h``."""
        return legendre_spectrum(h, self.orders, self.tau)

    @property
    def closed_form(self) -> np.ndarray:
        """The spectrum of the fitted log-Poisson law (eq. 16)."""
        return self.model(self.h)

    def model(self, h: ArrayLike) -> np.ndarray:
        """`closed_form` at any ``h``."""
        if not self.d_inf < 2:
            return np.full(np.shape(h), np.nan)
        return log_poisson_spectrum(h, beta=self.beta, d_inf=self.d_inf)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The three estimates of D(h)."""
        return plots.plot_spectrum(self, ax)


def singularity_spectrum(
    singular: "Singularities", image: Image, flat_pixels: int
) -> SingularitySpectrum:
    """D(h) of the map ``singular``, which was made from ``image``."""
    variable, sides = singular.variable, singular.scales
    h, histogram = _from_histogram(singular.h, sides, flat_pixels)
    log_moments = block_sums(
        image.pixels,
        fields_of(variable),
        sides,
        _ORDERS,
        gain=unit_gain(image),
        gaps=image.has_gaps,
    ).log_moments()[0]
    whole = check_orders(None)
    fitted = log_moments[:, np.isin(_ORDERS, whole)]
    fit = fit_exponents(fitted, sides, whole)
    beta, tau2 = float(fit.beta), float(fit.tau2)
    flags = fit_flags(fitted, whole, fit.rho, beta, tau2, float(fit.chi2))
    flags["zero_windows"] = np.isnan(log_moments).any() and not flags["no_windows"]
    return SingularitySpectrum(
        h=h,
        histogram=histogram,
        orders=_ORDERS.copy(),
        tau=slopes(np.log(sides), log_moments),
        beta=beta,
        d_inf=2 - modulation_rate(beta, tau2),
        variable=variable,
        scales=sides,
        flags=singular.flags - {"no_dimension"} | raised(flags),
        encoding=singular.encoding,
    )


def _from_histogram(
    h: np.ndarray, sides: np.ndarray, flat_pixels: int
) -> tuple[np.ndarray, np.ndarray]:
    """A component of dimension D holds a share ``(smallest / largest side)^(2 − D)`` of pixels.

    Flat pixels count as one more component, or a lone edge would seem to fill the plane.
    """
    exponents = h[~np.isnan(h)]
    if exponents.size == 0:
        return exponents, exponents
    width = max(float(exponents.std()) / _BINS_PER_SD, _NARROWEST_BIN)
    bins = np.rint(exponents / width).astype(np.intp)
    first = bins.min()
    counts = np.bincount(bins - first)
    share = np.where(counts > 0, counts / counts.max(initial=flat_pixels), np.nan)
    centres = (first + np.arange(len(counts))) * width
    return centres, 2 + np.log(share) / math.log(sides[-1] / sides[0])
