"""The fits and sums of one density over one band, free of units, each computed on first use.

Power is in the units of the density's plane, and frequency in cycles per shorter side.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from natscene.spectral.bands import Band
from natscene.spectral.bends import Hinge, RingFit
from natscene.spectral.cells import BandSums, band_cells, band_sums, band_values
from natscene.spectral.density import Density
from natscene.spectral.fits import PowerLaw, Weighting, fit_line, fit_weights
from natscene.spectral.floors import plateau, reaches_floor
from natscene.spectral.grid import Grid
from natscene.spectral.orientation import SectorSums, sector_sums
from natscene.spectral.rings import ring_means, rings_of
from natscene.spectral.uncertainty import RingErrors, cell_variance, ring_errors
from natscene.spectral.windows import Window

# Power this faint is the rounding error of float64, and its logarithm would be a made-up number.
# Single cells of a true spectrum dip far below their ring's mean, so their limit is lower.
_RING_RESOLUTION = 1e-26
_CELL_RESOLUTION = 1e-29


@dataclass(frozen=True, eq=False)
class PlaneStatistics:
    """What `Spectrum` reports, before it is given units."""

    density: Density
    band: Band
    window: Window
    weighting: Weighting
    recorded_power: np.ndarray | None = None
    """The ring means before a calibration: only in those is the noise white."""

    @property
    def grid(self) -> Grid:
        return self.density.grid

    @cached_property
    def ring_power(self) -> np.ndarray:
        return ring_means(self.density.plane, self.grid)

    @cached_property
    def law(self) -> PowerLaw:
        if self.weighting != "coordinate":
            return fit_line(np.log10(self._frequency), np.log10(self._power), self._weights)
        cells, logs = band_cells(self.grid, self.band), self._cell_values[1]
        log_frequency = np.log10(cells.fx**2 + cells.fy**2) / 2
        weights = cells.weight / self._counts.sum(dtype=np.float64)
        return fit_line(log_frequency, logs / math.log(10), weights)

    @cached_property
    def ring_fit(self) -> RingFit:
        return RingFit(self._frequency, self._power, self._weights)

    @cached_property
    def alpha_error(self) -> float:
        fit, errors = self.ring_fit, self._errors
        excess = errors.excess(fit.weights, fit.residuals)
        if self.weighting == "coordinate":
            errors = ring_errors(self.grid, self.window, self._effective_counts, of_cell_logs=True)
        return excess * errors.of_sum(fit.slope_coefficients)

    @property
    def is_curved(self) -> bool:
        return self.ring_fit.is_curved(self._errors)

    def hinge(self) -> Hinge:
        return self.ring_fit.hinge(self._errors)

    @cached_property
    def sums(self) -> BandSums:
        return band_sums(band_cells(self.grid, self.band), *self._cell_values)

    @cached_property
    def band_power(self) -> float:
        return float((self.ring_power[self.band.rings] * self._counts).sum())

    @property
    def mean_log(self) -> float:
        return self.sums.log / int(self._counts.sum())

    @cached_property
    def resolved_whitened(self) -> float:
        """``Σ f²P``, or NaN if the whole band is empty."""
        return math.nan if np.isnan(self._power).all() else self.sums.whitened

    @property
    def mean_direction(self) -> complex:
        total = self.resolved_whitened
        return complex(self.sums.cosine / total, self.sums.sine / total)

    @property
    def lacks_power(self) -> bool:
        is_known = not math.isnan(self.band_power)
        return is_known and math.isnan(self.sums.log + self.ring_fit.curvature)

    def in_sectors(self, count: int) -> SectorSums:
        floor = self._resolution * self._gain
        return sector_sums(
            self.grid, self.band, count, self._cell_values, weighting=self.weighting, floor=floor
        )

    def reaches_noise_floor(self, rounding: float) -> bool:
        """Whether rounding of that density, or a plateau in the outer rings, bends the slope."""
        if math.isnan(self.ring_fit.curvature):
            return False
        power, coefficients = self._recorded[self.band.rings], self.ring_fit.slope_coefficients
        if reaches_floor(power, coefficients, rounding):
            return True
        rings, outer = rings_of(self.grid), slice(self.band.first - 1, None)
        variance = cell_variance(self.grid, self.window) * np.max(self.density.variance_factor)
        noise = plateau(
            rings.frequency[outer], self._recorded[outer], rings.counts[outer], variance
        )
        return noise > 0 and reaches_floor(power, coefficients, noise)

    @property
    def _recorded(self) -> np.ndarray:
        return self.ring_power if self.recorded_power is None else self.recorded_power

    @cached_property
    def _gain(self) -> float:
        """The least that a calibration has multiplied the band's power, and its rounding, by."""
        if self.recorded_power is None:
            return 1.0
        rings = self.band.rings
        return float((self.ring_power[rings] / (self.recorded_power[rings] + 1e-100)).min())

    @property
    def _resolution(self) -> float:
        """The faintest ring mean that is more than the rounding of the pixels or the transform."""
        offset = 1e-16 * self.density.mean / self.density.scale
        return _RING_RESOLUTION + offset * offset

    @cached_property
    def _power(self) -> np.ndarray:
        """The band's ring means, NaN where they are not resolved."""
        rings = self.band.rings
        return np.where(self._recorded[rings] > self._resolution, self.ring_power[rings], np.nan)

    @cached_property
    def _cell_values(self) -> tuple[np.ndarray, np.ndarray]:
        cells = band_cells(self.grid, self.band)
        return band_values(self.density.plane, cells, _CELL_RESOLUTION * self._gain)

    @cached_property
    def _frequency(self) -> np.ndarray:
        return rings_of(self.grid).frequency[self.band.rings] * self.grid.extent

    @cached_property
    def _counts(self) -> np.ndarray:
        return rings_of(self.grid).counts[self.band.rings]

    @cached_property
    def _weights(self) -> np.ndarray:
        return fit_weights(self._frequency, self.weighting, self._counts)

    @property
    def _effective_counts(self) -> np.ndarray:
        return (rings_of(self.grid).counts / self.density.variance_factor)[self.band.rings]

    @cached_property
    def _errors(self) -> RingErrors:
        return ring_errors(self.grid, self.window, self._effective_counts)
