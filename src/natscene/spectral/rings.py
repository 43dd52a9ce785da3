"""Rings: circles in physical frequency. Ring ``k`` holds the cells with ``round(f·E) = k``."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.rows import over_rows
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid


@dataclass(frozen=True)
class Rings:
    """The rings that are not empty, from 1 to the corners of the plane."""

    index: np.ndarray
    """The number ``k`` of each."""
    frequency: np.ndarray
    """The mean over its cells, in cycles per unit."""
    counts: np.ndarray
    """Its cells in the whole plane."""
    x_squared: np.ndarray
    y_squared: np.ndarray
    """``(f·E)²`` from 0 to Nyquist, from which kernels find a cell's ring."""
    multiplicity: np.ndarray
    size: int
    """One more than the largest ring number."""

    def sums(self, columns: np.ndarray, start: int | None = None) -> np.ndarray:
        """What a plane's ``columns`` from ``start`` on add to each ring, by its number."""
        columns = np.ascontiguousarray(columns)
        return reduce(np.add, over_rows(self._strip_sums, columns.shape, columns, start or 0))

    def means(self, sums: np.ndarray) -> np.ndarray:
        """From `sums` of the whole plane to the mean of each ring."""
        return sums[self.index] / self.counts

    def _strip_sums(self, first: int, stop: int, columns: np.ndarray, start: int) -> np.ndarray:
        sums, scratch = np.empty(self.size), np.empty(len(self.y_squared), np.uint32)
        axes = self.x_squared, self.y_squared, self.multiplicity
        sum_columns(columns[first:stop], start + first, *axes, scratch, sums)
        return sums


@geometry_cache
def rings_of(grid: Grid) -> Rings:
    """The number, mean frequency and count of each ring."""
    x_squared, y_squared = grid.cycles(1) ** 2, grid.cycles(0) ** 2
    axes = x_squared, y_squared, grid.multiplicity
    sums = np.zeros((round(math.sqrt(x_squared[-1] + y_squared[-1])) + 1, 2))
    _count_cells(*axes, grid.padded[0], np.empty(len(y_squared)), sums)
    index = np.flatnonzero(sums[1:, 0]) + 1
    counts, radii = sums[index].T
    frequency = radii / counts / grid.extent
    return Rings(index, frequency, counts.astype(np.int64), *axes, len(sums))


def ring_numbers(grid: Grid) -> np.ndarray:
    """The ring number of every cell of a plane."""
    v = np.arange(grid.padded[0])
    squared = grid.cycles(1)[:, None] ** 2 + grid.cycles(0)[np.minimum(v, len(v) - v)] ** 2
    return np.rint(np.sqrt(squared)).astype(np.intp)


def ring_means(plane: np.ndarray, grid: Grid) -> np.ndarray:
    """The mean of ``plane`` over each ring of `rings_of`."""
    rings = rings_of(grid)
    return rings.means(rings.sums(plane))


@bare_kernel
def _count_cells(
    x_squared: np.ndarray,
    y_squared: np.ndarray,
    multiplicity: np.ndarray,
    height: int,
    radius: np.ndarray,
    sums: np.ndarray,
) -> None:
    for u in range(len(x_squared)):
        for v in range(len(y_squared)):
            radius[v] = math.sqrt(x_squared[u] + y_squared[v])
        for v in range(len(y_squared)):
            cells = multiplicity[u] * (1.0 if v == 0 or 2 * v == height else 2.0)
            ring = np.uint32(np.rint(radius[v]))
            sums[ring, 0] += cells
            sums[ring, 1] += cells * radius[v]


@bare_kernel
def sum_columns(
    columns: np.ndarray,
    start: int,
    x_squared: np.ndarray,
    y_squared: np.ndarray,
    multiplicity: np.ndarray,
    ring: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Rings are found afresh, which is as quick as reading a table and needs no memory."""
    height = columns.shape[1]
    for number in range(len(sums)):
        sums[number] = 0.0
    for u in range(start, start + len(columns)):
        column, weight, across = columns[u - start], multiplicity[u], x_squared[u]
        for v in range(len(y_squared)):
            ring[v] = np.int32(np.rint(math.sqrt(across + y_squared[v])))
        sums[ring[0]] += weight * column[0]
        for v in range(1, (height + 1) // 2):
            sums[ring[v]] += weight * (np.float64(column[v]) + column[np.uint64(height - v)])
        if height % 2 == 0:
            sums[ring[height // 2]] += weight * column[height // 2]
