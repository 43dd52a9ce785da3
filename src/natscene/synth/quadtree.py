"""The bare product of log-Poisson multipliers on a quadtree."""

from collections.abc import Iterator

import numpy as np

from natscene.core.randomness import as_generator
from natscene.synth.multipliers import check_cascade, multiply_down
from natscene.synth.shapes import Shape, as_shape


def multiplicative_cascade(
    shape: Shape,
    *,
    beta: float = 0.5,
    d_inf: float = 1.0,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """A positive field whose scaling exponents are known exactly.

    Each halving of scale multiplies a cell by ``2^Δ · βⁿ``, with ``n ~ Poisson(s̄ ln 2)``,
    ``s̄ = 2 − D∞`` and ``Δ = s̄(1 − β)`` (2000 eq. 6). Its ``"values"`` variable therefore has
    ``τ_p = −s̄(1 − β)² ρ_β(p)`` (eq. 12).

    Parameters
    ----------
    shape
        The side in pixels, or ``(height, width)``. Anything but a square power of two is the
        top-left corner of the next larger such cascade, and has the same exponents.
    beta
        The strength of one modulation, from 0 to 1.
    d_inf
        The dimension of the most singular set, from 0 to 2.
    rng
        A seed or generator. One seed gives related fields for all ``beta`` and ``d_inf``.

    Returns
    -------
    numpy.ndarray
        Float64, with expected value 1.
    """
    check_cascade(beta, d_inf)
    *_, finest = cascade_levels(as_shape(shape), as_generator(rng), beta=beta, d_inf=d_inf)
    return finest


def cascade_levels(
    shape: tuple[int, int],
    rng: np.random.Generator,
    *,
    beta: float,
    d_inf: float,
    gain: float = 1.0,
) -> Iterator[np.ndarray]:
    """The cells of levels 0 to N that cover ``shape``: 1, then scaled by ``gain`` at each step."""
    level = np.ones((1, 1))
    yield level
    for halvings in reversed(range((max(shape) - 1).bit_length())):
        uniforms = rng.random((-(-shape[0] >> halvings), -(-shape[1] >> halvings)))
        level = multiply_down(level, uniforms, beta=beta, d_inf=d_inf, gain=gain)
        yield level
