"""Images that keep a spectrum while `steering` moves their phases."""

import math
from abc import ABC, abstractmethod

import numpy as np
import scipy.fft

from natscene.core.threads import thread_count
from natscene.spectral.grid import Grid
from natscene.spectral.rings import ring_numbers
from natscene.synth.sensitivity import alpha_gradient
from natscene.synth.tone import rectify

PEAK = 5.0
"""The SDs within which a texture is kept if its statistics allow: a contrast of 0.2 then fits."""
AMPLITUDE_ERROR = 0.02
_LONGEST_WAVE = 16


def to_waves(pixels: np.ndarray) -> np.ndarray:
    """The unitary ``rfft2`` over the last two axes."""
    return scipy.fft.rfft2(pixels, norm="ortho", workers=thread_count())


class Canvas(ABC):
    """A periodic ``field`` of mean 0 and SD 1, held as its complex64 ``waves``."""

    field: np.ndarray
    slope: np.ndarray | float = 1.0
    """How each rendered pixel changes with the field."""

    def __init__(self, noise: np.ndarray) -> None:
        self.shape = noise.shape[0], noise.shape[1]
        self.grid = Grid.of(self.shape, (1.0, 1.0), pad=False)
        self.frequency = np.ascontiguousarray(self.grid.radius().T, np.float32)
        self.frequency[0, 0] = self.frequency[0, 1]
        self.waves = to_waves(noise)
        # Steps measured by their differences, not their pixels, leave no chequered marks.
        self.freedom = np.minimum(1 / self.frequency, _LONGEST_WAVE)

    @abstractmethod
    def render(self) -> np.ndarray:
        """Impose the spectrum, and return the float32 image."""

    @abstractmethod
    def overshoot(self, *, polish: bool) -> np.ndarray | None:
        """What must be taken from the field to bring its extremes within bounds, if anything."""

    @abstractmethod
    def is_polished(self) -> bool:
        """Whether the last image has all that is desirable in it."""

    def flaw(self) -> float:
        """How far the last image is from the spectrum, in units of what can be accepted."""
        return 0.0

    @abstractmethod
    def correct_alpha(self, pixels: np.ndarray, error: float) -> np.ndarray | None:
        """Cancel an error in α, or else return its gradient, so that the step can."""

    def directions(self, gradients: np.ndarray) -> np.ndarray:
        """Gradients by the pixels as waves, scaled so that the best step is the shortest."""
        waves = to_waves(gradients * self.slope)
        waves *= self.freedom
        return waves

    def to_pixels(self, waves: np.ndarray) -> np.ndarray:
        return scipy.fft.irfft2(waves, self.shape, norm="ortho", workers=thread_count())

    def _power(self, waves: np.ndarray) -> np.ndarray:
        """The variance that each coefficient brings."""
        share = (self.grid.multiplicity / math.prod(self.shape)).astype(np.float32)
        return (waves.real**2 + waves.imag**2) * share


class PowerLawCanvas(Canvas):
    """Each ring has the power of ``f^−α``, with α trimmed until it measures as asked."""

    def __init__(self, noise: np.ndarray, alpha: float) -> None:
        super().__init__(noise)
        self._ring = np.ascontiguousarray(np.maximum(ring_numbers(self.grid).T, 1))
        amplitudes = self.frequency ** np.float32(-alpha / 2)
        amplitudes /= amplitudes.max()
        amplitudes[0, 0] = 0
        self.waves *= amplitudes
        self._wanted = self._ring_power(amplitudes)

    def render(self) -> np.ndarray:
        self.waves[0, 0] = 0
        power = self._ring_power(self.waves) * self._wanted.sum()
        gain = np.divide(self._wanted, power, out=np.zeros_like(power), where=power > 0)
        self.waves *= np.sqrt(gain).astype(np.float32)[self._ring]
        self.field = self.to_pixels(self.waves)
        return self.field

    def overshoot(self, *, polish: bool) -> np.ndarray | None:
        if not polish or self.is_polished():
            return None
        return self.field - np.clip(self.field, -0.85 * PEAK, 0.85 * PEAK)

    def correct_alpha(self, pixels: np.ndarray, error: float) -> None:
        self._wanted[1:] *= np.arange(1, len(self._wanted)) ** np.clip(error, -0.5, 0.5)

    def is_polished(self) -> bool:
        return bool(max(self.field.max(), -self.field.min()) <= PEAK)

    def _ring_power(self, waves: np.ndarray) -> np.ndarray:
        return np.bincount(self._ring.ravel(), self._power(waves).ravel())


class RectifiedCanvas(PowerLawCanvas):
    """A power law seen through `rectify`, for a contrast that it could not have and stay positive."""

    def __init__(self, noise: np.ndarray, alpha: float, contrast: float) -> None:
        super().__init__(noise, alpha)
        self._contrast = contrast

    def render(self) -> np.ndarray:
        pixels, self.slope = rectify(super().render(), self._contrast)
        return pixels


class AmplitudeCanvas(Canvas):
    """Every coefficient has a given amplitude, and no pixel lies ``depth`` SDs below the mean."""

    def __init__(self, noise: np.ndarray, amplitudes: np.ndarray, depth: float) -> None:
        super().__init__(noise)
        self._amplitudes = amplitudes.astype(np.float32)
        self._amplitudes[0, 0] = 0
        self._amplitudes /= math.sqrt(self._power(self._amplitudes).sum(dtype=np.float64))
        self._depth = depth
        self._lost = 0.0
        for _ in range(20):
            self.render()
            if self.is_polished():
                break
            self.waves -= to_waves(self.overshoot(polish=True))

    def render(self) -> np.ndarray:
        self._phasors = self.waves / np.maximum(np.abs(self.waves), 1e-30)
        self.waves = self._phasors * self._amplitudes
        self.field = self.to_pixels(self.waves)
        pixels = np.maximum(self.field, -0.99 * self._depth)
        self._lost = self._clipping_error(pixels) if (pixels != self.field).any() else 0.0
        return pixels

    def overshoot(self, *, polish: bool) -> np.ndarray:
        """Twice the excess: reflecting what lies too low converges far sooner than clipping it."""
        return 2 * np.minimum(self.field + min(0.95 * self._depth, 1e6), 0)

    def is_polished(self) -> bool:
        return self._lost < AMPLITUDE_ERROR / 4

    def flaw(self) -> float:
        return self._lost / AMPLITUDE_ERROR

    def correct_alpha(self, pixels: np.ndarray, error: float) -> np.ndarray:
        return alpha_gradient(pixels)

    def directions(self, gradients: np.ndarray) -> np.ndarray:
        """Only the part that turns each phase."""
        turned = 1j * self._phasors
        return turned * (super().directions(gradients) * turned.conj()).real

    def _clipping_error(self, pixels: np.ndarray) -> float:
        """The median share by which the amplitudes of ``pixels`` are off."""
        error = np.abs(np.abs(to_waves(pixels)) - self._amplitudes)
        return float(np.median(error / np.maximum(self._amplitudes, 1e-30)))
