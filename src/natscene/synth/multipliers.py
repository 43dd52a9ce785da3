"""Log-Poisson multipliers for one halving of scale (2000 eq. 6)."""

import math
from functools import lru_cache

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import inlined, kernel

_RUN = 1024  # Cells that are looked up at a time.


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
    _multiply(parents, *_tables(float(beta), float(d_inf), float(gain)), uniforms)
    return uniforms


@lru_cache(maxsize=32)
def _tables(beta: float, d_inf: float, gain: float) -> tuple[np.ndarray, np.ndarray]:
    """The CDF of n, and the multiplier of each n."""
    rate = 2 - d_inf
    mean = rate * math.log(2)
    counts = np.arange(1, 25 + 4 * math.ceil(mean))
    cdf = math.exp(-mean) * np.cumsum(np.cumprod(np.append(1, mean / counts)))
    cdf[-1] = np.inf
    return cdf, gain * 2 ** (rate * (1 - beta)) * beta ** np.arange(len(cdf))


@kernel
def _multiply(
    parents: np.ndarray, cdf: np.ndarray, multipliers: np.ndarray, cells: np.ndarray
) -> None:
    height, width = cells.shape
    count = max(1, _RUN // width)
    factors, flat = np.empty(count * width), cells.reshape(cells.size)
    for top in range(0, height, count):
        _look_up(flat[top * width : (top + count) * width], cdf, multipliers, factors)
        for y in range(top, min(top + count, height)):
            above, own, row = parents[y >> 1], factors[(y - top) * width :], cells[y]
            for x in range(width // 2):
                row[2 * x], row[2 * x + 1] = above[x] * own[2 * x], above[x] * own[2 * x + 1]
            row[-1] = above[-1] * own[width - 1]


@inlined
def _look_up(
    uniforms: np.ndarray, cdf: np.ndarray, multipliers: np.ndarray, out: np.ndarray
) -> None:
    """One pass for each n that occurs: unlike a search for each cell, it runs on whole vectors."""
    reached, count, step = 1, 0, 0.0
    while reached:
        reached, multiplier, next_step = 0, multipliers[count], cdf[count]
        for index in range(uniforms.size):
            if uniforms[index] >= step:
                out[index] = multiplier
            reached |= uniforms[index] >= next_step
        count, step = count + 1, next_step
