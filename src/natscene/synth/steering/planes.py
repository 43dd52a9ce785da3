"""The complex64 half planes that ``rfft2`` gives: their rings, and sums over them.

Sums are by serial kernels, since those of BLAS would vary with its threads.
"""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.spectral.cache import geometry_cache
from natscene.spectral.grid import Grid
from natscene.spectral.rings import ring_numbers


@dataclass(frozen=True)
class Plane:
    """The frequencies of an image of one shape."""

    grid: Grid
    frequency: np.ndarray
    """In cycles per pixel. That of the mean is replaced by its neighbour's."""
    ring: np.ndarray
    """The ring of each coefficient. Ring 0 joins ring 1."""
    rings: int
    shares: np.ndarray
    """For each column, what a unit of power in a unitary transform adds to the variance."""

    def ring_products(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """What each ring adds to the covariance of two images, from their unitary transforms."""
        sums = np.zeros(self.rings)
        _add_by_ring(left, right, self.shares, self.ring, sums)
        return sums

    def scale_rings(self, waves: np.ndarray, above: np.ndarray, below: np.ndarray) -> None:
        """Multiply each ring of ``waves`` by its ratio, or by 0 where that is undefined."""
        _scale_by_ring(waves, self.ring, (above / np.where(below > 0, below, np.inf)).astype("f4"))


@geometry_cache
def plane_of(shape: tuple[int, int]) -> Plane:
    grid = Grid.of(shape, (1.0, 1.0), pad=False)
    frequency = np.sqrt(grid.fy.astype(np.float32)[:, None] ** 2 + grid.fx.astype(np.float32) ** 2)
    frequency[0, 0] = frequency[0, 1]
    ring = np.maximum(ring_numbers(grid).astype(np.uint16).T, 1, order="C")
    shares = (grid.multiplicity / math.prod(shape)).astype(np.float32)
    return Plane(grid, frequency, ring, int(ring.max()) + 1, shares)


def inner_product(left: np.ndarray, right: np.ndarray) -> float:
    """That of two images, from their unitary transforms, as if every column had a mirror."""
    return 2 * _sum_products(left.view(np.float32), right.view(np.float32))


@bare_kernel
def weigh(waves: np.ndarray, factors: np.ndarray) -> None:
    """``waves *= factors``, for which NumPy would first make the factors complex."""
    for y in range(len(waves)):
        for x in range(waves.shape[1]):
            waves[y, x] = complex(
                waves[y, x].real * factors[y, x], waves[y, x].imag * factors[y, x]
            )


@bare_kernel
def _sum_products(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for y in range(len(left)):
        for x in range(left.shape[1]):
            total += np.float64(left[y, x]) * right[y, x]
    return total


@bare_kernel
def _add_by_ring(
    left: np.ndarray, right: np.ndarray, shares: np.ndarray, ring: np.ndarray, sums: np.ndarray
) -> None:
    for y in range(len(ring)):
        for x in range(shares.size):
            a, b = left[y, x], right[y, x]
            sums[ring[y, x]] += shares[x] * (a.real * b.real + a.imag * b.imag)


@bare_kernel
def _scale_by_ring(waves: np.ndarray, ring: np.ndarray, factors: np.ndarray) -> None:
    for y in range(len(ring)):
        for x in range(ring.shape[1]):
            factor = factors[ring[y, x]]
            waves[y, x] = complex(waves[y, x].real * factor, waves[y, x].imag * factor)
