"""Random Fourier phases."""

from functools import lru_cache

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import kernel
from natscene.core.rows import over_rows

# Turns come from a table, which is many times as fast as a sine and cosine for each.
_TURNS = 4096
_RUN = 1024  # Factors held at once.


def randomise_phases(
    coefficients: np.ndarray,
    width: int,
    rng: np.random.Generator,
    *,
    amount: float = 1.0,
    less: float = 0.0,
    draws: int = 1,
    overwrite: bool = False,
) -> np.ndarray:
    """A stack of copies of an ``rfft2``, each phase turned by a uniform angle in ±``amount``·π.

    ``width`` is the image's. The mean and every amplitude are kept, and the inverse stays real.
    Generators in the same state give the same angles, in proportion to ``amount``.
    ``less`` times the coefficients themselves is then taken from each copy.
    With ``overwrite``, there is one draw, and it takes the place of contiguous ``coefficients``.
    """
    if not 0 <= amount <= 1:
        raise InputError(f"amount must be from 0 to 1, not {amount}")
    shape, dtype = coefficients.shape, coefficients.dtype
    turned = coefficients[None] if overwrite else np.empty((draws, *shape), dtype)
    turns, table = draw_turns(rng, turned.size), turn_table(amount, less, dtype)
    over_rows(_turn, shape, coefficients.ravel(), width, turns, table, float(less), turned.ravel())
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


@kernel
def _turn(
    first: int,
    stop: int,
    coefficients: np.ndarray,
    width: int,
    turns: np.ndarray,
    table: np.ndarray,
    less: float,
    out: np.ndarray,
) -> None:
    """The arrays are flat. Looking up and multiplying are apart, so that the second vectorises."""
    columns = width // 2 + 1
    height, step = coefficients.size // columns, 1 + _RUN // columns
    factors = np.empty(step * columns, out.dtype)
    for start in range(0, out.size, coefficients.size):
        for top in range(first, stop, step):
            rows, at = min(step, stop - top), top * columns
            drawn, own, turned = turns[start + at :], coefficients[at:], out[start + at :]
            for index in range(rows * columns):
                factors[index] = table[drawn[index] & (_TURNS - 1)]
            # These columns hold their own conjugates, and a real coefficient can only change sign.
            for x in range(0, columns, (width + 1) // 2):
                for y in range(top, top + rows):
                    here = (y - top) * columns + x
                    if y == 0 or 2 * y == height:
                        is_kept = x + y == 0 or factors[here].real > -less
                        factors[here] = (1 if is_kept else -1) - less
                    elif 2 * y > height:
                        opposite = turns[start + (height - y) * columns + x]
                        factors[here] = np.conj(table[opposite & (_TURNS - 1)])
            for index in range(rows * columns):
                turned[index] = own[index] * factors[index]
