"""Summed-area tables whose differences give the sum of any box without losing it to rounding."""

import math

import numpy as np

from natscene.core.kernels import bare_kernel

_NEGLIGIBLE = 2.0**-40
_SMALLEST = 2.0**-960


def table_pitch(width: int) -> int:
    """The distance between a table's rows: a border of zeros, and whole cache lines."""
    return 8 * (width // 8 + 1)


def summed_areas(samples: np.ndarray, *, exact: bool, buffer: np.ndarray) -> np.ndarray:
    """Flat tables ``[part, :]`` such that a box is the sum of its four-corner differences in each.

    One plain table errs by 1e-16 of the samples' total. That is harmless to orders of 1 and more,
    which the brightest samples decide, provided that no gap hides them. With ``exact``, the
    samples are cut into parts of so few bits that adding them never rounds.

    The tables are written into the rows of ``buffer`` if it has enough.
    """
    height, width = samples.shape
    pitch = table_pitch(width)
    if not exact or (largest := float(samples.max())) <= _SMALLEST:
        _integrate(samples, pitch, buffer[0])
        return buffer[:1]
    rest, part, count = samples.copy(), np.empty_like(samples), 0
    bits = 52 - (height * width).bit_length()
    while largest > _SMALLEST:
        if count == len(buffer):
            buffer = np.concatenate([buffer, buffer])
        quantum = math.ldexp(1.0, math.frexp(largest)[1] - bits)
        largest = _split(samples.ravel(), rest.ravel(), quantum, part.ravel())
        _integrate(part, pitch, buffer[count])
        count += 1
    return buffer[:count]


@bare_kernel
def clear_sides(samples: np.ndarray, pitch: int, sides: np.ndarray) -> None:
    """At each sample, the side of the largest box that starts there and has no missing sample.

    ``sides`` is laid out as a table is. Missing samples become 0, ready to be summed.
    """
    height, width = samples.shape
    sides[height * pitch : (height + 1) * pitch] = 0.0
    for y in range(height - 1, -1, -1):
        row, own, below, gap = samples[y], sides[y * pitch :], sides[(y + 1) * pitch :], width
        for x in range(width - 1, -1, -1):
            gap = gap if row[np.uintp(x)] == row[np.uintp(x)] else x
            own[np.uintp(x)] = gap - x
        own[width] = 0.0
        for x in range(width):
            own[x] = min(own[x], min(below[x], below[x + 1]) + 1)
            row[x] = row[x] if row[x] == row[x] else 0.0


@bare_kernel
def _split(samples: np.ndarray, rest: np.ndarray, quantum: float, part: np.ndarray) -> float:
    """Move whole quanta from ``rest`` to ``part``; return the largest remainder worth keeping."""
    largest = np.int64(0)
    for i in range(samples.size):
        whole = np.floor(rest[i] * (1 / quantum)) * quantum
        left = rest[i] - whole
        left = left if left > _NEGLIGIBLE * samples[i] else 0.0
        part[i], rest[i], largest = whole, left, max(largest, np.float64(left).view(np.int64))
    return np.int64(largest).view(np.float64)


@bare_kernel
def _integrate(samples: np.ndarray, pitch: int, table: np.ndarray) -> None:
    """Fill one table. Two rows at once hide the adder's delay."""
    height, width = samples.shape
    for x in range(pitch):
        table[x] = 0.0
    for y in range(0, height, 2):
        upper, lower = samples[y], samples[min(y + 1, height - 1)]
        above, first, second = (
            table[y * pitch :],
            table[(y + 1) * pitch :],
            table[(y + 2) * pitch :],
        )
        first[0] = second[0] = along_upper = along_lower = 0.0
        for x in range(width):
            along_upper, along_lower = along_upper + upper[x], along_lower + lower[x]
            first[x + 1], second[x + 1] = along_upper, along_lower
        for x in range(width + 1):
            first[x] += above[x]
            second[x] += first[x]
