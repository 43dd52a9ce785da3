"""Running means of some values over a set, and the mean and spread of their logarithms."""

import math

import numpy as np

from natscene.core.threads import map_threads, strips
from natscene.spectral.mean.kernels import add_moments, average_moments
from natscene.spectral.mean.result import Average

_STRIP_CELLS = 1 << 17


class Moments:
    """For each element of an array: the sums of its values, their logarithms and those squared."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, cells = shape, math.prod(shape)
        self._sums = np.zeros((3, cells))
        self._strips = strips(cells, _STRIP_CELLS)

    def add(self, values: np.ndarray, unit: float) -> None:
        """Count ``values · unit``."""
        cells, sums = values.ravel(), self._sums
        map_threads(lambda at: add_moments(cells, unit, at.start, at.stop, sums), self._strips)

    def merge(self, other: "Moments") -> None:
        self._sums += other._sums

    def average(self, count: int) -> Average:
        sums, out = self._sums, np.empty_like(self._sums)
        map_threads(lambda at: average_moments(sums, count, at.start, at.stop, out), self._strips)
        return Average(*out.reshape(3, *self._shape))
