"""One image's histograms of ``ln ε = ln S − ln M`` under each model ``M`` (1996 Appendix B).

A model is a shape times a level, which gives it the image's contrast by one of three measures.
"""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import kernel
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells
from natscene.spectral.grid import Grid
from natscene.spectral.information_bins import BIN_WIDTH, BINS, add_sectors, add_shapes
from natscene.spectral.members import Member
from natscene.spectral.sectors import sector_shares
from natscene.spectral.statistics import PlaneStatistics

MEASURES = ("rms", "whitened", "log")
FIXED_ALPHAS = tuple(step / 4 for step in range(17))
# Counts of sectors. An odd number of the last in a family make up each of the wider ones.
_FAMILIES = ((2, 6, 18), (4, 12, 60))
SECTOR_COUNTS = tuple(count for family in _FAMILIES for count in family)
LOG_STEP = BIN_WIDTH / 16  # Of the logs that are kept as 16-bit integers.
_MOST_LOG = 80  # Its exponential fits float32.

# The models, in the order of their histograms.
FREE_ALPHA = len(FIXED_ALPHAS)
FIRST_ORIENTED = FREE_ALPHA + 1
ORIENTED = FIRST_ORIENTED + len(SECTOR_COUNTS)
ORIENTED_ALPHA = ORIENTED + 1
MEAN_SPECTRUM = ORIENTED_ALPHA + 1
MODELS = MEAN_SPECTRUM + 1


@dataclass(frozen=True)
class Residues:
    """One image's share of the information gain."""

    member: Member
    histograms: np.ndarray
    """``[model, measure, bin]`` for all but the mean spectrum, from ``first_bin`` on."""
    first_bin: int
    logs: np.ndarray
    """``ln S − level`` of each cell of the band, in steps of `LOG_STEP`."""
    level: float
    """The mean of ``ln S``."""
    contrasts: np.ndarray
    """`Cells.contrasts` of ``S``, less ``level``."""
    alpha: float


@dataclass(frozen=True)
class Cells:
    """The band's cells, or parts of them, sector by sector. ``f`` is in cycles per shorter side."""

    index: np.ndarray
    """Into `band_cells`."""
    area: np.ndarray
    log_frequency: np.ndarray
    squared_frequency: np.ndarray
    starts: np.ndarray

    def sums(self, logs: np.ndarray) -> np.ndarray:
        """``ΣM``, ``Σf²M``, ``Σ ln M`` and the area in each sector, for ``ln M`` = ``logs``."""
        sums = np.empty((len(self.starts) - 1, 4))
        _sum_sectors(self.area, self.squared_frequency, self.starts, np.exp(logs), logs, sums)
        return sums

    def contrasts(self, logs: np.ndarray) -> np.ndarray:
        """The log of the squared contrast in each sector, by each measure, up to a constant."""
        return _contrasts(self.sums(logs))


@dataclass(frozen=True)
class _Shapes:
    """What is known in advance of the fixed shapes."""

    contrasts: np.ndarray
    slope_coefficients: np.ndarray
    """Their sum with the cells' logs is the α of least squares."""


@dataclass(frozen=True)
class _InverseSquare:
    sums: np.ndarray


def measure_residues(member: Member, plane: PlaneStatistics, sectors: int) -> Residues:
    """The histograms of every model that needs only this image."""
    grid, band = plane.grid, plane.band
    sector_alpha = plane.in_sectors(sectors).alpha
    if math.isnan(plane.mean_log + sector_alpha.sum()):
        raise InputError("part of the band holds no power, so its logarithm is undefined")
    cells, shapes = cells_of(grid, band, 1), _shapes_of(grid, band)
    logs = np.empty(len(cells.area), np.float32)
    np.subtract(plane.cell_values[1], plane.mean_log, out=logs, casting="same_kind")
    np.clip(logs, -_MOST_LOG, _MOST_LOG, out=logs)
    contrasts = cells.contrasts(logs)
    alpha = float(np.einsum("c,c->", shapes.slope_coefficients, plane.cell_values[1]))
    histograms = np.zeros((MEAN_SPECTRUM, len(MEASURES), BINS), np.float32)

    levels = contrasts - np.vstack([shapes.contrasts, _power_law_contrasts(cells, alpha)])
    exponents = np.array([*FIXED_ALPHAS, alpha], np.float32)
    add_shapes(logs, cells.log_frequency, exponents, cells.area, levels, histograms)
    _add_oriented(plane, logs, sectors, histograms)
    _add_oriented_alpha(cells_of(grid, band, sectors), logs, sector_alpha, histograms)

    used = np.flatnonzero(histograms.reshape(-1, BINS).max(axis=0))
    return Residues(
        member,
        histograms[..., used[0] : used[-1] + 1].copy(),
        int(used[0]),
        np.rint(logs / np.float32(LOG_STEP)).astype(np.int16),
        plane.mean_log + member.log_unit,
        contrasts[0],
        alpha,
    )


@geometry_cache
def cells_of(grid: Grid, band: Band, sectors: int) -> Cells:
    """With one sector, these are the whole cells in the order of `band_cells`."""
    cells = band_cells(grid, band)
    if sectors == 1:
        index, area, starts = np.arange(len(cells.fx)), cells.weight, np.array([0, len(cells.fx)])
    else:
        shares = sector_shares(grid, band, sectors)
        order = np.argsort(shares.sector, kind="stable")
        index = shares.cell[order].astype(np.intp)
        area = shares.share[order] * cells.weight[index]
        starts = np.searchsorted(shares.sector[order], np.arange(sectors + 1))
    squared = (cells.fx**2 + cells.fy**2).astype(np.float32)[index]
    return Cells(index, area.astype(np.float32), np.log(squared) / 2, squared, starts)


@geometry_cache
def _shapes_of(grid: Grid, band: Band) -> _Shapes:
    cells = cells_of(grid, band, 1)
    area, x = cells.area.astype(float), cells.log_frequency.astype(float)
    x -= np.average(x, weights=area)
    contrasts = np.vstack([_power_law_contrasts(cells, alpha) for alpha in FIXED_ALPHAS])
    return _Shapes(contrasts, -area * x / (area * x * x).sum())


@geometry_cache
def _inverse_square(grid: Grid, band: Band, sectors: int) -> _InverseSquare:
    cells = cells_of(grid, band, sectors)
    return _InverseSquare(cells.sums(-2 * cells.log_frequency))


def _power_law_contrasts(cells: Cells, alpha: float | np.ndarray) -> np.ndarray:
    """Taken about a middle frequency, so that a steep law stays within the range of float32."""
    middle = float(cells.log_frequency[len(cells.area) // 2])
    slopes = np.asarray(-alpha, np.float32).reshape(-1)
    each = slopes if slopes.size == 1 else np.repeat(slopes, np.diff(cells.starts))
    logs = np.clip(each * (cells.log_frequency - middle), -_MOST_LOG, _MOST_LOG)
    return cells.contrasts(logs) + middle * slopes[:, None]


def _add_oriented(plane: PlaneStatistics, logs: np.ndarray, sectors: int, out: np.ndarray) -> None:
    """The models ``1/f²`` for each of `SECTOR_COUNTS`, and for ``sectors``."""
    first = FIRST_ORIENTED
    for family in _FAMILIES if sectors in SECTOR_COUNTS else (*_FAMILIES, (sectors,)):
        cells = cells_of(plane.grid, plane.band, family[-1])
        own = logs.take(cells.index)
        both = np.stack([cells.sums(own), _inverse_square(plane.grid, plane.band, family[-1]).sums])
        levels = np.hstack([np.subtract(*_contrasts(_widened(both, count))) for count in family])
        rows = out[first : first + len(family)].reshape(-1, BINS)
        add_sectors(own + 2 * cells.log_frequency, cells.area, cells.starts, levels, rows)
        first += len(family)
    if sectors in SECTOR_COUNTS:
        out[ORIENTED] = out[FIRST_ORIENTED + SECTOR_COUNTS.index(sectors)]


def _add_oriented_alpha(cells: Cells, logs: np.ndarray, alpha: np.ndarray, out: np.ndarray) -> None:
    own = logs.take(cells.index)
    levels = cells.contrasts(own) - _power_law_contrasts(cells, alpha)
    own += np.repeat(alpha.astype(np.float32), np.diff(cells.starts)) * cells.log_frequency
    add_sectors(own, cells.area, cells.starts, levels, out[ORIENTED_ALPHA])


def _widened(sums: np.ndarray, count: int) -> np.ndarray:
    """For each narrow sector, the sums of the one of ``count`` wider sectors that it lies in."""
    narrow = sums.shape[1]
    group = narrow // count
    order = (np.arange(narrow) - group // 2) % narrow
    wide = sums[:, order].reshape(len(sums), count, group, -1).sum(axis=2)
    return wide[:, (np.arange(narrow) + group // 2) % narrow // group]


def _contrasts(sums: np.ndarray) -> np.ndarray:
    return np.concatenate([np.log(sums[..., :2]), sums[..., 2:3] / sums[..., 3:]], axis=-1)


@kernel
def _sum_sectors(
    area: np.ndarray,
    squared_frequency: np.ndarray,
    starts: np.ndarray,
    power: np.ndarray,
    logs: np.ndarray,
    out: np.ndarray,
) -> None:
    for sector in range(len(out)):
        total, whitened, log, size = 0.0, 0.0, 0.0, 0.0
        for part in range(np.uint64(starts[sector]), np.uint64(starts[sector + 1])):
            amount = np.float64(area[part] * power[part])
            total += amount
            whitened += amount * squared_frequency[part]
            log += area[part] * logs[part]
            size += area[part]
        out[sector, 0], out[sector, 1], out[sector, 2], out[sector, 3] = total, whitened, log, size
