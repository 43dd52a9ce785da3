"""From tables of log moments to τ, ρ and β. Every function works over leading axes."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.kernels import bare_kernel
from natscene.core.summary import for_kernel
from natscene.multiscale.log_poisson import fit_beta

_FLAT = 1e-7
"""A logarithm whose SD over the scales is below this varies only by rounding error."""


class Exponents(NamedTuple):
    """``tau`` and ``rho`` have the orders on their last axis."""

    tau: np.ndarray
    rho: np.ndarray
    tau2: np.ndarray
    beta: np.ndarray
    chi2: np.ndarray


def fit_exponents(
    log_moments: np.ndarray, scales: np.ndarray, orders: np.ndarray, *, weights: ArrayLike = 1.0
) -> Exponents:
    """The exponents of ``log_moments[..., scale, order]``; ``orders`` includes 2."""
    second = orders.tolist().index(2)
    tau = slopes(np.log(scales), log_moments)
    rho = slopes(log_moments[..., second], log_moments)
    return Exponents(tau, rho, tau[..., second], *fit_beta(orders, rho, weights=weights))


def slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least-squares slopes of ``y[..., scale, order]`` on ``x[..., scale]``.

    A slope is NaN where ``x`` does not vary, or where either is not finite at some scale.
    """
    *leading, count, orders = y.shape
    xs, slope = np.empty(y.shape[:-1]), np.zeros((*leading, orders))
    xs[...] = x
    tables = for_kernel(y, np.float64).reshape(-1, count, orders)
    _fit_slopes(xs.reshape(-1, count), tables, slope.reshape(-1, orders))
    return slope


@bare_kernel
def _fit_slopes(x: np.ndarray, y: np.ndarray, slope: np.ndarray) -> None:
    tables, count, orders = y.shape
    for table in range(tables):
        mean, spread = 0.0, 0.0
        for scale in range(count):
            mean += x[table, scale] / count
        for scale in range(count):
            centred = x[table, scale] - mean
            spread += centred * centred
            for order in range(orders):
                slope[table, order] += centred * (y[table, scale, order] - y[table, 0, order])
        for order in range(orders):
            is_defined = spread > count * _FLAT**2 and abs(slope[table, order]) < math.inf
            slope[table, order] = slope[table, order] / spread if is_defined else math.nan


def mean_of_directions(log_moments: np.ndarray) -> np.ndarray:
    """``ln`` of the mean of the moments in ``log_moments[..., direction, scale, order]``."""
    first, last = log_moments[..., 0, :, :], log_moments[..., -1, :, :]
    with np.errstate(invalid="ignore"):
        return first if log_moments.shape[-3] == 1 else np.logaddexp(first, last) - math.log(2)


def weighted_sums(weights: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """``weights @ parts`` over the first axis of ``parts``, the same for any number of threads."""
    sums = np.zeros((len(weights), math.prod(parts.shape[1:])))
    _add_weighted(
        weights, np.array(parts, np.float64, order="C").reshape(len(parts), sums.shape[1]), sums
    )
    return sums.reshape(len(weights), *parts.shape[1:])


@bare_kernel
def _add_weighted(weights: np.ndarray, parts: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(weights)):
        for part in range(len(parts)):
            weight = weights[row, part]
            for column in range(parts.shape[1]):
                sums[row, column] += weight * parts[part, column]
