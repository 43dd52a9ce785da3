"""How far a window raises α, by spreading the power of low frequencies to the band's first rings.

Its main lobe blurs any steep spectrum. Its side lobes matter in a strip, whose long waves can hold
a million times the power of the band.
"""

import numpy as np
import scipy.fft

from natscene.core.rows import over_rows
from natscene.image import Image
from natscene.spectral.bands import Band
from natscene.spectral.grid import Grid
from natscene.spectral.rings import rings_of
from natscene.spectral.windowing import (
    FOR_MEAN,
    FOR_SLOPE,
    POSITION,
    UNIT_ENERGY,
    Trend,
    axis_window,
)
from natscene.spectral.windows import Window

_LONG = 0.25  # Waves of up to this many cycles per shorter side are long.


def blur_factor(cycles: np.ndarray, for_slope: np.ndarray) -> float:
    """What the main lobe adds to an α above 1, per ``α(α − 1)``.

    Measured on Gaussian fields, it adds ``α(α − 1)/5k²`` to ``ln P`` of each ring but the first,
    which loses the mean.
    """
    return -float((for_slope / (5 * cycles**2))[cycles > 1.5].sum())


def strip_profiles(image: Image, grid: Grid, window: Window, trend: Trend) -> np.ndarray:
    """The level along a strip and its tilt across, under ``window``, in standard deviations.

    ``trend`` has been taken from the pixels: an offset from their mean, and slopes down and across.
    """
    axis, summary = grid.short_axis, image.summary
    across, along = _windows(grid, window)
    both = across[[FOR_MEAN, FOR_SLOPE]]
    lines = np.moveaxis(image.pixels, axis, 1)

    def weigh(first: int, stop: int) -> np.ndarray:
        deviations = np.subtract(lines[first:stop], summary.mean, dtype=float)
        return np.einsum("ky,xy->kx", both, deviations)

    profiles = np.hstack(over_rows(weigh, lines.shape))
    profiles[0] -= trend[0] + trend[2 - axis] * along[POSITION]
    profiles[1] -= trend[1 + axis]
    return profiles / summary.sd


def side_lobe_power(profiles: np.ndarray, grid: Grid, window: Window, band: Band) -> np.ndarray:
    """The part of each of the band's ring means that comes from the long waves of ``profiles``."""
    axis, (across, along) = grid.short_axis, _windows(grid, window)
    waves = _power(profiles, along, grid.padded[1 - axis])
    energy = 2 * waves[:, grid.cycles(1 - axis) <= _LONG].sum(axis=1) - waves[:, 0]
    level_and_tilt = np.array([np.ones(grid.shape[axis]), across[POSITION]])
    lobes = _power(level_and_tilt, across, grid.padded[axis])
    rings = np.rint(grid.cycles(axis)).astype(np.intp)
    sums = np.bincount(rings, 2 * energy @ lobes, band.last + 1)[1:]
    return sums[band.rings] / rings_of(grid).counts[band.rings]


def _windows(grid: Grid, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """The `axis_window` across a strip, and that along it."""
    across, along = grid.shape[grid.short_axis], grid.shape[1 - grid.short_axis]
    return axis_window(window, across), axis_window(window, along)


def _power(lines: np.ndarray, window: np.ndarray, padded: int) -> np.ndarray:
    return np.abs(scipy.fft.rfft(lines * window[UNIT_ENERGY], padded)) ** 2
