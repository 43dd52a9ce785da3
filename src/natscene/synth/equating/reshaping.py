"""Give one image a set's spectrum and histogram, and the α that the set measures."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.core.summary import summarise
from natscene.core.threads import aligned_strips
from natscene.image import as_image
from natscene.spectral.bands import choose_band
from natscene.spectral.estimate import spectrum
from natscene.spectral.fourier import to_coefficients, to_pixels
from natscene.spectral.gaps import fill_gaps
from natscene.spectral.grid import Grid
from natscene.spectral.windows import taper
from natscene.synth.equating.amplitudes import FullSpectrum, RadialSpectrum
from natscene.synth.equating.histograms import impose_histogram

SpectrumKind = type[FullSpectrum] | type[RadialSpectrum]
Gaps = np.ndarray | None
_AIM = 0.005
_LARGEST_MISS = 0.0125  # Two images then agree within 0.03, with room for rounding.
_STRIP_PIXELS = 1 << 16
_ROUNDS = 4
_TRIALS = 5
_TILTS_OF_THE_CENTRE = 3
_TILTS_OF_THE_WHOLE = 3


@dataclass(frozen=True)
class Reshaper:
    """The set's targets. Fields are float64 with NaN gaps, and their levels do not matter."""

    kind: SpectrumKind | None = None
    amplitudes: np.ndarray | None = None
    quantiles: np.ndarray | None = None

    def reshape(self, field: np.ndarray) -> np.ndarray:
        """Impose the spectrum and the histogram, in turns if both, ending on the histogram.

        ``field`` may be overwritten.
        """
        if self.kind is None:
            return self._with_histogram(field)
        gaps, coefficients = _gaps_of(field), None
        for _ in range(1 if self.quantiles is None else _ROUNDS):
            coefficients = coefficients_of(field, coefficients)
            field = self._settle(coefficients, field, gaps)
        return field

    def tune(self, field: np.ndarray, measured: float, alpha: float) -> np.ndarray:
        """A reshaped ``field`` whose α was ``measured``, changed so that it measures ``alpha``.

        α is measured under a window, so it follows the image's centre, and equal amplitudes can
        differ in it by tenths. Sharpening or blurring the centre against the surround, then
        restoring the amplitudes, moves α and little else. Where the surround is missing or that
        does not suffice, the whole spectrum is tilted.
        """
        gaps = _gaps_of(field)
        of_the_centre = _TILTS_OF_THE_CENTRE if gaps is None else 0
        for centre_only in [True] * of_the_centre + [False] * _TILTS_OF_THE_WHOLE:
            if abs(measured - alpha) > _AIM:
                field, measured = self._search(field, gaps, measured, alpha, centre_only)
        if not abs(measured - alpha) <= _LARGEST_MISS:
            raise InputError(
                f"an image could not be given the set's α of {alpha:.3f}, only {measured:.3f}; "
                "it may have too little detail, or too few opaque pixels"
            )
        return field

    def _search(
        self, field: np.ndarray, gaps: Gaps, measured: float, alpha: float, centre_only: bool
    ) -> tuple[np.ndarray, float]:
        """The best of a few secant steps along one tilt."""
        start, log_frequency = coefficients_of(field), _log_frequency(field.shape)
        direction = _centred(start, log_frequency, field.shape) if centre_only else None
        best, tilt, rate = (field, measured), 0.0, 0.47 if centre_only else 2.0
        tilted = np.empty_like(start)
        for _ in range(_TRIALS):
            step = float(np.clip(tilt + (measured - alpha) / rate, -2, 2)) - tilt
            if abs(measured - alpha) <= _AIM or step == 0:
                break
            tilt += step
            if direction is None:
                np.multiply(start, np.exp(tilt * log_frequency), out=tilted)
            else:
                np.multiply(direction, tilt, out=tilted)
                tilted += start
            trial = self._settle(tilted, np.empty_like(field), gaps, impose=centre_only)
            previous, measured = measured, spectrum(trial).alpha
            rate = float(np.clip((previous - measured) / step, rate / 4, rate * 4))
            if abs(measured - alpha) < abs(best[1] - alpha):
                best = trial, measured
        return best

    def _settle(
        self, coefficients: np.ndarray, room: np.ndarray, gaps: Gaps, *, impose: bool = True
    ) -> np.ndarray:
        """The image of ``coefficients``. They are spent, and so is the field ``room``."""
        assert self.kind is not None
        assert self.amplitudes is not None
        if impose:
            self.kind.impose(coefficients, room.shape, self.amplitudes)
        field = to_pixels(coefficients, room.shape[1], room=room)
        if gaps is not None:
            np.copyto(field, np.nan, where=gaps)
        return self._with_histogram(field, coefficients)

    def _with_histogram(self, field: np.ndarray, room: np.ndarray | None = None) -> np.ndarray:
        if self.quantiles is not None:
            impose_histogram(field, summarise(field), self.quantiles, room)
        return field


def _gaps_of(field: np.ndarray) -> Gaps:
    missing = np.isnan(field)
    return missing if missing.any() else None


def coefficients_of(field: np.ndarray, room: np.ndarray | None = None) -> np.ndarray:
    """``rfft2`` without the mean, at unit SD. Gaps are filled smoothly, so edges add nothing."""
    image = as_image(field)
    if image.has_gaps:
        field = fill_gaps(image)
    coefficients = to_coefficients(field, room=room)
    if _scale_and_count_zeros(coefficients.view(float).ravel(), 1 / image.summary.sd) > 1:
        # A coefficient of 0 has no phase to keep, so a trace of fixed noise lends it one.
        coefficients += to_coefficients(np.random.default_rng(0).normal(0, 1e-12, field.shape))
    coefficients[0, 0] = 0
    return coefficients


@bare_kernel
def _scale_and_count_zeros(parts: np.ndarray, gain: float) -> int:
    """Of complex numbers, given as their real and imaginary ``parts`` in turn."""
    zeros = 0
    for at in range(parts.size // 2):
        real, imag = parts[2 * at] * gain, parts[2 * at + 1] * gain
        parts[2 * at], parts[2 * at + 1] = real, imag
        zeros += (real == 0) & (imag == 0)
    return zeros


@lru_cache(maxsize=2)
def _log_frequency(shape: tuple[int, int]) -> np.ndarray:
    """ln f about the middle of the default band, level above it, and 0 below it."""
    grid = Grid.of(shape, (1.0, 1.0), pad=False)
    band, frequency = choose_band(grid), np.hypot(grid.fy[:, None], grid.fx)
    low = 0.75 * band.low
    is_below, centre = frequency < low, np.sqrt(low * band.high)
    np.clip(frequency, low, band.high, out=frequency)
    frequency /= centre
    frequency[is_below] = 1
    return np.log(frequency, out=np.empty(frequency.shape, np.float32))


def _centred(coefficients: np.ndarray, gains: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The coefficients of the filtered image times a Hann window less its mean."""
    filtered = np.multiply(coefficients, gains, out=np.empty(gains.shape, np.complex64))
    pixels = to_pixels(filtered, shape[1])
    rows, columns = (taper("hann", side).astype(np.float32) for side in shape)
    for strip in aligned_strips(*shape, _STRIP_PIXELS):
        pixels[strip] *= np.outer(rows[strip], columns) - 0.25
    return to_coefficients(pixels, room=filtered)
