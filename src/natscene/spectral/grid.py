"""The frequency coordinates of an image.

A real image's spectrum is symmetric, so only the half ``fx ≥ 0`` is held. A *plane* is that half
as ``plane[u, v]``, the transpose of ``rfft2``, so that each column of the spectrum is contiguous.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.fft import next_fast_len

SQUARISH = 4
"""The most that one physical side is of the other, in an image that is not a *strip*."""
_NARROW = 1024


class Grid(NamedTuple):
    """An image's ``shape``, the ``padded`` shape of its transform, and its ``(dy, dx)``."""

    shape: tuple[int, int]
    padded: tuple[int, int]
    spacing: tuple[float, float]

    @classmethod
    def of(cls, shape: tuple[int, int], spacing: tuple[float, float], *, pad: bool) -> Grid:
        """With ``pad``, a side with a prime factor above 11 grows to a length that is quick."""
        if not pad or (padded := (_quick_length(shape[0]), _quick_length(shape[1]))) == shape:
            return cls(shape, shape, spacing)
        grid = cls(shape, padded, spacing)
        if not grid.is_strip or shape[grid.short_axis] >= _NARROW:
            return grid
        # Across a narrow strip, whole cycles fall between the side lobes of its long waves.
        return cls(
            shape, (padded[0], shape[1]) if grid.short_axis else (shape[0], padded[1]), spacing
        )

    @property
    def plane_shape(self) -> tuple[int, int]:
        return self.padded[1] // 2 + 1, self.padded[0]

    @property
    def extent(self) -> float:
        """E, the shorter physical side. Ring ``k`` lies at ``k/E``."""
        return min(self.shape[0] * self.spacing[0], self.shape[1] * self.spacing[1])

    @property
    def elongation(self) -> float:
        """The longer physical side over the shorter."""
        ratio = self.shape[0] / self.shape[1] * (self.spacing[0] / self.spacing[1])
        return ratio if ratio > 1 else 1 / ratio

    @property
    def is_strip(self) -> bool:
        return self.elongation > SQUARISH

    @property
    def short_axis(self) -> int:
        """The axis of the shorter physical side."""
        return int(self.shape[0] * self.spacing[0] > self.shape[1] * self.spacing[1])

    @property
    def coarse_side(self) -> float:
        """E in pixels of the coarser axis: twice the number of rings below both Nyquist limits."""
        dy, dx = self._relative_spacing
        return min(self.shape[0] * dy, self.shape[1] * dx)

    @property
    def cell_area(self) -> float:
        """The area of one frequency cell, in (cycles per unit)²."""
        return 1 / (self.padded[0] * self.spacing[0]) / (self.padded[1] * self.spacing[1])

    @property
    def fx(self) -> np.ndarray:
        """Horizontal frequency of each ``u``, in cycles per unit."""
        return np.fft.rfftfreq(self.padded[1], self.spacing[1])

    @property
    def fy(self) -> np.ndarray:
        """Vertical frequency of each ``v``, in cycles per unit, with y upwards."""
        return 0.0 - np.fft.fftfreq(self.padded[0], self.spacing[0])

    @property
    def frequency_x(self) -> np.ndarray:
        """The frequency of each column of a whole spectrum, with zero frequency at the centre."""
        return np.fft.fftshift(np.fft.fftfreq(self.padded[1], self.spacing[1]))

    @property
    def frequency_y(self) -> np.ndarray:
        """The frequency of each row of a whole spectrum. It descends."""
        return np.fft.fftshift(self.fy)

    @property
    def multiplicity(self) -> np.ndarray:
        """How many cells of the whole plane each cell of column ``u`` stands for: 1 or 2."""
        u = np.arange(self.plane_shape[0])
        return np.where((u == 0) | (2 * u == self.padded[1]), 1.0, 2.0)

    def cycles(self, axis: int) -> np.ndarray:
        """``|f|·E`` from 0 to Nyquist along y (0) or x (1).

        Square pixels of any size give the same bits, so a cell that lies exactly between two
        rings falls in the same one whatever the unit.
        """
        steps = np.arange(self.padded[axis] // 2 + 1)
        return steps * self.coarse_side / (self.padded[axis] * self._relative_spacing[axis])

    def radius(self) -> np.ndarray:
        """``|f|`` of every cell of a plane, in cycles per unit."""
        return np.hypot(self.fx[:, None], self.fy)

    def fold(self, whole: np.ndarray) -> np.ndarray:
        """The plane of a whole spectrum that has zero frequency at the centre."""
        return np.fft.ifftshift(whole)[:, : self.plane_shape[0]].T

    @property
    def _relative_spacing(self) -> tuple[float, float]:
        coarser = max(self.spacing)
        return self.spacing[0] / coarser, self.spacing[1] / coarser


@lru_cache(maxsize=256)
def _quick_length(length: int) -> int:
    """Factors of 7 and 11 are slower than 2, 3 and 5, so those win if they need under 2% more."""
    nearest, quickest = next_fast_len(length), next_fast_len(length, real=True)
    return quickest if nearest != length and quickest < 1.02 * nearest else nearest
