"""The fits and sums of one density over one band, free of units, each computed on first use.

Power is in the units of the density's plane, and frequency in cycles per shorter side.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from natscene.spectral.bands import Band
from natscene.spectral.cells import BandSums, band_cells, band_sums, band_values
from natscene.spectral.density import Density
from natscene.spectral.fits import PowerLaw, Weighting, fit_line
from natscene.spectral.ring_fit import RingFit
from natscene.spectral.ring_power import RingPower
from natscene.spectral.sector_sums import alpha_weights, sector_parts
from natscene.spectral.windows import Window

# Power this faint is the rounding error of float64, and its logarithm would be a made-up number.
# Single cells of a true spectrum dip far below their ring's mean, so their limit is lower.
_RING_RESOLUTION = 1e-26
_CELL_RESOLUTION = 1e-29
_PIXEL_RESOLUTION = 1e-16


@dataclass(eq=False)
class PlaneStatistics:
    """What `Spectrum` reports, before it is given units."""

    density: Density
    band: Band
    window: Window
    weighting: Weighting
    recorded_power: np.ndarray | None
    """The ring means before the calibration, if there was one."""

    def __post_init__(self) -> None:
        self.grid = self.density.grid
        self.is_known = "too_few_pixels" not in self.density.flags
        """False if gaps hide the faint parts of the band, on which every logarithm depends."""

    @cached_property
    def rings(self) -> RingFit:
        power, recorded = RingPower(self.density), self.recorded_power
        settings = self.grid, self.band, self.window, self.weighting
        factor, leaks = self.density.variance_factor, (self.density.jumps, self.density.rim)
        return RingFit(*settings, power, recorded, self.ring_floor, factor, *leaks)

    @property
    def alpha(self) -> float:
        return float(self.law.alpha) if self.weighting == "coordinate" else self.rings.alpha

    @cached_property
    def law(self) -> PowerLaw:
        if self.weighting != "coordinate" or math.isnan(self.rings.alpha):
            return self.rings.law
        cells, logs = band_cells(self.grid, self.band), self.cell_values[1]
        log_frequency = np.log10(cells.fx**2 + cells.fy**2) / 2
        weights = np.divide(cells.weight, self.rings.design.cell_count, dtype=np.float64)
        return fit_line(log_frequency, logs / math.log(10), weights)

    @cached_property
    def sums(self) -> BandSums:
        return band_sums(band_cells(self.grid, self.band), *self.cell_values)

    @property
    def mean_log(self) -> float:
        return self.sums.log / self.rings.design.cell_count

    @cached_property
    def resolved_whitened(self) -> float:
        """``Σ f²P``, or NaN if the whole band is empty."""
        floor = self._resolution * self._gain * self.rings.design.cell_count
        return self.sums.whitened if self.rings.band_power > floor else math.nan

    @property
    def mean_direction(self) -> complex:
        total = self.resolved_whitened
        return complex(self.sums.cosine / total, self.sums.sine / total)

    def in_sectors(self, count: int) -> np.ndarray:
        """`SectorParts.sums` of ``count`` sectors."""
        for_alpha = alpha_weights(self.grid, self.band, count, self.weighting)
        parts = sector_parts(self.grid, self.band, count)
        return parts.sums(*self.cell_values, for_alpha, self.sector_floor)

    @property
    def cell_floor(self) -> float:
        """A cell with no more power than this has none."""
        return _CELL_RESOLUTION * self._gain if self.is_known else math.inf

    @property
    def ring_floor(self) -> float:
        """The same for a ring's mean, before any calibration."""
        return self._resolution if self.is_known else math.inf

    @property
    def sector_floor(self) -> float:
        """The same for the mean of a ring within a sector."""
        return self.ring_floor * self._gain

    @property
    def _resolution(self) -> float:
        """The power that the rounding of the pixels and of the transform can leave in a ring."""
        offset = _PIXEL_RESOLUTION * self.density.mean / self.density.scale
        return _RING_RESOLUTION + offset * offset

    @cached_property
    def _gain(self) -> float:
        """The least that a calibration has multiplied the band's power, and its rounding, by."""
        if self.recorded_power is None:
            return 1.0
        gains = self.rings.power.inner / (self.recorded_power + 1e-100)
        return float(gains[self.band.rings].min())

    @cached_property
    def cell_values(self) -> tuple[np.ndarray, np.ndarray]:
        cells = band_cells(self.grid, self.band)
        return band_values(self.density.inner_plane, cells, self.cell_floor)
