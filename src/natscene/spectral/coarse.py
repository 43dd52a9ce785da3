"""A small picture of the 2-D spectrum, on one grid for images of every shape."""

from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid

_CELLS = 64  # To a cycle per pixel.


@dataclass(frozen=True)
class _Bins:
    """The coarse cell of each column and row, and how many fine cells each coarse one holds."""

    of_u: np.ndarray
    of_v: np.ndarray
    multiplicity: np.ndarray
    counts: np.ndarray


def coarse_log_means(plane: np.ndarray, grid: Grid) -> np.ndarray:
    """log10 of the plane's mean in cells 1/64 cycle per pixel wide, NaN where there is none.

    Rows run from ``fy`` = +½ down to −½ and columns from ``fx`` = 0 to ½.
    """
    bins = _bins_of(grid)
    sums, scratch = np.zeros((_CELLS // 2 + 1, _CELLS)), np.zeros(plane.shape[1])
    _add_cells(np.ascontiguousarray(plane), bins.of_u, bins.of_v, bins.multiplicity, scratch, sums)
    sums[0, 0] -= plane[0, 0]
    means = _picture(sums) / bins.counts
    return np.log10(means, out=means)


@geometry_cache
def _bins_of(grid: Grid) -> _Bins:
    (height, width), multiplicity = grid.padded, grid.multiplicity
    of_u = np.rint(np.arange(len(multiplicity)) * _CELLS / width).astype(np.uint32)
    of_v = np.rint(np.arange(height) * _CELLS / height).astype(np.uint32) % _CELLS
    counts = np.outer(
        np.bincount(of_u, multiplicity, _CELLS // 2 + 1), np.bincount(of_v, minlength=_CELLS)
    )
    counts[0, 0] -= 1  # Zero frequency is left out.
    return _Bins(of_u, of_v, multiplicity, _picture(counts))


def _picture(sums: np.ndarray) -> np.ndarray:
    picture = np.empty((_CELLS + 1, _CELLS // 2 + 1))
    _lay_out(sums, picture)
    return picture


@bare_kernel
def _lay_out(sums: np.ndarray, picture: np.ndarray) -> None:
    """The first and last coarse columns straddle the half plane's rim, so gain their mirrors."""
    for row in range(_CELLS + 1):
        v = (row + _CELLS // 2) % _CELLS
        for u in range(_CELLS // 2 + 1):
            total = sums[u, v] + (sums[u, -v] if u == 0 or u == _CELLS // 2 else 0.0)
            picture[row, u] = total if total > 0 else np.nan


@bare_kernel
def _add_cells(
    plane: np.ndarray,
    of_u: np.ndarray,
    of_v: np.ndarray,
    multiplicity: np.ndarray,
    pooled: np.ndarray,
    sums: np.ndarray,
) -> None:
    for u in range(len(plane)):
        weight = multiplicity[u]
        for v in range(len(pooled)):
            pooled[v] += weight * plane[u, v]
        if u + 1 == len(plane) or of_u[u + 1] != of_u[u]:
            for v in range(len(pooled)):
                sums[of_u[u], of_v[v]] += pooled[v]
                pooled[v] = 0.0
