"""Count, mean, spread and range of an array's valid pixels, in one pass over strips."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.threads import map_threads, strips

_STRIP_PIXELS = 1 << 18


@dataclass(frozen=True)
class Summary:
    """Plain statistics of the pixels that are not NaN; ``at_high`` of them equal ``high``."""

    count: int = 0
    mean: float = math.nan
    sd: float = math.nan
    low: float = math.nan
    high: float = math.nan
    at_high: int = 0


def exact_float(dtype: np.dtype) -> np.dtype:
    """float32 where that holds every value of ``dtype`` exactly, else float64."""
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def for_kernel(array: np.ndarray, dtype: np.dtype | type | None = None) -> np.ndarray:
    """``array`` as read-only, contiguous, native floats, copied only if need be.

    Each layout would be compiled anew, so kernels are given only this one.
    """
    ready = np.require(array, dtype or exact_float(array.dtype), ["C", "A", "E"]).view()
    ready.flags.writeable = False
    return ready


def summarise(pixels: np.ndarray) -> Summary:
    """The summary of a 2-D array of any real dtype. Infinities show in ``low`` and ``high``."""
    rows = strips(len(pixels), max(1, _STRIP_PIXELS // pixels.shape[1]))
    parts = map_threads(lambda strip: _summarise_strip(for_kernel(pixels[strip]).ravel()), rows)
    return _merge([part for part in parts if part.count])


def _summarise_strip(values: np.ndarray) -> Summary:
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if math.isnan(low):
        return Summary()
    centre, reach = low / 2 + high / 2, max(high / 2 - low / 2, 1e-300)
    count, first, second, at_high = _centred_sums(values, centre, 1 / reach, high)
    offset = first / count
    sd = reach * math.sqrt(max(second / count - offset * offset, 0.0))
    return Summary(count, centre + reach * offset, sd, low, high, at_high)


@kernel
def _centred_sums(
    values: np.ndarray, centre: float, gain: float, high: float
) -> tuple[int, float, float, int]:
    """Sums of the values mapped to [−1, 1], so that squares neither overflow nor cancel."""
    count, first, second, at_high = 0, 0.0, 0.0, 0
    for index in range(values.size):
        value = np.float64(values[index])
        valid = value == value
        deviation = (value - centre) * gain if valid else 0.0
        count += valid
        first += deviation
        second += deviation * deviation
        at_high += value == high
    return count, first, second, at_high


def _merge(parts: list[Summary]) -> Summary:
    if len(parts) < 2:
        return parts[0] if parts else Summary()
    count = sum(part.count for part in parts)
    mean = sum(part.mean * (part.count / count) for part in parts)
    spreads = (math.hypot(p.sd, p.mean - mean) * math.sqrt(p.count / count) for p in parts)
    high = max(part.high for part in parts)
    at_high = sum(part.at_high for part in parts if part.high == high)
    return Summary(count, mean, math.hypot(*spreads), min(p.low for p in parts), high, at_high)
