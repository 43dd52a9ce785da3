"""`Spectrum`: the power spectrum of one image, and all that follows from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.results import Result
from natscene.core.summary import Summary
from natscene.spectral.breaks import ScaleBreak, find_break
from natscene.spectral.coarse import coarse_log_means
from natscene.spectral.diagnosis import KEPT_PIXELS, Diagnosis, Traces
from natscene.spectral.fits import Weighting
from natscene.spectral.orientation import Oriented
from natscene.spectral.rings import rings_of
from natscene.spectral.sectors import sector_count
from natscene.spectral.statistics import PlaneStatistics
from natscene.spectral.unfolding import unfold
from natscene.spectral.windows import Window

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Result):
    """The power spectrum ``P`` of an image, as returned by `spectrum`.

    Frequencies are in cycles per ``unit``, and ``P`` in (the image's values · ``unit``)².
    Contrasts are taken over the band and divide by ``μ``, the mean under the window; they are NaN
    for a field with negative values. Equations are those of van der Schaaf & van Hateren (1996).
    """

    unit: str
    encoding: str
    window: Window
    weighting: Weighting
    detrend: bool
    calibrated: bool
    statistics: PlaneStatistics
    """The unitless numbers behind the attributes; not part of the public interface."""
    _summary: Summary
    _traces: Traces

    _shown = ("alpha", "alpha_ci", "rms_contrast", "band", "unit", "flags")
    _exported = (
        *("amplitude_slope", "fit_rmse", "curvature", "mean", "band_contrast"),
        *("whitened_contrast", "mean_log_power", "anisotropy", "wavevector_angle"),
        *("shape", "spacing", "encoding", "window", "weighting", "detrend", "calibrated"),
        *("frequency", "power"),
    )

    @property
    def shape(self) -> tuple[int, int]:
        """The image's rows and columns."""
        return self.statistics.grid.shape

    @property
    def spacing(self) -> tuple[float, float]:
        """``(dy, dx)``, in ``unit``."""
        return self.statistics.grid.spacing

    @property
    def band(self) -> tuple[float, float]:
        """The limits of the fit and the contrasts."""
        return self.statistics.band.low, self.statistics.band.high

    @property
    def frequency(self) -> np.ndarray:
        """The mean frequency of each ring, from the first out to the corners of the plane."""
        return rings_of(self.statistics.grid).frequency.copy()

    @property
    def ring_counts(self) -> np.ndarray:
        """The cells of `power_2d` in each ring."""
        return rings_of(self.statistics.grid).counts.copy()

    @property
    def in_band(self) -> np.ndarray:
        """Whether each ring lies in the band."""
        index, band = rings_of(self.statistics.grid).index, self.statistics.band
        return (index >= band.first) & (index <= band.last)

    @property
    def power(self) -> np.ndarray:
        """The mean of ``P`` over each ring."""
        return self.statistics.rings.power.whole() * self._level

    @property
    def fitted_power(self) -> np.ndarray:
        """The fitted power law at each ring."""
        return self.statistics.law.power(self.frequency * self.statistics.grid.extent) * self._level

    @property
    def shell_power(self) -> np.ndarray:
        """E(k), the variance per unit frequency at each ring. Its exponent is ``α − 1``."""
        grid = self.statistics.grid
        return self.power * (self.ring_counts * (grid.cell_area * grid.extent))

    @cached_property
    def power_2d(self) -> np.ndarray:
        """``P`` over the whole plane as displayed, with zero frequency at the centre."""
        return unfold(self.statistics.density.plane, self.statistics.grid, self._level)

    @property
    def frequency_x(self) -> np.ndarray:
        """The frequency of each column of `power_2d`."""
        return self.statistics.grid.frequency_x

    @property
    def frequency_y(self) -> np.ndarray:
        """The frequency of each row of `power_2d`. It descends, because y points upwards."""
        return self.statistics.grid.frequency_y

    @cached_property
    def coarse_power_2d(self) -> np.ndarray:
        """log10 of ``P/μ²`` (``P``/variance if signed) in pixel units, on a grid of 65 x 33.

        Cells are 1/64 cycle per pixel wide; rows run from ``fy`` = +½ to −½, columns from
        ``fx`` = 0 to ½. An empty cell is NaN.
        """
        density = self.statistics.density
        ratio = density.scale / self._summary.sd if self._is_signed else self._contrast
        logs = coarse_log_means(density.plane, density.grid) + 2 * math.log10(ratio)
        return logs.astype(np.float32)

    @property
    def alpha(self) -> float:
        """The exponent of power, ``P ∝ f^−α``, over the band."""
        return self.statistics.alpha

    @property
    def amplitude_slope(self) -> float:
        """The slope of log amplitude on log frequency, ``−α/2``."""
        return -self.alpha / 2

    @property
    def alpha_ci(self) -> tuple[float, float]:
        """The 95% interval of α for a Gaussian field, widened if the rings scatter more."""
        below, above = self.statistics.rings.interval
        return self.alpha - below, self.alpha + above

    @property
    def fit_rmse(self) -> float:
        """The weighted r.m.s. residual of the fit, in log10 of power."""
        return float(self.statistics.law.rmse)

    @property
    def curvature(self) -> float:
        """The growth of the local exponent per octave: positive where the spectrum steepens."""
        return self.statistics.rings.curvature

    @property
    def mean(self) -> float:
        """The plain mean of the valid pixels."""
        return self._summary.mean

    @property
    def rms_contrast(self) -> float:
        """The plain SD over the mean of the valid pixels."""
        return math.nan if self._is_signed else self._summary.sd / self.mean

    @property
    def band_contrast(self) -> float:
        """``c_r = √∫P/μ²`` (eq. 2.6)."""
        return self._contrast_of(self.statistics.rings.band_power)

    @property
    def whitened_contrast(self) -> float:
        """``c_w = √∫f²P/μ²``, in cycles per ``unit``."""
        return self._contrast_of(self.statistics.sums.whitened) / self.statistics.grid.extent

    @property
    def mean_log_power(self) -> float:
        """The mean of ``log10(P/μ²)`` over the band's cells: the paper's log contrast."""
        return self.statistics.mean_log / math.log(10) + self._log_level

    @property
    def anisotropy(self) -> float:
        """The length, 0 to 1, of the mean of ``exp(2iφ)`` over the band, weighted by ``f²P``."""
        return min(abs(self.statistics.mean_direction), 1.0)  # In this order, NaN stays.

    @property
    def wavevector_angle(self) -> float:
        """Half the angle of that mean, in degrees in [0, 180): 0 for vertical stripes."""
        direction = self.statistics.mean_direction
        # Rounded, so that a hair below 0 reads as 0 and not as 179.999….
        return round(math.degrees(math.atan2(direction.imag, direction.real)) / 2, 10) % 180

    @property
    def flags(self) -> frozenset[str]:
        """What to know before trusting the numbers: see ``spectral.flags.FLAG_MEANINGS``."""
        return self._diagnosis.flags

    def oriented(self, width: float = 3) -> Oriented:
        """α and the three contrasts in sectors ``width`` degrees wide, which must divide 180."""
        count = sector_count(width)
        power, whitened, log, area, alpha = self.statistics.in_sectors(count).T
        per_sector, whitened = self._contrast_of(count), np.sqrt(whitened)
        return Oriented(
            angle=np.arange(0.0, 180 * count, 180) / count,
            alpha=alpha.copy(),
            band_contrast=np.sqrt(power) * per_sector,
            whitened_contrast=whitened * (per_sector / self.statistics.grid.extent),
            mean_log_power=log / area / math.log(10) + self._log_level,
            relative_contrast=whitened * math.sqrt(count / self.statistics.resolved_whitened),
            width=180 / count,
            band=self.band,
            unit=self.unit,
            encoding=self.encoding,
            _diagnosis=self._diagnosis,
        )

    def scale_break(self) -> ScaleBreak:
        """The two power laws that fit the band best, if they fit clearly better than one."""
        rings, band = self.statistics.rings, self.statistics.band
        found = find_break(rings)
        below, above = (self.alpha, self.alpha) if found.is_straight else found.alphas
        power = rings.resolved_power * self._level
        return ScaleBreak(
            frequency=found.frequency / self.statistics.grid.extent,
            alpha_below=below,
            alpha_above=above,
            unit=self.unit,
            band=self.band,
            encoding=self.encoding,
            ring_frequency=rings_of(rings.grid).frequency[band.rings].copy(),
            ring_power=power,
            fitted_power=power / np.exp(found.residuals),
            _diagnosis=self._diagnose(has_empty_cells=False),
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Ring power against frequency on log axes, with the band and the fit."""
        from natscene.spectral.plots import plot_rings

        return plot_rings(self, ax)

    def plot_2d(self, ax: "Axes | None" = None) -> "Axes":
        """The logarithm of `power_2d` as a picture, with the band's limits."""
        from natscene.spectral.plots import plot_plane

        return plot_plane(self, ax)

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        return self._diagnose(has_empty_cells=math.isnan(self.statistics.sums.log))

    def _diagnose(self, *, has_empty_cells: bool) -> Diagnosis:
        density, rings = self.statistics.density, self.statistics.rings
        known = density.flags
        if self._is_signed:
            known |= {"signed"}
        if (has_empty_cells or math.isnan(rings.alpha)) and self.statistics.is_known:
            known |= {"no_power"}
        if math.isnan(self._level):
            known |= {"out_of_range"}
        if math.prod(self.shape) > KEPT_PIXELS:
            rings.power.whole()  # The small results that share the flags must not keep the plane.
        return Diagnosis(known, rings, self._traces, (self._summary.sd / density.scale) ** 2)

    @property
    def _is_signed(self) -> bool:
        return self._summary.low < 0

    @property
    def _contrast(self) -> float:
        """The plane's unit of amplitude over μ."""
        density = self.statistics.density
        return math.nan if self._is_signed or density.mean <= 0 else density.scale / density.mean

    @property
    def _level(self) -> float:
        """The plane's unit of power, or NaN if powers would overflow or underflow."""
        scale, (dy, dx) = self.statistics.density.scale, self.spacing
        level = (scale * dy) * (scale * dx)
        return level if 1e-280 < level < 1e280 else math.nan

    def _contrast_of(self, summed: float) -> float:
        return self._contrast * math.sqrt(summed / math.prod(self.statistics.grid.padded))

    @property
    def _log_level(self) -> float:
        """log10 of the plane's unit of power over μ²."""
        dy, dx = self.spacing
        return 2 * math.log10(self._contrast) + math.log10(dy) + math.log10(dx)
