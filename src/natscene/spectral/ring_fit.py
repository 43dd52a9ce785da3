"""The power law through the ring means of a band, its error, and its curvature."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fits import PowerLaw, Weighting, fit_weights, slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.leakage import Jumps, leaked_power
from natscene.spectral.rings import rings_of
from natscene.spectral.uncertainty import RingErrors, ring_errors
from natscene.spectral.windows import Window

MIN_BEND = 0.5
"""The least change of the local exponent across the band that counts as a curve."""

MAX_BIAS = 0.05
"""Power that is not the scene's is flagged once it moves α by this much."""

_CURVE_SIGMAS = 3.0
_SIGMAS_95 = 1.959964
_MOST_SHARE = 0.9  # Beyond this, what is left of the scene cannot be told.


@dataclass(frozen=True)
class LineDesign:
    """What a fit of ``ln P`` on ``ln f`` needs besides the power. ``f`` is in cycles per side."""

    counts: np.ndarray
    cell_count: int
    weights: np.ndarray
    log_frequency: np.ndarray
    centre: float
    slope_coefficients: np.ndarray

    def beyond_line(self, values: np.ndarray) -> np.ndarray:
        """What is left of ``values`` after their own best line."""
        mean = (self.weights * values).sum(axis=-1, keepdims=True)
        slope = (self.slope_coefficients * values).sum(axis=-1, keepdims=True)
        return values - mean - slope * (self.log_frequency - self.centre)

    @cached_property
    def curvature_coefficients(self) -> np.ndarray:
        """``c`` such that ``Σ c·ln P`` is the best parabola's growth of exponent per octave."""
        shape = self.beyond_line((self.log_frequency - self.centre) ** 2)
        weighted = self.weights * shape
        return weighted * (-2 * math.log(2) / (weighted * shape).sum())


@geometry_cache
def line_design(grid: Grid, band: Band, weighting: Weighting) -> LineDesign:
    """The design of the fit over ``band``."""
    rings = rings_of(grid)
    frequency, counts = rings.frequency[band.rings] * grid.extent, rings.counts[band.rings]
    weights, x = fit_weights(frequency, weighting, counts), np.log(frequency)
    centre = float((weights * x).sum())
    return LineDesign(counts, int(counts.sum()), weights, x, centre, slope_coefficients(x, weights))


@dataclass(frozen=True, eq=False)
class RingFit:
    """The ring means of a plane, and what follows from them alone."""

    grid: Grid
    band: Band
    window: Window
    weighting: Weighting
    power: np.ndarray
    recorded_power: np.ndarray
    """Before any calibration: only there are noise and rounding white."""
    resolution: float
    """Recorded power that is no more than this is taken for none."""
    variance_factor: float | np.ndarray
    jumps: Jumps | None

    @cached_property
    def design(self) -> LineDesign:
        return line_design(self.grid, self.band, self.weighting)

    @cached_property
    def resolved_power(self) -> np.ndarray:
        """The band's ring means, NaN where there is no power."""
        rings = self.band.rings
        return np.where(self.recorded_power[rings] > self.resolution, self.power[rings], np.nan)

    @cached_property
    def band_power(self) -> float:
        return float((self.power[self.band.rings] * self.design.counts).sum())

    @cached_property
    def alpha(self) -> float:
        return -float((self.design.slope_coefficients * self._logs).sum())

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.design.beyond_line(self._logs)

    @property
    def law(self) -> PowerLaw:
        weights = self.design.weights
        intercept = (weights * self._logs).sum() + self.alpha * self.design.centre
        rmse = math.sqrt((weights * self.residuals**2).sum())
        return PowerLaw(self.alpha, intercept / math.log(10), rmse / math.log(10))

    @cached_property
    def errors(self) -> RingErrors:
        return ring_errors(self.grid, self.window, self._effective_counts)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """How far the 95% interval reaches below and above α.

        It is that of a Gaussian field, widened if the rings scatter more than such a field's do,
        and on one side by what leakage has done to α.
        """
        errors = self.errors
        excess = errors.excess(self.design.weights, self.residuals)
        if self.weighting == "coordinate":
            errors = ring_errors(self.grid, self.window, self._effective_counts, of_cell_logs=True)
        reach = _SIGMAS_95 * excess * errors.of_sum(self.design.slope_coefficients)
        lowered = 0.0 if self.jumps is None else self._lowering(self._share(self.leaked))
        return reach + max(-lowered, 0.0), reach + max(lowered, 0.0)

    @cached_property
    def leaked(self) -> float | np.ndarray:
        return 0.0 if self.jumps is None else leaked_power(self.jumps, self.grid, self.band)

    def is_spoilt_by(self, foreign: float | np.ndarray) -> bool:
        """Whether this much of the recorded power, if not the scene's, sets or bends the slope."""
        share = self._share(foreign)
        return abs(self._lowering(share)) > MAX_BIAS or _rules_the_top(share)

    def may_be_spoilt_by(self, most: float) -> bool:
        """False only if `is_spoilt_by` is so for any power up to ``most``."""
        share = self._share(most)
        pulls = self._pulls(share)
        stronger_side = (np.abs(pulls).sum() + abs(pulls.sum())) / 2  # Each side grows with power.
        return bool(stronger_side > MAX_BIAS) or _rules_the_top(share)

    @cached_property
    def curvature(self) -> float:
        return float((self.design.curvature_coefficients * self._logs).sum())

    @property
    def is_curved(self) -> bool:
        """Whether the curvature both matters and is beyond chance."""
        x, size = self.design.log_frequency, abs(self.curvature)
        if not size * (x[-1] - x[0]) / math.log(2) > MIN_BEND:
            return False
        return size > _CURVE_SIGMAS * self.errors.of_sum(self.design.curvature_coefficients)

    def _share(self, foreign: float | np.ndarray) -> np.ndarray:
        recorded = np.maximum(self.recorded_power[self.band.rings], self.resolution)
        return np.minimum(foreign / recorded, _MOST_SHARE)

    def _lowering(self, share: np.ndarray) -> float:
        return -float(self._pulls(share).sum())

    def _pulls(self, share: np.ndarray) -> np.ndarray:
        """What a foreign ``share`` of each ring adds to α."""
        return self.design.slope_coefficients * np.log1p(-share)

    @cached_property
    def _logs(self) -> np.ndarray:
        return np.log(self.resolved_power)

    @property
    def _effective_counts(self) -> np.ndarray:
        return (rings_of(self.grid).counts / self.variance_factor)[self.band.rings]


def _rules_the_top(share: np.ndarray) -> bool:
    """Whether it is over half of the power in the band's highest quarter."""
    top = share[-max(1, len(share) // 4) :]
    return bool(top.sum() > len(top) / 2)
