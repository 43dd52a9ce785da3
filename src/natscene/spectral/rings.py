"""Rings: circles in physical frequency. Ring ``k`` holds the cells with ``round(f·E) = k``."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.threads import map_threads, strips
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid

_STRIP_CELLS = 1 << 17


@dataclass(frozen=True)
class Rings:
    """The rings that are not empty, from 1 to the corners of the plane."""

    index: np.ndarray
    """The number ``k`` of each."""
    frequency: np.ndarray
    """The mean over its cells, in cycles per unit."""
    counts: np.ndarray
    """Its cells in the whole plane."""


@dataclass(frozen=True)
class Axes:
    """What the kernels need to find a cell's ring: ``(f·E)²`` along each axis."""

    x_squared: np.ndarray
    y_squared: np.ndarray
    multiplicity: np.ndarray
    size: int
    """One more than the largest ring number."""


@geometry_cache
def axes_of(grid: Grid) -> Axes:
    """The squared frequencies of ``grid``, from 0 to Nyquist."""
    x_squared, y_squared = grid.cycles(1) ** 2, grid.cycles(0) ** 2
    size = round(math.sqrt(x_squared[-1] + y_squared[-1])) + 1
    return Axes(x_squared, y_squared, grid.multiplicity, size)


@geometry_cache
def rings_of(grid: Grid) -> Rings:
    """The number, mean frequency and count of each ring."""
    axes = axes_of(grid)
    sums = np.zeros((axes.size, 2))
    scratch = np.empty(len(axes.y_squared))
    _count_cells(axes.x_squared, axes.y_squared, axes.multiplicity, grid.padded[0], scratch, sums)
    index = np.flatnonzero(sums[1:, 0]) + 1
    counts, radii = sums[index].T
    return Rings(index, radii / counts / grid.extent, counts.astype(np.int64))


def ring_numbers(grid: Grid) -> np.ndarray:
    """The ring number of every cell of a plane."""
    axes, v = axes_of(grid), np.arange(grid.padded[0])
    squared = axes.x_squared[:, None] + axes.y_squared[np.minimum(v, len(v) - v)]
    return np.rint(np.sqrt(squared)).astype(np.intp)


def ring_means(plane: np.ndarray, grid: Grid) -> np.ndarray:
    """The mean of ``plane`` over each ring of `rings_of`."""
    axes, rings = axes_of(grid), rings_of(grid)

    def strip_sums(strip: slice) -> np.ndarray:
        sums, scratch = np.zeros(axes.size), np.empty(len(axes.y_squared), np.uint32)
        columns = np.ascontiguousarray(plane[strip])
        x_squared, multiplicity = axes.x_squared[strip], axes.multiplicity[strip]
        _add_columns(columns, x_squared, axes.y_squared, multiplicity, scratch, sums)
        return sums

    parts = map_threads(strip_sums, strips(len(plane), max(1, _STRIP_CELLS // plane.shape[1])))
    return sum(parts[1:], parts[0]).take(rings.index) / rings.counts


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
def _add_columns(
    columns: np.ndarray,
    x_squared: np.ndarray,
    y_squared: np.ndarray,
    multiplicity: np.ndarray,
    ring: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Rings are found afresh, which is as quick as reading a table and needs no memory."""
    height = columns.shape[1]
    for u in range(len(columns)):
        column, weight = columns[u], multiplicity[u]
        for v in range(len(y_squared)):
            ring[v] = np.int32(np.rint(math.sqrt(x_squared[u] + y_squared[v])))
        sums[ring[0]] += weight * column[0]
        for v in range(1, (height + 1) // 2):
            sums[ring[v]] += weight * (np.float64(column[v]) + column[np.uint64(height - v)])
        if height % 2 == 0:
            sums[ring[height // 2]] += weight * column[height // 2]
