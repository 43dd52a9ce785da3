"""Fine histograms of ε_r: what the distribution test keeps of an image."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import bare_kernel, kernel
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
_MOST_KEPT = 2 * _KEPT_QUANTILES + _BINS // _KEPT_EVERY + 1
_CELLS_PER_E_FOLD = 256  # Cells are narrower than any bin.
_TILE = 256

Mixture = tuple[np.ndarray, np.ndarray]
"""Random shifts of ``ln ε``, and their chances."""
_UNCHANGED = np.zeros(1), np.ones(1)


@dataclass(frozen=True)
class Counts:
    """The distribution of ε at one scale, for an image brought within ±1, in a few kilobytes."""

    second_moment: float
    """NaN if there is no valid window."""
    edges: np.ndarray
    below: np.ndarray
    """The share of windows under each edge. Only those of zero are under the first."""

    @classmethod
    def of(cls, counts: np.ndarray, squares: float) -> Counts:
        """Keep a sparse grid of edges, and both edges of every bin that holds a quantile."""
        edges, below = np.empty(_MOST_KEPT, np.uint16), np.empty(_MOST_KEPT)
        kept, total = _thin(counts, edges, below)
        second_moment = squares / total if kept else 0.0 if total else math.nan
        return cls(second_moment, edges[:kept].copy(), below[:kept].copy())

    @property
    def log_edges(self) -> np.ndarray:
        return _LOG_EDGES.take(self.edges)

    def cdf(self, log_values: np.ndarray, mixture: Mixture = _UNCHANGED) -> np.ndarray:
        """The share of windows whose ``ln ε`` is at most each value; −∞ gives that of zeros."""
        shares = np.empty(len(log_values))
        _mix_cdfs(self.log_edges, self.below, *mixture, log_values, shares)
        return shares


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
    counts, squares = (sum(parts[1:], parts[0]) for parts in zip(*bands, strict=True))
    return list(map(Counts.of, counts, squares.tolist(), strict=True))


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


@bare_kernel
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


@bare_kernel
def _thin(counts: np.ndarray, edges: np.ndarray, below: np.ndarray) -> tuple[int, int]:
    """Fill the `Counts` arrays; return their length, and the number of windows."""
    total, first, last = counts[0], _BINS, -1
    for index in range(1, _BINS):
        count = counts[np.uintp(index)]
        total += count
        first, last = min(first, index if count else _BINS), max(last, index if count else -1)
    kept, under, quantile, has_risen = 0, counts[0], counts[0] * _KEPT_QUANTILES // max(total, 1), 0
    for edge in range(first, last + 2):
        edges[kept], below[kept] = edge, under / total
        under += counts[edge] if edge <= last else 0
        reached = under * _KEPT_QUANTILES // total
        kept += has_risen | (reached > quantile) | ((edge - first) % _KEPT_EVERY == 0)
        quantile, has_risen = reached, reached > quantile
    return kept, total


@kernel
def _mix_cdfs(
    edges: np.ndarray, below: np.ndarray, shifts: np.ndarray, chances: np.ndarray,
    points: np.ndarray, shares: np.ndarray,
) -> None:  # fmt: skip
    """The mean of ``np.interp(points - shift, edges, below)``, by a table, not searches."""
    low, high, following, segment = edges[0], edges[-1], edges[1:], 0
    segments = np.empty(int((high - low) * _CELLS_PER_E_FOLD) + 1, np.uint16)
    for cell in range(segments.size):
        segments[cell] = segment
        segment += (
            segment + 2 < edges.size and following[segment] <= low + (cell + 1) / _CELLS_PER_E_FOLD
        )
    slopes = np.zeros(edges.size)
    for segment in range(edges.size - 1):
        slopes[segment] = (below[segment + 1] - below[segment]) / (
            edges[segment + 1] - edges[segment]
        )
    for index in range(points.size):
        total = 0.0
        for term in range(shifts.size):
            x = min(max(points[index] - shifts[term], low), high)
            at = np.uintp(segments[np.uintp((x - low) * _CELLS_PER_E_FOLD)])
            at += np.uintp(following[at] < x)
            total += chances[term] * (below[at] + slopes[at] * (x - edges[at]))
        shares[index] = total
