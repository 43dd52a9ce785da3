"""Random Fourier phases, and the split that keeps an image's borders out of them."""

from functools import lru_cache

import numpy as np
from scipy import fft

from natscene.core.errors import InputError
from natscene.core.kernels import kernel
from natscene.core.threads import thread_count

# Turns come from a table, which is many times as fast as a sine and cosine for each.
_TURNS = 4096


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
    periodic = fft.rfft2(pixels, workers=thread_count())
    periodic -= smooth
    return periodic, smooth


def randomise_phases(
    coefficients: np.ndarray, width: int, rng: np.random.Generator, *, amount: float = 1.0
) -> np.ndarray:
    """A copy of an ``rfft2`` with each phase turned by a uniform angle within ±``amount``·π.

    ``width`` is the image's. The mean and every amplitude are kept, and the inverse stays real.
    Generators in the same state give the same angles, in proportion to ``amount``.
    """
    if not 0 <= amount <= 1:
        raise InputError(f"amount must be from 0 to 1, not {amount}")
    height = len(coefficients)
    real_columns = [0] if width % 2 else [0, width // 2]
    real_rows = [0] if height % 2 else [0, height // 2]
    turns = _random_turns(coefficients.shape, real_columns, rng)
    table = _turn_table(amount, coefficients.dtype)
    turned = np.empty(coefficients.shape, coefficients.dtype)
    _turn(coefficients.ravel(), turns.ravel(), table, turned.ravel())
    # A coefficient that is its own conjugate can only change sign.
    for row in real_rows:
        for column in real_columns:
            flips = (row or column) and table[turns[row, column] % _TURNS].real < 0
            turned[row, column] = coefficients[row, column] * (-1 if flips else 1)
    return turned


def _random_turns(
    shape: tuple[int, ...], real_columns: list[int], rng: np.random.Generator
) -> np.ndarray:
    """Indices into the table, opposite for the conjugate pairs that lie in ``real_columns``."""
    height, count = shape[0], shape[0] * shape[1]
    words = rng.integers(1 << 64, size=-(-count // 4), dtype=np.uint64)
    turns = words.view(np.uint16)[:count].reshape(shape)
    for column in real_columns:
        turns[: height // 2 : -1, column] = ~turns[1 : (height + 1) // 2, column]
    return turns


@lru_cache(maxsize=8)
def _turn_table(amount: float, dtype: np.dtype) -> np.ndarray:
    """Unit complex numbers at even steps; reversed, they are their conjugates."""
    angles = amount * np.pi * (2 * np.arange(_TURNS) + 1 - _TURNS) / _TURNS
    return np.exp(1j * angles).astype(dtype)


@kernel
def _turn(coefficients: np.ndarray, turns: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for index in range(out.size):
        out[index] = coefficients[index] * table[turns[index] & (_TURNS - 1)]


def to_pixels(coefficients: np.ndarray, width: int) -> np.ndarray:
    """The inverse of ``rfft2``. It overwrites ``coefficients``, which saves a copy of them."""
    workers = thread_count()
    columns_done = fft.ifft(coefficients, axis=0, overwrite_x=True, workers=workers)
    return fft.irfft(columns_done, width, axis=1, workers=workers)
