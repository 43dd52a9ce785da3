"""A new random image with the statistics of a photograph."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from natscene.core.errors import InputError
from natscene.core.summary import summarise
from natscene.image import MIN_SIDE, Image, ImageLike, as_image
from natscene.spectral.gaps import restore_spectrum
from natscene.spectral.periodic import periodic_transform
from natscene.synth.levels import HEADROOM, Reach, check_levels, set_levels
from natscene.synth.shapes import Shape, as_shape
from natscene.synth.steering.canvases import (
    AmplitudeCanvas,
    Canvas,
    PowerLawCanvas,
    RectifiedCanvas,
)
from natscene.synth.steering.search import Search, draw_seed
from natscene.synth.steering.targets import LIKE_TOLERANCES, Draft, OutOfReachError, Statistics


def like(
    image: ImageLike,
    *,
    shape: Shape | None = None,
    spectrum: Literal["alpha", "full"] = "alpha",
    mean: float | None = None,
    rms_contrast: float | None = None,
    strict: bool = True,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """A random texture with the α, β, τ₂ and r.m.s. contrast of ``image``.

    With their defaults, `natscene.spectrum` and `natscene.multiscaling` measure α and β within
    0.05 of the image's and τ₂ within 0.03. The contrast is exact, and no pixel is negative.

    Parameters
    ----------
    image
        An `Image` or a 2-D array. It may have gaps; the result has none, and square pixels.
    shape
        ``(height, width)`` or the side of a square; by default the image's.
    spectrum
        ``"alpha"`` gives an isotropic power law. ``"full"`` gives every Fourier amplitude of the
        image's periodic component, times one factor, with a median error of at most 2%.
    mean
        By default 0.5, or as much lower as keeps the result in [0, 1].
    rms_contrast
        SD / mean, in place of the image's. A field that takes both signs has none, and by
        default gets 0.15, or as much less as leaves no pixel negative.
    strict
        If false, return the nearest image found instead of raising `OutOfReachError`. With
        ``"full"`` it may then have less contrast.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    numpy.ndarray

    Raises
    ------
    OutOfReachError
        If no image within the tolerances was found. Its ``nearest`` is what the best measured.
    InputError
        If α, β or τ₂ is undefined for ``image``.
    """
    check_levels(mean, rms_contrast)
    if spectrum not in ("alpha", "full"):
        raise InputError(f'spectrum must be "alpha" or "full", not {spectrum!r}')
    image = as_image(image)
    shape = image.shape if shape is None else as_shape(shape, min_side=MIN_SIDE)
    if spectrum == "full" and shape != image.shape:
        raise InputError(f'spectrum="full" needs the shape of the image, {image.shape}')
    if rms_contrast is None and image.summary.low >= 0:
        rms_contrast = image.summary.sd / image.summary.mean
    wanted = _defined_statistics(image)
    make_canvas = _canvas_maker(image, wanted.alpha, rms_contrast, full=spectrum == "full")
    draft = Search(shape, wanted, LIKE_TOLERANCES, make_canvas).run(draw_seed(rng))
    if strict and draft.miss > 1:
        raise OutOfReachError(_refusal(wanted, draft), wanted, draft.measured)
    pixels = draft.pixels.astype(np.float64)
    if rms_contrast is not None:  # Lower only for a draft that missed.
        rms_contrast = min(rms_contrast, HEADROOM / Reach.of(summarise(pixels)).below)
    return set_levels(pixels, mean=mean, rms_contrast=rms_contrast)


def _defined_statistics(image: Image) -> Statistics:
    wanted = Statistics.of(image)
    undefined = [name for name in LIKE_TOLERANCES if not math.isfinite(getattr(wanted, name))]
    if undefined:
        raise InputError(f"the image has no {' or '.join(undefined)} to match: it is undefined")
    return wanted


def _canvas_maker(
    image: Image, alpha: float, contrast: float | None, *, full: bool
) -> Callable[[np.ndarray], Canvas]:
    if full:
        depth = math.inf if contrast is None else 1 / contrast
        return partial(AmplitudeCanvas, amplitudes=_amplitudes(image), depth=depth)
    if contrast is None:
        return partial(PowerLawCanvas, alpha=alpha)
    return partial(RectifiedCanvas, alpha=alpha, contrast=contrast)


def _amplitudes(image: Image) -> np.ndarray:
    """Of the periodic component: the cross that borders leave would come out as streaks."""
    standard = (restore_spectrum(image) - image.summary.mean) / image.summary.sd
    return np.abs(periodic_transform(standard)) / math.sqrt(standard.size)


def _refusal(wanted: Statistics, draft: Draft) -> str:
    nearest = draft.measured.describe(LIKE_TOLERANCES)
    if draft.flaw > 1:
        nearest += ", but not the amplitudes at that contrast; a lower rms_contrast would help"
    return (
        f"the image is out of reach: it has {wanted.describe(LIKE_TOLERANCES)}, "
        f"and the nearest that was found has {nearest}"
    )
