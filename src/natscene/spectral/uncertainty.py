"""The scatter of log ring power for a Gaussian field, with the correlations of the window.

A ring of ``n`` cells holds ``n/2`` exponential variables. The window correlates each with its
neighbours, in its own ring and the next ones, which a regression's own error bars ignore.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import spence

from natscene.core.kernels import bare_kernel
from natscene.spectral.grid import Grid
from natscene.spectral.windows import Window, power_correlation

_REACH = 5  # In rings: cells correlate up to 3 apart on both axes.
_DIRECTIONS = (np.arange(12) + 0.5) * (np.pi / 12)


class RingErrors(NamedTuple):
    """The variance of each ring's ``ln P``, and the correlation between rings."""

    variance: np.ndarray
    correlation: np.ndarray
    """Between rings −5 to 5 apart."""

    def of_sum(self, coefficients: np.ndarray) -> float:
        """The standard error of ``Σ coefficients · ln P``."""
        return math.sqrt(_quadratic_form(coefficients * np.sqrt(self.variance), self.correlation))

    def excess(self, weights: np.ndarray, mean_square: float) -> float:
        """How many times a fit's residuals exceed this scatter, beyond what chance allows."""
        expected = weights * self.variance
        by_chance = 2 * math.sqrt(2 * _quadratic_form(expected, self.correlation**2))
        return math.sqrt(max((mean_square - by_chance) / expected.sum(), 1.0))


def ring_errors(
    grid: Grid, window: Window, counts: np.ndarray, *, of_cell_logs: bool = False
) -> RingErrors:
    """The errors of the logs of ring means, or of the ring means of logs, of ``counts`` cells."""
    covariance = _lag_covariance(grid, window, of_cell_logs)
    variance = 2 * covariance[_REACH] / counts
    if not of_cell_logs:
        variance *= 1 + variance / 2  # The log of a gamma variable, to second order.
    return RingErrors(variance, covariance / covariance[_REACH])


@lru_cache(maxsize=256)
def cell_variance(grid: Grid, window: Window) -> float:
    """``n`` times the relative variance of the mean power of ``n`` cells, over many rings."""
    return 2 * float(_lag_covariance(grid, window, False).sum())


@lru_cache(maxsize=256)
def _lag_covariance(grid: Grid, window: Window, of_cell_logs: bool) -> np.ndarray:
    """The summed covariance of one cell with the cells of the ring 0, ±1, … away from its own."""
    along_y, along_x = (
        power_correlation(window, grid.shape[axis], grid.padded[axis]) for axis in (0, 1)
    )
    covariance = np.outer(along_y, along_x)
    if of_cell_logs:
        covariance = spence(1 - covariance)  # The dilogarithm: π²/6 for a cell with itself.
    y, x = (np.arange(-3, 4)[:, None] * grid.cycles(axis)[1] for axis in (0, 1))
    outwards = (y * np.sin(_DIRECTIONS))[:, None] + x * np.cos(_DIRECTIONS) + _REACH
    # A neighbour 0.3 rings further out lies in the next ring three times in ten.
    inner, onwards = np.divmod(outwards, 1)
    ring, shares = inner.astype(np.intp).ravel(), covariance[..., None] / len(_DIRECTIONS)
    near = np.bincount(ring, (shares * (1 - onwards)).ravel(), 2 * _REACH + 1)
    return near + np.bincount(ring + 1, (shares * onwards).ravel(), 2 * _REACH + 1)


@bare_kernel
def _quadratic_form(values: np.ndarray, correlation: np.ndarray) -> float:
    total = 0.0
    for ring in range(len(values)):
        for other in range(max(ring - _REACH, 0), min(ring + _REACH + 1, len(values))):
            total += values[ring] * values[other] * correlation[ring - other + _REACH]
    return total
