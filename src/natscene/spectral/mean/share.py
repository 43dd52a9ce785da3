"""What one image gives to the mean spectrum of its set.

Its sums over the band are those of `Spectrum` and `Spectrum.oriented`. A set wants fewer of them,
and takes them in one pass, because for a small image each call costs more than its arithmetic.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from natscene.image import Image
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells
from natscene.spectral.fits import Weighting
from natscene.spectral.grid import Grid
from natscene.spectral.mean.kernels import sum_band
from natscene.spectral.members import Member
from natscene.spectral.orientation import sector_rings
from natscene.spectral.rings import ring_means
from natscene.spectral.sectors import sector_shares
from natscene.spectral.statistics import PlaneStatistics


class Row(NamedTuple):
    """What is kept of each image: floats, or arrays of them for a set.

    Power is in the units of the image's plane; see `Member.log_unit`.
    """

    log_unit: Any
    rms_contrast: Any
    ring_floor: Any
    rings: np.ndarray
    recorded_rings: np.ndarray
    """Before any calibration."""
    sectors: np.ndarray
    """The power of each, and its α."""
    whitened: Any
    log: Any
    """``Σ f²P`` and ``Σ ln P`` over the band."""
    cell_fit: Any
    """α and its error, if every cell is fitted. Rings are fitted later, for all images at once."""


class Share(NamedTuple):
    member: Member
    weighting: Weighting
    plane: np.ndarray
    row: Row


def measure_share(image: Image, plane: PlaneStatistics, count: int) -> Share:
    """The share of ``image``, with ``count`` sectors."""
    member, summary, power = Member.of(image, plane), image.summary, plane.density.plane
    parts, sectors = _parts(plane.grid, plane.band, count, plane.weighting), np.empty((2, count))
    floors = plane.cell_floor, plane.sector_floor
    sums = sum_band(power.ravel(), parts.places, parts.weights, parts.rings, *floors, sectors)
    rings = ring_means(power, plane.grid)
    recorded = rings if plane.recorded_power is None else plane.recorded_power
    contrast = summary.sd / summary.mean if member.layout.by_mean else math.nan
    fit = (plane.law.alpha, plane.law.rmse) if plane.weighting == "coordinate" else ()
    row = Row(member.log_unit, contrast, plane.ring_floor, rings, recorded, sectors, *sums, fit)
    return Share(member, plane.weighting, power, row)


@dataclass(frozen=True)
class _Parts:
    """The band's cells, cut where the edge of a sector crosses them."""

    places: np.ndarray
    """Of each part: its index in the plane, and in ``[sector, ring]``."""
    weights: np.ndarray
    """Of each part: its area, and that times ``f²``."""
    rings: np.ndarray
    """``[sector, ring]``, flat: the inverse of the area, and the weight in the sector's α."""


@geometry_cache
def _parts(grid: Grid, band: Band, count: int, weighting: Weighting) -> _Parts:
    cells, shares = band_cells(grid, band), sector_shares(grid, band, count)
    rings, cell = sector_rings(grid, band, count, weighting), shares.cell
    slot = shares.sector.astype(np.uint32) * rings.area.shape[1] + cells.ring[cell]
    area = shares.share * cells.weight[cell]
    return _Parts(
        np.array([cells.index[cell], slot]),
        np.array([area, area * (cells.fx**2 + cells.fy**2)[cell]]),
        np.array([1 / rings.area.ravel(), rings.for_alpha.ravel()]),
    )
