"""Noise whose power spectrum is a power law."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
import scipy.fft
from numpy.typing import DTypeLike

from natscene.core.errors import InputError
from natscene.core.randomness import as_generator
from natscene.core.summary import summarise
from natscene.spectral.estimate import spectrum
from natscene.synth.levels import Reach, check_levels, choose_levels, rescale
from natscene.synth.power_law import PowerLaw, synthesise
from natscene.synth.shapes import Shape, as_shape

_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))
_MAX_ALPHA = 10
_MAX_DRAWS = 500
_PATIENCE = 12  # Draws before a tolerance can be judged hopeless.


def noise(
    shape: Shape,
    *,
    alpha: float = 2.0,
    mean: float | None = None,
    rms_contrast: float | None = None,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    orientation: tuple[float, float] | None = None,
    periodic: bool = True,
    amplitudes: Literal["fixed", "rayleigh"] = "fixed",
    alpha_tolerance: float | None = None,
    dtype: DTypeLike = np.float64,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """Noise with random phases and power ``P ∝ f^−α``.

    Parameters
    ----------
    shape
        ``(height, width)``, or the side of a square.
    alpha
        The exponent of power, from −10 to 10: 0 is white, and 2 has amplitudes of 1/f.
    mean, rms_contrast
        The image's exact mean and SD / mean. Unless given they are 0.5 and 0.15, or as much
        lower as keeps the image in [0, 1]. Nothing is clipped.
    band, cycles
        Keep only these frequencies, ``(low, high)``: ``band`` in cycles per pixel, or ``cycles``
        in cycles per shorter side.
    orientation
        Keep only wave vectors from the first angle anticlockwise to the second, in degrees:
        ``(-15, 15)`` gives vertical stripes and ``(75, 105)`` horizontal ones.
    periodic
        Whether opposite borders join. If not, the image is cut from a field of twice its sides.
    amplitudes
        ``"fixed"`` puts every Fourier amplitude on the power law. ``"rayleigh"`` draws them
        about it, which gives a Gaussian random field in the strict sense.
    alpha_tolerance
        Draw again until `natscene.spectrum` measures α within this of ``alpha``. Without it,
        the measured α is right on average and scatters from draw to draw.
    dtype
        float64 or float32. One seed gives the same image in both, up to rounding.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    numpy.ndarray
    """
    shape = as_shape(shape)
    check_levels(mean, rms_contrast)
    if amplitudes not in ("fixed", "rayleigh"):
        raise InputError(f'amplitudes must be "fixed" or "rayleigh", not {amplitudes!r}')
    if not abs(alpha) <= _MAX_ALPHA:
        raise InputError(f"alpha must be from −{_MAX_ALPHA} to {_MAX_ALPHA}, not {alpha}")
    grid = shape if periodic else (_doubled(shape[0]), _doubled(shape[1]))
    band = band_limits(shape, band, cycles)
    orientation = None if orientation is None else _pair("orientation", orientation)
    law = PowerLaw(grid, float(alpha), band, orientation, _float_type(dtype))
    generator = as_generator(rng)

    def draw() -> np.ndarray:
        return synthesise(law, shape, generator, rayleigh=amplitudes == "rayleigh")

    field = draw() if alpha_tolerance is None else _first_match(draw, law, alpha_tolerance)
    summary = summarise(field)
    if not summary.sd > 0:
        raise InputError("no frequency of an image this size lies within the band and orientation")
    levels = choose_levels(Reach.of(summary), mean=mean, rms_contrast=rms_contrast)
    return rescale(field, summary, levels)


def _doubled(side: int) -> int:
    return scipy.fft.next_fast_len(2 * side, True)


def band_limits(
    shape: tuple[int, int], band: tuple[float, float] | None, cycles: tuple[float, float] | None
) -> tuple[float, float] | None:
    """``band`` or ``cycles`` in cycles per pixel; None for no limit."""
    if band is not None and cycles is not None:
        raise InputError("give band or cycles, not both")
    name, limits, side = ("band", band, 1) if cycles is None else ("cycles", cycles, min(shape))
    if limits is None:
        return None
    low, high = _pair(name, limits)
    if not 0 <= low < high:
        raise InputError(f"{name} must be (low, high) with 0 ≤ low < high, not {limits}")
    if high > side / 2:
        unit = "pixel" if cycles is None else "shorter side"
        raise InputError(f"{name} reaches past the Nyquist limit of {side / 2:g} cycles per {unit}")
    return low / side, high / side


def _pair(name: str, value: tuple[float, float]) -> tuple[float, float]:
    numbers = np.asarray(value)
    if numbers.shape != (2,) or numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise InputError(f"{name} must be two finite numbers, not {value!r}")
    return float(numbers[0]), float(numbers[1])


def _float_type(dtype: DTypeLike) -> np.dtype:
    try:
        if (chosen := np.dtype(dtype)) in _FLOATS:
            return chosen
    except TypeError:
        pass
    raise InputError(f"dtype must be float32 or float64, not {dtype!r}")


def _first_match(draw: Callable[[], np.ndarray], law: PowerLaw, tolerance: float) -> np.ndarray:
    """Choosing among draws leaves the true spectrum as it is, which tilting it would not."""
    if not tolerance > 0:
        raise InputError(f"alpha_tolerance must be positive, not {tolerance}")
    if law.band is not None:
        raise InputError("alpha_tolerance applies only to noise without band limits")
    measured: list[float] = []
    while len(measured) < _MAX_DRAWS and not _hopeless(measured, law.alpha):
        field = draw()
        measured.append(spectrum(field).alpha)
        if abs(measured[-1] - law.alpha) <= tolerance:
            return field
    raise InputError(
        f"none of {len(measured)} draws measured within {tolerance:g} of α = {law.alpha:g} "
        f"(their mean was {np.mean(measured):.2f}); widen alpha_tolerance, or use a larger image"
    )


def _hopeless(measured: list[float], alpha: float) -> bool:
    if len(measured) < _PATIENCE:
        return False
    miss = abs(np.mean(measured) - alpha)
    return bool(math.isnan(miss) or miss > 5 * np.std(measured))
