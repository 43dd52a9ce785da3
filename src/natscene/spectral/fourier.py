"""An image to its Fourier coefficients and back, unpadded, in the layout of ``rfft2``.

SciPy's arguments (length, axis, norm, overwrite, workers) go by position, which is quicker.
A ``room`` is a spent array of the result's shape and type. A large result is written there, since
fresh memory can cost as much as the transform.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import fft

from natscene.core.kernels import bare_kernel
from natscene.core.threads import aligned_strips, map_threads, thread_count

_THREADED_SIZE = 1 << 17  # Up to this, waking threads costs more than they save.
_ONE_CALL_SIZE = 1 << 12  # Up to this, a second call costs more than the copy that one makes.
_LARGE_FACTOR = 100
_STRIP_PIXELS = 5 << 14


def to_coefficients(
    pixels: np.ndarray, *, norm: str = "backward", room: np.ndarray | None = None
) -> np.ndarray:
    """``rfft2`` of one image of floats."""
    if not _pairs_rows(pixels.shape[1]) and (room is None or pixels.size <= _THREADED_SIZE):
        return fft.rfftn(pixels, None, None, norm, False, _workers(pixels.size))
    halves = _new_halves(pixels.shape, pixels.dtype) if room is None else room
    return _by_strips(pixels.__getitem__, pixels.shape[1], norm, halves)


def made_coefficients(
    make: Callable[[int, int, np.ndarray], None], shape: tuple[int, int]
) -> np.ndarray:
    """``rfft2`` of the float64 rows that ``make(first, stop, out)`` writes.

    A large image is never whole: each strip is made where its spectrum will be, and transformed
    while it is in cache.
    """
    if shape[0] * shape[1] <= _THREADED_SIZE:
        pixels = np.empty(shape)
        make(0, shape[0], pixels)
        return to_coefficients(pixels)

    halves = _new_halves(shape, np.dtype(float))

    def rows_in(strip: slice) -> np.ndarray:
        pixels = np.ndarray((strip.stop - strip.start, shape[1]), float, halves[strip])
        make(strip.start, strip.stop, pixels)
        return pixels

    return _by_strips(rows_in, shape[1], "backward", halves)


def _new_halves(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    return np.empty((shape[0], shape[1] // 2 + 1), np.result_type(dtype, np.complex64))


def _by_strips(
    rows_of: Callable[[slice], np.ndarray], width: int, norm: str, halves: np.ndarray
) -> np.ndarray:
    def transform(strip: slice) -> None:
        rows = rows_of(strip)
        if not _pairs_rows(width):
            halves[strip] = fft.rfft(rows, None, -1, norm)
            return
        pairs = np.zeros((-(-len(rows) // 2), width), halves.dtype)
        pairs.real, pairs.imag[: len(rows) // 2] = rows[::2], rows[1::2]
        _split_pairs(fft.fft(pairs, None, -1, norm, True), halves[strip])

    map_threads(transform, aligned_strips(len(halves), width, _STRIP_PIXELS))
    return fft.fft(halves, None, 0, norm, True, _workers(len(halves) * width))


def to_pixels(
    coefficients: np.ndarray,
    width: int,
    *,
    norm: str = "backward",
    rows: slice = slice(None),
    room: np.ndarray | None = None,
) -> np.ndarray:
    """``rows`` of the inverse of ``rfft2`` over the last two axes. It may overwrite its input.

    With ``norm="forward"`` nothing is scaled, which is the quickest.
    """
    if coefficients.size <= _ONE_CALL_SIZE and coefficients.ndim == 2 and width % 2 == 0:
        return fft.irfftn(coefficients, None, None, norm, True, 1)[rows]
    columns_done = fft.ifft(coefficients, None, -2, norm, True, _workers(coefficients.size))
    return invert_rows(columns_done[..., rows, :], width, norm, room)


def invert_rows(
    halves: np.ndarray, width: int, norm: str, room: np.ndarray | None = None
) -> np.ndarray:
    """``irfft`` along the last axis."""
    if not _pairs_rows(width) and (room is None or halves.size <= _THREADED_SIZE):
        return fft.irfft(halves, width, -1, norm, False, _workers(halves.size))
    lines = np.ascontiguousarray(halves).reshape(-1, halves.shape[-1])
    pixels = np.empty((len(lines), width), lines.real.dtype) if room is None else room

    def invert(strip: slice) -> None:
        out = pixels[strip]
        if not _pairs_rows(width):
            out[:] = fft.irfft(lines[strip], width, -1, norm)
            return
        pairs = np.empty((-(-len(out) // 2), width), lines.dtype)
        _pair_rows(lines[strip], pairs)
        pairs = fft.ifft(pairs, None, -1, norm, True)
        out[::2], out[1::2] = pairs.real, pairs.imag[: len(out) // 2]

    map_threads(invert, aligned_strips(len(lines), width, _STRIP_PIXELS))
    return pixels.reshape(*halves.shape[:-1], width)


@lru_cache(maxsize=64)
def _pairs_rows(width: int) -> bool:
    """Whether two rows are to share each transform, as its real and imaginary parts.

    With a large prime factor, a real transform costs as much as a complex one.
    """
    for factor in range(2, _LARGE_FACTOR):
        while width % factor == 0:
            width //= factor
    return width > 1


@bare_kernel
def _split_pairs(pairs: np.ndarray, halves: np.ndarray) -> None:
    """The half spectra of the real and of the imaginary part of each pair."""
    width = pairs.shape[1]
    for y in range(len(halves)):
        pair, half = pairs[y // 2], halves[y]
        for u in range(half.size):
            a, b = pair[u], pair[np.uint64(width - u if u else 0)]
            if y % 2:
                half[u] = complex(0.5 * (a.imag + b.imag), 0.5 * (b.real - a.real))
            else:
                half[u] = complex(0.5 * (a.real + b.real), 0.5 * (a.imag - b.imag))


@bare_kernel
def _pair_rows(halves: np.ndarray, pairs: np.ndarray) -> None:
    """The whole spectrum of each even row plus i times the next; a last odd one pairs itself."""
    width = pairs.shape[1]
    for index in range(len(pairs)):
        first, second = halves[2 * index], halves[min(2 * index + 1, len(halves) - 1)]
        pair = pairs[index]
        for u in range(1, (width + 1) // 2):
            a, b = first[u], second[u]
            pair[u] = complex(a.real - b.imag, a.imag + b.real)
            pair[np.uint64(width - u)] = complex(a.real + b.imag, b.real - a.imag)
        pair[0] = complex(first[0].real, second[0].real)
        if width % 2 == 0:
            pair[width // 2] = complex(first[-1].real, second[-1].real)


def _workers(size: int) -> int:
    return thread_count() if size > _THREADED_SIZE else 1
