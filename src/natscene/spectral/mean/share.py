"""What one image gives to the mean spectrum of its set.

The kernels are those of `Spectrum`, run in one call: for a small image, each call costs more than
its arithmetic, and makes threads wait for the interpreter.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.image import Image
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells, gather_cells
from natscene.spectral.fits import Weighting
from natscene.spectral.grid import Grid
from natscene.spectral.members import Member
from natscene.spectral.rings import Rings, rings_of, sum_columns
from natscene.spectral.sector_sums import COLUMNS, alpha_weights, sector_parts, sum_parts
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
    """`SectorParts.sums`."""
    cell_fit: Any
    """α and its error, if every cell is fitted. Rings are fitted later, for all images at once."""
    has_leaked: Any


class Share(NamedTuple):
    member: Member
    weighting: Weighting
    plane: np.ndarray
    row: Row


def measure_share(image: Image, plane: PlaneStatistics, count: int) -> Share:
    """The share of ``image``, with ``count`` sectors."""
    member, summary, power = Member.of(image, plane), image.summary, plane.density.plane
    tables = _tables(plane.grid, plane.band, count, plane.weighting)
    sectors, rings = tables.sum(power, (plane.cell_floor, plane.sector_floor))
    recorded = rings if plane.recorded_power is None else plane.recorded_power
    rim, settings = plane.density.rim, (plane.grid, plane.window, plane.band)
    may_leak = rim is not None and rim.may_matter(recorded[plane.band.rings], *settings)
    leaks = (may_leak or plane.density.jumps is not None) and plane.rings.has_leaked
    contrast = summary.sd / summary.mean if member.layout.by_mean else math.nan
    fit = (plane.law.alpha, plane.law.rmse) if plane.weighting == "coordinate" else ()
    row = Row(member.log_unit, contrast, plane.ring_floor, rings, recorded, sectors, fit, leaks)
    return Share(member, plane.weighting, power, row)


@dataclass(frozen=True)
class _Tables:
    index: np.ndarray
    starts: np.ndarray
    places: np.ndarray
    weights: np.ndarray
    ring_area: np.ndarray
    for_alpha: np.ndarray
    rings: Rings

    def sum(self, plane: np.ndarray, floors: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
        """The sums of each sector, and the mean of each ring."""
        rings = self.rings
        sectors, by_ring = np.empty((len(self.starts) - 1, COLUMNS)), np.empty(rings.size)
        work = np.empty(2 * len(self.index) + len(self.ring_area))
        _sum_plane(
            plane, plane.ravel(), *floors, self.index,
            self.starts, self.places, self.weights, self.ring_area, self.for_alpha,
            rings.x_squared, rings.y_squared, rings.multiplicity,
            work, np.empty(len(rings.y_squared), np.uint32), sectors, by_ring,
        )  # fmt: skip
        return sectors, rings.means(by_ring)


@geometry_cache
def _tables(grid: Grid, band: Band, count: int, weighting: Weighting) -> _Tables:
    parts, for_alpha = sector_parts(grid, band, count), alpha_weights(grid, band, count, weighting)
    cut = parts.starts, parts.places, parts.weights, parts.rings[0].ravel(), for_alpha.ravel()
    return _Tables(band_cells(grid, band).index, *cut, rings_of(grid))


@bare_kernel
def _sum_plane(
    plane: np.ndarray, flat: np.ndarray, cell_floor: float, sector_floor: float, index: np.ndarray,
    starts: np.ndarray, places: np.ndarray, weights: np.ndarray, ring_area: np.ndarray,
    for_alpha: np.ndarray, x_squared: np.ndarray, y_squared: np.ndarray, multiplicity: np.ndarray,
    work: np.ndarray, ring: np.ndarray, sectors: np.ndarray, by_ring: np.ndarray,
) -> None:  # fmt: skip
    power, logs, spare = work[: len(index)], work[len(index) :], work[2 * len(index) :]
    gather_cells(flat, index, cell_floor, power, logs)
    sum_parts(
        starts, places, weights, ring_area, power, logs, for_alpha, sector_floor, None, spare,
        sectors,
    )  # fmt: skip
    sum_columns(plane, 0, x_squared, y_squared, multiplicity, ring, by_ring)
