"""Fill the gaps, take the spectrum, then undo what the fill does to it."""

from dataclasses import dataclass, replace

import numpy as np

from natscene.core.errors import InputError
from natscene.image import MIN_SIDE, Image, as_image
from natscene.spectral.bands import Band
from natscene.spectral.density import Density, measure_density
from natscene.spectral.gaps.fill import Filler
from natscene.spectral.gaps.transfer import Transfer, measure_transfer
from natscene.spectral.grid import Grid
from natscene.spectral.phase import periodic_coefficients, to_pixels
from natscene.spectral.rings import ring_means, rings_of
from natscene.spectral.windows import Window, taper

# Squared differences grow by these factors from 2 to 8 pixels apart when α is about 2.3 and 2.9.
_ROUGH_AND_SMOOTH = (2.2, 4.0)
_SAMPLED_LINES = 128
_NEGLIGIBLE_SHARE = 2e-4  # Of the window's energy: gaps this small need no correction.
_FEWEST_PIXELS = MIN_SIDE**2 // 4
# Past this factor in any ring of the band, α is biased as well as vague; sooner in a sparse image.
_MOST_VARIANCE_FACTOR, _MOST_IF_SPARSE, _SPARSE = 16, 8, 0.15
_TOO_FEW = frozenset({"too_few_pixels"})
_ROUNDING = 1e-12  # What is left of a perfect plane, in standard deviations.


def fill_gaps(image: Image) -> np.ndarray:
    """The pixels in float64, with the gaps filled smoothly and the rest unchanged."""
    if not image.has_gaps:
        return np.array(image, dtype=float)
    field = _Field.of(image)
    filled = field.mean + field.scale * field.filler.fill(field.values).astype(float)
    return np.where(field.missing, filled, image.pixels)


def restore_spectrum(image: Image) -> np.ndarray:
    """The filled image, filtered to have the power spectrum that it would have without gaps.

    It is a source of Fourier amplitudes; its valid pixels are not the image's.
    """
    if not image.has_gaps:
        return fill_gaps(image)
    if image.summary.count < _FEWEST_PIXELS:
        raise InputError(f"only {image.summary.count} pixels are valid: too few for a spectrum")
    field = _Field.of(image)
    filled = field.filler.fill(field.values)
    grid = Grid.of(image.shape, image.spacing, pad=False)
    plane = measure_density(as_image(filled), grid, window="hann").plane
    transfer = measure_transfer(filled, plane, grid, field.filler, _weights("hann", grid))
    amplitude = np.sqrt(transfer.gain.T)
    amplitude[0, 0] = 1
    # Filtered, the jump across the borders would ring.
    periodic, smooth = periodic_coefficients(filled.astype(float))
    restored = to_pixels(periodic * amplitude + smooth, image.shape[1])
    return field.mean + field.scale * restored


def gap_density(
    image: Image, grid: Grid, band: Band, *, window: Window, detrend: bool = False
) -> Density:
    """An estimate of the density that ``image`` would have without its gaps.

    Where they leave too little for α, it is flagged ``too_few_pixels``; where too little even for
    the contrasts, the plane is NaN.
    """
    if image.summary.count < _FEWEST_PIXELS:
        return _unknown(image, grid)
    weights = _weights(window, grid)
    field = _Field.of(image, periodic=window is None, detrend_under=weights if detrend else None)
    if not field.values.any():
        return Density(grid, np.zeros(grid.plane_shape), field.mean, image.summary.sd)
    filled = field.filler.fill(field.values)
    density = measure_density(as_image(filled), grid, window=window, detrend=detrend)
    seen = weights * ~field.missing
    mean = field.mean + field.scale * _total(field.values * seen) / _total(seen)
    density = replace(density, mean=mean, scale=field.scale * density.scale)
    (energy, peak), (seen_energy, seen_peak) = _energy(weights), _energy(seen)
    if seen_energy > (1 - _NEGLIGIBLE_SHARE) * energy:
        return density
    transfer = measure_transfer(filled, density.plane, grid, field.filler, weights)
    factor = _variance_factor(transfer, seen_peak / peak)
    plane = np.multiply(density.plane, transfer.gain, order="C", dtype=density.plane.dtype)
    density = replace(density, plane=plane, variance_factor=factor)
    most = _MOST_IF_SPARSE if image.valid_fraction < _SPARSE else _MOST_VARIANCE_FACTOR
    if factor[band.rings].max() < most:
        return density
    return (
        replace(density, flags=_TOO_FEW)
        if _keeps_contrast(density, band)
        else _unknown(image, grid)
    )


@dataclass(frozen=True)
class _Field:
    """An image as ``mean + scale · values``, zero in the gaps, and the fill that suits it."""

    mean: float
    scale: float
    values: np.ndarray
    missing: np.ndarray
    filler: Filler

    @classmethod
    def of(
        cls, image: Image, *, periodic: bool = False, detrend_under: np.ndarray | None = None
    ) -> "_Field":
        mean, scale = image.summary.mean, image.summary.sd
        values = np.subtract(image.pixels, mean, dtype=float, order="C")
        values /= scale or 1.0
        missing = np.isnan(values)
        np.copyto(values, 0, where=missing)
        if detrend_under is not None:
            offset, spread = _remove_plane(values, missing, detrend_under)
            mean, scale = mean + scale * offset, scale * spread
        values = values.astype(np.float32)
        near, far = (_roughness(values, missing, lag) for lag in (2, 8))
        stiffness = float(np.interp(far / (near or 1), _ROUGH_AND_SMOOTH, (0, 1)))
        filler = Filler(missing, stiffness=stiffness, periodic=periodic)
        return cls(mean, scale, values, missing, filler)


def _roughness(values: np.ndarray, missing: np.ndarray, lag: int) -> float:
    """The mean squared difference of valid pixels ``lag`` apart, along some rows and columns."""
    total, count = 0.0, 0
    for lines, gaps in ((values, missing), (values.T, missing.T)):
        step = len(lines) // _SAMPLED_LINES | 1
        is_valid = ~(gaps[::step, lag:] | gaps[::step, :-lag])
        total += _total((lines[::step, lag:] - lines[::step, :-lag]) ** 2 * is_valid)
        count += int(np.count_nonzero(is_valid))
    return total / max(count, 1)


def _total(values: np.ndarray) -> float:
    return float(values.sum())


def _energy(weights: np.ndarray) -> tuple[float, float]:
    """``Σw²``, and the typical ``w²`` of the pixels that carry it."""
    squares = np.square(weights, dtype=float)
    energy = _total(squares)
    return energy, float(np.einsum("yx,yx->", squares, squares)) / energy


def _weights(window: Window, grid: Grid) -> np.ndarray:
    down, across = (taper(window, side).astype(np.float32) for side in grid.shape)
    return np.outer(down, across)


def _remove_plane(
    values: np.ndarray, missing: np.ndarray, window: np.ndarray
) -> tuple[float, float]:
    """Take out the best plane and rescale, in place, so that a tilt cannot kink at a gap.

    Returns the plane's mean over the valid pixels under the window, and the old size of 1.
    """
    weights = window.astype(float) * ~missing
    y, x = (np.vander(np.linspace(-1, 1, side), 3, increasing=True) for side in values.shape)
    moments, sums = (
        np.einsum("yi,yj->ij", y, np.einsum("yx,xj->yj", table, x))
        for table in (weights, weights * values)
    )
    y_power, x_power = np.array([0, 1, 0]), np.array([0, 0, 1])
    normal = moments[y_power[:, None] + y_power, x_power[:, None] + x_power]
    level, down, across = np.linalg.lstsq(normal, sums[y_power, x_power])[0]
    values -= level + down * y[:, 1:2] + across * x[:, 1]
    np.copyto(values, 0, where=missing)
    spread = float(np.abs(values).max())
    values *= 1 / spread if spread > _ROUNDING else 0
    return float(sums[0, 0] / moments[0, 0]), spread


def _variance_factor(transfer: Transfer, typical_weight: float) -> np.ndarray:
    """How many times the gaps raise the variance of each ring's log power.

    Coherence is the share of a ring's information that is left, but counts pixels by the window:
    ``typical_weight`` undoes that. Power moved from other bands, and the probes, add noise.
    """
    probe_noise = 0.7 * (1 - transfer.coherence) / transfer.draws
    lost = typical_weight / (transfer.coherence * transfer.own_share)
    return np.maximum(lost, 1) * (1 + probe_noise)


def _keeps_contrast(density: Density, band: Band) -> bool:
    """Whether the rings that hold the power are well known, as a grating's is in its gaps."""
    rings = rings_of(density.grid)
    power = (ring_means(density.plane, density.grid) * rings.counts)[band.rings]
    information = 1 / np.asarray(density.variance_factor)[band.rings]
    weightings = power, power * rings.index[band.rings] ** 2
    return all((information * each).sum() > each.sum() / 4 for each in weightings)


def _unknown(image: Image, grid: Grid) -> Density:
    plane = np.full(grid.plane_shape, np.nan)
    return Density(grid, plane, image.summary.mean, image.summary.sd, _TOO_FEW)
