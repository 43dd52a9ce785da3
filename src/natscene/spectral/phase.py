"""Random Fourier phases."""

from functools import lru_cache

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel

# Turns come from a table, which is many times as fast as a sine and cosine for each.
_TURNS = 4096


def randomise_phases(
    coefficients: np.ndarray,
    width: int,
    rng: np.random.Generator,
    *,
    amount: float = 1.0,
    less: float = 0.0,
    draws: int = 1,
) -> np.ndarray:
    """A stack of copies of an ``rfft2``, each phase turned by a uniform angle in ±``amount``·π.

    ``width`` is the image's. The mean and every amplitude are kept, and the inverse stays real.
    Generators in the same state give the same angles, in proportion to ``amount``.
    ``less`` times the coefficients themselves is then taken from each copy.
    """
    if not 0 <= amount <= 1:
        raise InputError(f"amount must be from 0 to 1, not {amount}")
    turned = np.empty((draws, *coefficients.shape), coefficients.dtype)
    turns, table = draw_turns(rng, turned.size), turn_table(amount, less, turned.dtype)
    _turn(coefficients.ravel(), width, turns, table, float(less), turned.ravel())
    return turned


def draw_turns(rng: np.random.Generator, count: int) -> np.ndarray:
    """At least ``count`` uniform uint16, whose low bits are places in a `turn_table`."""
    words, source = -(-count // 4), rng.bit_generator
    if isinstance(source, np.random.PCG64):  # The same numbers sooner; others' may be 32 bits.
        return source.random_raw(words).view(np.uint16)
    return rng.integers(1 << 64, size=words, dtype=np.uint64).view(np.uint16)


@lru_cache(maxsize=8)
def turn_table(amount: float, less: float, dtype: np.dtype) -> np.ndarray:
    """Unit complex numbers at even steps, minus ``less``; reversed, they are their conjugates."""
    angles = amount * np.pi * (2 * np.arange(_TURNS) + 1 - _TURNS) / _TURNS
    return (np.exp(1j * angles) - less).astype(dtype)


@bare_kernel
def _turn(
    coefficients: np.ndarray,
    width: int,
    turns: np.ndarray,
    table: np.ndarray,
    less: float,
    out: np.ndarray,
) -> None:
    """The arrays are flat. Looking up and multiplying are apart, so that the second vectorises."""
    columns = width // 2 + 1
    height = coefficients.size // columns
    for start in range(0, out.size, coefficients.size):
        drawn, factors = turns[start:], out[start:]
        for index in range(coefficients.size):
            factors[index] = table[drawn[index] & (_TURNS - 1)]
        for column in range(0, 1 if width % 2 else columns, columns - 1):
            # These columns hold their own conjugates, and a real coefficient can only change sign.
            for row in range(height // 2 + 1):
                here, opposite = row * columns + column, -row % height * columns + column
                if here == opposite:
                    factors[here] = (1 if here == 0 or factors[here].real > -less else -1) - less
                factors[opposite] = np.conj(factors[here])
        for index in range(coefficients.size):
            factors[index] *= coefficients[index]
