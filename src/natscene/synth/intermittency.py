"""Textures whose measured α, β and D∞ are the ones asked for."""

import math
from functools import partial

import numpy as np

from natscene.core.errors import InputError
from natscene.image import MIN_SIDE
from natscene.synth.levels import check_levels, set_levels
from natscene.synth.shapes import Shape, as_shape
from natscene.synth.steering.canvases import PowerLawCanvas
from natscene.synth.steering.reach import WORTH_TRYING, nearest_targets
from natscene.synth.steering.search import Search, draw_seed
from natscene.synth.steering.targets import (
    INTERMITTENT_TOLERANCES,
    Draft,
    OutOfReachError,
    Statistics,
)


def intermittent(
    shape: Shape,
    *,
    alpha: float = 2.0,
    beta: float = 0.4,
    d_inf: float = 1.0,
    mean: float | None = None,
    rms_contrast: float | None = None,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """A periodic texture with a power-law spectrum and log-Poisson multiscaling.

    With their defaults, `natscene.spectrum` and `natscene.multiscaling` measure it within 0.05 of
    ``alpha``, 0.03 of ``beta`` and 0.15 of ``d_inf``, and usually within a tenth of that. The
    exponents aimed at are ``τ_p = −(2 − D∞)·[(1 − β)·p − (1 − β^p)]`` (2000 eq. 11, 12, 18).

    Parameters
    ----------
    shape
        ``(height, width)``, or the side of a square; at least 32 pixels.
    alpha
        The exponent of power, ``P ∝ f^−α``.
    beta, d_inf
        The log-Poisson parameter, and the dimension of the most singular set. Lowering either
        gathers the detail into sparser clusters.
    mean, rms_contrast
        The image's exact mean and SD / mean, which change none of the three. Unless given they
        are 0.5 and 0.15, or as much lower as keeps the image in [0, 1]. Nothing is clipped.
    rng
        A seed or a NumPy generator. One seed gives the same layout for all targets.

    Returns
    -------
    numpy.ndarray

    Raises
    ------
    OutOfReachError
        If the target cannot be met. Its ``nearest`` can, with the same shape and seed.
    """
    shape = as_shape(shape, min_side=MIN_SIDE)
    check_levels(mean, rms_contrast)
    for name, value in (("alpha", alpha), ("beta", beta), ("d_inf", d_inf)):
        if not math.isfinite(value):
            raise InputError(f"{name} must be a finite number, not {value}")
    wanted, seed = Statistics.with_dimension(alpha, beta, d_inf), draw_seed(rng)
    if wanted in WORTH_TRYING and (draft := _attempt(shape, wanted, seed)).miss <= 1:
        return set_levels(draft.pixels.astype(np.float64), mean=mean, rms_contrast=rms_contrast)
    raise _refusal(shape, wanted, seed)


def _attempt(shape: tuple[int, int], wanted: Statistics, seed: int) -> Draft:
    make_canvas = partial(PowerLawCanvas, alpha=wanted.alpha)
    return Search(shape, wanted, INTERMITTENT_TOLERANCES, make_canvas).run(seed)


def _refusal(shape: tuple[int, int], wanted: Statistics, seed: int) -> InputError:
    """The nearest target is made before it is named."""
    refused = (
        f"{wanted.describe(INTERMITTENT_TOLERANCES)} is out of reach "
        f"at {shape[0]} x {shape[1]} pixels"
    )
    for nearest in nearest_targets(wanted):
        if _attempt(shape, nearest, seed).miss <= 1:
            advice = f"the nearest that can be had is {nearest.describe(INTERMITTENT_TOLERANCES)}"
            return OutOfReachError(f"{refused}; {advice}", wanted, nearest)
    return InputError(f"{refused}, and so is every target near it; ask for a larger image")
