"""Power that leaks from the rim of an image, where the window does not fall to zero.

The transform joins opposite sides. A jump ``j(x)`` between the top and bottom rows spreads
``|J(fx)|² / 4sin²(π·fy·dy)`` along the ``fy`` axis. That falls as ``f^−3`` in the rings, and so
hides any steeper spectrum.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid
from natscene.spectral.rings import rings_of

Jumps = tuple[np.ndarray, np.ndarray]
"""`seam_jumps` of the windowed image, between rows and between columns."""

# Of a jump's frequencies, those up to about this share of a ring's own reach it as from a step.
_STEP_LIKE = 0.6
_INNER_SEAMS = 8
_BY_CHANCE = 3.0  # How many times an inner seam's energy the rim of a periodic field may have.


def seam_jumps(pixels: np.ndarray, tilt: float) -> np.ndarray:
    """The jump from the last row to the first, then some between inner rows for comparison.

    The slope on either side is allowed for, and a ``tilt`` per row is taken out first.
    """
    far_before, before, after, far_after = pixels[_seam_rows(len(pixels))].astype(float, copy=False)
    jumps = 1.5 * (before - after) - 0.5 * (far_before - far_after)
    jumps[0] -= tilt * len(pixels)
    return jumps


@geometry_cache
def _seam_rows(height: int) -> np.ndarray:
    return np.add.outer([-2, -1, 0, 1], np.arange(_INNER_SEAMS + 1) * height // (_INNER_SEAMS + 1))


def leaked_power(jumps: Jumps, grid: Grid, band: Band) -> np.ndarray:
    """The part of each of the band's ring means that comes from the jumps."""
    return _leaked_along(0, jumps[0], grid, band) + _leaked_along(1, jumps[1], grid, band)


def _leaked_along(axis: int, seams: np.ndarray, grid: Grid, band: Band) -> np.ndarray:
    spread = _spread(axis, grid, band)
    energy = np.abs(scipy.fft.rfft(seams, grid.padded[1 - axis])) ** 2
    excess = energy[0] - _BY_CHANCE / _INNER_SEAMS * energy[1:].sum(axis=0)
    up_to = np.maximum(2 * excess.cumsum() - excess[0], 0)
    return np.interp(spread.reach, spread.cycles, up_to) * spread.gain


@dataclass(frozen=True)
class _Spread:
    """Of a jump's ``cycles``, those up to each ring's ``reach`` leak into it with that ``gain``."""

    cycles: np.ndarray
    reach: np.ndarray
    gain: np.ndarray


@geometry_cache
def _spread(axis: int, grid: Grid, band: Band) -> _Spread:
    rings, step = rings_of(grid), grid.cycles(axis)[1]
    k, counts = rings.index[band.rings], rings.counts[band.rings]
    gain = 1 / (2 * step * counts * np.sin(np.pi * k / (step * grid.padded[axis])) ** 2)
    return _Spread(grid.cycles(1 - axis), _STEP_LIKE * k, gain)
