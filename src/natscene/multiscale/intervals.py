"""95% intervals for β, τ₂ and D∞, from fits to resampled moments."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from natscene.core.kernels import bare_kernel
from natscene.multiscale.log_poisson import BETA_LIMIT

Interval = tuple[float, float]
UNDEFINED = math.nan, math.nan
_LEAST_BLOCKS = 4
_LEAST_RESAMPLES = 39
_NORMAL_QUANTILE = 1.95996
_DISC = np.append(np.exp(2j * np.pi * np.arange(64) / 64), 0)  # Its rim and its centre.


class Intervals(NamedTuple):
    beta: Interval = UNDEFINED
    tau2: Interval = UNDEFINED
    d_inf: Interval = UNDEFINED


def jackknife_intervals(
    beta: float, tau2: float, betas: np.ndarray, tau2s: np.ndarray
) -> Intervals:
    """Student intervals from the fits with each block left out in turn.

    D∞ is far from linear in β, so its interval is its range over the ellipse of (β, τ₂).
    """
    if len(betas) < _LEAST_BLOCKS:
        return Intervals()
    beta_error, tau2_error, least, most = _jackknife(beta, tau2, betas.copy(), tau2s.copy())
    tau2_ci = tau2 - tau2_error, tau2 + tau2_error
    if math.isnan(beta + beta_error):
        return Intervals(tau2=tau2_ci)
    beta_ci = max(beta - beta_error, 0.0), min(beta + beta_error, BETA_LIMIT)
    return Intervals(beta_ci, tau2_ci, (least, most) if beta < 1 else UNDEFINED)


def bootstrap_intervals(
    beta: float, tau2: float, betas: np.ndarray, tau2s: np.ndarray, *, units: int
) -> Intervals:
    """The central 95% of the fits to resamples of ``units`` images or clusters.

    Few units understate their own spread, so the fits are first stretched to Student's width.
    """
    if len(betas) < _LEAST_RESAMPLES:
        return Intervals()
    stretch = math.sqrt(units / (units - 1)) * _student_quantile(units - 1) / _NORMAL_QUANTILE
    betas = np.clip(beta + stretch * (betas - beta), 0, BETA_LIMIT)
    tau2s = tau2 + stretch * (tau2s - tau2)
    with np.errstate(divide="ignore", invalid="ignore"):
        d_inf_ci = _central(_dimensions(betas, tau2s)) if beta < 1 else UNDEFINED
    return Intervals(_central(betas), _central(tau2s), d_inf_ci)


@bare_kernel
def _jackknife(
    beta: float, tau2: float, betas: np.ndarray, tau2s: np.ndarray
) -> tuple[float, float, float, float]:
    """The errors of β and τ₂, and the least and the most D∞ over their ellipse."""
    beta_error, tau2_error, correlation = _error(betas), _error(tau2s), 0.0
    for block in range(betas.size):
        correlation += betas[block] * tau2s[block]
    lag = complex(correlation, math.sqrt(max(1 - correlation**2, 0.0)))
    least, most = math.inf, -math.inf
    for point in _DISC:
        nearby = max(beta + beta_error * point.real, 0.0), tau2 + tau2_error * (point * lag).real
        dimension = _dimensions(*nearby)
        least, most = np.minimum(least, dimension), np.maximum(most, dimension)
    return beta_error, tau2_error, least, most


@bare_kernel
def _error(fits: np.ndarray) -> float:
    """Half an interval's width. ``fits`` becomes the unit vector of the blocks' influences.

    Where a few blocks decide the variance it is itself uncertain, so it gets few degrees of
    freedom (Satterthwaite's rule).
    """
    blocks, total, squares, unevenness = fits.size, 0.0, 0.0, -1 / fits.size
    for block in range(blocks):
        total += fits[block]
    for block in range(blocks):
        fits[block] -= total / blocks
        squares += fits[block] ** 2
    for block in range(blocks):
        fits[block] /= math.sqrt(squares) if squares else 1.0
        unevenness += fits[block] ** 4
    degrees = max(2 / max(2 / (blocks - 1), unevenness), _LEAST_BLOCKS - 1)
    return _student_quantile(degrees) * math.sqrt((blocks - 1) / blocks * squares)


@register_jitable
def _dimensions(betas: np.ndarray | float, tau2s: np.ndarray | float) -> np.ndarray:
    """D∞, which runs off to infinity as β reaches 1."""
    return 2 + np.divide(tau2s, np.maximum(1 - betas, 0) ** 2)


def _central(values: np.ndarray) -> Interval:
    if np.isnan(values).any():
        return UNDEFINED
    ranked, outside = np.sort(values), int(0.025 * (len(values) - 1))
    return float(ranked[outside]), float(ranked[-1 - outside])


@register_jitable
def _student_quantile(degrees: float) -> float:
    """Student's 97.5% point by Fisher's expansion: within 0.2% from 3 degrees of freedom."""
    x = 1 / degrees
    return _NORMAL_QUANTILE + x * (2.37227 + x * (2.8225 + x * (2.556 + x * 1.59)))
