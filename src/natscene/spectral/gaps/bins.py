"""The plane cut into narrow rings and sectors, and the smoothing of tables over them."""

from dataclasses import dataclass

import numpy as np

from natscene.core.rows import over_rows
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import SQUARISH, Grid

SECTORS = 12
RINGS_PER_OCTAVE = 16

_BANDS = 7
_PRIOR_CELLS = 40  # A sector with fewer cells than this mostly follows its whole ring.


@dataclass(frozen=True)
class Bins:
    """Narrow rings of equal ratio, each cut into sectors. A *table* is ``[ring, sector]``."""

    of_cell: np.ndarray
    """The place in a flattened table of each cell of a plane."""
    counts: np.ndarray
    cycles: np.ndarray
    """Of each narrow ring, per shorter side."""
    bands: np.ndarray
    """The share of each narrow ring's power in each broad band."""
    gather: np.ndarray
    """From narrow rings to knots: overlapping triangles, half an octave apart."""
    spread: np.ndarray
    """From knots to narrow rings."""
    pool: np.ndarray
    """For each knot: what adds a share of the whole ring to each of its sectors."""

    def sums(self, plane: np.ndarray) -> np.ndarray:
        """The table of the sums of ``plane``."""

        def add(first: int, stop: int) -> np.ndarray:
            places, values = self.of_cell[first:stop].ravel(), plane[first:stop].ravel()
            return np.bincount(places, values, self.counts.size)

        return np.sum(over_rows(add, plane.shape), axis=0).reshape(self.counts.shape)

    def multiply(self, plane: np.ndarray, table: np.ndarray) -> None:
        """Multiply each cell of ``plane`` by its entry in ``table``."""
        factors = table.astype(plane.dtype)

        def scale(first: int, stop: int) -> None:
            plane[first:stop] *= factors.take(self.of_cell[first:stop])

        over_rows(scale, plane.shape)

    def smooth_ratio(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        """``above / below``, smooth in frequency and orientation. Both must be about flat.

        Smoothing flattens slopes and bends, so a second pass fits what the first one left.
        """
        target = self._at_knots(above)
        first = np.exp(self.spread @ np.log(target / self._at_knots(below)))
        return first * np.exp(self.spread @ np.log(target / self._at_knots(below * first)))

    def _at_knots(self, table: np.ndarray) -> np.ndarray:
        sums = self.gather @ table
        return sums + self.pool * sums.sum(axis=1, keepdims=True)


@geometry_cache
def bins_of(grid: Grid) -> Bins:
    """The bins of the planes of ``grid``."""
    # A strip's long waves hold most of a steep field's power, so they get rings of their own.
    longer = max(side * step for side, step in zip(grid.shape, grid.spacing, strict=True))
    length = max(grid.extent, longer / SQUARISH)
    fy = (grid.fy * length).astype(np.float32)
    fx = (grid.fx * length).astype(np.float32)[:, None]
    of_cell = np.empty(grid.plane_shape, np.uint16)

    def place(first: int, stop: int) -> None:
        part = slice(first, stop)
        octaves = np.log2(np.maximum(fx[part] ** 2 + fy * fy, 1)) / 2
        ring = np.rint(RINGS_PER_OCTAVE * octaves).astype(np.uint16)
        sector = np.rint(np.arctan2(fy, fx[part]) * (SECTORS / np.pi) + SECTORS).astype(np.uint16)
        of_cell[part] = ring * SECTORS + sector % SECTORS

    over_rows(place, of_cell.shape)
    rings = int(of_cell.max()) // SECTORS + 1
    counts = np.bincount(of_cell.ravel(), minlength=rings * SECTORS).reshape(rings, SECTORS)
    cycles = 2 ** (np.arange(rings) / RINGS_PER_OCTAVE)
    position = np.log2((cycles + 3) / 4)  # At least a ring or two apart where rings are few.
    knots = _triangles(position / position[-1], round(2 * position[-1]) + 1)
    # The bands are narrowest at the top, whose power the gaps fold into everything below.
    bands = _triangles(np.linspace(1, 0, rings) ** 0.75, _BANDS)
    spread = (knots / knots.sum(axis=0)).T
    pool = _PRIOR_CELLS / (knots @ counts.sum(axis=1, keepdims=True))
    cycles *= grid.extent / length
    return Bins(of_cell, counts.astype(float), cycles, bands, knots, spread, pool)


def _triangles(position: np.ndarray, count: int) -> np.ndarray:
    """``count`` evenly spaced weights over positions from 0 to 1, which add up to 1."""
    return np.maximum(1 - np.abs(position * (count - 1) - np.arange(count)[:, None]), 0)
