"""Exact histogram specification: each pixel takes the target's value of the same rank."""

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.summary import Summary, for_kernel

_TIE_BITS = 5


def sorted_values(field: np.ndarray, summary: Summary) -> np.ndarray:
    """The valid pixels in order, in SDs from their mean."""
    values = np.subtract(field, summary.mean).ravel()
    values.sort()
    values /= summary.sd
    return values[: summary.count]


def resample(quantiles: np.ndarray, count: int) -> np.ndarray:
    """The same distribution as ``count`` sorted values."""
    if count == len(quantiles):
        return quantiles
    wanted = (np.arange(count) + 0.5) * (len(quantiles) / count) - 0.5
    return np.interp(wanted, np.arange(len(quantiles)), quantiles)


def impose_histogram(
    field: np.ndarray, summary: Summary, quantiles: np.ndarray, room: np.ndarray | None = None
) -> None:
    """Replace the valid pixels of a contiguous ``field`` by ``quantiles``, keeping their order.

    Equal pixels are ordered by their neighbours, then by a hash of their place. Rank and place
    share one integer, because sorting is several times as fast as ``argsort``. Those
    integers go in ``room``, a spent array at least as large as ``field``, if there is one.
    """
    place_bits = (field.size - 1).bit_length()
    value_bits = min(63 - place_bits - 2 * _TIE_BITS, 48)
    steps = (2.0**value_bits - 1) / (summary.high - summary.low)
    keys = np.ndarray(field.size, np.int64, room)
    _rank_keys(for_kernel(field), summary.low, steps, 8 / summary.sd, place_bits, keys)
    keys.sort()
    _scatter(keys, resample(quantiles, summary.count), (1 << place_bits) - 1, field.ravel())


@kernel
def _rank_keys(
    field: np.ndarray, low: float, steps: float, gain: float, place_bits: int, keys: np.ndarray
) -> None:
    height, width = field.shape
    ties, beside = 1 << _TIE_BITS, np.empty(width)
    for y in range(height):
        row, above, below = field[y], field[max(y - 1, 0)], field[min(y + 1, height - 1)]
        for x in range(width - 2):
            beside[x + 1] = row[x] + row[x + 2]
        beside[0], beside[-1], own = row[0] + row[1], row[-2] + row[-1], keys[y * width :]
        for x in range(width):
            value, place = row[x], y * width + x
            around = above[x] + below[x] + beside[x]
            excess = (around - 4 * value) * gain if around == around else 0.0
            neighbours = min(int(ties / 2 * (1 + excess / (1 + abs(excess)))), ties - 1)
            mixed = (place * 0x2545F491) & 0xFFFFFFFF
            chance = (((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) >> 24) & (ties - 1)
            level = int((value - low) * steps) if value == value else 0
            rank = (level * ties + neighbours) * ties + chance
            own[x] = (rank << place_bits) | place if value == value else (1 << 63) - 1


@kernel
def _scatter(keys: np.ndarray, values: np.ndarray, place_mask: int, out: np.ndarray) -> None:
    for rank in range(len(values)):
        out[keys[rank] & place_mask] = values[rank]
