"""Count, mean, spread and range of an array's valid pixels, in one pass over strips."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
from natscene.core.threads import map_threads, strips

_STRIP_PIXELS = 1 << 18
_CHUNK = 2048
_INFINITE_BITS = np.float64(np.inf).view(np.int64)


@dataclass(slots=True)
class Summary:
    """Plain statistics of the pixels that are not NaN; ``at_high`` of them equal ``high``."""

    count: int = 0
    mean: float = math.nan
    sd: float = math.nan
    low: float = math.nan
    high: float = math.nan
    at_high: int = 0


@cache
def exact_float(dtype: np.dtype) -> np.dtype:
    """float32 where that holds every value of ``dtype`` exactly, else float64."""
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def for_kernel(array: np.ndarray, dtype: np.dtype | type | None = None) -> np.ndarray:
    """``array`` as read-only, contiguous, native floats, copied only if need be.

    Each layout would be compiled anew, so kernels are given only this one.
    """
    ready = np.asarray(array, dtype or exact_float(array.dtype), order="C")
    flags = ready.flags
    if flags.writeable or not flags.aligned:
        ready = ready.view() if flags.aligned else ready.copy()
        ready.setflags(write=False)
    return ready


def summarise(pixels: np.ndarray) -> Summary:
    """The summary of a 2-D array of any real dtype. Infinities show in ``low`` and ``high``."""
    height = max(1, _STRIP_PIXELS // pixels.shape[1])
    if len(pixels) <= height:
        return _summarise_strip(pixels)
    parts = map_threads(lambda rows: _summarise_strip(pixels[rows]), strips(len(pixels), height))
    return _merge([part for part in parts if part.count])


def _summarise_strip(pixels: np.ndarray) -> Summary:
    values = for_kernel(pixels).ravel()
    centre, unit = values.item(0), 1.0
    count, first, second, low, high, at_high = _scan(values, centre, 1.0)
    if count == 0:
        return Summary()
    reach = max(high / 2 - low / 2, 1e-300)
    if math.isnan(centre) or not (low == high or 1e-100 < reach < 1e100):
        centre, unit = low / 2 + high / 2, reach  # Squares would overflow or vanish.
        first, second = _scan(values, centre, 1 / unit)[1:3]
    offset = first / count
    sd = unit * math.sqrt(max(second / count - offset * offset, 0.0))
    return Summary(count, centre + unit * offset, sd, low, high, at_high)


@bare_kernel
def _scan(
    values: np.ndarray, centre: float, gain: float
) -> tuple[int, float, float, float, float, int]:
    """The count, two sums about ``centre``, the extremes, and how many values equal the highest."""
    count, first, second, low, high, at_high = 0, 0.0, 0.0, np.inf, -np.inf, 0
    for start in range(0, values.size, _CHUNK):
        chunk = values[start : start + _CHUNK]
        is_whole = count == start  # Until a NaN turns up, none is looked for.
        if is_whole:
            sums = _scan_chunk(chunk, centre, gain, False)
        if not is_whole or math.isnan(sums[1]):
            sums = _scan_chunk(chunk, centre, gain, True)
        count, first, second = count + sums[0], first + sums[1], second + sums[2]
        low = min(low, np.int64(_flipped(sums[3])).view(np.float64))
        top = np.int64(_flipped(sums[4])).view(np.float64)
        if top > high:
            high, at_high = top, 0
        for index in range(chunk.size if top == high else 0):
            at_high += chunk[index] == high
    return count, first, second, low, high, at_high


@inlined
def _scan_chunk(
    chunk: np.ndarray, centre: float, gain: float, skips_nan: bool
) -> tuple[int, float, float, np.int64, np.int64]:
    count, first, second, least, most = 0, 0.0, 0.0, _INFINITE_BITS, ~_INFINITE_BITS
    for index in range(chunk.size):
        value = np.float64(chunk[index])
        valid, rank = (value == value) | (not skips_nan), _flipped(np.float64(value).view(np.int64))
        deviation = (value - centre) * gain if valid else 0.0
        count += valid
        first += deviation
        second += deviation * deviation
        least = min(least, rank if valid else _INFINITE_BITS)
        most = max(most, rank if valid else ~_INFINITE_BITS)
    return count, first, second, least, most


@inlined
def _flipped(bits: np.int64) -> np.int64:
    """A float's bits as an integer of the same order, and back: comparing those vectorises."""
    return bits ^ (bits >> 63 & 0x7FFF_FFFF_FFFF_FFFF)


def _merge(parts: list[Summary]) -> Summary:
    if len(parts) < 2:
        return parts[0] if parts else Summary()
    count = sum(part.count for part in parts)
    mean = sum(part.mean * (part.count / count) for part in parts)
    spreads = (math.hypot(p.sd, p.mean - mean) * math.sqrt(p.count / count) for p in parts)
    high = max(part.high for part in parts)
    at_high = sum(part.at_high for part in parts if part.high == high)
    return Summary(count, mean, math.hypot(*spreads), min(p.low for p in parts), high, at_high)
