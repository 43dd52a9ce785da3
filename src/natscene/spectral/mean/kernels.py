"""The loops of the mean spectrum, which share a logarithm."""

import math

import numpy as np

from natscene.core.kernels import bare_kernel, inlined, kernel

_LEAST_NORMAL = float(np.finfo(np.float64).smallest_normal)
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64)
_ATANH = tuple(2 / order for order in range(21, 0, -2))


@inlined
def _log(value: float, floor: float) -> float:
    """The logarithm, or NaN if not above ``floor``. The C library's does not vectorise."""
    bits = np.float64(value).view(np.int64)
    octaves = (bits - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (octaves << 52)).view(np.float64)
    z, series = (near_one - 1) / (near_one + 1), 0.0
    for coefficient in _ATANH:
        series = series * (z * z) + coefficient
    return np.int32(octaves) * math.log(2) + z * series if value > floor else np.nan


@bare_kernel
def add_moments(cells: np.ndarray, unit: float, start: int, stop: int, sums: np.ndarray) -> None:
    values, log_unit = cells[start:stop], np.log(unit)
    plain, first, second = sums[0, start:], sums[1, start:], sums[2, start:]
    for at in range(len(values)):
        log = _log(np.float64(values[at]), _LEAST_NORMAL) + log_unit
        plain[at] += values[at] * unit
        first[at] += log
        second[at] += log * log


@bare_kernel
def average_moments(sums: np.ndarray, count: int, start: int, stop: int, out: np.ndarray) -> None:
    """The rows of an `Average`, from the sums of `add_moments`."""
    share, unbiased = 1 / count, count / (count - 1) if count > 1 else math.nan
    for at in range(np.uint64(start), np.uint64(stop)):
        log_mean = sums[1, at] * share
        variance = np.maximum(sums[2, at] * share - log_mean * log_mean, 0.0) * unbiased
        out[0, at], out[1, at] = sums[0, at] * share, log_mean * (1 / math.log(10))
        out[2, at] = math.sqrt(variance) * (1 / math.log(10))


@kernel
def sum_band(
    plane: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    rings: np.ndarray,
    cell_floor: float,
    sector_floor: float,
    sectors: np.ndarray,
) -> tuple[float, float]:
    """``Σ f²P`` and ``Σ ln P``; ``sectors`` gets each one's power and α. See `share._Parts`."""
    index, slot, area, whitening = places[0], places[1], weights[0], weights[1]
    power, by_ring = np.empty(len(index)), np.zeros(rings.shape[1])
    for part in range(len(index)):
        power[part] = plane[index[part]]
        by_ring[slot[part]] += area[part] * power[part]
    whitened, log = 0.0, 0.0
    for part in range(len(index)):
        whitened += whitening[part] * power[part]
        log += area[part] * _log(power[part], cell_floor)
    pulls = np.empty_like(by_ring)
    for at in range(len(by_ring)):
        pulls[at] = rings[1, at] * _log(by_ring[at] * rings[0, at], sector_floor)
    count = len(by_ring) // sectors.shape[1]
    for sector in range(sectors.shape[1]):
        total, alpha = 0.0, 0.0
        for at in range(np.uint64(sector * count), np.uint64((sector + 1) * count)):
            total += by_ring[at]
            alpha += pulls[at]
        sectors[0, sector], sectors[1, sector] = total, alpha
    return whitened, log
