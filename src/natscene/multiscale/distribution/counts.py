"""Fine histograms of ε_r: what the distribution test keeps of an image."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.summary import for_kernel
from natscene.core.threads import map_threads, strips
from natscene.image import Image
from natscene.multiscale.variables import Field, unit_gain

# A bin is a float's exponent and the first seven bits of its mantissa: 128 bins to an octave.
_SHIFT = 45
_CEILING = 8.0  # Pixels within ±1 have squared differences of at most 4.
_BINS = 128 * 128
_BIN_ZERO = (int(np.float64(_CEILING).view(np.int64)) >> _SHIFT) - _BINS
_LOG_EDGES = np.log(((_BIN_ZERO + np.arange(_BINS + 1)) << _SHIFT).view(np.float64))
_KEPT_QUANTILES = 512
_KEPT_EVERY = 16
_TILE = 256


@dataclass(frozen=True)
class Counts:
    """The distribution of ε at one scale, for an image brought within ±1, in a few kilobytes."""

    second_moment: float
    """NaN if there is no valid window."""
    edges: np.ndarray
    below: np.ndarray
    """The share of windows under each edge. Only those of zero are under the first."""

    @classmethod
    def of(cls, counts: np.ndarray, squares: float) -> "Counts":
        """Keep a sparse grid of edges, and both edges of every bin that holds a quantile."""
        used = np.flatnonzero(counts[1:]) + 1
        if used.size == 0:
            return cls(0.0 if counts[0] else math.nan, used, used)
        below = np.cumsum(np.append(counts[0], counts[used[0] : used[-1] + 1]))
        keep = np.zeros(len(below), bool)
        rises = np.flatnonzero(np.diff(below * _KEPT_QUANTILES // below[-1]))
        keep[::_KEPT_EVERY] = keep[rises] = keep[rises + 1] = True
        edges, shares = used[0] + np.flatnonzero(keep), below[keep] / below[-1]
        return cls(squares / below[-1], edges.astype(np.uint16), shares)

    @property
    def log_edges(self) -> np.ndarray:
        return _LOG_EDGES[self.edges]

    def cdf(self, log_values: np.ndarray) -> np.ndarray:
        """The share of windows whose ``ln ε`` is at most each value; −∞ gives that of zeros."""
        return np.interp(log_values, self.log_edges, self.below)


def count_windows(image: Image, fields: tuple[Field, ...], scales: tuple[int, ...]) -> list[Counts]:
    """For each of the rising ``scales``, the valid windows of all ``fields`` together."""
    gain, tile = unit_gain(image), max(_TILE, scales[-1])
    reach = tile + scales[-1] + 1

    def count_band(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        counts, squares = np.zeros((len(scales), _BINS), np.int64), np.zeros(len(scales))
        band = for_kernel(image.pixels[rows.start : rows.start + reach])
        for field in fields:
            down, across = (reach if axis in field.axes else tile for axis in (0, 1))
            for left in range(0, band.shape[1], tile):
                part = band[: down + field.margin[0]]
                samples = field.samples(part, gain, slice(left, left + across))
                for index, side in enumerate(scales):
                    sums = window_sums(samples, side, field.axes)
                    weight = float(side) ** -len(field.axes)
                    squares[index] += _count(sums, tile, weight, counts[index])
        return counts, squares

    bands = map_threads(count_band, strips(image.shape[0], tile))
    counts, squares = (np.sum(parts, axis=0) for parts in zip(*bands, strict=True))
    return list(map(Counts.of, counts, squares))


def window_sums(samples: np.ndarray, side: int, axes: tuple[int, ...]) -> np.ndarray:
    """Sums over ``side`` samples along ``axes``, by doubling, so that a flat window is zero."""
    for axis in axes:
        line = samples.swapaxes(0, axis)
        sums, span = line, 1
        for bit in f"{side:b}"[1:]:
            sums, span = sums[:-span] + sums[span:], 2 * span
            if bit == "1":
                sums, span = sums[:-1] + line[span:], span + 1
        samples = sums.swapaxes(0, axis)
    return np.ascontiguousarray(samples)


@kernel
def _count(sums: np.ndarray, tile: int, weight: float, counts: np.ndarray) -> float:
    """Count the windows that start in the tile, and return the sum of their squares."""
    squares = 0.0
    for y in range(min(tile, sums.shape[0])):
        for x in range(min(tile, sums.shape[1])):
            mean = sums[y, x] * weight
            if mean < _CEILING:
                bits = np.float64(abs(mean)).view(np.int64)
                index = (bits >> _SHIFT) - _BIN_ZERO
                counts[np.uint64(index if index > 0 else 0)] += 1
                squares += mean * mean
    return squares
