"""One image's histograms of ``ln ε = ln S − ln M`` under each model ``M`` (1996 Appendix B).

A model is a shape times a level. The three contrast measures differ only in the level, so each
shape is binned once, and its histogram is shifted three times by a whole number of bins.
"""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import inlined, kernel
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells
from natscene.spectral.grid import Grid
from natscene.spectral.members import Member
from natscene.spectral.sectors import sector_shares
from natscene.spectral.statistics import PlaneStatistics

MEASURES = ("rms", "whitened", "log")
FIXED_ALPHAS = tuple(np.arange(17) / 4)
SECTOR_COUNTS = (2, 3, 6, 9, 18, 30, 60)
BIN_WIDTH = 0.05
BINS = 2048  # ln ε from −51 to 51: float64 resolves no wider a spectrum.
LOG_STEP = BIN_WIDTH / 16  # Of the logs that are kept as 16-bit integers.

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
    """`contrast_logs` of ``S``, less ``level``."""
    alpha: float


@dataclass(frozen=True)
class Cells:
    """The band's cells, with frequency in cycles per shorter side."""

    log_frequency: np.ndarray
    squared_frequency: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class _Slices:
    """The parts of the band's cells in each sector, sorted by sector."""

    cell: np.ndarray
    area: np.ndarray
    starts: np.ndarray
    log_frequency: np.ndarray
    squared_frequency: np.ndarray
    inverse_square: np.ndarray
    """`_sector_contrasts` of the shape ``1/f²``."""


def measure_residues(member: Member, plane: PlaneStatistics, sectors: int) -> Residues:
    """The histograms of every model that needs only this image."""
    grid, band = plane.grid, plane.band
    if math.isnan(plane.mean_log + plane.alpha):
        raise InputError("part of the band holds no power, so its logarithm is undefined")
    cells, whole = cells_of(grid, band), _slices_of(grid, band, 1)
    logs = (plane.cell_values[1] - plane.mean_log).astype(np.float32)
    power = plane.cell_values[0] * math.exp(-plane.mean_log)
    contrasts = _sector_contrasts(whole, power, logs)
    alpha = plane.alpha
    histograms = np.zeros((MEAN_SPECTRUM, len(MEASURES), BINS), np.float32)

    free = power_law_contrasts(cells, alpha)
    shapes = np.vstack([_fixed_laws(grid, band).contrasts, free])
    exponents = np.array([*FIXED_ALPHAS, alpha], np.float32)
    add_shapes(logs, cells.log_frequency, exponents, cells.weight, contrasts - shapes, histograms)

    whitened = logs + 2 * cells.log_frequency
    for model, count in enumerate((*SECTOR_COUNTS, sectors), FIRST_ORIENTED):
        if model == ORIENTED and count in SECTOR_COUNTS:
            histograms[model] = histograms[FIRST_ORIENTED + SECTOR_COUNTS.index(count)]
            continue
        slices = _slices_of(grid, band, count)
        levels = _sector_contrasts(slices, power, logs) - slices.inverse_square
        _add_sectors(whitened.take(slices.cell), slices, levels, histograms[model])
    _add_oriented_alpha(plane, sectors, (power, logs), histograms[ORIENTED_ALPHA])

    used = np.flatnonzero(histograms.max(axis=(0, 1)))
    return Residues(
        member,
        histograms[..., used[0] : used[-1] + 1].copy(),
        int(used[0]),
        np.rint(logs.clip(-100, 100) / np.float32(LOG_STEP)).astype(np.int16),
        plane.mean_log + member.log_unit,
        contrasts[0],
        alpha,
    )


def contrast_logs(cells: Cells, logs: np.ndarray) -> np.ndarray:
    """``ln ΣM``, ``ln Σf²M`` and the mean of ``ln M``, for ``ln M`` = ``logs``."""
    power = cells.weight * np.exp(logs, dtype=float)
    mean_log = np.einsum("c,c->", cells.weight, logs, dtype=float) / cells.weight.sum(dtype=float)
    whitened = np.einsum("c,c->", power, cells.squared_frequency)
    return np.array([math.log(power.sum()), math.log(whitened), mean_log])


def power_law_contrasts(cells: Cells, alpha: float) -> np.ndarray:
    return contrast_logs(cells, np.float32(-alpha) * cells.log_frequency)


@geometry_cache
def cells_of(grid: Grid, band: Band) -> Cells:
    cells = band_cells(grid, band)
    squared = cells.fx**2 + cells.fy**2
    log_frequency = (np.log(squared) / 2).astype(np.float32)
    return Cells(log_frequency, squared, cells.weight.astype(np.float32))


@dataclass(frozen=True)
class _FixedLaws:
    contrasts: np.ndarray


@geometry_cache
def _fixed_laws(grid: Grid, band: Band) -> _FixedLaws:
    cells = cells_of(grid, band)
    return _FixedLaws(np.array([power_law_contrasts(cells, alpha) for alpha in FIXED_ALPHAS]))


@geometry_cache
def _slices_of(grid: Grid, band: Band, count: int) -> _Slices:
    cells, shares = cells_of(grid, band), sector_shares(grid, band, count)
    order = np.argsort(shares.sector, kind="stable")
    cell = shares.cell[order].astype(np.intp)
    area = (shares.share[order] * cells.weight[cell]).astype(np.float32)
    starts = np.searchsorted(shares.sector[order], np.arange(count + 1))
    parts = cell, area, starts, cells.log_frequency[cell], cells.squared_frequency[cell]
    slices = _Slices(*parts, np.empty((count, len(MEASURES))))
    shape = 1 / cells.squared_frequency, -2 * cells.log_frequency
    slices.inverse_square[:] = _sector_contrasts(slices, *shape)
    return slices


def _add_oriented_alpha(
    plane: PlaneStatistics, count: int, values: tuple[np.ndarray, np.ndarray], out: np.ndarray
) -> None:
    slices = _slices_of(plane.grid, plane.band, count)
    alpha = np.repeat(plane.in_sectors(count).alpha.astype(np.float32), np.diff(slices.starts))
    shape = -alpha * slices.log_frequency
    of_parts = _sector_contrasts(slices, np.exp(shape, dtype=float), shape, np.arange(len(shape)))
    levels = _sector_contrasts(slices, *values) - of_parts
    _add_sectors(values[1].take(slices.cell) - shape, slices, levels, out)


def _sector_contrasts(
    slices: _Slices, power: np.ndarray, logs: np.ndarray, index: np.ndarray | None = None
) -> np.ndarray:
    """`contrast_logs` in each sector, of values that belong to the cells or are at ``index``."""
    contrasts = np.empty((len(slices.starts) - 1, len(MEASURES)))
    index = slices.cell if index is None else index
    parts = index.view(np.uintp), slices.area, slices.squared_frequency
    _sum_sectors(parts, slices.starts, power, logs, contrasts)
    return contrasts


def _add_sectors(logs: np.ndarray, slices: _Slices, levels: np.ndarray, out: np.ndarray) -> None:
    scratch = np.empty(len(logs), np.uint32), np.zeros(BINS, np.float32)
    _bin_sectors(logs, slices.area, slices.starts, levels, scratch, out)


def add_shapes(
    logs: np.ndarray,
    log_shape: np.ndarray,
    exponents: np.ndarray,
    weight: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add ``logs + exponents[i] · log_shape − levels[i, measure]`` to ``out[i, measure]``."""
    scratch = np.empty(len(logs), np.uint32), np.zeros(BINS, np.float32)
    _bin_shapes((logs, log_shape, weight), exponents, levels, scratch, out)


@kernel
def _sum_sectors(
    parts: tuple, starts: np.ndarray, power: np.ndarray, logs: np.ndarray, out: np.ndarray
) -> None:
    index, area, squared_frequency = parts
    for sector in range(len(out)):
        total, whitened, log, size = 0.0, 0.0, 0.0, 0.0
        for part in range(np.uint64(starts[sector]), np.uint64(starts[sector + 1])):
            amount = area[part] * power[index[part]]
            total += amount
            whitened += amount * squared_frequency[part]
            log += area[part] * logs[index[part]]
            size += area[part]
        out[sector, 0], out[sector, 1] = math.log(total), math.log(whitened)
        out[sector, 2] = log / size


@inlined
def _bin_of(value: float) -> int:
    position = value * np.float32(1 / BIN_WIDTH) + np.float32(BINS // 2)
    return np.int32(min(max(position, np.float32(0)), np.float32(BINS - 1)))  # type: ignore


@kernel
def _add_shifted(
    bins: np.ndarray, weight: np.ndarray, levels: np.ndarray, counts: np.ndarray, out: np.ndarray
) -> None:
    """Count ``bins``, taken from the log level, once; add them to ``out`` from each level."""
    low, high = np.uint32(BINS), np.uint32(0)
    for at in range(len(bins)):
        low, high = min(low, bins[at]), max(high, bins[at])
    for at in range(len(bins)):
        counts[bins[at]] += weight[at]
    used = counts[low : high + 1]
    for measure in range(len(levels)):
        first = int(low) - round((levels[measure] - levels[2]) / BIN_WIDTH)
        row = out[measure, min(max(first, 0), BINS - len(used)) :]
        for at in range(len(used)):
            row[at] += used[at]
    for at in range(len(used)):
        used[at] = 0


@kernel
def _bin_shapes(
    cells: tuple, exponents: np.ndarray, levels: np.ndarray, scratch: tuple, out: np.ndarray
) -> None:
    (logs, log_shape, weight), (bins, counts) = cells, scratch
    for model in range(len(exponents)):
        exponent, centre = exponents[model], np.float32(levels[model, 2])
        for at in range(len(logs)):
            bins[at] = _bin_of(logs[at] + exponent * log_shape[at] - centre)
        _add_shifted(bins, weight, levels[model], counts, out[model])


@kernel
def _bin_sectors(
    logs: np.ndarray,
    area: np.ndarray,
    starts: np.ndarray,
    levels: np.ndarray,
    scratch: tuple,
    out: np.ndarray,
) -> None:
    bins, counts = scratch
    for sector in range(len(levels)):
        start, stop, centre = starts[sector], starts[sector + 1], np.float32(levels[sector, 2])
        values = logs[start:stop]
        for at in range(len(values)):
            bins[at] = _bin_of(values[at] - centre)
        _add_shifted(bins[: len(values)], area[start:stop], levels[sector], counts, out)
