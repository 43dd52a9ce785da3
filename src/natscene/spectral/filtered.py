"""The images whose r.m.s. values are the whitened and the log contrast (1996 Fig. 2.7)."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel, inlined
from natscene.core.rows import over_rows
from natscene.image import Image, ImageLike, as_image
from natscene.spectral.bands import choose_band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fourier import to_coefficients, to_pixels
from natscene.spectral.gaps import fill_gaps
from natscene.spectral.grid import Grid
from natscene.spectral.members import has_contrast
from natscene.spectral.periodic import RESOLUTION, periodic_transform

Limits = tuple[float, float, float, float]
"""The band's ends as ``(f·E)²``, the least power kept, and the factor that makes power relative."""
_NUMBERS = (int, float, np.number)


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
    image = as_image(image)
    limits, waves = _limits(image, band, cycles, noise), _transform(image, periodic)
    shape, axes = image.shape, _axes(image.shape, image.spacing)
    divisor = image.summary.mean if has_contrast(image) else image.summary.sd
    gain = 1 / divisor / axes.extent / image.pixels.size
    over_rows(_whiten, shape, waves, axes.squared, limits, gain)
    return _with_gaps(waves, image)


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
    image = as_image(image)
    limits, waves = _limits(image, band, cycles, noise), _transform(image, periodic)
    shape, logs = image.shape, np.empty(waves.shape)
    least = min(over_rows(_log_power, shape, waves, _axes(shape, image.spacing), limits, logs))
    zero, gain = np.log10(limits[2] if noise else least), 1 / image.summary.sd / image.pixels.size
    over_rows(_set_power, shape, waves, logs, zero, limits, gain)
    return _with_gaps(waves, image)


@dataclass(frozen=True)
class _Axes:
    extent: float
    squared: np.ndarray
    """``(f·E)²`` of each column of the coefficients, and then of each row."""


@geometry_cache
def _axes(shape: tuple[int, int], spacing: tuple[float, float]) -> _Axes:
    grid, v = Grid.of(shape, spacing, pad=False), np.arange(shape[0])
    cycles = np.append(grid.cycles(1), grid.cycles(0)[np.minimum(v, len(v) - v)])
    return _Axes(grid.extent, cycles**2)


def _limits(
    image: Image, band: tuple[float, float] | None, cycles: tuple[float, float] | None, noise: float
) -> Limits:
    if not (isinstance(noise, _NUMBERS) and 0 <= noise < math.inf):
        raise InputError(f"noise must be a standard deviation, at least 0, not {noise!r}")
    low, high, sd = 0.0, math.inf, image.summary.sd
    if band is not None or cycles is not None:
        grid = Grid.of(image.shape, image.spacing, pad=False)
        rings = choose_band(grid, band=band, cycles=cycles)
        low, high = (rings.first - 0.5) ** 2, (rings.last + 0.5) ** 2
    floor = max(2 * min(float(noise) / sd, 1e100) ** 2, RESOLUTION**2)
    return low, high, floor, 1 / sd / math.sqrt(image.pixels.size)


def _transform(image: Image, periodic: bool) -> np.ndarray:
    pixels = fill_gaps(image) if image.has_gaps else image.pixels
    if periodic:
        return to_coefficients(np.subtract(pixels, image.summary.mean, dtype=float, order="C"))
    return periodic_transform(pixels)


def _with_gaps(waves: np.ndarray, image: Image) -> np.ndarray:
    pixels = to_pixels(waves, image.shape[1], norm="forward")
    if image.has_gaps:
        pixels[np.isnan(image.pixels)] = np.nan
    return pixels


def _log_power(
    first: int, stop: int, waves: np.ndarray, axes: _Axes, limits: Limits, out: np.ndarray
) -> float:
    least, rows = _kept_power(first, stop, waves, axes.squared, limits, out), out[first:stop]
    np.log10(rows, rows)
    return least


@inlined
def _power(wave: complex, limits: Limits) -> float:
    """As a share of the variance."""
    real, imag = wave.real * limits[3], wave.imag * limits[3]
    return real * real + imag * imag


@inlined
def _is_kept(power: float, squared: float, limits: Limits) -> bool:
    return (limits[0] < squared) & (squared < limits[1]) & (power > limits[2])


@bare_kernel
def _whiten(
    first: int, stop: int, waves: np.ndarray, axes: np.ndarray, limits: Limits, gain: float
) -> None:
    for y in range(first, stop):
        row, down = waves[y], axes[waves.shape[1] + y]
        for x in range(row.size):
            wave, squared = row[x], down + axes[x]
            kept = _is_kept(_power(wave, limits), squared, limits)
            factor = math.sqrt(squared) * gain if kept else 0.0
            row[x] = complex(wave.real * factor, wave.imag * factor)


@bare_kernel
def _kept_power(
    first: int, stop: int, waves: np.ndarray, axes: np.ndarray, limits: Limits, out: np.ndarray
) -> float:
    """Fill in each cell's power, or the floor where it is dropped. Returns the least kept."""
    least = np.float64(1e300).view(np.int64)  # As bits, whose minimum vectorises.
    for y in range(first, stop):
        row, down, powers = waves[y], axes[waves.shape[1] + y], out[y]
        for x in range(row.size):
            power = _power(row[x], limits)
            kept = _is_kept(power, down + axes[x], limits)
            powers[x] = power if kept else limits[2]
            least = min(least, np.float64(power if kept else 1e300).view(np.int64))
    return np.int64(least).view(np.float64)


@bare_kernel
def _set_power(
    first: int,
    stop: int,
    waves: np.ndarray,
    logs: np.ndarray,
    zero: float,
    limits: Limits,
    gain: float,
) -> None:
    for y in range(first, stop):
        row, wanted = waves[y], logs[y]
        for x in range(row.size):
            wave, excess = row[x], wanted[x] - zero
            factor = math.sqrt(excess / _power(wave, limits)) * gain if excess > 0 else 0.0
            row[x] = complex(wave.real * factor, wave.imag * factor)
