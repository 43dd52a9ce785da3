"""The frequency cells of a band, one by one, and the sums over them that contrasts need."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.logarithm import log_above
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid
from natscene.spectral.rings import rings_of


@dataclass(frozen=True)
class BandCells:
    """The band's cells in a plane, column by column and upwards in each."""

    index: np.ndarray
    """Into ``plane.ravel()``."""
    ring: np.ndarray
    """Counted from the band's first."""
    fx: np.ndarray
    fy: np.ndarray
    """In cycles per shorter side, y upwards."""
    weight: np.ndarray
    """The cells of the whole plane that each stands for. The Nyquist row belongs to both the top
    and the bottom of the plane, so it is listed twice, at half weight."""


class BandSums(NamedTuple):
    """Over the band in the whole plane, with ``f`` in cycles per shorter side."""

    whitened: float
    """``Σ f²P``."""
    cosine: float
    sine: float
    """``Σ f²P cos 2φ`` and ``Σ f²P sin 2φ``."""
    log: float
    """``Σ ln P``."""


@geometry_cache
def band_cells(grid: Grid, band: Band) -> BandCells:
    """Where the band's cells lie."""
    rings, height = rings_of(grid), grid.padded[0]
    # Every cell stands for two, but those on the rim of the half plane.
    room = int(rings.counts[band.rings].sum()) // 2 + sum(grid.padded)
    index = np.empty(room, np.uint32 if math.prod(grid.plane_shape) < 2**32 else np.uint64)
    ring, fx, fy = np.empty(room, np.uint32), np.empty(room), np.empty(room)
    weight = np.empty(room, np.float32)
    count = _list_cells(
        (grid.cycles(1), grid.cycles(0), rings.x_squared, rings.y_squared, rings.multiplicity),
        (height, band.first, band.last),
        (index, ring, fx, fy, weight),
    )
    return BandCells(index[:count], ring[:count], fx[:count], fy[:count], weight[:count])


def band_values(plane: np.ndarray, cells: BandCells, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The power of each cell, and its natural logarithm: NaN where it is not above ``floor``."""
    power, logs = np.empty(len(cells.index)), np.empty(len(cells.index))
    gather_cells(plane.ravel(), cells.index, floor, power, logs)
    return power, logs


def band_sums(cells: BandCells, power: np.ndarray, logs: np.ndarray) -> BandSums:
    """The sums of the output of `band_values`."""
    return BandSums(*_sum_cells(cells.fx, cells.fy, cells.weight, power, logs))


@bare_kernel
def _list_cells(axes: tuple, limits: tuple[int, int, int], out: tuple) -> int:
    x, y, x_squared, y_squared, multiplicity = axes
    height, first, last = limits
    index, ring, fx, fy, weight = out
    count, top = 0, height // 2
    for u in range(len(x)):
        while top >= 0 and np.rint(math.sqrt(x_squared[u] + y_squared[top])) > last:
            top -= 1
        for up in range(-top, top + 1):
            number = int(np.rint(math.sqrt(x_squared[u] + y_squared[np.uint64(abs(up))])))
            if number >= first:
                at = np.uint64(count)
                index[at] = u * height + (height - up if up > 0 else -up)
                ring[at] = number - first
                weight[at] = multiplicity[u] * (0.5 if 2 * abs(up) == height else 1.0)
                fx[at], fy[at] = x[u], math.copysign(y[np.uint64(abs(up))], up)
                count += 1
    return count


@bare_kernel
def gather_cells(
    plane: np.ndarray, index: np.ndarray, floor: float, power: np.ndarray, logs: np.ndarray
) -> None:
    """The work of `band_values`, on a flat ``plane``."""
    for cell in range(len(index)):
        power[cell] = plane[index[cell]]
    for cell in range(len(index)):
        logs[cell] = log_above(power[cell], floor)


@bare_kernel
def _sum_cells(
    fx: np.ndarray, fy: np.ndarray, weight: np.ndarray, power: np.ndarray, logs: np.ndarray
) -> tuple[float, float, float, float]:
    along_x, along_y, mixed, log = 0.0, 0.0, 0.0, 0.0
    for cell in range(len(power)):
        value = weight[cell] * power[cell]
        along_x += value * fx[cell] * fx[cell]
        along_y += value * fy[cell] * fy[cell]
        mixed += value * fx[cell] * fy[cell]
        log += weight[cell] * logs[cell]
    return along_x + along_y, along_x - along_y, 2 * mixed, log
