"""The generative model of 2000 §5: a cascade of wavelet coefficients."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.randomness import as_generator
from natscene.core.results import Result
from natscene.core.summary import summarise
from natscene.multiscale.log_poisson import rho_model
from natscene.multiscale.options import check_orders
from natscene.synth.levels import Reach, check_levels, choose_levels, rescale, set_levels
from natscene.synth.multipliers import check_cascade
from natscene.synth.quadtree import cascade_levels
from natscene.synth.shapes import MAX_PIXELS, Shape, as_shape
from natscene.synth.wavelet.summation import wavelet_sum


def wavelet_cascade(
    shape: Shape,
    *,
    beta: float = 0.4,
    d_inf: float = 1.0,
    H: float = 1.0,
    mean: float | None = None,
    rms_contrast: float | None = None,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """An image from the 2000 paper's generator, as written.

    Its contrast is ``Σ γ[j, k] Ψ(2^j x − k)`` over levels ``j = 0..N`` (eq. 25), where Ψ is the
    Laplacian of a Gaussian of σ = 1. Each coefficient is its parent's times ``2^−H`` times a
    log-Poisson multiplier (eq. 26). Nothing wraps round.

    The image does not measure the ``beta`` that it was made with; `intermittent` does.

    Parameters
    ----------
    shape
        The side in pixels, or ``(height, width)``. Anything but a square power of two keeps the
        wavelets of the next larger such cascade that are centred in its top-left corner.
    beta
        The strength of one modulation, from 0 to 1.
    d_inf
        The dimension of the most singular set, from 0 to 2.
    H
        From −1 to 2; the paper has 1. The spectral exponent is about ``2 + 2H + τ₂``.
    mean, rms_contrast
        The levels of the result. Unless given, they are chosen so that it lies in [0, 1].
    rng
        A seed or generator. One seed gives related images for all other parameters.

    Returns
    -------
    numpy.ndarray
        Float64: eq. 25 times a positive number, plus a constant.
    """
    _check(beta, d_inf, H)
    check_levels(mean, rms_contrast)
    contrast = wavelet_contrast(as_shape(shape), as_generator(rng), beta, d_inf, H)
    return set_levels(contrast, mean=mean, rms_contrast=rms_contrast)


def wavelet_catalogue(
    shape: Shape = 256,
    *,
    betas: Sequence[float] = (0.0, 0.25, 0.5, 0.75),
    d_infs: Sequence[float] = (2.0, 1.5, 1.0, 0.5),
    H: float = 1.0,
    mean: float | None = None,
    rms_contrast: float | None = None,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """Wavelet cascades from one set of random numbers, as in 2000 Table 3.

    Images of one ``d_inf`` have the same modulations at every site, and lowering ``d_inf`` only
    adds modulations. All have the same mean and contrast. See `wavelet_cascade` for the rest.

    Returns
    -------
    numpy.ndarray
        Float64, indexed ``[beta, d_inf, row, column]``.
    """
    shape = as_shape(shape)
    if np.ndim(betas) != 1 or np.ndim(d_infs) != 1 or min(len(betas), len(d_infs)) == 0:
        raise InputError("betas and d_infs must each list at least one number")
    if len(betas) * len(d_infs) * math.prod(shape) > MAX_PIXELS:
        raise InputError(f"the catalogue is past the limit of {MAX_PIXELS:,} pixels in all")
    pairs = [(beta, d_inf) for beta in betas for d_inf in d_infs]
    for pair in pairs:
        _check(*pair, H)
    check_levels(mean, rms_contrast)
    generator = as_generator(rng)
    start = generator.bit_generator.state
    images = np.empty((len(pairs), *shape))
    for image, pair in zip(images, pairs, strict=True):
        generator.bit_generator.state = start
        image[:] = wavelet_contrast(shape, generator, *pair, H)
    summaries = [summarise(image) for image in images]
    reach = Reach.widest(map(Reach.of, summaries))
    levels = choose_levels(reach, mean=mean, rms_contrast=rms_contrast)
    for image, summary in zip(images, summaries, strict=True):
        rescale(image, summary, levels)
    return images.reshape(len(betas), len(d_infs), *shape)


@dataclass(frozen=True, eq=False, repr=False)
class WaveletExponents(Result):
    """What theory predicts for a wavelet cascade. Measured values differ."""

    _shown = ("beta", "d_inf", "H", "alpha", "orders", "tau_contrast", "tau")

    beta: float
    d_inf: float
    H: float
    orders: np.ndarray
    tau_contrast: np.ndarray
    """``τ_p^C = pH − log₂⟨α^p⟩``, of the wavelet projections (2000 eq. 28, 29)."""
    tau: np.ndarray
    """``τ_p = τ_p^C − p``, of the gradient (eq. 30)."""
    alpha: float
    """``2 + τ_2^C``, of the power spectrum."""


def wavelet_exponents(
    *, beta: float = 0.4, d_inf: float = 1.0, H: float = 1.0, orders: ArrayLike | None = None
) -> WaveletExponents:
    """The exponents that 2000 eq. 28 to 30 predict for `wavelet_cascade` with these parameters."""
    _check(beta, d_inf, H)
    powers = check_orders(orders)
    tau2 = -(2 - d_inf) * (1 - beta) ** 2
    of_multipliers = tau2 * rho_model(powers, beta) if tau2 else np.zeros_like(powers)
    tau_contrast = powers * H + of_multipliers
    return WaveletExponents(
        beta, d_inf, H, powers, tau_contrast, tau_contrast - powers, alpha=2 + 2 * H + tau2
    )


def _check(beta: float, d_inf: float, H: float) -> None:
    check_cascade(beta, d_inf)
    if not -1 <= H <= 2:
        raise InputError(f"H must be from -1 to 2, not {H}")


def wavelet_contrast(
    shape: tuple[int, int], rng: np.random.Generator, beta: float, d_inf: float, H: float
) -> np.ndarray:
    """Eq. 25 in its own units, with a first coefficient of 1."""
    return wavelet_sum(cascade_levels(shape, rng, beta=beta, d_inf=d_inf, gain=2.0**-H))
