"""Running means of some values over a set, and the mean and spread of their logarithms."""

import math

import numpy as np

from natscene.core.threads import map_threads, strips
from natscene.spectral.mean.kernels import add_moments, average_moments
from natscene.spectral.mean.result import Average

_STRIP_CELLS = 1 << 17


class Moments:
    """For each element of an array: the sums of its values, their logarithms and those squared."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, 0))
        self._shape: tuple[int, ...] = ()
        self._strips: list[slice] = []

    def add(self, values: np.ndarray, unit: float) -> None:
        """Count ``values · unit``."""
        cells, sums = values.ravel(), self._sums_for(values.shape)
        map_threads(lambda at: add_moments(cells, unit, at.start, at.stop, sums), self._strips)

    def merge(self, other: "Moments") -> None:
        self._sums_for(other._shape)[:] += other._sums

    def average(self, count: int) -> Average:
        sums, out = self._sums, np.empty_like(self._sums)
        map_threads(lambda at: average_moments(sums, count, at.start, at.stop, out), self._strips)
        return Average(*out.reshape(3, *self._shape))

    def _sums_for(self, shape: tuple[int, ...]) -> np.ndarray:
        """The first array to come fixes the shape."""
        if not self._shape:
            self._shape, cells = shape, math.prod(shape)
            self._sums, self._strips = np.zeros((3, cells)), strips(cells, _STRIP_CELLS)
        return self._sums
