"""Straight lines through log power against log frequency."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.errors import InputError

Weighting = Literal["octave", "ring", "coordinate"]
WEIGHTINGS = ("octave", "ring", "coordinate")


@dataclass(frozen=True)
class PowerLaw:
    """``log10 P = intercept − alpha · log10 f``. Each is a float, or an array for many fits."""

    alpha: Any
    intercept: Any
    rmse: Any
    """The weighted r.m.s. residual of ``log10 P``."""

    def power(self, frequency: ArrayLike) -> np.ndarray:
        """The fitted power of one fit at each frequency."""
        return 10 ** (self.intercept - self.alpha * np.log10(frequency))


def check_weighting(weighting: object) -> None:
    """Refuse anything but the three weightings."""
    if not isinstance(weighting, str) or weighting not in WEIGHTINGS:
        raise InputError(f'weighting must be "octave", "ring" or "coordinate", not {weighting!r}')


def fit_weights(
    frequency: np.ndarray, weighting: str, counts: ArrayLike | None = None
) -> np.ndarray:
    """The weight of each ring's squared residual; they sum to 1 along the last axis."""
    check_weighting(weighting)
    if weighting == "coordinate":
        weights = np.asarray(frequency if counts is None else counts, dtype=float)
    else:
        weights = 1 / frequency if weighting == "octave" else np.ones_like(frequency)
    return weights / weights.sum(axis=-1, keepdims=True)


def fit_power_law(
    frequency: ArrayLike, power: ArrayLike, *, weighting: str, counts: ArrayLike | None = None
) -> PowerLaw:
    """Weighted least squares of ``log10 power`` on ``log10 frequency``, along the last axis.

    ``"octave"`` weighs a ring by ``1/f`` and ``"ring"`` by 1. ``"coordinate"`` weighs it by
    ``counts`` (by ``f`` without them), the nearest that ring means come to a fit of every cell.
    The fit is NaN where a power is not positive, or there are fewer than two rings.
    """
    frequency, power = np.asarray(frequency, dtype=float), np.asarray(power, dtype=float)
    weights = fit_weights(frequency, weighting, counts)
    usable = (power > 0) & (power < math.inf)
    return fit_line(np.log10(frequency), np.log10(np.where(usable, power, np.nan)), weights)


def fit_line(log_frequency: np.ndarray, log_power: np.ndarray, weights: np.ndarray) -> PowerLaw:
    """The fit of decimal logarithms, with weights that sum to 1."""
    x_mean, y_mean = (weights * log_frequency).sum(axis=-1), (weights * log_power).sum(axis=-1)
    y = log_power - y_mean[..., None]
    alpha = -(slope_coefficients(log_frequency, weights) * y).sum(axis=-1)
    residual = y + alpha[..., None] * (log_frequency - x_mean[..., None])
    rmse = np.sqrt((weights * residual * residual).sum(axis=-1))
    return PowerLaw(alpha, y_mean + alpha * x_mean, rmse)


def slope_coefficients(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``c`` such that ``Σ c·y`` is the weighted least-squares slope of any ``y`` on ``x``."""
    centred = x - (weights * x).sum(axis=-1, keepdims=True)
    weighted = weights * centred
    spread = (weighted * centred).sum(axis=-1, keepdims=True) if x.shape[-1] > 1 else math.nan
    return weighted / spread


def beyond_line(values: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What is left of ``values`` after their own best line on ``x``."""
    mean = (weights * values).sum(axis=-1, keepdims=True)
    slope = (slope_coefficients(x, weights) * values).sum(axis=-1, keepdims=True)
    return values - mean - slope * (x - (weights * x).sum())
