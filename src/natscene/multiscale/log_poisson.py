"""The log-Poisson law of the ESS exponents, and its fit."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.kernels import bare_kernel

BETA_LIMIT = 2.0
_GRID = np.linspace(0.0, BETA_LIMIT, 101)
_TOLERANCE = 1e-12

RIVALS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "single_exponent": lambda orders: orders / 2,
    "monofractal": lambda orders: orders - 1,
    "log_normal": lambda orders: orders * (orders - 1) / 2,
}
"""Laws of ρ(p, 2) that have no parameter."""


def rho_model(orders: ArrayLike, beta: ArrayLike, *, reference: float = 2) -> np.ndarray:
    """The ESS exponents ρ_β(p, q) of a log-Poisson process, of shape ``(*beta.shape, orders)``.

    ``ρ_β(p, 2) = p/(1−β) − (1−β^p)/(1−β)²`` (2000 eq. 11), which is ``p(p−1)/2`` at β = 1.
    Against another ``reference`` order q it is ``ρ_β(p, 2) / ρ_β(q, 2)`` (1998 eq. 7).
    """
    betas = np.array(beta, dtype=np.float64)
    table = np.empty(betas.shape + np.shape(orders))
    _tabulate(np.array(orders, np.float64).ravel(), float(reference), betas.ravel(), table.ravel())
    return table


def fit_beta(
    orders: ArrayLike, rho: ArrayLike, *, weights: ArrayLike = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """The β in [0, 2] that minimises ``χ² = Σ_p w_p (ρ(p, 2) − ρ_β(p))²``, and that χ².

    ``rho`` has the orders on its last axis; the two results have its other axes. Orders whose
    ρ is NaN are left out. The law is the same for every β at orders 0, 1 and 2, so β and χ² are
    NaN unless another order remains.
    """
    orders, rho = np.array(orders, np.float64), np.array(rho, np.float64, order="C")
    rows, each = rho.reshape(-1, orders.size), np.empty(orders.size)
    each[:] = weights
    beta, chi2 = np.empty(rho.shape[:-1]), np.empty(rho.shape[:-1])
    _fit_rows(orders, rows, each, _GRID, _on_grid(*orders.tolist()), beta.ravel(), chi2.ravel())
    return beta, chi2


@lru_cache(maxsize=16)
def _on_grid(*orders: float) -> np.ndarray:
    return rho_model(orders, _GRID)


def modulation_rate(beta: float, tau2: float) -> float:
    """``s̄ = −τ₂/(1−β)²`` (2000 eq. 12), or NaN for β ≥ 1. ``Δ = s̄(1−β)`` and ``D∞ = 2 − s̄``."""
    return -tau2 / (1 - beta) ** 2 if beta < 1 else math.nan


@bare_kernel
def _law(order: float, beta: float) -> tuple[float, float]:
    """ρ_β(p) and its derivative in β."""
    shift = beta - 1
    if order == 0 or order == 1 or order == 2:
        return order * (order - 1) / 2, 0.0
    if abs(shift) * max(abs(order), 1.0) > 0.05:
        power = beta**order
        value = (power - 1 - order * shift) / (shift * shift)
        return value, (order * (power / beta - 1) / shift - 2 * value) / shift
    # The closed form cancels near β = 1; its binomial series does not.
    term = order * (order - 1) / 2
    value, slope = term, 0.0
    for degree in range(1, 12):
        term *= (order - 1 - degree) / (degree + 2)
        slope += degree * term
        term *= shift
        value += term
    return value, slope


@bare_kernel
def _tabulate(orders: np.ndarray, reference: float, betas: np.ndarray, table: np.ndarray) -> None:
    for row in range(betas.size):
        unit = _law(reference, betas[row])[0]
        for column in range(orders.size):
            table[row * orders.size + column] = _law(orders[column], betas[row])[0] / unit


@bare_kernel
def _fit_rows(
    orders: np.ndarray,
    rho: np.ndarray,
    weights: np.ndarray,
    grid: np.ndarray,
    on_grid: np.ndarray,
    beta: np.ndarray,
    chi2: np.ndarray,
) -> None:
    """Find each row's best point of the grid, then refine it between that point's neighbours."""
    for row in range(len(rho)):
        best, least = 0, math.inf
        for point in range(grid.size):
            misfit = 0.0
            for column in range(orders.size):
                residual = on_grid[point, column] - rho[row, column]
                misfit += weights[column] * residual * residual if residual == residual else 0.0
            if misfit < least:
                best, least = point, misfit
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, grid.size - 1)]
        beta[row], chi2[row] = _refine(orders, rho[row], weights, low, grid[best], high)


@bare_kernel
def _refine(
    orders: np.ndarray, rho: np.ndarray, weights: np.ndarray, low: float, beta: float, high: float
) -> tuple[float, float]:
    """Gauss–Newton steps that fall back on bisection when they leave the bracket."""
    beta, misfit = max(beta, _TOLERANCE), 0.0
    for _ in range(100):
        misfit, gradient, curvature = 0.0, 0.0, 0.0
        for column in range(orders.size):
            if rho[column] == rho[column]:
                value, slope = _law(orders[column], beta)
                residual = value - rho[column]
                misfit += weights[column] * residual * residual
                gradient += weights[column] * residual * slope
                curvature += weights[column] * slope * slope
        if curvature == 0:
            return math.nan, math.nan
        low, high = (low, beta) if gradient > 0 else (beta, high)
        step = gradient / curvature
        if min(abs(step), high - low) <= _TOLERANCE:
            break
        beta = beta - step if low < beta - step < high else (low + high) / 2
    if beta > BETA_LIMIT - 2 * _TOLERANCE:
        return BETA_LIMIT, misfit
    return beta if beta > 2 * _TOLERANCE else 0.0, misfit
