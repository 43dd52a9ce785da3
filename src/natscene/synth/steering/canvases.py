"""Images that keep a spectrum while steps move their Fourier coefficients."""

import math
from abc import ABC, abstractmethod

import numpy as np

from natscene.core.summary import summarise
from natscene.spectral.grid import Grid
from natscene.spectral.phase import to_coefficients, to_pixels
from natscene.spectral.rings import ring_numbers
from natscene.synth.levels import Reach
from natscene.synth.steering.sensitivity import alpha_gradient
from natscene.synth.steering.tone import rectify

_PEAK = 5.0
"""The SDs within which a texture is kept if its statistics allow: a contrast of 0.2 then fits."""
_AMPLITUDE_TOLERANCE = 0.02
_STEEPEST = 8  # A grating can have an α that would overflow float32.
_LONGEST_WAVE = 16
_PEDESTAL = 0.02
_MAX_LIFTS = 60
_MOMENTUM = 0.65


def to_waves(pixels: np.ndarray) -> np.ndarray:
    """The unitary ``rfft2`` over the last two axes."""
    return to_coefficients(pixels, norm="ortho")


class Canvas(ABC):
    """A periodic ``field`` of mean 0 and SD 1, held as its complex64 ``waves``.

    All but `render` describe the image that it last returned.
    """

    field: np.ndarray
    slope: np.ndarray | float = 1.0
    """How each pixel of the image changes with the field."""
    flaw = 0.0
    """The error of the image's Fourier amplitudes, in units of what can be accepted."""
    has_hard_bounds = False

    def __init__(self, noise: np.ndarray) -> None:
        self.shape = noise.shape[0], noise.shape[1]
        self.waves = to_waves(noise)
        self._grid = Grid.of(self.shape, (1.0, 1.0), pad=False)
        fy, fx = self._grid.fy.astype(np.float32), self._grid.fx.astype(np.float32)
        self._frequency = np.sqrt(fy[:, None] ** 2 + fx**2)
        self._frequency[0, 0] = self._frequency[0, 1]
        self._shares = (self._grid.multiplicity / math.prod(self.shape)).astype(np.float32)
        # A step that is short in its differences, not its pixels, leaves no chequered marks.
        self.freedom = np.minimum(1 / self._frequency, _LONGEST_WAVE)

    @abstractmethod
    def render(self) -> np.ndarray:
        """Impose the spectrum, and return the float32 image."""

    @abstractmethod
    def is_in_bounds(self) -> bool:
        """Whether the field's extremes are as low as they should be."""

    @abstractmethod
    def overshoot(self) -> np.ndarray:
        """What to take from the field to bring its extremes within bounds."""

    @abstractmethod
    def trim_alpha(self, error: float, *, polish: bool) -> bool:
        """Cancel an error in α by tilting the spectrum, if that is allowed; else a step must."""

    def directions(self, gradients: np.ndarray) -> np.ndarray:
        """Gradients by the pixels, as gradients by ``waves / freedom``."""
        gradients *= self.slope
        waves = to_waves(gradients)
        waves *= self.freedom
        return waves

    def alpha_direction(self, pixels: np.ndarray) -> np.ndarray:
        """The gradient of the measured α, likewise."""
        return self.directions(alpha_gradient(pixels))

    def to_pixels(self, waves: np.ndarray) -> np.ndarray:
        return to_pixels(waves.copy(), self.shape[1], norm="ortho")


class PowerLawCanvas(Canvas):
    """Each ring has the power of ``f^−α``, tilted only if steps cannot make α measure as asked."""

    def __init__(self, noise: np.ndarray, alpha: float) -> None:
        super().__init__(noise)
        self._ring = np.maximum(ring_numbers(self._grid).T, 1, order="C")
        amplitudes = self._frequency ** np.float32(-np.clip(alpha, -_STEEPEST, _STEEPEST) / 2)
        amplitudes /= amplitudes.max()
        amplitudes[0, 0] = 0
        self.waves *= amplitudes
        self._wanted = self._ring_sums(amplitudes**2)

    def render(self) -> np.ndarray:
        self.waves[0, 0] = 0
        present = self._ring_sums(np.abs(self.waves) ** 2) * self._wanted.sum()
        self.waves *= self._per_ring(np.sqrt(self._wanted), np.sqrt(present))
        self.field = self.to_pixels(self.waves)
        return self.field

    def is_in_bounds(self) -> bool:
        return bool(max(self.field.max(), -self.field.min()) < 0.99 * _PEAK)

    def overshoot(self) -> np.ndarray:
        return self.field - np.clip(self.field, -0.85 * _PEAK, 0.85 * _PEAK)

    def trim_alpha(self, error: float, *, polish: bool) -> bool:
        if not polish:
            self._wanted[1:] *= np.arange(1, len(self._wanted)) ** np.clip(error, -0.5, 0.5)
        return not polish

    def alpha_direction(self, pixels: np.ndarray) -> np.ndarray:
        """Less the part that only changes the power of rings, which `render` would undo."""
        direction, normal = super().alpha_direction(pixels), self.waves * self.freedom
        along = self._ring_sums((direction * normal.conj()).real)
        direction -= normal * self._per_ring(along, self._ring_sums(np.abs(normal) ** 2))
        return direction

    def _ring_sums(self, power: np.ndarray) -> np.ndarray:
        """What each ring adds to the variance."""
        return np.bincount(self._ring.ravel(), (power * self._shares).ravel())

    def _per_ring(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        """A ratio for each ring, spread over its coefficients."""
        ratio = np.divide(above, below, out=np.zeros_like(below), where=below > 0)
        return ratio.astype(np.float32).take(self._ring)


class RectifiedCanvas(PowerLawCanvas):
    """A power law seen through `rectify`, so that it is positive at any contrast."""

    def __init__(self, noise: np.ndarray, alpha: float, contrast: float) -> None:
        super().__init__(noise, alpha)
        self._contrast = contrast

    def render(self) -> np.ndarray:
        pixels, self.slope = rectify(super().render(), self._contrast)
        return pixels

    def trim_alpha(self, error: float, *, polish: bool) -> bool:
        """At every step, since the rectifier changes the slope."""
        return super().trim_alpha(error, polish=False)


class AmplitudeCanvas(Canvas):
    """Every coefficient has a given amplitude, and no pixel lies ``depth`` SDs below the mean.

    Pixels that still do are clipped, and the harm to the amplitudes is the ``flaw``.
    """

    has_hard_bounds = True

    def __init__(self, noise: np.ndarray, amplitudes: np.ndarray, depth: float) -> None:
        super().__init__(noise)
        self._amplitudes = amplitudes.astype(np.float32)
        self._amplitudes[0, 0] = 0
        self._amplitudes /= math.sqrt((self._amplitudes**2 * self._shares).sum(dtype=np.float64))
        self._depth = min(depth, 2 * math.sqrt(noise.size))  # Finite, and further than any pixel.
        self._lift()

    def render(self) -> np.ndarray:
        self._phasors = self.waves * (1 / np.maximum(np.abs(self.waves), 1e-30))
        self.waves = self._phasors * self._amplitudes
        self.field = self.to_pixels(self.waves)
        pixels = np.maximum(self.field, -(1 - _PEDESTAL) * self._depth)
        # Clipping lowers the contrast, and restoring it must not use up the pedestal.
        sunk = Reach.of(summarise(pixels)).below / self._depth - (1 - _PEDESTAL)
        self.flaw = max(self._amplitude_error(pixels) / _AMPLITUDE_TOLERANCE, sunk / _PEDESTAL)
        return pixels

    def is_in_bounds(self) -> bool:
        return self.flaw < 0.25

    def overshoot(self) -> np.ndarray:
        """Twice the excess: reflecting what lies too low converges far sooner than clipping it."""
        return 2 * np.minimum(self.field + (1 - 3 * _PEDESTAL) * self._depth, 0)

    def trim_alpha(self, error: float, *, polish: bool) -> bool:
        return False

    def directions(self, gradients: np.ndarray) -> np.ndarray:
        """Only the part that turns each phase, and none where a pixel is clipped."""
        gradients *= self.field > -self._depth
        turned = 1j * self._phasors
        return turned * (super().directions(gradients) * turned.conj()).real

    def _lift(self) -> None:
        """Find phases that leave little to clip, by reflections with momentum."""
        previous = None
        for _ in range(_MAX_LIFTS):
            self.render()
            if self.is_in_bounds():
                return
            drift = 0 if previous is None else _MOMENTUM * (self.waves - previous)
            previous, self.waves = self.waves, self.waves + drift - to_waves(self.overshoot())

    def _amplitude_error(self, pixels: np.ndarray) -> float:
        """The median share by which the amplitudes of ``pixels`` are off, over some of them."""
        some = slice(1, None, 1 + self._amplitudes.size // 50_000 // 2 * 2)
        wanted, found = self._amplitudes.ravel()[some], np.abs(to_waves(pixels).ravel()[some])
        return float(np.median(np.abs(found - wanted) / np.maximum(wanted, 1e-4)))
