"""95% intervals for β, τ₂ and D∞, from fits to resampled moments."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.multiscale.log_poisson import BETA_LIMIT

Interval = tuple[float, float]
UNDEFINED = math.nan, math.nan
_LEAST_BLOCKS = 4
_LEAST_RESAMPLES = 39
_NORMAL_QUANTILE = 1.95996
_DISC = np.append(np.exp(2j * np.pi * np.arange(64) / 64), 0)  # Its rim and its centre.


@dataclass(frozen=True)
class Intervals:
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
    (beta_error, beta_pattern), (tau2_error, tau2_pattern) = _error(betas), _error(tau2s)
    tau2_ci = tau2 - tau2_error, tau2 + tau2_error
    if math.isnan(beta + beta_error):
        return Intervals(tau2=tau2_ci)
    correlation = sum(a * b for a, b in zip(beta_pattern, tau2_pattern, strict=True))
    lag = complex(correlation, math.sqrt(max(1 - correlation**2, 0)))
    dimensions = _dimensions(
        np.maximum(beta + beta_error * _DISC.real, 0), tau2 + tau2_error * (_DISC * lag).real
    )
    return Intervals(
        (max(beta - beta_error, 0.0), min(beta + beta_error, BETA_LIMIT)),
        tau2_ci,
        (float(dimensions.min()), float(dimensions.max())) if beta < 1 else UNDEFINED,
    )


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
    d_inf_ci = _central(_dimensions(betas, tau2s)) if beta < 1 else UNDEFINED
    return Intervals(_central(betas), _central(tau2s), d_inf_ci)


def _error(fits: np.ndarray) -> tuple[float, list[float]]:
    """Half an interval's width, and the unit vector of the blocks' influences.

    Where a few blocks decide the variance it is itself uncertain, so it gets few degrees of
    freedom (Satterthwaite's rule).
    """
    blocks, shifts = len(fits), (fits - fits.sum() / len(fits)).tolist()
    length = math.hypot(*shifts)
    pattern = [shift / (length or 1) for shift in shifts]
    unevenness = sum(share**4 for share in pattern) - 1 / blocks
    degrees = max(2 / max(2 / (blocks - 1), unevenness), _LEAST_BLOCKS - 1)
    return _student_quantile(degrees) * math.sqrt((blocks - 1) / blocks) * length, pattern


def _dimensions(betas: np.ndarray, tau2s: np.ndarray) -> np.ndarray:
    """D∞, which runs off to infinity as β reaches 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return 2 + tau2s / np.maximum(1 - betas, 0) ** 2


def _central(values: np.ndarray) -> Interval:
    if np.isnan(values).any():
        return UNDEFINED
    ranked, outside = np.sort(values), int(0.025 * (len(values) - 1))
    return float(ranked[outside]), float(ranked[-1 - outside])


def _student_quantile(degrees: float) -> float:
    """Student's 97.5% point by Fisher's expansion: within 0.2% from 3 degrees of freedom."""
    terms = _NORMAL_QUANTILE, 2.37227, 2.8225, 2.556, 1.59
    return sum(term / degrees**power for power, term in enumerate(terms))
