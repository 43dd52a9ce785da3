"""How a spectrum departs from one power law: its curvature, and a break between two laws."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.results import Result
from natscene.spectral.uncertainty import RingErrors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MIN_BEND = 0.5
"""The least change of exponent across the band that counts as a curve."""
MIN_BREAK = 0.25
"""The least difference of two exponents that counts as a break."""

_CURVE_SIGMAS = 3.0
_BREAK_SIGMAS = 4.0  # More than for a curve, because the break is the best of many places.
_BREAK_PLACES = 128
_BREAK_MARGIN = math.log(2) / 2  # Each law needs half an octave, and three rings.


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
    flags: frozenset[str]
    ring_frequency: np.ndarray
    ring_power: np.ndarray
    fitted_power: np.ndarray
    """The band's rings, and the model at each."""

    _shown = ("frequency", "alpha_below", "alpha_above", "unit", "flags")
    _exported = ("wavelength", "band", "encoding")

    @property
    def wavelength(self) -> float:
        """The scale of the break, in ``unit``."""
        return 1 / self.frequency

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The band's rings with the two laws."""
        from natscene.spectral.plots import plot_break

        return plot_break(self, ax)


@dataclass(frozen=True)
class Hinge:
    """A continuous broken line; ``frequency`` is NaN if it is straight."""

    frequency: float
    alpha_below: float
    alpha_above: float
    residuals: np.ndarray = field(repr=False)


class RingFit:
    """A weighted line through ``ln P`` against ``ln f``, and tests of what it leaves."""

    def __init__(self, frequency: np.ndarray, power: np.ndarray, weights: np.ndarray) -> None:
        self._log_frequency, self.weights = np.log(frequency), weights
        self._x = self._log_frequency - (weights * self._log_frequency).sum()
        self.slope_coefficients = weights * self._x / (weights * self._x**2).sum()
        self._log_power = np.log(power)

    @cached_property
    def residuals(self) -> np.ndarray:
        return self._beyond_line(self._log_power)

    @cached_property
    def curvature(self) -> float:
        """The growth of the local exponent per octave, from the best parabola."""
        return float((self._curvature_coefficients * self._log_power).sum())

    def is_curved(self, errors: RingErrors) -> bool:
        """Whether the curvature both matters and is beyond chance."""
        size, octaves = abs(self.curvature), (self._x[-1] - self._x[0]) / math.log(2)
        return size * octaves > MIN_BEND and size > _CURVE_SIGMAS * errors.of_sum(
            self._curvature_coefficients
        )

    def hinge(self, errors: RingErrors) -> Hinge:
        """The best two laws that meet, if they differ enough and beyond chance; else the line."""
        alpha = -float((self.slope_coefficients * self._log_power).sum())
        straight, x = Hinge(math.nan, alpha, alpha, self.residuals), self._log_frequency
        lowest, highest = max(x[2], x[0] + _BREAK_MARGIN), min(x[-3], x[-1] - _BREAK_MARGIN)
        if lowest > highest or math.isnan(alpha):
            return straight
        places = np.linspace(lowest, highest, _BREAK_PLACES)
        ramps = np.maximum(x - places[:, None], 0)
        shapes = self._beyond_line(ramps)
        norms = (self.weights * shapes**2).sum(axis=1)
        bends = (self.weights * self.residuals * shapes).sum(axis=1) / norms
        best = np.argmax(bends**2 * norms)
        bend, error = float(bends[best]), errors.of_sum(self.weights * shapes[best] / norms[best])
        if abs(bend) < max(MIN_BREAK, _BREAK_SIGMAS * error):
            return straight
        below = alpha + bend * float((self.slope_coefficients * ramps[best]).sum())
        residuals = self.residuals - bend * shapes[best]
        return Hinge(math.exp(places[best]), below, below - bend, residuals)

    @cached_property
    def _curvature_coefficients(self) -> np.ndarray:
        shape = self._beyond_line(self._x**2)
        weighted = self.weights * shape
        return weighted * (-2 * math.log(2) / (weighted * shape).sum())

    def _beyond_line(self, values: np.ndarray) -> np.ndarray:
        mean = (self.weights * values).sum(axis=-1, keepdims=True)
        slope = (self.slope_coefficients * values).sum(axis=-1, keepdims=True)
        return values - mean - slope * self._x
