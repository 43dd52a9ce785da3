"""The band cut into sectors, and the contrast in each of an image or of a power law."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fits import slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.sector_sums import ALPHA, WHITENED, sector_parts

_SHELL_WIDTH = 1 / 16  # In ln f. It moves an entropy by under 0.001 bits.


class Reading(NamedTuple):
    """One spectrum, sector by sector."""

    logs: np.ndarray
    """``ln S`` of each part."""
    sums: np.ndarray
    """``ΣS``, ``Σf²S``, ``Σ ln S`` and the area of each sector."""
    alphas: np.ndarray
    """Each sector's exponent, from its ring means weighted by their areas."""

    @property
    def total(self) -> np.ndarray:
        """`sums` of the whole band, as one row."""
        return self.sums.sum(axis=0, keepdims=True)


@dataclass(frozen=True)
class Spans:
    """Parts of the band's cells, sorted into runs; ``f`` is in cycles per shorter side."""

    area: np.ndarray
    log_frequency: np.ndarray
    starts: np.ndarray


@dataclass(frozen=True)
class Shells(Spans):
    """A run for each thin shell, in which one power law differs from another by a level."""

    cell: np.ndarray
    centres: np.ndarray
    """The mean of ``ln f`` in each."""

    def gather(self, logs: np.ndarray) -> np.ndarray:
        """The ``logs`` of the band's cells, shell by shell."""
        gathered = np.empty_like(logs)
        _gather(logs, self.cell, gathered)
        return gathered


@dataclass(frozen=True)
class Sectors(Spans):
    """A run for each sector, as in `SectorParts`."""

    ring_area: np.ndarray
    ring_log_frequency: np.ndarray
    ring_log_variance: np.ndarray
    ring_squared_frequency: np.ndarray
    for_alpha: np.ndarray
    """``[sector, ring]``; the last is the weight of a ring's log power in its sector's α."""

    def law_sums(self, alphas: np.ndarray) -> np.ndarray:
        """The sums of ``f^−α``, for an α per sector. Exact to second order in a ring's width."""
        logs = -alphas[:, None] * self.ring_log_frequency
        sums = np.empty((len(alphas), 4))
        rings = self.ring_area, self.ring_squared_frequency, self.ring_log_variance
        _sum_rings(rings, alphas, np.exp(logs), logs, sums)
        return sums


@geometry_cache
def sectors_of(grid: Grid, band: Band, count: int) -> Sectors:
    parts = sector_parts(grid, band, count)
    (area, squared), ring_area = parts.weights, parts.rings[0]
    log_frequency = np.log(squared) / 2
    key = (np.arange(count) * ring_area.shape[1]).repeat(np.diff(parts.starts)) + parts.places[1]
    ring_log, second = (
        np.bincount(key, area * log_frequency**order).reshape(count, -1) / ring_area
        for order in (1, 2)
    )
    return Sectors(
        area.astype(np.float32),
        log_frequency.astype(np.float32),
        parts.starts,
        ring_area,
        ring_log,
        second - ring_log**2,
        np.exp(2 * ring_log),
        -slope_coefficients(ring_log, ring_area / ring_area.sum(axis=1, keepdims=True)),
    )


def read_sectors(
    grid: Grid, band: Band, count: int, power: np.ndarray, unit: float, logs: np.ndarray
) -> Reading:
    """Sum ``power · unit`` and its ``logs``, over the band's cells."""
    sectors = sectors_of(grid, band, count)
    part_logs = np.empty_like(sectors.area)
    sums = sector_parts(grid, band, count).sums(power, logs, sectors.for_alpha, 0.0, part_logs)
    sums[:, : WHITENED + 1] *= unit
    return Reading(part_logs, sums[:, :ALPHA].copy(), sums[:, ALPHA].copy())


@geometry_cache
def shells_of(grid: Grid, band: Band) -> Shells:
    whole = sectors_of(grid, band, 1)
    shell = np.floor(whole.log_frequency / _SHELL_WIDTH).astype(np.int16)
    cell = np.argsort(shell, kind="stable")
    starts = np.unique(shell[cell], return_index=True)[1]
    area, log_frequency = whole.area[cell], whole.log_frequency[cell]
    sums = [np.add.reduceat(area * weight, starts, dtype=float) for weight in (log_frequency, 1)]
    starts = np.append(starts, len(cell))
    return Shells(area, log_frequency, starts, cell, sums[0] / sums[1])


def levels(sums: np.ndarray, shape_sums: np.ndarray, counts: tuple[int, ...]) -> np.ndarray:
    """``ln`` of what gives a shape the spectrum's r.m.s., whitened and log contrast.

    There is a row for each sector, and three columns for each of ``counts``: in those, the level is
    that of the wider sector, one of ``count``, in which the narrow one lies.
    """
    out = np.empty((len(sums), 3 * len(counts)))
    _match_contrasts(sums, shape_sums, np.array(counts), out)
    return out


@bare_kernel
def _gather(values: np.ndarray, cell: np.ndarray, out: np.ndarray) -> None:
    for part in range(len(cell)):
        out[part] = values[cell[part]]


@bare_kernel
def _sum_rings(
    rings: tuple, alphas: np.ndarray, power: np.ndarray, logs: np.ndarray, sums: np.ndarray
) -> None:
    area, squared_frequency, variance = rings
    for sector in range(len(sums)):
        total, whitened, log, size = 0.0, 0.0, 0.0, 0.0
        for ring in range(area.shape[1]):
            weight, spread = area[sector, ring], variance[sector, ring] / 2
            amount = weight * power[sector, ring]
            total += amount * (1 + spread * alphas[sector] ** 2)
            amount *= squared_frequency[sector, ring]
            whitened += amount * (1 + spread * (alphas[sector] - 2) ** 2)
            log += weight * logs[sector, ring]
            size += weight
        sums[sector, 0], sums[sector, 1] = total, whitened
        sums[sector, 2], sums[sector, 3] = log, size


@bare_kernel
def _match_contrasts(
    sums: np.ndarray, shape_sums: np.ndarray, counts: np.ndarray, out: np.ndarray
) -> None:
    narrow = len(sums)
    for family in range(len(counts)):
        group = narrow // counts[family]
        for first in range(-(group // 2), narrow - group // 2, group):
            for measure in range(3):
                own, shape, size = 0.0, 0.0, 0.0
                for sector in range(first, first + group):
                    own += sums[sector, measure]
                    shape += shape_sums[sector, measure]
                    size += sums[sector, 3]
                level = (own - shape) / size if measure == 2 else math.log(own / shape)
                for sector in range(first, first + group):
                    out[sector, 3 * family + measure] = level
