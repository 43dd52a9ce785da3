"""Fill the gaps, take the spectrum, then undo what the fill does to it."""

from dataclasses import replace

import numpy as np

from natscene.core.errors import InputError
from natscene.image import MIN_SIDE, Image, as_image
from natscene.spectral.bands import Band
from natscene.spectral.density import Density, measure_density
from natscene.spectral.fourier import to_pixels
from natscene.spectral.gaps.bins import bins_of
from natscene.spectral.gaps.field import filled_field, look_through
from natscene.spectral.gaps.probes import Prober
from natscene.spectral.gaps.transfer import Transfer, measure_transfer
from natscene.spectral.grid import Grid
from natscene.spectral.periodic import periodic_transform
from natscene.spectral.rings import ring_means, rings_of
from natscene.spectral.windows import Window

_NEGLIGIBLE_SHARE = 2e-4  # Of the window's energy: gaps this small need no correction.
_FEWEST_PIXELS = MIN_SIDE**2 // 4
# Past this factor in any ring of the band, α is biased as well as vague; sooner in a sparse image.
_MOST_VARIANCE_FACTOR, _MOST_IF_SPARSE, _SPARSE = 16, 8, 0.15
_LEAST_KEPT = 0.8
_LEAST_WEIGHT = 0.005  # Below this, the window hides the valid pixels and shows only the fill.
_TOO_FEW = frozenset({"too_few_pixels"})


def fill_gaps(image: Image) -> np.ndarray:
    """The pixels in float64, with the gaps filled smoothly and the rest unchanged."""
    if not image.has_gaps:
        return np.array(image, dtype=float)
    scale, values, filler, waves = filled_field(image)
    filled = np.multiply(_with(values, waves), scale, dtype=float)
    filled += image.summary.mean
    np.copyto(filled, image.pixels, where=~filler.missing)
    return filled


def restore_spectrum(image: Image) -> np.ndarray:
    """The filled image, filtered to have the power spectrum that it would have without gaps.

    It is a source of Fourier amplitudes; its valid pixels are not the image's.
    """
    if not image.has_gaps:
        return fill_gaps(image)
    if image.summary.count < _FEWEST_PIXELS:
        raise InputError(f"only {image.summary.count} pixels are valid: too few for a spectrum")
    scale, filled, filler, waves = filled_field(image)
    grid = Grid.of(image.shape, image.spacing, pad=False)
    plane = measure_density(as_image(filled), grid, window="hann").plane
    gain = measure_transfer(plane, Prober(filled, grid, "hann", filler)).gain
    # Only the periodic component is filtered: the jump across the borders would ring.
    change = periodic_transform(filled)
    change *= (np.sqrt(gain) - 1).take(bins_of(grid).of_cell.T)
    change[0, 0] = 0
    return image.summary.mean + scale * _with(filled + to_pixels(change, image.shape[1]), waves)


def gap_density(
    image: Image, grid: Grid, band: Band, *, window: Window, detrend: bool = False
) -> Density:
    """An estimate of the density that ``image`` would have without its gaps.

    Where they leave too little for α, it is flagged ``too_few_pixels``; where too little even for
    the contrasts, the plane is NaN.
    """
    if image.summary.count < _FEWEST_PIXELS:
        return _unknown(image, grid)
    seen = look_through(image, window, detrend=detrend)
    if seen.typical_weight < _LEAST_WEIGHT:
        return _unknown(image, grid)
    scale, filled, filler, waves = filled_field(image, periodic=window is None, plane=seen.plane)
    if detrend and not filled.any():
        return Density(grid, np.zeros(grid.plane_shape), seen.mean, image.summary.sd)

    def density_of(values: np.ndarray) -> Density:
        density = measure_density(as_image(values), grid, window=window, detrend=detrend)
        return replace(density, mean=seen.mean, scale=scale * density.scale)

    density = density_of(_with(filled, waves))
    if seen.energy > 1 - _NEGLIGIBLE_SHARE:
        return density
    probed = density if waves is None else density_of(filled)
    prober = Prober(filled, grid, window, filler)
    del filled, waves  # The probes need the room.
    transfer = measure_transfer(probed.plane, prober)
    gain = transfer.gain if probed is density else _diluted(transfer.gain, probed, density)
    density.variance_factor = factor = _variance_factor(transfer, seen.typical_weight)
    most = _MOST_IF_SPARSE if image.valid_fraction < _SPARSE else _MOST_VARIANCE_FACTOR
    filled_power = None if factor[band.rings].max() < most else _band_powers(density, band)
    prober.bins.multiply(density.plane, gain)
    if filled_power is None:
        return density
    if _keeps_contrast(density, band, filled_power):
        return replace(density, flags=_TOO_FEW)
    return _unknown(image, grid)


def _with(values: np.ndarray, long_waves: np.ndarray | None) -> np.ndarray:
    return values if long_waves is None else values + long_waves


def _diluted(gain: np.ndarray, part: Density, whole: Density) -> np.ndarray:
    """The gain of ``whole``, of which only ``part`` went through the fill."""
    bins = bins_of(whole.grid)
    own, total = bins.sums(part.plane) * (part.scale / whole.scale) ** 2, bins.sums(whole.plane)
    return 1 + (gain - 1) * np.divide(own, total, out=np.ones_like(own), where=own < total)


def _variance_factor(transfer: Transfer, typical_weight: float) -> np.ndarray:
    """How many times the gaps raise the variance of each ring's log power.

    Coherence is the share of a ring's information that is left, but counts pixels by the window:
    ``typical_weight`` undoes that. Power moved from other bands, and the probes, add noise.
    """
    probe_noise = 0.7 * (1 - transfer.coherence) / transfer.draws
    lost = typical_weight / (transfer.coherence * transfer.own_share)
    return np.maximum(lost, 1) * (1 + probe_noise)


def _band_powers(density: Density, band: Band) -> np.ndarray:
    """What each ring of the band adds to the plain contrast, and to the whitened one."""
    rings = rings_of(density.grid)
    power = (ring_means(density.plane, density.grid) * rings.counts)[band.rings]
    return np.array([power, power * rings.index[band.rings] ** 2])


def _keeps_contrast(density: Density, band: Band, filled_power: np.ndarray) -> bool:
    """Whether the rings that hold the power are well known, as a grating's is in its gaps.

    A ring that the correction has emptied seems to hold none, so little may have been taken away.
    """
    power = _band_powers(density, band)
    known = (power / np.asarray(density.variance_factor)[band.rings]).sum(axis=1)
    total = power.sum(axis=1)
    return bool(np.all((known > total / 4) & (total > _LEAST_KEPT * filled_power.sum(axis=1))))


def _unknown(image: Image, grid: Grid) -> Density:
    plane = np.full(grid.plane_shape, np.nan)
    return Density(grid, plane, image.summary.mean, image.summary.sd, _TOO_FEW)
