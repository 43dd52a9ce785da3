"""The waves of a strip that are much longer than it is wide.

In a steep field they hold nearly all of the variance. The fill's small errors on their slopes
would swamp the band, and the window spreads their power to frequencies that do not have it, which
the probes would copy. So they are taken out before the fill, and put back after it.
"""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from natscene.spectral.grid import Grid

_HARMLESS = 16  # Long waves may keep this many times the variance of everything else.
# Beside a weight of 1 for a complete square of pixels. They decide the course through a gap, where
# a slope dies away over a few widths.
_BENDING, _TENSION, _UNTILTING = 1e-2, 1e-3, 1e-9
_FEWEST_PIXELS_PER_KNOT = 4


def excess_long_waves(values: np.ndarray, grid: Grid, *, periodic: bool) -> np.ndarray | None:
    """What to subtract from ``values``, which are NaN in the gaps, or None if nothing."""
    upright = grid.short_axis == 1
    lying = values.T if upright else values
    valid = ~np.isnan(lying)
    intervals = min(round(grid.elongation), lying.shape[1] // _FEWEST_PIXELS_PER_KNOT)
    waves = _fit_waves(np.where(valid, lying, 0), valid, intervals, periodic)
    allowed, variance = _HARMLESS * (lying - waves).var(where=valid), waves.var(where=valid)
    if variance <= allowed:
        return None
    waves *= 1 - math.sqrt(allowed / variance)
    return waves.T if upright else waves


def _fit_waves(values: np.ndarray, valid: np.ndarray, intervals: int, periodic: bool) -> np.ndarray:
    """``level(x) + tilt(x) · y`` by penalised least squares, both being cubic splines."""
    height, width = values.shape
    y = np.zeros(height) if periodic else (np.arange(height) + 0.5) / height - 0.5
    powers = np.array([np.ones(height), y, y * y]) * (intervals / values.size)
    basis = _splines(width, intervals, periodic)
    plain, by_y, by_yy = (
        basis.T @ (basis * weights[:, None]) for weights in np.einsum("ky,yx->kx", powers, valid)
    )
    knots = sparse.eye_array(basis.shape[1], format="csr")
    steps = (knots[np.roll(np.arange(knots.shape[0]), -1)] - knots)[: None if periodic else -1]
    slopes = steps.T @ steps
    of_level = plain + _BENDING * slopes @ slopes + _TENSION * slopes
    of_tilt = by_yy + 2 * _BENDING * slopes + _UNTILTING * knots
    normal = sparse.block_array([[of_level, by_y], [by_y, of_tilt]], format="csc")
    sums = np.einsum("ky,yx->kx", powers[:2], values) @ basis
    level, tilt = spsolve(normal, sums.ravel()).reshape(2, -1) @ basis.T
    return level + tilt * y[:, None]


def _splines(length: int, intervals: int, periodic: bool) -> sparse.csr_array:
    """``[pixel, knot]``: the cubic B-splines of even ``intervals``."""
    t, interval = np.modf((np.arange(length) + 0.5) * (intervals / length))
    s = 1 - t
    weights = np.stack([s**3, 4 - 3 * t * t * (1 + s), 4 - 3 * s * s * (1 + t), t**3], axis=1) / 6
    count = intervals if periodic else intervals + 3
    knots = (interval.astype(int)[:, None] + np.arange(4)) % count
    starts = 4 * np.arange(length + 1)
    return sparse.csr_array((weights.ravel(), knots.ravel(), starts), (length, count))
