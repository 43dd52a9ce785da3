"""Random Fourier phases, and the split that keeps an image's borders out of them."""

from functools import lru_cache

import numpy as np
from scipy import fft

from natscene.core.errors import InputError
from natscene.core.kernels import kernel
from natscene.core.threads import thread_count

# Turns come from a table, which is many times as fast as a sine and cosine for each.
_TURNS = 4096
_THREADED_SIZE = 1 << 16  # Below this, waking threads costs more than they save.


def smooth_coefficients(pixels: np.ndarray) -> np.ndarray:
    """``rfft2`` of the smooth component of Moisan's (2011) periodic + smooth decomposition.

    It has zero mean, and its periodic Laplacian is the image's jump across opposite borders.
    Those jumps fill two rows and two columns, so 1-D transforms are enough.
    """
    height, width = pixels.shape
    precision = np.result_type(pixels.dtype, np.complex64)
    turn_y = np.exp(2j * np.pi * fft.fftfreq(height))
    turn_x = np.exp(2j * np.pi * fft.rfftfreq(width))
    jumps_y, jumps_x = fft.rfft(pixels[-1] - pixels[0]), fft.fft(pixels[:, -1] - pixels[:, 0])
    smooth = np.empty((height, width // 2 + 1), precision)
    _solve_poisson(jumps_y.astype(complex), jumps_x.astype(complex), 1 - turn_y, 1 - turn_x, smooth)
    return smooth


@kernel
def _solve_poisson(
    jumps_y: np.ndarray,
    jumps_x: np.ndarray,
    step_y: np.ndarray,
    step_x: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            source = jumps_y[column] * step_y[row] + jumps_x[row] * step_x[column]
            out[row, column] = source * (-0.5 / (step_y[row].real + step_x[column].real))
    out[0, 0] = 0


def periodic_coefficients(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``rfft2`` of the periodic and of the smooth component of float pixels without gaps.

    The two add up to the image's. The periodic one has its mean and detail, without the cross
    that its borders leave in the spectrum.
    """
    smooth = smooth_coefficients(pixels)
    periodic = to_coefficients(pixels)
    periodic -= smooth
    return periodic, smooth


def randomise_phases(
    coefficients: np.ndarray,
    width: int,
    rng: np.random.Generator,
    *,
    amount: float = 1.0,
    draws: int | None = None,
) -> np.ndarray:
    """A copy of an ``rfft2`` with each phase turned by a uniform angle within ±``amount``·π.

    ``width`` is the image's. The mean and every amplitude are kept, and the inverse stays real.
    Generators in the same state give the same angles, in proportion to ``amount``.
    ``draws`` asks for a stack of independent copies.
    """
    if not 0 <= amount <= 1:
        raise InputError(f"amount must be from 0 to 1, not {amount}")
    height, count = len(coefficients), draws or 1
    turned = np.empty((count, *coefficients.shape), coefficients.dtype)
    words = rng.integers(1 << 64, size=-(-turned.size // 4), dtype=np.uint64)
    turns = words.view(np.uint16)[: turned.size].reshape(turned.shape)
    rows, columns = _own_opposites(height), _own_opposites(width)
    turns[:, : height // 2 : -1, columns] = ~turns[:, 1 : (height + 1) // 2, columns]
    table = _turn_table(amount, coefficients.dtype)
    _turn(coefficients.ravel(), turns.reshape(count, -1), table, turned.reshape(count, -1))
    # A coefficient that is its own conjugate can only change sign.
    signs = np.sign(table[turns[:, rows, columns] % _TURNS].real)
    signs[:, 0, 0] = 1
    turned[:, rows, columns] = coefficients[rows, columns] * signs
    return turned if draws else turned[0]


def _own_opposites(length: int) -> slice:
    """The frequencies of one axis that equal their negatives: zero, and Nyquist if it is there."""
    return slice(0, 1) if length % 2 else slice(0, None, length // 2)


@lru_cache(maxsize=8)
def _turn_table(amount: float, dtype: np.dtype) -> np.ndarray:
    """Unit complex numbers at even steps; reversed, they are their conjugates."""
    angles = amount * np.pi * (2 * np.arange(_TURNS) + 1 - _TURNS) / _TURNS
    return np.exp(1j * angles).astype(dtype)


@kernel
def _turn(coefficients: np.ndarray, turns: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for draw in range(len(out)):
        for index in range(coefficients.size):
            out[draw, index] = coefficients[index] * table[turns[draw, index] & (_TURNS - 1)]


def to_coefficients(pixels: np.ndarray, *, norm: str = "backward") -> np.ndarray:
    """``rfft2`` over the last two axes."""
    return fft.rfft2(pixels, norm=norm, workers=_workers(pixels))


def to_pixels(coefficients: np.ndarray, width: int, *, norm: str = "backward") -> np.ndarray:
    """The inverse of ``rfft2``. It overwrites ``coefficients``, which saves a copy of them."""
    workers = _workers(coefficients)
    columns_done = fft.ifft(coefficients, axis=-2, norm=norm, overwrite_x=True, workers=workers)
    return fft.irfft(columns_done, width, axis=-1, norm=norm, workers=workers)


def _workers(array: np.ndarray) -> int:
    return thread_count() if array.size >= _THREADED_SIZE else 1
