"""Running means of some values over a set, and the mean and spread of their logarithms."""

import math

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
from natscene.core.threads import map_threads, strips
from natscene.spectral.mean.result import Average

_STRIP_CELLS = 1 << 17
_LEAST_NORMAL = float(np.finfo(np.float64).smallest_normal)
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64)
_ATANH = tuple(2 / order for order in range(21, 0, -2))


class Moments:
    """For each element of an array: the sums of its values, their logarithms and those squared."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, cells = shape, math.prod(shape)
        self._sums = np.zeros((3, cells))
        self._strips = strips(cells, _STRIP_CELLS)

    def add(self, values: np.ndarray, unit: float) -> None:
        """Count ``values · unit``."""
        cells, sums = values.ravel(), self._sums
        map_threads(lambda at: _add_moments(cells, unit, at.start, at.stop, sums), self._strips)

    def merge(self, other: "Moments") -> None:
        self._sums += other._sums

    def average(self, count: int) -> Average:
        sums, out = self._sums, np.empty_like(self._sums)
        map_threads(lambda at: _average(sums, count, at.start, at.stop, out), self._strips)
        return Average(*out.reshape(3, *self._shape))


@inlined
def _log(value: float) -> float:
    """The natural logarithm, or NaN without one. The C library's does not vectorise."""
    bits = np.float64(value).view(np.int64)
    octaves = (bits - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (octaves << 52)).view(np.float64)
    z, series = (near_one - 1) / (near_one + 1), 0.0
    for coefficient in _ATANH:
        series = series * (z * z) + coefficient
    return np.int32(octaves) * math.log(2) + z * series if value >= _LEAST_NORMAL else np.nan


@bare_kernel
def _add_moments(cells: np.ndarray, unit: float, start: int, stop: int, sums: np.ndarray) -> None:
    values, log_unit = cells[start:stop], np.log(unit)
    plain, first, second = sums[0, start:], sums[1, start:], sums[2, start:]
    for at in range(len(values)):
        log = _log(np.float64(values[at])) + log_unit
        plain[at] += values[at] * unit
        first[at] += log
        second[at] += log * log


@bare_kernel
def _average(sums: np.ndarray, count: int, start: int, stop: int, out: np.ndarray) -> None:
    """The rows of an `Average`."""
    share, unbiased = 1 / count, count / (count - 1) if count > 1 else math.nan
    for at in range(np.uint64(start), np.uint64(stop)):
        log_mean = sums[1, at] * share
        variance = np.maximum(sums[2, at] * share - log_mean * log_mean, 0.0) * unbiased
        out[0, at], out[1, at] = sums[0, at] * share, log_mean * (1 / math.log(10))
        out[2, at] = math.sqrt(variance) * (1 / math.log(10))
