"""Log-Poisson multipliers for one halving of scale (2000 eq. 6)."""

import math
from functools import lru_cache

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import kernel

_GUIDE_CELLS = 1024


def check_cascade(beta: float, d_inf: float) -> None:
    """Refuse parameters outside the model's admissible range."""
    if not 0 <= beta <= 1:
        raise InputError(f"beta must be from 0 to 1, not {beta}")
    if not 0 <= d_inf <= 2:
        raise InputError(f"d_inf must be from 0 to 2, not {d_inf}")


def multiply_down(
    parents: np.ndarray, uniforms: np.ndarray, *, beta: float, d_inf: float, gain: float = 1.0
) -> np.ndarray:
    """The next level of a quadtree: each child is its parent times ``gain · 2^Δ · βⁿ``.

    ``n`` is Poisson with mean ``s̄ ln 2``, where ``s̄ = 2 − D∞`` and ``Δ = s̄(1 − β)``, so the
    multiplier has mean 1. It is the inverse CDF of the child's number in ``uniforms``, so the
    same uniforms give related cascades for all parameters. The children take their place.
    """
    rate = 2 - d_inf
    cdf, guide = _poisson_cdf(rate * math.log(2))
    multipliers = gain * 2 ** (rate * (1 - beta)) * float(beta) ** np.arange(len(cdf))
    _multiply(parents, cdf, guide, multipliers, uniforms)
    return uniforms


@lru_cache(maxsize=8)
def _poisson_cdf(mean: float) -> tuple[np.ndarray, np.ndarray]:
    """The CDF, and for each cell of [0, 1) the count at which a search of it may start."""
    counts = np.arange(1, 25 + 4 * math.ceil(mean))
    cdf = math.exp(-mean) * np.cumsum(np.cumprod(np.append(1, mean / counts)))
    cdf[-1] = np.inf
    guide = np.searchsorted(cdf, np.arange(_GUIDE_CELLS) / _GUIDE_CELLS, side="right")
    return cdf, guide.astype(np.uint16)


@kernel
def _multiply(
    parents: np.ndarray,
    cdf: np.ndarray,
    guide: np.ndarray,
    multipliers: np.ndarray,
    cells: np.ndarray,
) -> None:
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            uniform = cells[row, column]
            count = np.uint64(guide[np.uint32(uniform * _GUIDE_CELLS)])
            while uniform >= cdf[count]:
                count += np.uint64(1)
            cells[row, column] = parents[row >> 1, column >> 1] * multipliers[count]
