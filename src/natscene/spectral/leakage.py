"""Power that leaks from the rim of an image, where the window does not fall to zero.

The transform joins opposite sides. A jump ``j(x)`` between the top and bottom rows spreads
``|J(fx)|² / 4sin²(π·fy·dy)`` along the ``fy`` axis. That falls as ``f^−3`` in the rings, and so
hides any steeper spectrum.
"""

import numpy as np

from natscene.spectral.bands import Band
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
    seams = np.arange(_INNER_SEAMS + 1) * len(pixels) // (_INNER_SEAMS + 1)
    far_before, before, after, far_after = pixels[np.add.outer([-2, -1, 0, 1], seams)].astype(float)
    jumps = 1.5 * (before - after) - 0.5 * (far_before - far_after)
    jumps[0] -= tilt * len(pixels)
    return jumps


def leaked_power(jumps: Jumps, grid: Grid, band: Band) -> np.ndarray:
    """The part of each of the band's ring means that comes from the jumps."""
    rings = rings_of(grid)
    k, leaked = rings.index[band.rings], 0.0
    for axis, seams in enumerate(jumps):
        energy = np.abs(np.fft.rfft(seams, grid.padded[1 - axis])) ** 2
        excess = energy[0] - _BY_CHANCE * energy[1:].mean(axis=0)
        up_to = np.maximum(2 * excess.cumsum() - excess[0], 0)
        slower = np.interp(_STEP_LIKE * k, grid.cycles(1 - axis), up_to)
        step = grid.cycles(axis)[1]
        leaked += slower / (2 * step * np.sin(np.pi * k / (step * grid.padded[axis])) ** 2)
    return leaked / rings.counts[band.rings]
