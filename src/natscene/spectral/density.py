"""The windowed power spectral density of a complete image (1996 eq. 2.1 to 2.3)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.core.summary import exact_float
from natscene.core.threads import aligned_strips, map_threads
from natscene.image import Image
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid
from natscene.spectral.leakage import Jumps, seam_jumps
from natscene.spectral.window_bias import Rim
from natscene.spectral.windowing import UNIT_ENERGY, Trend, axis_window, weigh_rows, window_rows
from natscene.spectral.windows import Window

Calibration = Callable[[np.ndarray], ArrayLike] | ArrayLike
Wanted = Literal["plane", "band first", "band"]
"""With ``"band first"``, the columns of the plane beyond the band may wait until they are asked
for. With ``"band"``, they are left at 0, and the band need be right only to single precision."""

_STRIP_PIXELS = 3 << 15
_CACHED_BYTES = 15 << 20
_WAITING_PIXELS = 1 << 14  # Below this, a second round of calls costs what it could save.
_SINGLE_PRECISION_PIXELS = 1 << 17  # Below this, float32 saves next to nothing.
# A float32 transform adds white noise of about 3e-14 of the variance. Power is distributed about
# exponentially, so if this few cells are this faint, typical ones are 3e7 times that noise.
_FAINT_POWER = 1e-11
_FAINT_SHARE = 1e-5


@dataclass(eq=False)
class Density:
    """``P = plane · scale² · dy · dx``. The plane is of order 1 whatever the image's values."""

    grid: Grid
    inner_plane: np.ndarray
    """`plane`, but for the columns from ``split`` on, which may be yet to come."""
    mean: float
    """μ, the mean under the window."""
    scale: float
    flags: frozenset[str] = frozenset()
    variance_factor: float | np.ndarray = 1.0
    """How many times a ring's variance exceeds that of a complete image: for all, or for each."""
    jumps: Jumps | None = None
    """Across the rim, in the plane's units; None under the Hann window, which leaves none."""
    rim: Rim | None = None
    """None without a window."""
    split: int | None = None
    outer_spectra: np.ndarray | None = None
    """The spectra of the image's rows from ``split`` on, until `plane` has been asked for."""

    @property
    def plane(self) -> np.ndarray:
        if (spectra := self.outer_spectra) is not None:
            _transform_columns(spectra, self.inner_plane[self.split :])
            self.outer_spectra = None
        return self.inner_plane

    def __getstate__(self) -> dict[str, object]:
        """Columns that are yet to come hold whatever was in memory, which must not be sent."""
        return vars(self) | {"inner_plane": self.plane, "outer_spectra": None}


def measure_density(
    image: Image,
    grid: Grid,
    *,
    window: Window,
    detrend: bool = False,
    band: Band | None = None,
    wanted: Wanted = "plane",
) -> Density:
    """``|DFT(w·(l − μ))|² / Σw²`` of an image without gaps; ``detrend`` puts a plane for μ.

    A large image whose pixels fit float32 is transformed in float32, and again in float64 if
    its spectrum then turns out to span too wide a range for that.
    """
    plan, summary = _plan(grid, window, band), image.summary
    trend = _fit_trend(image, plan, detrend)
    is_large = image.pixels.size > _SINGLE_PRECISION_PIXELS
    band_only = wanted == "band"
    is_single = band_only or (is_large and exact_float(image.pixels.dtype) == np.float32)
    waits = wanted == "band first" and not is_single and image.pixels.size > _WAITING_PIXELS
    columns = plan.band_columns if band_only or waits else grid.plane_shape[0]
    split = columns if waits and columns < grid.plane_shape[0] else None
    parts = [slice(columns)] if split is None else [slice(split), slice(split, grid.plane_shape[0])]
    for dtype in (np.float32, np.float64) if is_single else (np.float64,):
        inner, *outer = _transform_rows(image, grid, plan, trend, dtype, parts)
        plane = (np.zeros if band_only else np.empty)(grid.plane_shape, dtype)
        faint_cells = _transform_columns(inner, plane)
        if faint_cells <= 1 + _FAINT_SHARE * inner.size:  # Zero frequency is always faint.
            break
    jumps = None if window == "hann" else _rim_jumps(image, plan, trend)
    mean, rim = summary.mean + trend[0], Rim.of(image, trend) if window else None
    return Density(grid, plane, mean, summary.sd, frozenset(), 1.0, jumps, rim, split, *outer)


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
    return replace(density, inner_plane=np.divide(density.plane, gain, order="C"))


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
    except TypeError, ValueError:
        raise InputError("the calibration must be, or return, an array of real numbers") from None


@dataclass(frozen=True)
class _Plan:
    """The window along each axis, as `axis_window` gives it."""

    y: np.ndarray
    x: np.ndarray
    band_columns: int
    """How many of the plane's columns reach into the band."""
    row_strips: list[slice]


@geometry_cache
def _plan(grid: Grid, window: Window, band: Band | None) -> _Plan:
    y, x = (axis_window(window, length) for length in grid.shape)
    columns = grid.plane_shape[0] if band is None else int((grid.cycles(1) < band.last + 1).sum())
    return _Plan(y, x, columns, aligned_strips(*grid.padded, _STRIP_PIXELS))


def _fit_trend(image: Image, plan: _Plan, detrend: bool) -> Trend:
    mean = image.summary.mean
    parts = map_threads(
        lambda rows: weigh_rows(image.rows(rows), rows.start, mean, plan.y, plan.x),
        plan.row_strips,
    )
    offset = down = across = 0.0
    for part in parts:
        offset, down, across = offset + part[0], down + part[1], across + part[2]
    return (offset, down, across) if detrend else (offset, 0.0, 0.0)


def _rim_jumps(image: Image, plan: _Plan, trend: Trend) -> Jumps:
    wy, wx = plan.y[UNIT_ENERGY], plan.x[UNIT_ENERGY]
    down = seam_jumps(image.pixels, trend[1]) / image.summary.sd
    across = seam_jumps(image.pixels.T, trend[2]) / image.summary.sd
    return down * (wx * wy[0]), across * (wy * wx[0])


def _transform_rows(
    image: Image, grid: Grid, plan: _Plan, trend: Trend, dtype: type, parts: list[slice]
) -> list[np.ndarray]:
    """``parts`` of the spectrum of each windowed row, a strip at a time while it is in cache.

    Rows are centred in float64, so that a large offset costs a float32 transform no precision.
    """
    mean, gain = image.summary.mean, 1 / image.summary.sd

    def transform(rows: slice) -> list[np.ndarray]:
        windowed = np.empty((rows.stop - rows.start, grid.padded[1]), dtype)
        window_rows(image.rows(rows), rows.start, mean, gain, trend, plan.y, plan.x, windowed)
        whole = scipy.fft.rfft(windowed, None, -1, None, False, 1)
        return [whole[:, part] for part in parts]

    def store(rows: slice) -> None:
        for kept, strip in zip(spectra, transform(rows), strict=True):
            kept[rows] = strip

    if len(plan.row_strips) == 1:
        return transform(plan.row_strips[0])
    height, precision = grid.padded[0], np.result_type(dtype, np.complex64)
    widths = [part.stop - (part.start or 0) for part in parts]
    # Reading down the columns makes poor use of the cache if a row's length is a power of two.
    spectra = [np.empty((height, width | 1), precision)[:, :width] for width in widths]
    map_threads(store, plan.row_strips)
    return spectra


def _transform_columns(row_spectra: np.ndarray, plane: np.ndarray) -> int:
    """Fill the plane with power, and count its faint cells. The FFT's own copy transposes."""

    def transform(columns: slice) -> int:
        strip = row_spectra[:, columns]
        # The FFT reads a few bytes of each row at a time, which is slow from main memory.
        strip = strip.copy() if row_spectra.nbytes > _CACHED_BYTES else strip
        spectra = scipy.fft.fft(strip.T, None, -1, None, False, 1)
        return _square_moduli(spectra.ravel(), plane[columns].ravel())

    length, lines = row_spectra.shape
    return sum(map_threads(transform, aligned_strips(lines, length, _STRIP_PIXELS)))


@bare_kernel
def _square_moduli(spectra: np.ndarray, power: np.ndarray) -> int:
    faint = 0
    for cell in range(len(power)):
        value = spectra[cell]
        squared = value.real * value.real + value.imag * value.imag
        power[cell] = squared
        faint += squared < np.float32(_FAINT_POWER)
    return faint
