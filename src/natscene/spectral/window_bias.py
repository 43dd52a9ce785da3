"""How far a window raises α, by spreading the power of low frequencies to the band's first rings.

Its main lobe blurs any steep spectrum. Its side lobes matter where waves longer than the image is
wide hold a million times the power of the band, as in a strip or a tile of a very steep field.
They depend only on how the windowed image meets its rim, so on a level and a tilt through the rim.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.fft

from natscene.core.summary import Summary
from natscene.image import Image
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid
from natscene.spectral.rings import rings_of
from natscene.spectral.windowing import POSITION, UNIT_ENERGY, Trend, axis_window
from natscene.spectral.windows import Window

_LONG = 1.5  # Waves of up to this many cycles per shorter side are long.
_NEGLIGIBLE_SHARE = 0.02


def blur_factor(cycles: np.ndarray, for_slope: np.ndarray) -> float:
    """What the main lobe adds to an α above 1, per ``α(α − 1)``.

    Measured on Gaussian fields, it adds ``α(α − 1)/5k²`` to ``ln P`` of each ring but the first,
    which loses the mean.
    """
    return -float((for_slope / (5 * cycles**2))[cycles > 1.5].sum())


class Rim(NamedTuple):
    """An image's first and last row and column, and what was taken from it before the window."""

    rows: np.ndarray
    columns: np.ndarray
    summary: Summary
    trend: Trend

    @classmethod
    def of(cls, image: Image, trend: Trend) -> Rim:
        pixels, (height, width) = image.pixels, image.shape
        return cls(
            pixels[:: height - 1].copy(), pixels.T[:: width - 1].copy(), image.summary, trend
        )

    def may_matter(self, power: np.ndarray, grid: Grid, window: Window, band: Band) -> bool:
        """A quick test of the band's ring means, as if the rim spanned the image's whole range."""
        span = (self.summary.high - self.summary.low) / self.summary.sd
        return not (power / _lobes(grid, window, band).most).min() > span * span / _NEGLIGIBLE_SHARE

    def side_lobe_power(self, grid: Grid, window: Window, band: Band) -> np.ndarray:
        """The part of each of the band's ring means that comes from long waves."""
        power, gains = np.zeros(()), _lobes(grid, window, band).gains
        for axis, sides in enumerate((self.rows, self.columns)):
            along = axis_window(window, grid.shape[1 - axis])
            first, last = np.subtract(sides, self.summary.mean, dtype=float)
            level = (first + last) / 2 - self.trend[0] - self.trend[2 - axis] * along[POSITION]
            tilt = (last - first) / (grid.shape[axis] - 1) - self.trend[1 + axis]
            waves = _power(np.array([level, tilt]) / self.summary.sd, along, grid.padded[1 - axis])
            energy = 2 * waves[:, grid.cycles(1 - axis) <= _LONG].sum(axis=1) - waves[:, 0]
            power = power + energy @ gains[axis]
        return power


@dataclass(frozen=True)
class _Lobes:
    gains: np.ndarray
    """``[axis, level or tilt, ring]``: what a unit of energy adds to each ring mean of the band."""
    most: np.ndarray
    """What each ring can get from a rim whose range is 1."""


@geometry_cache
def _lobes(grid: Grid, window: Window, band: Band) -> _Lobes:
    counts = rings_of(grid).counts[band.rings]
    gains, most = np.empty((2, 2, len(counts))), np.full(len(counts), np.finfo(np.float32).tiny)
    for axis, length in enumerate(grid.shape):
        across, cycles = axis_window(window, length), grid.cycles(axis)
        lobes = _power(np.array([np.ones(length), across[POSITION]]), across, grid.padded[axis])
        lobes[:, cycles <= _LONG] = 0
        for gain, lobe in zip(gains[axis], lobes, strict=True):
            sums = np.bincount(np.rint(cycles).astype(np.intp), 2 * lobe, band.last + 1)
            gain[:] = sums[1:][band.rings] / counts
        most = most + grid.padded[1 - axis] * (gains[axis, 0] + gains[axis, 1] / length**2)
    return _Lobes(gains, most)


def _power(lines: np.ndarray, window: np.ndarray, padded: int) -> np.ndarray:
    return np.abs(scipy.fft.rfft(lines * window[UNIT_ENERGY], padded)) ** 2
