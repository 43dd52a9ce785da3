"""Running means of some planes over a set, and the mean and spread of their logarithms."""

import math

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.logarithm import log_above
from natscene.core.rows import over_rows
from natscene.spectral.mean.result import Average


class Moments:
    """For each cell of a plane: the sums of its values, their logarithms and those squared."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, 0))
        self._shape: tuple[int, ...] = ()

    def add(self, plane: np.ndarray, unit: float) -> None:
        """Count ``plane · unit``."""
        shape = plane.shape
        over_rows(_add, shape, shape[1], plane.ravel(), unit, self._sums_for(shape))

    def merge(self, other: Moments) -> None:
        self._sums_for(other._shape)[:] += other._sums

    def average(self, count: int) -> Average:
        out = np.empty_like(self._sums)
        over_rows(_average, self._shape, self._shape[1], self._sums, count, out)
        return Average(*out.reshape(3, *self._shape))

    def _sums_for(self, shape: tuple[int, ...]) -> np.ndarray:
        """The first plane to come fixes the shape."""
        if not self._shape:
            self._shape, self._sums = shape, np.zeros((3, math.prod(shape)))
        return self._sums


@bare_kernel
def _add(
    first: int, stop: int, width: int, cells: np.ndarray, unit: float, sums: np.ndarray
) -> None:
    log_unit = np.log(unit)
    for at in range(np.uint64(first * width), np.uint64(stop * width)):
        value = np.float64(cells[at])
        log = log_above(value, 0.0) + log_unit
        sums[0, at] += value * unit
        sums[1, at] += log
        sums[2, at] += log * log


@bare_kernel
def _average(
    first: int, stop: int, width: int, sums: np.ndarray, count: int, out: np.ndarray
) -> None:
    """The rows of an `Average`."""
    share, unbiased = 1 / count, count / (count - 1) if count > 1 else math.nan
    for at in range(np.uint64(first * width), np.uint64(stop * width)):
        log_mean = sums[1, at] * share
        variance = np.maximum(sums[2, at] * share - log_mean * log_mean, 0.0) * unbiased
        out[0, at], out[1, at] = sums[0, at] * share, log_mean * (1 / math.log(10))
        out[2, at] = math.sqrt(variance) * (1 / math.log(10))
