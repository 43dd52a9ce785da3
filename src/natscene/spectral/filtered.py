"""The images whose r.m.s. values are the whitened and the log contrast (1996 Fig. 2.7)."""

import math
from collections.abc import Callable

import numpy as np
import scipy.fft

from natscene.core.errors import InputError
from natscene.core.kernels import kernel
from natscene.core.threads import map_threads, strips, thread_count
from natscene.image import Image, ImageLike, as_image
from natscene.spectral.bands import choose_band
from natscene.spectral.gaps import fill_gaps
from natscene.spectral.grid import Grid
from natscene.spectral.members import has_contrast
from natscene.spectral.phase import smooth_coefficients, to_pixels
from natscene.spectral.rings import axes_of

_RESOLUTION = 1e-26  # Fainter power than this share of the variance is the rounding of float64.
_STRIP_CELLS = 1 << 16


def whitened_image(
    image: ImageLike,
    *,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    noise: float = 0.0,
    periodic: bool = False,
) -> np.ndarray:
    """``(l − μ)/μ`` with each Fourier amplitude multiplied by its frequency (1996 Fig. 2.7B).

    Its r.m.s. value is the whitened contrast of eq. 2.8, without a window, in cycles per unit.

    Parameters
    ----------
    image
        An `Image` or a 2-D array. A field of both signs is divided by its SD in place of ``μ``.
    band, cycles
        Keep only this band, as in `spectrum`; by default every frequency.
    noise
        The SD of white noise in the pixels. Frequencies with under twice its power are dropped.
    periodic
        The image wraps round. Otherwise the jump across its borders is taken out first.

    Returns
    -------
    numpy.ndarray
        Floats about zero, NaN where the image has gaps.
    """
    fourier = _Fourier(as_image(image), (band, cycles), noise, periodic)
    divisor = fourier.image.summary.mean if has_contrast(fourier.image) else fourier.sd
    unit = 1 / divisor / fourier.grid.extent
    return fourier.filtered(lambda power, squared: np.sqrt(squared) * unit)


def log_spectrum_image(
    image: ImageLike,
    *,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    noise: float = 0.0,
    periodic: bool = False,
) -> np.ndarray:
    """The image with its own phases and the power spectrum ``log10(S/S₀)`` (1996 Fig. 2.7C).

    ``S₀`` is twice the power of the noise, or with no ``noise`` the least power in the band. The
    variance is the mean over the frequency plane of that logarithm, the log contrast of eq. 2.7.
    The parameters and the result are as in `whitened_image`.
    """
    fourier = _Fourier(as_image(image), (band, cycles), noise, periodic)
    least = fourier.floor if noise else fourier.least_power()

    def gain(power: np.ndarray, _: np.ndarray) -> np.ndarray:
        return np.sqrt(np.log10(np.fmax(power / least, 1)) / power) / fourier.sd

    return fourier.filtered(gain)


class _Fourier:
    """The transform of an image, and the cells that are to be kept."""

    def __init__(self, image: Image, limits: tuple, noise: float, periodic: bool) -> None:
        if not (isinstance(noise, int | float | np.number) and 0 <= noise < math.inf):
            raise InputError(f"noise must be a standard deviation, at least 0, not {noise!r}")
        self.image, self.sd = image, image.summary.sd
        self.grid = Grid.of(image.shape, image.spacing, pad=False)
        self.floor = max(2 * min(float(noise) / self.sd, 1e100) ** 2, _RESOLUTION)
        self._rings = 0.0, math.inf
        if any(limit is not None for limit in limits):
            band = choose_band(self.grid, band=limits[0], cycles=limits[1])
            self._rings = band.first - 0.5, band.last + 0.5
        pixels = fill_gaps(image) if image.has_gaps else image.pixels
        pixels = np.subtract(pixels, image.summary.mean, dtype=float, order="C")
        self._coefficients = scipy.fft.rfft2(pixels, workers=thread_count())
        if not periodic:
            self._coefficients -= smooth_coefficients(pixels)
        axes, v = axes_of(self.grid), np.arange(len(pixels))
        self._axes = axes.y_squared[np.minimum(v, len(v) - v)], axes.x_squared
        self._strips = strips(len(pixels), max(1, _STRIP_CELLS // pixels.shape[1]))

    def least_power(self) -> float:
        return min(map_threads(lambda rows: self._cells(rows)[2], self._strips))

    def filtered(self, gain: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """The image after ``gain(power, (f·E)²)``, which must be 0 in a dropped cell."""

        def apply(rows: slice) -> None:
            self._coefficients[rows] *= gain(*self._cells(rows)[:2])

        map_threads(apply, self._strips)
        pixels = to_pixels(self._coefficients, self.image.shape[1])
        if self.image.has_gaps:
            pixels[np.isnan(self.image.pixels)] = np.nan
        return pixels

    def _cells(self, rows: slice) -> tuple[np.ndarray, np.ndarray, float]:
        """Power over the variance, ``(f·E)²`` (the floor and 0 if dropped), and the least power."""
        coefficients, (down, across) = self._coefficients[rows], self._axes
        power, squared = np.empty((2, *coefficients.shape))
        unit = 1 / self.sd / math.sqrt(self.image.pixels.size)
        limits = self._rings[0] ** 2, self._rings[1] ** 2, self.floor, unit
        least = _keep_cells(coefficients, (down[rows], across), limits, power, squared)
        return power, squared, least


@kernel
def _keep_cells(
    coefficients: np.ndarray, axes: tuple, limits: tuple, power: np.ndarray, squared: np.ndarray
) -> float:
    (down, across), (low, high, floor, unit) = axes, limits
    least = 1e300
    for y in range(len(down)):
        for x in range(len(across)):
            value, radius = coefficients[y, x] * unit, down[y] + across[x]
            own = value.real * value.real + value.imag * value.imag
            is_kept = (own > floor) & (low < radius) & (radius < high)
            power[y, x], squared[y, x] = own if is_kept else floor, radius if is_kept else 0.0
            least = min(least, own if is_kept else least)
    return least
