"""How far a window raises α, by spreading the power of low frequencies to the band's first rings.

Its main lobe blurs any steep spectrum. Its side lobes matter where waves longer than the image is
wide hold a million times the power of the band, as in a strip or a tile of a very steep field.
They depend only on how the windowed image meets its rim, so on a level and a tilt through the rim.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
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
        lobes, (offset, *slopes) = _lobes(grid, window, band), self.trend
        power, mean = np.zeros(len(lobes.most)), self.summary.mean
        for axis, sides in enumerate((self.rows, self.columns)):
            along, lines = axis_window(window, grid.shape[1 - axis]), sides.astype(float)
            taken = mean, offset, slopes[1 - axis], slopes[axis]
            _level_and_tilt(lines, taken, grid.shape[axis] - 1, 1 / self.summary.sd, along)
            waves = np.fft.rfft(lines, grid.padded[1 - axis])
            _add_leaks(waves, lobes.long_waves[1 - axis], lobes.gains[axis], power)
        return power


@bare_kernel
def _level_and_tilt(
    sides: np.ndarray,
    taken: tuple[float, float, float, float],
    distance: int,
    gain: float,
    window: np.ndarray,
) -> None:
    """In place of two opposite ``sides``, and under the window, less what was ``taken`` before."""
    mean, offset, along, across = taken
    for at in range(sides.shape[1]):
        first, last, weight = sides[0, at], sides[1, at], gain * window[UNIT_ENERGY, at]
        level = (first + last) / 2 - mean - offset - along * window[POSITION, at]
        sides[0, at], sides[1, at] = weight * level, weight * ((last - first) / distance - across)


@bare_kernel
def _add_leaks(waves: np.ndarray, count: int, gains: np.ndarray, power: np.ndarray) -> None:
    """What the first ``count`` waves of the level and the tilt add to each ring's ``power``."""
    for kind in range(2):
        energy = waves[kind, 0].real ** 2
        for at in range(1, count):
            energy += 2 * (waves[kind, at].real ** 2 + waves[kind, at].imag ** 2)
        for ring in range(len(power)):
            power[ring] += energy * gains[kind, ring]


@dataclass(frozen=True)
class _Lobes:
    gains: np.ndarray
    """``[axis, level or tilt, ring]``: what a unit of energy adds to each ring mean of the band."""
    most: np.ndarray
    """What each ring can get from a rim whose range is 1."""
    long_waves: tuple[int, ...]
    """How many frequencies along each axis, from 0, are those of long waves."""


@geometry_cache
def _lobes(grid: Grid, window: Window, band: Band) -> _Lobes:
    counts = rings_of(grid).counts[band.rings]
    gains, most = np.empty((2, 2, len(counts))), np.full(len(counts), np.finfo(np.float32).tiny)
    for axis, length in enumerate(grid.shape):
        across, cycles = axis_window(window, length), grid.cycles(axis)
        lines = np.array([np.ones(length), across[POSITION]]) * across[UNIT_ENERGY]
        lobes = np.abs(np.fft.rfft(lines, grid.padded[axis])) ** 2
        lobes[:, cycles <= _LONG] = 0
        for gain, lobe in zip(gains[axis], lobes, strict=True):
            sums = np.bincount(np.rint(cycles).astype(np.intp), 2 * lobe, band.last + 1)
            gain[:] = sums[1:][band.rings] / counts
        most = most + grid.padded[1 - axis] * (gains[axis, 0] + gains[axis, 1] / length**2)
    return _Lobes(gains, most, tuple(int((grid.cycles(axis) <= _LONG).sum()) for axis in (0, 1)))
