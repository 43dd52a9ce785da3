"""Fourier amplitudes as a target: of every coefficient, or of every ring."""

import math
from functools import lru_cache

import numpy as np

from natscene.core.kernels import kernel
from natscene.spectral.grid import Grid
from natscene.spectral.rings import ring_numbers


class FullSpectrum:
    """The modulus of each coefficient of an ``rfft2``."""

    @staticmethod
    def measure(coefficients: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        return np.abs(coefficients)

    @staticmethod
    def impose(coefficients: np.ndarray, shape: tuple[int, int], target: np.ndarray) -> None:
        _set_moduli(coefficients.ravel(), target.ravel())


class RadialSpectrum:
    """The r.m.s. modulus in each ring; what lies within a ring keeps its proportions."""

    @staticmethod
    def measure(coefficients: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        rings, multiplicity, counts = _rings(shape)
        power = np.zeros(len(counts))
        _add_ring_power(coefficients, rings, multiplicity, power)
        return np.sqrt(power / counts / math.prod(shape))

    @classmethod
    def impose(cls, coefficients: np.ndarray, shape: tuple[int, int], target: np.ndarray) -> None:
        own = cls.measure(coefficients, shape)
        gains = np.divide(target, own, out=np.zeros_like(own), where=own > 0)
        _scale_rings(coefficients.ravel(), _rings(shape)[0].ravel(), gains)


@lru_cache(maxsize=2)
def _rings(shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each coefficient's ring, how many cells each column stands for, and each ring's cells."""
    grid = Grid.of(shape, (1.0, 1.0), pad=False)
    rings = np.ascontiguousarray(ring_numbers(grid).T, np.uint16)
    counts = np.zeros(round(min(shape) * math.sqrt(0.5)) + 1)
    _add_ring_power(np.ones(rings.shape, complex), rings, grid.multiplicity, counts)
    return rings, grid.multiplicity, np.maximum(counts, 1)


@kernel
def _set_moduli(coefficients: np.ndarray, moduli: np.ndarray) -> None:
    for index in range(len(coefficients)):
        value = coefficients[index]
        modulus = math.sqrt(value.real**2 + value.imag**2)
        coefficients[index] = value * (moduli[index] / modulus if modulus > 0 else 0.0)


@kernel
def _add_ring_power(
    coefficients: np.ndarray, rings: np.ndarray, multiplicity: np.ndarray, power: np.ndarray
) -> None:
    for row in range(rings.shape[0]):
        for column in range(rings.shape[1]):
            value = coefficients[row, column]
            power[rings[row, column]] += multiplicity[column] * (value.real**2 + value.imag**2)


@kernel
def _scale_rings(coefficients: np.ndarray, rings: np.ndarray, gains: np.ndarray) -> None:
    for index in range(len(coefficients)):
        coefficients[index] *= gains[rings[index]]
