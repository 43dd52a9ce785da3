"""The windowed power spectral density of a complete image (1996 eq. 2.1 to 2.3)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.kernels import kernel
from natscene.core.threads import map_threads, strips
from natscene.image import Image
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fits import slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.leakage import Jumps, seam_jumps
from natscene.spectral.windows import Window, taper

Calibration = Callable[[np.ndarray], ArrayLike] | ArrayLike

_STRIP_PIXELS = 3 << 15
_SINGLE_PRECISION_PIXELS = 1 << 17  # Below this, float32 saves next to nothing.
# A float32 transform adds white noise of about 3e-14 of the variance. Power is distributed about
# exponentially, so if this few cells are this faint, typical ones are 3e7 times that noise.
_FAINT_POWER = 1e-11
_FAINT_SHARE = 1e-5


@dataclass(frozen=True, eq=False)
class Density:
    """``P = plane · scale² · dy · dx``. The plane is of order 1 whatever the image's values."""

    grid: Grid
    plane: np.ndarray
    mean: float
    """μ, the mean under the window."""
    scale: float
    flags: frozenset[str] = frozenset()
    variance_factor: float | np.ndarray = 1.0
    """How many times a ring's variance exceeds that of a complete image: for all, or for each."""
    jumps: Jumps | None = None
    """Across the rim, in the plane's units; None under the Hann window, which leaves none."""


def measure_density(
    image: Image, grid: Grid, *, window: Window, detrend: bool = False, only: Band | None = None
) -> Density:
    """``|DFT(w·(l − μ))|² / Σw²`` of an image without gaps; ``detrend`` puts a plane for μ.

    A large image whose pixels fit float32 is transformed in float32, and again in float64 if
    its spectrum then turns out to span too wide a range for that. With ``only``, every image
    starts in float32, and the columns of the plane beyond that band are left at 0.
    """
    pieces = strips(grid.shape[0], _strip_length(grid.shape[1]))
    tapers = _axis_window(window, grid.shape[0]), _axis_window(window, grid.shape[1])
    trend = _fit_trend(image, pieces, tapers, detrend)
    is_large = image.pixels.size > _SINGLE_PRECISION_PIXELS
    is_single = only is not None or (is_large and np.can_cast(image.pixels.dtype, np.float32))
    columns = grid.plane_shape[0] if only is None else int((grid.cycles(1) < only.last + 1).sum())
    for dtype in (np.complex64, np.complex128) if is_single else (np.complex128,):
        row_spectra = np.empty((columns, grid.padded[0]), dtype)
        _transform_rows(image, grid, pieces, tapers, trend, row_spectra)
        plane, faint_cells = _transform_columns(row_spectra, grid)
        if faint_cells <= 1 + _FAINT_SHARE * row_spectra.size:  # Zero frequency is always faint.
            break
    jumps = None if window == "hann" else _rim_jumps(image, tapers, trend)
    return Density(grid, plane, image.summary.mean + trend.offset, image.summary.sd, jumps=jumps)


def apply_calibration(density: Density, calibration: Calibration | None) -> Density:
    """Divide by Γ: a function of frequency in cycles per unit, or an array like ``power_2d``."""
    if calibration is None:
        return density
    gain = _calibration_plane(calibration, density.grid)
    gain[0, 0] = gain[1, 0]  # Zero frequency holds no power, so Γ may be anything there.
    if not (gain.min() > 0 and gain.max() < math.inf):
        raise InputError("the calibration must be positive and finite at every frequency")
    if gain.min() < 1e-100 or gain.max() > 1e100:
        raise InputError("the calibration must lie between 1e-100 and 1e100")
    return replace(density, plane=np.divide(density.plane, gain, order="C"))


def fits_shape(calibration: Calibration | None, shape: tuple[int, int]) -> bool:
    """Whether Γ is an array for the frequencies of an image of ``shape`` without padding."""
    is_array = calibration is not None and not callable(calibration)
    return is_array and _real_array(calibration).shape == shape


def _calibration_plane(calibration: Calibration, grid: Grid) -> np.ndarray:
    if callable(calibration):
        frequency = grid.radius()
        frequency[0, 0] = frequency[1, 0]
        gain = _real_array(calibration(frequency))
        if gain.shape not in ((), frequency.shape):
            raise InputError("the calibration must return one value for each frequency")
        return np.broadcast_to(gain, frequency.shape).copy()
    gain = _real_array(calibration)
    if gain.shape != grid.padded:
        raise InputError(
            f"the calibration has shape {gain.shape}; it needs that of power_2d, {grid.padded}"
        )
    return grid.fold(gain)


def _real_array(values: object) -> np.ndarray:
    try:
        return np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError("the calibration must be, or return, an array of real numbers") from None


@dataclass(frozen=True)
class _AxisWindow:
    """The window along one axis, scaled for each of its uses."""

    unit_energy: np.ndarray
    for_mean: np.ndarray
    for_slope: np.ndarray
    position: np.ndarray


class _Trend(NamedTuple):
    """What is taken from each pixel besides the plain mean: ``offset + down[y] + across[x]``."""

    offset: float
    down: np.ndarray
    across: np.ndarray


_Tapers = tuple[_AxisWindow, _AxisWindow]


@geometry_cache
def _axis_window(window: Window, length: int) -> _AxisWindow:
    weights, position = taper(window, length), np.arange(length) - (length - 1) / 2
    unit_energy = weights / math.sqrt((weights * weights).sum())
    for_slope = slope_coefficients(position, weights / weights.sum())
    return _AxisWindow(unit_energy, weights / weights.sum(), for_slope, position)


def _fit_trend(image: Image, pieces: list[slice], tapers: _Tapers, detrend: bool) -> _Trend:
    """Least squares under the window, whose symmetry makes the three terms independent."""
    y, x = tapers

    def row_sums(weights: np.ndarray) -> np.ndarray:
        sums, mean = np.empty(image.shape[0]), image.summary.mean
        map_threads(lambda rows: _weigh_rows(image.rows(rows), mean, weights, sums[rows]), pieces)
        return sums

    row_means = row_sums(x.for_mean)
    offset = float((y.for_mean * row_means).sum())
    if not detrend:
        return _Trend(offset, np.zeros(image.shape[0]), np.zeros(image.shape[1]))
    y_slope, x_slope = (y.for_slope * row_means).sum(), (y.for_mean * row_sums(x.for_slope)).sum()
    return _Trend(offset, y_slope * y.position, x_slope * x.position)


def _rim_jumps(image: Image, tapers: _Tapers, trend: _Trend) -> Jumps:
    wy, wx = tapers[0].unit_energy, tapers[1].unit_energy
    down = seam_jumps(image.pixels, trend.down[1] - trend.down[0]) / image.summary.sd
    across = seam_jumps(image.pixels.T, trend.across[1] - trend.across[0]) / image.summary.sd
    return down * (wx * wy[0]), across * (wy * wx[0])


def _transform_rows(
    image: Image,
    grid: Grid,
    pieces: list[slice],
    tapers: _Tapers,
    trend: _Trend,
    row_spectra: np.ndarray,
) -> None:
    """The spectrum of each windowed row, stored transposed, a strip at a time while in cache."""
    wy, wx = tapers[0].unit_energy, tapers[1].unit_energy / image.summary.sd
    levels = trend.offset + trend.down
    row_spectra[:, grid.shape[0] :] = 0

    def transform(rows: slice) -> None:
        windowed = np.empty((rows.stop - rows.start, grid.padded[1]), row_spectra.real.dtype)
        mean = image.summary.mean
        _window_rows(image.rows(rows), mean, levels[rows], trend.across, wy[rows], wx, windowed)
        row_spectra[:, rows] = scipy.fft.rfft(windowed, workers=1).T[: len(row_spectra)]

    map_threads(transform, pieces)


def _transform_columns(row_spectra: np.ndarray, grid: Grid) -> tuple[np.ndarray, int]:
    """The plane of power, and how many of its cells are faint."""
    plane = np.empty(grid.plane_shape, row_spectra.real.dtype)
    plane[len(row_spectra) :] = 0

    def transform(columns: slice) -> int:
        spectra = scipy.fft.fft(row_spectra[columns], overwrite_x=True, workers=1)
        return _square_moduli(spectra.view(plane.dtype).ravel(), plane[columns].ravel())

    faint = map_threads(transform, strips(len(row_spectra), _strip_length(grid.padded[0])))
    return plane, sum(faint)


def _strip_length(line_length: int) -> int:
    """Lines in a strip: a multiple of 16, because the FFT takes several lines at a time."""
    return 16 * max(1, _STRIP_PIXELS // (16 * line_length))


@kernel
def _weigh_rows(rows: np.ndarray, mean: float, weights: np.ndarray, sums: np.ndarray) -> None:
    for y in range(len(rows)):
        total = 0.0
        for x in range(len(weights)):
            total += (rows[y, x] - mean) * weights[x]
        sums[y] = total


@kernel
def _window_rows(
    rows: np.ndarray,
    mean: float,
    levels: np.ndarray,
    across: np.ndarray,
    wy: np.ndarray,
    wx: np.ndarray,
    windowed: np.ndarray,
) -> None:
    """Centre in float64, so that a large offset costs a float32 transform no precision."""
    for y in range(len(rows)):
        level, weight = levels[y], wy[y]
        for x in range(len(wx)):
            windowed[y, x] = (rows[y, x] - mean - level - across[x]) * wx[x] * weight
        for x in range(len(wx), windowed.shape[1]):
            windowed[y, x] = 0.0


@kernel
def _square_moduli(parts: np.ndarray, power: np.ndarray) -> int:
    faint = 0
    for cell in range(len(power)):
        squared = parts[2 * cell] * parts[2 * cell] + parts[2 * cell + 1] * parts[2 * cell + 1]
        power[cell] = squared
        faint += squared < np.float32(_FAINT_POWER)
    return faint
