"""Phase scrambling."""

import copy

import numpy as np

from natscene.core.randomness import as_generator
from natscene.image import Image, ImageLike
from natscene.spectral.fourier import to_coefficients, to_pixels
from natscene.spectral.gaps import restore_spectrum
from natscene.spectral.members import has_contrast
from natscene.spectral.periodic import periodic_transform
from natscene.spectral.phase import randomise_phases
from natscene.synth.layers import Layers, luminance_with_gaps, split
from natscene.synth.levels import check_levels, choose_levels, preferred_levels, rescale

# The largest mean step across a border, over that of the steps beside it. Squared steps would let
# one bright speck decide.
_SEAMLESS = 1.6


def scramble(
    image: ImageLike | Layers,
    *,
    amount: float = 1.0,
    periodic: bool | None = None,
    mean: float | None = None,
    rms_contrast: float | None = None,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """``image`` with each Fourier phase turned by a random angle within ±``amount``·π.

    The step between a photograph's opposite borders puts a cross in its spectrum, which plain
    scrambling turns into streaks. So only its periodic component is scrambled (Moisan 2011), and
    the smooth one fades out with ``amount``.

    Parameters
    ----------
    image
        An `Image`, a 2-D array, or linear floats with channels last. All channels are turned by
        the same angles. Missing and transparent pixels are left out, and stay as they are.
    amount
        From 0, the image itself, to 1. One seed gives a smooth series over ``amount``.
    periodic
        If true, the borders are taken to join and every Fourier amplitude is kept, even if values
        then leave [0, 1]. By default it is true where the borders do join.
    mean, rms_contrast
        By default the image's own, lowered as far as it takes to lie in [0, 1]; a field that is
        periodic or signed (negative values, and a mean under its SD) keeps them. Luminance is
        never clipped; a colour that a display could not show loses saturation.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    numpy.ndarray
        Float64, in the layout of ``image``.
    """
    check_levels(mean, rms_contrast)
    layers = split(image)
    if periodic is None:
        periodic = _is_seamless(layers.luminance)
    pixels = _scramble_layers(layers, amount, periodic, as_generator(rng))
    own, keeps_levels = layers.luminance.summary, mean is None and rms_contrast is None
    is_light = has_contrast(layers.luminance)
    is_intact = amount == 0 and (not is_light or (own.low >= 0 and own.high <= 1))
    if keeps_levels and (is_intact or (periodic and not layers.luminance.has_gaps)):
        return pixels
    scrambled = split(pixels)
    if keeps_levels and not is_light:  # A signed field is no stimulus: it keeps its units.
        return scrambled.with_moments(own.mean, own.sd)
    preferred = preferred_levels([own])
    levels = choose_levels(
        scrambled.reach(), mean=mean, rms_contrast=rms_contrast, preferred=preferred
    )
    if layers.rgb is not None:
        return scrambled.at_levels(levels)
    grey = rescale(luminance_with_gaps(pixels), scrambled.luminance.summary, levels)
    return scrambled.joined(grey[..., None], background=levels.mean)


def _scramble_layers(
    layers: Layers, amount: float, periodic: bool, rng: np.random.Generator
) -> np.ndarray:
    """The scrambled image, before any change of its levels."""
    channels = layers.channels()
    generators = [*(copy.deepcopy(rng) for _ in channels[1:]), rng]
    planes = [
        _scramble_plane(channel, amount, periodic, generator)
        for channel, generator in zip(channels, generators, strict=True)
    ]
    stacked = planes[0][..., None] if layers.rgb is None else np.dstack(planes)
    return layers.joined(stacked, background=layers.luminance.summary.mean)


def _scramble_plane(
    image: Image, amount: float, periodic: bool, rng: np.random.Generator
) -> np.ndarray:
    if amount == 0 or image.summary.low == image.summary.high:
        return np.array(image.pixels, np.float64, order="C")
    pixels = restore_spectrum(image) if image.has_gaps else np.asarray(image.pixels, np.float64)
    transform, width = to_coefficients if periodic else periodic_transform, image.shape[1]
    # The smooth component is the image less the periodic one.
    smooth = 0 if periodic else 1 - amount
    waves = transform(pixels)
    randomise_phases(waves, width, rng, amount=amount, less=smooth, overwrite=True)
    scrambled = to_pixels(waves, width)
    if smooth:
        scrambled += smooth * pixels
    if image.has_gaps:
        scrambled[np.isnan(image.pixels)] = np.nan
    return scrambled


def _is_seamless(image: Image) -> bool:
    """Whether opposite borders join as smoothly as the lines beside them."""

    def joins(pixels: np.ndarray) -> bool:
        lines = pixels[[-2, -1, 0, 1]].astype(np.float64)
        before, across, after = np.abs(lines[1:] - lines[:-1]).mean(axis=1)
        return bool(across <= _SEAMLESS * (before + after) / 2)

    return not image.has_gaps and joins(image.pixels) and joins(image.pixels.T)
