"""A break between two power laws."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.results import Result
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.diagnosis import Diagnosis
from natscene.spectral.fits import Weighting, beyond_line
from natscene.spectral.grid import Grid
from natscene.spectral.ring_fit import RingFit, line_design

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_BREAK = 0.25
"""The least difference of two exponents that counts as a break."""

_SIGMAS = 4.0  # More than for a curve, because the break is the best of many places.
_STEP = 0.02  # Between the places tried, in ln f.
_MARGIN = math.log(2) / 2  # Each law needs half an octave, and three rings.


@dataclass(frozen=True, eq=False, repr=False)
class ScaleBreak(Result):
    """Two power laws that meet at ``frequency``, in cycles per ``unit``.

    Where one law is enough, ``frequency`` is NaN, both exponents are that law's, and ``flags``
    holds ``no_break``.
    """

    frequency: float
    alpha_below: float
    alpha_above: float
    unit: str
    band: tuple[float, float]
    encoding: str
    ring_frequency: np.ndarray
    ring_power: np.ndarray
    fitted_power: np.ndarray
    """The band's rings, and the model at each."""
    _diagnosis: Diagnosis

    _shown = ("frequency", "alpha_below", "alpha_above", "unit", "flags")
    _exported = ("wavelength", "band", "encoding")

    @property
    def wavelength(self) -> float:
        """The scale of the break, in ``unit``."""
        return 1 / self.frequency

    @property
    def flags(self) -> frozenset[str]:
        """Those of the spectrum's rings, and ``no_break``."""
        is_single = math.isnan(self.frequency) and not math.isnan(self.alpha_below)
        return self._diagnosis.flags | {"no_break"} if is_single else self._diagnosis.flags

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The band's rings with the two laws."""
        from natscene.spectral.plots import plot_break

        return plot_break(self, ax)


class Hinge(NamedTuple):
    """A continuous broken line: its corner in cycles per shorter side, NaN if it has none."""

    frequency: float
    alphas: tuple[float, float]
    residuals: np.ndarray

    @property
    def is_straight(self) -> bool:
        return math.isnan(self.frequency)


@dataclass(frozen=True)
class _Corners:
    """The places where a line may break, and the shape that a break there adds to a line."""

    log_frequency: np.ndarray
    slopes: np.ndarray
    """How much of each break the straight line takes up."""
    shapes: np.ndarray
    norms: np.ndarray


def find_break(rings: RingFit) -> Hinge:
    """The best two laws that meet, if they differ enough and beyond chance; else the line."""
    straight = Hinge(math.nan, (rings.alpha, rings.alpha), rings.residuals)
    corners, weights = _corners(rings.grid, rings.band, rings.weighting), rings.design.weights
    if len(corners.norms) == 0 or math.isnan(rings.alpha):
        return straight
    best, bend = _best_corner(corners.shapes, corners.norms, weights, rings.residuals)
    if abs(bend) < MIN_BREAK:
        return straight
    shape = corners.shapes[best]
    if abs(bend) < _SIGMAS * rings.errors.of_sum(weights * shape) / corners.norms[best]:
        return straight
    below = rings.alpha + bend * float(corners.slopes[best])
    frequency = math.exp(corners.log_frequency[best])
    return Hinge(frequency, (below, below - bend), rings.residuals - bend * shape)


@geometry_cache
def _corners(grid: Grid, band: Band, weighting: Weighting) -> _Corners:
    design = line_design(grid, band, weighting)
    x = design.log_frequency
    lowest, highest = max(x[2], x[0] + _MARGIN), min(x[-3], x[-1] - _MARGIN)
    places = np.arange(lowest, highest, _STEP)
    ramps = np.maximum(x - places[:, None], 0)
    shapes = beyond_line(ramps, x, design.weights)
    slopes = (design.slope_coefficients * ramps).sum(axis=1)
    return _Corners(places, slopes, shapes, (design.weights * shapes**2).sum(axis=1))


@bare_kernel
def _best_corner(
    shapes: np.ndarray, norms: np.ndarray, weights: np.ndarray, residuals: np.ndarray
) -> tuple[int, float]:
    """The place whose shape explains most of the residuals, and the change of slope there."""
    best, best_bend, most = 0, 0.0, 0.0
    for place in range(len(shapes)):
        overlap = 0.0
        for ring in range(len(residuals)):
            overlap += shapes[place, ring] * weights[ring] * residuals[ring]
        bend = overlap / norms[place]
        if bend * overlap > most:
            best, best_bend, most = place, bend, bend * overlap
    return best, best_bend
