"""Contrast and α by orientation (1996 Appendix A)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.results import Result
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells
from natscene.spectral.diagnosis import Diagnosis
from natscene.spectral.fits import Weighting, fit_weights, slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.sectors import sector_shares

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POWER, _WHITENED, _LOG = range(3)


@dataclass(frozen=True, eq=False, repr=False)
class Oriented(Result):
    """The statistics of each sector of the band.

    Contrasts are scaled so that an isotropic image has its overall contrast in every sector: the
    mean of their squares over the sectors is the square of the overall contrast.

    Attributes
    ----------
    angle
        The centre of each sector: the direction of the wave vector in degrees, anticlockwise from
        +x as displayed. Vertical stripes lie at 0 and horizontal stripes at 90.
    alpha
        The exponent of the sector's ring means.
    band_contrast, whitened_contrast, mean_log_power
        As in `Spectrum`, over the sector.
    relative_contrast
        Whitened contrast over that of the whole band. It is defined for signed fields too.
    """

    angle: np.ndarray
    alpha: np.ndarray
    band_contrast: np.ndarray
    whitened_contrast: np.ndarray
    mean_log_power: np.ndarray
    relative_contrast: np.ndarray
    width: float
    band: tuple[float, float]
    unit: str
    encoding: str
    _diagnosis: Diagnosis

    _shown = ("width", "angle", "alpha", "whitened_contrast", "flags")
    _exported = (
        *("band_contrast", "mean_log_power", "relative_contrast"),
        *("band", "unit", "encoding"),
    )

    @property
    def flags(self) -> frozenset[str]:
        """Those of the spectrum."""
        return self._diagnosis.flags

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Relative whitened contrast against angle: a polar plot, unless ``ax`` is Cartesian."""
        from natscene.spectral.plots import plot_oriented

        return plot_oriented(self, ax)


class SectorSums(NamedTuple):
    """For each sector, in the units of the plane, with ``f`` in cycles per shorter side."""

    power: np.ndarray
    whitened: np.ndarray
    """``Σ P`` and ``Σ f²P``."""
    mean_log: np.ndarray
    """The mean of ``ln P``."""
    alpha: np.ndarray


@dataclass(frozen=True)
class SectorRings:
    """The area, in cells, of each ring in each sector, and its weight in the sector's α."""

    area: np.ndarray
    for_alpha: np.ndarray


def sector_sums(
    grid: Grid,
    band: Band,
    count: int,
    values: tuple[np.ndarray, np.ndarray],
    *,
    weighting: Weighting,
    floor: float,
) -> SectorSums:
    """Sum ``values``, the power of the band's cells and its log, in ``count`` sectors.

    A sector in which a ring's mean is not above ``floor`` has no α.
    """
    cells, shares = band_cells(grid, band), sector_shares(grid, band, count)
    rings = sector_rings(grid, band, count, weighting)
    by_ring, totals = np.zeros(rings.area.shape), np.zeros((3, count))
    _add_power(
        (shares.cell, shares.sector, shares.share),
        (cells.ring, cells.fx, cells.fy, cells.weight),
        values,
        (by_ring, totals),
    )
    _average_rings(rings.area, floor, by_ring, totals)
    alpha = np.vecdot(rings.for_alpha, np.log(by_ring, out=by_ring))
    return SectorSums(totals[_POWER], totals[_WHITENED], totals[_LOG], alpha)


@geometry_cache
def sector_rings(grid: Grid, band: Band, count: int, weighting: Weighting) -> SectorRings:
    """No area is zero: no cell is wider than a ring, so every ray crosses a cell of each."""
    cells, shares = band_cells(grid, band), sector_shares(grid, band, count)
    sums = np.zeros((count, band.last - band.first + 1, 2))
    _add_areas(
        (shares.cell, shares.sector, shares.share),
        (cells.ring, cells.fx, cells.fy, cells.weight),
        sums,
    )
    area = sums[..., 0].copy()
    frequency = sums[..., 1] / area
    weights = fit_weights(frequency, weighting, area)
    return SectorRings(area, -slope_coefficients(np.log(frequency), weights))


@bare_kernel
def _add_areas(shares: tuple, cells: tuple, sums: np.ndarray) -> None:
    (cell, sector, share), (ring, fx, fy, weight) = shares, cells
    for entry in range(len(cell)):
        at = cell[entry]
        area = share[entry] * weight[at]
        sums[sector[entry], ring[at], 0] += area
        sums[sector[entry], ring[at], 1] += area * np.sqrt(fx[at] * fx[at] + fy[at] * fy[at])


@bare_kernel
def _add_power(shares: tuple, cells: tuple, values: tuple, sums: tuple) -> None:
    (cell, sector, share), (ring, fx, fy, weight) = shares, cells
    (power, logs), (by_ring, totals) = values, sums
    # Neighbouring cells mostly share a sector, whose sums then stay in registers.
    into, whitened, log = sector[0], 0.0, 0.0
    for entry in range(len(cell) + 1):
        if entry == len(cell) or sector[entry] != into:
            totals[_WHITENED, into] += whitened
            totals[_LOG, into] += log
            if entry == len(cell):
                break
            into, whitened, log = sector[entry], 0.0, 0.0
        at = cell[entry]
        area = share[entry] * weight[at]
        part = area * power[at]
        by_ring[into, ring[at]] += part
        whitened += part * (fx[at] * fx[at] + fy[at] * fy[at])
        log += area * logs[at]


@bare_kernel
def _average_rings(area: np.ndarray, floor: float, by_ring: np.ndarray, totals: np.ndarray) -> None:
    """Turn the sums by ring, and those of logarithms, into means."""
    for sector in range(len(by_ring)):
        power, cells = 0.0, 0.0
        for ring in range(by_ring.shape[1]):
            power += by_ring[sector, ring]
            cells += area[sector, ring]
            mean = by_ring[sector, ring] / area[sector, ring]
            by_ring[sector, ring] = mean if mean > floor else np.nan
        totals[_POWER, sector] = power
        totals[_LOG, sector] /= cells
