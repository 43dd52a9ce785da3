"""Images that keep a spectrum while steps move their Fourier coefficients."""

import math
from abc import ABC, abstractmethod

import numpy as np

from natscene.core.summary import summarise
from natscene.spectral.fourier import to_coefficients, to_pixels
from natscene.synth.levels import Reach
from natscene.synth.steering.alpha import alpha_gradient
from natscene.synth.steering.planes import plane_of, weigh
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
    """The unitary ``rfft2``."""
    return to_coefficients(pixels, norm="ortho")


class Canvas(ABC):
    """A periodic ``field`` of mean 0 and SD 1, held as its complex64 ``waves``.

    All but `render` describe the image that it last returned.
    """

    field: np.ndarray
    flaw = 0.0
    """The error of the image's Fourier amplitudes, in units of what can be accepted."""
    has_hard_bounds = False

    def __init__(self, noise: np.ndarray) -> None:
        self.shape = noise.shape[0], noise.shape[1]
        self.waves = to_waves(noise)
        self._plane = plane_of(self.shape)
        # A step that is short in its differences, not its pixels, leaves no chequered marks.
        self.freedom = np.minimum(1 / self._plane.frequency, _LONGEST_WAVE)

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

    def toned(self, changes: np.ndarray) -> np.ndarray:
        """Small ``changes`` of the field, made those of the image in place."""
        return changes

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """A gradient by the pixels, which is overwritten, as one by ``waves / freedom``."""
        waves = to_waves(self.toned(gradient))
        weigh(waves, self.freedom)
        return waves

    def alpha_direction(self, pixels: np.ndarray) -> np.ndarray:
        """The gradient of the measured α, likewise."""
        return self.direction(self.to_pixels(alpha_gradient(to_waves(pixels), self._plane)))

    def to_pixels(self, waves: np.ndarray) -> np.ndarray:
        return to_pixels(waves.copy(), self.shape[1], norm="ortho")


class PowerLawCanvas(Canvas):
    """Each ring has the power of ``f^−α``, tilted only if steps cannot make α measure as asked."""

    def __init__(self, noise: np.ndarray, alpha: float) -> None:
        super().__init__(noise)
        amplitudes = self._plane.frequency ** (-min(max(alpha, -_STEEPEST), _STEEPEST) / 2)
        amplitudes /= amplitudes.max()
        amplitudes[0, 0] = 0
        weigh(self.waves, amplitudes)
        ideal = amplitudes.astype(np.complex64)
        self._wanted = self._plane.ring_products(ideal, ideal)

    def render(self) -> np.ndarray:
        self.waves[0, 0] = 0
        present = self._plane.ring_products(self.waves, self.waves) * self._wanted.sum()
        self._plane.scale_rings(self.waves, np.sqrt(self._wanted), np.sqrt(present))
        self.field = self.to_pixels(self.waves)
        return self.field

    def is_in_bounds(self) -> bool:
        return bool(max(self.field.max(), -self.field.min()) < 0.99 * _PEAK)

    def overshoot(self) -> np.ndarray:
        return self.field - np.clip(self.field, -0.85 * _PEAK, 0.85 * _PEAK)

    def trim_alpha(self, error: float, *, polish: bool) -> bool:
        if not polish:
            self._wanted[1:] *= np.arange(1, len(self._wanted)) ** min(max(error, -0.5), 0.5)
        return not polish

    def alpha_direction(self, pixels: np.ndarray) -> np.ndarray:
        """Less the part that only changes the power of rings, which `render` would undo."""
        plane, normal = self._plane, self.waves.copy()
        direction = alpha_gradient(self.waves, plane)  # The image is the field.
        weigh(direction, self.freedom)
        weigh(normal, self.freedom)
        along, power = plane.ring_products(direction, normal), plane.ring_products(normal, normal)
        plane.scale_rings(normal, along, power)
        direction -= normal
        return direction


class RectifiedCanvas(PowerLawCanvas):
    """A power law seen through `rectify`, so that it is positive at any contrast."""

    def __init__(self, noise: np.ndarray, alpha: float, contrast: float) -> None:
        super().__init__(noise, alpha)
        self._contrast = contrast

    def render(self) -> np.ndarray:
        pixels, self._slope = rectify(super().render(), self._contrast)
        return pixels

    def toned(self, changes: np.ndarray) -> np.ndarray:
        changes *= self._slope
        return changes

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
        self._amplitudes /= math.sqrt(
            (self._amplitudes**2 * self._plane.shares).sum(dtype=np.float64)
        )
        self._depth = min(depth, 2 * math.sqrt(noise.size))  # Finite, and further than any pixel.
        self._lift()

    def render(self) -> np.ndarray:
        self._phasors = self.waves.copy()
        weigh(self._phasors, 1 / np.maximum(np.abs(self.waves), 1e-30))
        self.waves = self._phasors.copy()
        weigh(self.waves, self._amplitudes)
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

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """Only the part that turns each phase, and none where a pixel is clipped."""
        gradient *= self.field > -self._depth
        turned = 1j * self._phasors
        return turned * (super().direction(gradient) * turned.conj()).real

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
