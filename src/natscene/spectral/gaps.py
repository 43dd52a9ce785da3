"""The spectrum of an image with missing pixels: fill them, then undo what the fill does."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.fft

from natscene.core.threads import thread_count
from natscene.image import MIN_SIDE, Image, as_image
from natscene.spectral.bands import Band
from natscene.spectral.density import Density, measure_density
from natscene.spectral.gaps_fill import Filler
from natscene.spectral.gaps_transfer import Transfer, measure_transfer
from natscene.spectral.grid import Grid
from natscene.spectral.rings import rings_of
from natscene.spectral.windows import Window, taper

# Squared differences grow by this factor from 2 to 8 pixels apart when α is about 2.7.
_SMOOTH_GROWTH = 3.0
_SAMPLED_LINES = 128
_NEGLIGIBLE_SHARE = 2e-4  # Of the window's energy: gaps this small need no correction.
_FEWEST_PIXELS = MIN_SIDE**2 // 4
_MOST_VARIANCE_FACTOR = 1e9
_LEAST_COHERENCE = 0.0
DEBUG = {}


def fill_gaps(image: Image) -> np.ndarray:
    """The pixels in float64, with the gaps filled smoothly and the rest unchanged."""
    if not image.has_gaps:
        return np.array(image, dtype=float)
    field = _Field.of(image, periodic=False)
    filled = image.summary.mean + image.summary.sd * field.filler.fill(field.values).astype(float)
    return np.where(field.missing, filled, image.pixels)


def restore_spectrum(image: Image) -> np.ndarray:
    """The filled image, filtered to have the power spectrum that it would have without gaps.

    It is a source of Fourier amplitudes; its valid pixels are not the image's.
    """
    if not image.has_gaps:
        return fill_gaps(image)
    field = _Field.of(image, periodic=False)
    filled = field.filler.fill(field.values)
    grid = Grid.of(image.shape, image.spacing, pad=False)
    plane = measure_density(as_image(filled), grid, window="hann").plane
    transfer = measure_transfer(plane, grid, field.filler, _weights("hann", grid), field.seed)
    amplitude = np.sqrt(transfer.gain.T)
    amplitude[0, 0] = 1
    coefficients = scipy.fft.rfft2(filled.astype(float), workers=thread_count()) * amplitude
    restored = scipy.fft.irfft2(coefficients, image.shape, workers=thread_count())
    return image.summary.mean + image.summary.sd * restored


def gap_density(
    image: Image, grid: Grid, band: Band, *, window: Window, detrend: bool = False
) -> Density:
    """An estimate of the density that ``image`` would have without its gaps.

    Where they leave too little of the band, the plane is NaN, flagged ``too_few_pixels``.
    """
    mean, sd = image.summary.mean, image.summary.sd
    if image.summary.count < _FEWEST_PIXELS:
        return _unknown(image, grid)
    field = _Field.of(image, periodic=window is None)
    weights = _weights(window, grid)
    seen = np.where(field.missing, np.float32(0), weights)
    trend = _fit_plane(field.values, seen) if detrend else 0
    filled = as_image(field.filler.fill(field.values - trend if detrend else field.values))
    density = measure_density(filled, grid, window=window, detrend=detrend)
    offset = _total(field.values * seen) / _total(seen)
    density = replace(density, mean=mean + sd * offset, scale=sd * density.scale)
    energy, seen_energy = weights * weights, seen * seen
    if _total(seen_energy) > (1 - _NEGLIGIBLE_SHARE) * _total(energy):
        return density
    transfer = measure_transfer(density.plane, grid, field.filler, weights, field.seed)
    typical = _total(seen_energy**2) / _total(seen_energy) * _total(energy) / _total(energy**2)
    factor = _variance_factor(transfer, typical)
    DEBUG.update(t=transfer, f=factor, F=_for_alpha(factor, grid, band), q=_total(seen_energy)/_total(energy))
    if not _for_alpha(factor, grid, band) < _MOST_VARIANCE_FACTOR:
        return _unknown(image, grid)
    plane = np.multiply(density.plane, transfer.gain, order="C", dtype=density.plane.dtype)
    return replace(density, plane=plane, variance_factor=factor)


@dataclass(frozen=True)
class _Field:
    """An image in units of its standard deviation, zero in the gaps, and the fill that suits it."""

    values: np.ndarray
    missing: np.ndarray
    filler: Filler

    @classmethod
    def of(cls, image: Image, *, periodic: bool) -> "_Field":
        values = np.empty(image.shape, np.float32)
        centred = np.subtract(image.pixels, image.summary.mean, dtype=float)
        np.divide(centred, image.summary.sd, out=values, casting="same_kind")
        missing = np.isnan(values)
        stiff = _roughness(values, 8) > _SMOOTH_GROWTH * _roughness(values, 2)
        values[missing] = 0
        return cls(values, missing, Filler(missing, stiff=stiff, periodic=periodic))

    @property
    def seed(self) -> int:
        """Taken from the image, so that the probes' errors average out over a set with one mask."""
        return int(np.count_nonzero(self.values > 0))


def _roughness(values: np.ndarray, lag: int) -> float:
    """The mean squared difference of valid pixels ``lag`` apart, along some rows and columns."""
    total, count = 0.0, 0
    for lines in (values, values.T):
        lines = lines[:: max(len(lines) // _SAMPLED_LINES, 1) | 1]
        squares = (lines[:, lag:] - lines[:, :-lag]) ** 2
        squares = squares[~np.isnan(squares)]
        total, count = total + _total(squares), count + squares.size
    return total / max(count, 1)


def _total(values: np.ndarray) -> float:
    return float(values.sum())


def _weights(window: Window, grid: Grid) -> np.ndarray:
    down, across = (taper(window, side).astype(np.float32) for side in grid.shape)
    return np.outer(down, across)


def _fit_plane(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted least-squares plane. Taking it out first keeps a tilt from kinking at a gap."""
    y, x = (np.vander(np.linspace(-1, 1, side), 3, increasing=True) for side in values.shape)
    moments, sums = (
        np.einsum("yi,yj->ij", y, np.einsum("yx,xj->yj", table, x))
        for table in (weights, weights * values)
    )
    y_power, x_power = np.array([0, 1, 0]), np.array([0, 0, 1])
    normal = moments[y_power[:, None] + y_power, x_power[:, None] + x_power]
    level, down, across = np.linalg.lstsq(normal, sums[y_power, x_power])[0]
    return level + down * y[:, 1:2] + across * x[:, 1]


def _variance_factor(transfer: Transfer, typical_weight: float) -> np.ndarray:
    """How many times the gaps raise the variance of each ring's log power.

    Coherence is the share of a ring's information that is left, but counts pixels by the window:
    ``typical_weight`` undoes that. Power moved from other bands, and the probes, add noise.
    """
    probe_noise = 0.7 * (1 - transfer.coherence) / transfer.draws
    lost = typical_weight / (transfer.coherence * transfer.own_share)
    return np.maximum(lost, 1) * (1 + probe_noise)


def _for_alpha(factor: np.ndarray, grid: Grid, band: Band) -> float:
    """The mean of a ring's ``factor``, by how much that ring adds to the variance of α."""
    frequency = rings_of(grid).frequency[band.rings] * grid.extent
    lever = np.log(frequency) - np.average(np.log(frequency), weights=1 / frequency)
    return float(np.average(factor[band.rings], weights=lever**2 / frequency**3))


def _unknown(image: Image, grid: Grid) -> Density:
    plane, flags = np.full(grid.plane_shape, np.nan), frozenset({"too_few_pixels"})
    return Density(grid, plane, image.summary.mean, image.summary.sd, flags)
