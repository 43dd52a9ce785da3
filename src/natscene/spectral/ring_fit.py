"""The power law through the ring means of a band, its error, and its curvature."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fits import PowerLaw, Weighting, beyond_line, fit_weights, slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.leakage import Jumps, leaked_power
from natscene.spectral.ring_power import RingPower
from natscene.spectral.rings import rings_of
from natscene.spectral.uncertainty import RingErrors, ring_errors
from natscene.spectral.window_bias import Rim, blur_factor
from natscene.spectral.windows import Window

MIN_BEND = 0.5
"""The least change of the local exponent across the band that counts as a curve."""

MAX_BIAS = 0.05
"""Power that is not the scene's is flagged once it moves α by this much."""

_CURVE_SIGMAS = 3.0
_SIGMAS_95 = 1.959964
_HARMLESS_BIAS = 1 / 3  # Of the interval's reach, which then still covers nine times in ten.
_MOST_SHARE = 0.9  # Beyond this, what is left of the scene cannot be told.


@dataclass(frozen=True)
class LineDesign:
    """What a fit of ``ln P`` on ``ln f`` needs besides the power. ``f`` is in cycles per side."""

    cell_count: int
    weights: np.ndarray
    log_frequency: np.ndarray
    centre: float
    slope_coefficients: np.ndarray
    curvature_coefficients: np.ndarray
    """``c`` such that ``Σ c·ln P`` is the best parabola's growth of exponent per octave."""
    table: np.ndarray
    """For kernels: counts, weights, ``ln f`` from the centre, and both kinds of coefficients."""
    blur: float

    def blurring(self, alpha: float, window: Window) -> float:
        """How far the main lobe of ``window`` has raised an exponent that reads ``alpha``."""
        return self.blur * alpha * (alpha - 1) if window and alpha > 1 else 0.0


@geometry_cache
def line_design(grid: Grid, band: Band, weighting: Weighting) -> LineDesign:
    """The design of the fit over ``band``."""
    rings = rings_of(grid)
    frequency, counts = rings.frequency[band.rings] * grid.extent, rings.counts[band.rings]
    weights, x = fit_weights(frequency, weighting, counts), np.log(frequency)
    centre, slope = float((weights * x).sum()), slope_coefficients(x, weights)
    bow = beyond_line((x - centre) ** 2, x, weights)
    curvature = weights * bow * (-2 * math.log(2) / (weights * bow * bow).sum())
    table = np.array([counts, weights, x - centre, slope, curvature])
    blur = blur_factor(frequency, slope)
    return LineDesign(int(counts.sum()), weights, x, centre, slope, curvature, table, blur)


@dataclass(eq=False)
class RingFit:
    """The ring means of a plane, and what follows from them alone."""

    grid: Grid
    band: Band
    window: Window
    weighting: Weighting
    power: RingPower
    uncalibrated: np.ndarray | None
    """The ring means before the calibration, if there was one."""
    resolution: float
    """Recorded power that is no more than this is taken for none."""
    variance_factor: float | np.ndarray
    jumps: Jumps | None
    rim: Rim | None

    def __post_init__(self) -> None:
        self.design = design = line_design(self.grid, self.band, self.weighting)
        rings, count = self.band.rings, len(design.weights)
        power, self.residuals = self.power.inner[rings], np.empty(count)
        self._recorded = power if self.uncalibrated is None else self.uncalibrated[rings]
        self.resolved_power = np.empty(count)
        """The band's ring means, NaN where there is no power."""
        self.alpha, self._mean_log, self._rmse, self.curvature, self.band_power = _fit_rings(
            power,
            self._recorded,
            self.resolution,
            design.table,
            self.resolved_power,
            self.residuals,
        )

    @property
    def recorded_power(self) -> np.ndarray:
        """Every ring before any calibration: only there are noise and rounding white."""
        return self.power.whole() if self.uncalibrated is None else self.uncalibrated

    @property
    def law(self) -> PowerLaw:
        intercept = self._mean_log + self.alpha * self.design.centre
        return PowerLaw(self.alpha, intercept / math.log(10), self._rmse / math.log(10))

    @cached_property
    def effective_counts(self) -> np.ndarray:
        """The cells that would give each ring its variance in a complete image."""
        return rings_of(self.grid).counts / self.variance_factor

    @cached_property
    def errors(self) -> RingErrors:
        return ring_errors(self.grid, self.window, self.effective_counts[self.band.rings])

    @cached_property
    def interval(self) -> tuple[float, float]:
        """How far the 95% interval reaches below and above α: on one side, further by leakage."""
        reach, raised = self._reach, self._window_bias[0]
        lowered = 0.0 if self.jumps is None else self._spoiling(self._from_rim)[0]
        below = reach + raised if raised > _HARMLESS_BIAS * reach else reach
        return below + max(-lowered, 0.0), reach + max(lowered, 0.0)

    @property
    def has_leaked(self) -> bool:
        """Whether power from the rim, or spread by the window, sets or bends the slope."""
        raised, rules_the_top = self._window_bias
        if rules_the_top or (raised > MAX_BIAS and raised > _HARMLESS_BIAS * self._reach):
            return True
        return self.jumps is not None and self.is_spoilt_by(self._from_rim)

    def is_spoilt_by(self, foreign: float | np.ndarray) -> bool:
        """Whether this much of the recorded power, if not the scene's, sets or bends the slope."""
        lowering, _, rules_the_top = self._spoiling(foreign)
        return abs(lowering) > MAX_BIAS or rules_the_top

    def may_be_spoilt_by(self, most: float) -> bool:
        """False only if `is_spoilt_by` is so for any power up to ``most``."""
        lowering, both_sides, rules_the_top = self._spoiling(most)
        stronger_side = (both_sides + abs(lowering)) / 2  # Each side grows with power.
        return stronger_side > MAX_BIAS or rules_the_top

    @property
    def is_curved(self) -> bool:
        """Whether the curvature both matters and is beyond chance."""
        x, size = self.design.log_frequency, abs(self.curvature)
        if not size * (x[-1] - x[0]) / math.log(2) > MIN_BEND:
            return False
        return size > _CURVE_SIGMAS * self.errors.of_sum(self.design.curvature_coefficients)

    @cached_property
    def _reach(self) -> float:
        """That of a Gaussian field, widened if the rings scatter more than such a field's do."""
        errors = self.errors
        excess = errors.excess(self.design.weights, self._rmse**2)
        if self.weighting == "coordinate":
            counts = self.effective_counts[self.band.rings]
            errors = ring_errors(self.grid, self.window, counts, of_cell_logs=True)
        return _SIGMAS_95 * excess * errors.of_sum(self.design.slope_coefficients)

    @cached_property
    def _from_rim(self) -> float | np.ndarray:
        return 0.0 if self.jumps is None else leaked_power(self.jumps, self.grid, self.band)

    @cached_property
    def _window_bias(self) -> tuple[float, bool]:
        """How far the window has raised α, and whether its side lobes rule the top of the band."""
        blur = self.design.blurring(self.alpha, self.window)
        settings = self.grid, self.window, self.band
        if self.rim is None or not self.rim.may_matter(self._recorded, *settings):
            return blur, False
        lowering, _, rules_the_top = self._spoiling(self.rim.side_lobe_power(*settings))
        return blur + max(-lowering, 0.0), rules_the_top

    def _spoiling(self, foreign: float | np.ndarray) -> tuple[float, float, bool]:
        shares = foreign / np.maximum(self._recorded, self.resolution)
        return _pull_of(shares, self.design.slope_coefficients)


@bare_kernel
def _fit_rings(
    power: np.ndarray,
    recorded: np.ndarray,
    resolution: float,
    table: np.ndarray,
    resolved: np.ndarray,
    residuals: np.ndarray,
) -> tuple[float, float, float, float, float]:
    """α, the mean and r.m.s. residual of ``ln P``, the curvature, and the sum over all cells."""
    counts, weights, x, for_slope, for_curvature = table[0], table[1], table[2], table[3], table[4]
    slope, mean, squares, curvature, total = 0.0, 0.0, 0.0, 0.0, 0.0
    for ring in range(len(power)):
        resolved[ring] = power[ring] if recorded[ring] > resolution else np.nan
        residuals[ring] = log = math.log(resolved[ring])
        slope += for_slope[ring] * log
        mean += weights[ring] * log
        curvature += for_curvature[ring] * log
        total += counts[ring] * power[ring]
    for ring in range(len(power)):
        residuals[ring] -= mean + slope * x[ring]
        squares += weights[ring] * residuals[ring] * residuals[ring]
    return -slope, mean, math.sqrt(squares), curvature, total


@bare_kernel
def _pull_of(shares: np.ndarray, for_slope: np.ndarray) -> tuple[float, float, bool]:
    """What foreign ``shares`` of the rings do to α.

    That is how far they lower it, the sum of their pulls either way, and whether they are over
    half of the power in the band's highest quarter.
    """
    lowering, both_sides, top, quarter = 0.0, 0.0, 0.0, max(1, len(shares) // 4)
    for ring in range(len(shares)):
        share = _MOST_SHARE if shares[ring] > _MOST_SHARE else shares[ring]
        pull = for_slope[ring] * math.log1p(-share)
        lowering -= pull
        both_sides += abs(pull)
        top += share if ring >= len(shares) - quarter else 0.0
    return lowering, both_sides, top > quarter / 2
