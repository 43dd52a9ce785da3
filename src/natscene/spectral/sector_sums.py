"""The sums of a spectrum over each sector of its band."""

from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.logarithm import log_above
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells
from natscene.spectral.fits import Weighting, fit_weights, slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.sectors import sector_shares

COLUMNS = 5
POWER, WHITENED, LOG, AREA, ALPHA = range(COLUMNS)
"""The columns of a sector's sums: ``ΣP``, ``Σf²P``, ``Σ ln P``, its cells, and its exponent."""


@dataclass(frozen=True)
class SectorParts:
    """The band's cells, cut where an edge crosses them, in a run for each sector.

    One sector holds the whole cells, in the order of `band_cells`. ``f`` is in cycles per shorter
    side, and areas are in cells of the whole plane.
    """

    starts: np.ndarray
    places: np.ndarray
    """Two rows: each part's cell, and its ring."""
    weights: np.ndarray
    """Two rows: each part's area, and its ``f²``."""
    rings: np.ndarray
    """The area and the mean ``f`` of each ``[sector, ring]``. No area is zero: no cell is wider
    than a ring, so every ray crosses a cell of each."""

    def sums(
        self,
        power: np.ndarray,
        logs: np.ndarray,
        for_alpha: np.ndarray,
        floor: float,
        part_logs: np.ndarray | None = None,
    ) -> np.ndarray:
        """A row for each sector, from the ``power`` of the band's cells and its ``logs``.

        ``for_alpha`` weighs the log of each ring's mean; if one is not above ``floor``, its sector
        has no α. ``part_logs`` is filled with the log of each part.
        """
        sums, by_ring = np.empty((len(for_alpha), COLUMNS)), np.empty(for_alpha.size)
        parts = self.starts, self.places, self.weights, self.rings[0].ravel()
        sum_parts(*parts, power, logs, for_alpha.ravel(), floor, part_logs, by_ring, sums)
        return sums


@geometry_cache
def sector_parts(grid: Grid, band: Band, count: int) -> SectorParts:
    cells, shares = band_cells(grid, band), sector_shares(grid, band, count)
    size, starts = len(shares.cell), np.zeros(count + 1, np.int64)
    np.cumsum(np.bincount(shares.sector, minlength=count), out=starts[1:])
    places, weights = np.empty((2, size), np.uint32), np.empty((2, size))
    rings = np.zeros((2, count, band.last - band.first + 1))
    _deal_parts(
        (shares.cell, shares.sector, shares.share),
        (cells.ring, cells.fx, cells.fy, cells.weight),
        (starts.copy(), places, weights, rings),
    )
    rings[1] /= rings[0]
    return SectorParts(starts, places, weights, rings)


@geometry_cache
def alpha_weights(grid: Grid, band: Band, count: int, weighting: Weighting) -> np.ndarray:
    """``for_alpha`` of `SectorParts.sums`, for a fit as in `spectrum`."""
    area, frequency = sector_parts(grid, band, count).rings
    return -slope_coefficients(np.log(frequency), fit_weights(frequency, weighting, area))


@bare_kernel
def _deal_parts(shares: tuple, cells: tuple, out: tuple) -> None:
    (cell, sector, share), (ring, fx, fy, weight) = shares, cells
    ends, places, weights, rings = out
    for entry in range(len(cell)):
        at, into = cell[entry], sector[entry]
        part, area = np.uint64(ends[into]), share[entry] * weight[at]
        squared = fx[at] * fx[at] + fy[at] * fy[at]
        places[0, part], places[1, part] = at, ring[at]
        weights[0, part], weights[1, part] = area, squared
        rings[0, into, ring[at]] += area
        rings[1, into, ring[at]] += area * np.sqrt(squared)
        ends[into] += 1


@bare_kernel
def sum_parts(
    starts: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    ring_area: np.ndarray,
    power: np.ndarray,
    logs: np.ndarray,
    for_alpha: np.ndarray,
    floor: float,
    part_logs: np.ndarray | None,
    by_ring: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Arrays by sector and ring are flat, so that one long loop takes all the logarithms."""
    count = len(by_ring) // len(sums)
    for at in range(len(by_ring)):
        by_ring[at] = 0.0
    for sector in range(len(sums)):
        total, whitened, log, own_rings = 0.0, 0.0, 0.0, by_ring[sector * count :]
        for part in range(np.uint64(starts[sector]), np.uint64(starts[sector + 1])):
            cell, area = places[0, part], weights[0, part]
            amount, own = area * power[cell], logs[cell]
            own_rings[places[1, part]] += amount
            total += amount
            whitened += amount * weights[1, part]
            log += area * own
            if part_logs is not None:
                part_logs[part] = own
        sums[sector, POWER], sums[sector, WHITENED], sums[sector, LOG] = total, whitened, log
    for at in range(len(by_ring)):
        by_ring[at] = for_alpha[at] * log_above(by_ring[at] / ring_area[at], floor)
    for sector in range(len(sums)):
        cells, alpha = 0.0, 0.0
        for at in range(np.uint64(sector * count), np.uint64((sector + 1) * count)):
            cells += ring_area[at]
            alpha += by_ring[at]
        sums[sector, AREA], sums[sector, ALPHA] = cells, alpha
