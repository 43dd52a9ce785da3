"""The moments of ε_r, kept apart for each block of the image."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.summary import for_kernel
from natscene.core.threads import map_threads, strips
from natscene.multiscale.variables import Field
from natscene.multiscale.window_kernels import CHUNK, WHOLE_ORDERS, box_powers, line_powers

_BAND_ROWS = 128
_BAND_COLUMNS = 4096
_MOST_BLOCKS = 100
_LOG_UNDERFLOW = -650.0


@dataclass(frozen=True)
class BlockSums:
    """Sums over the valid windows that start in each block of the image."""

    counts: np.ndarray
    """``[block, direction, scale]``."""
    sums: np.ndarray
    """``Σ ε_r^p / exp(log_unit)``, as ``[block, direction, scale, order]``."""
    log_unit: np.ndarray
    """``[direction, scale, order]``, in the image's own units; NaN where a sum is undefined."""
    strongest: tuple[int, int]
    """The row and column at which the highest window of the smallest scale starts."""

    def log_totals(self) -> np.ndarray:
        """``ln Σ ε_r^p`` over the whole image, as ``[direction, scale, order]``."""
        return self._log_means(self.sums.sum(axis=0), np.ones(1))

    def log_moments(self) -> np.ndarray:
        """``ln M[direction, scale, order]`` of the whole image."""
        return self._log_means(self.sums.sum(axis=0), self.counts.sum(axis=0))

    def log_moments_without_each(self) -> np.ndarray:
        """``ln M[block, direction, scale, order]`` with each block that has windows left out."""
        used = self.counts.any(axis=(1, 2))
        return self._log_means(_sum_of_others(self.sums[used]), _sum_of_others(self.counts[used]))

    def _log_means(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(sums / counts[..., None]) + self.log_unit


def block_sums(
    pixels: np.ndarray,
    fields: tuple[Field, ...],
    scales: np.ndarray,
    orders: np.ndarray,
    *,
    gain: float,
    gaps: bool,
) -> BlockSums:
    """Sum the powers of every window of ``fields``. ``gain`` brings the pixels within ±1."""
    if set(orders.tolist()) <= set(range(1, WHOLE_ORDERS + 1)):
        sweep = _Sweep(pixels, fields, np.sort(scales), None, gain, gaps)
        counts, sums, strongest = sweep.run()
        first, last = sums[..., 0].sum(axis=0), sums[..., -1].sum(axis=0)
        if not np.any((first > 0) & (last < math.exp(_LOG_UNDERFLOW))):
            sums = sums[..., orders.astype(int) - 1]
            return _in_image_units(sweep, scales, orders, counts, sums, 0.0, strongest)
    outwards = sorted(orders[orders != 0].tolist(), key=lambda order: (order < 0, abs(order)))
    sweep = _Sweep(pixels, fields, np.sort(scales), np.array(outwards, dtype=float), gain, gaps)
    counts, log_sums, strongest = sweep.run()
    with np.errstate(divide="ignore", invalid="ignore"):
        log_sums = np.concatenate([log_sums, np.log(counts)[..., None]], axis=-1)
        log_sums = log_sums[..., [[*outwards, 0].index(order) for order in orders]]
        largest = log_sums.max(axis=0)
        largest[largest == -np.inf] = 0.0
        sums = np.exp(log_sums - largest)
    return _in_image_units(sweep, scales, orders, counts, sums, largest, strongest)


def _in_image_units(
    sweep: "_Sweep",
    scales: np.ndarray,
    orders: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    log_unit: np.ndarray | float,
    strongest: tuple[int, int],
) -> BlockSums:
    field = sweep.fields[0]
    log_divisor = len(field.axes) * np.log(sweep.scales) + field.degree * math.log(sweep.gain)
    log_unit = np.broadcast_to(log_unit - np.outer(log_divisor, orders), sums.shape[1:])
    asked = np.searchsorted(sweep.scales, scales)
    return BlockSums(counts[..., asked], sums[:, :, asked], log_unit[:, asked], strongest)


def _sum_of_others(parts: np.ndarray) -> np.ndarray:
    """For each part, the sum of the rest. Subtracting it from the total could leave only error."""
    return np.einsum("ij,j...->i...", 1 - np.eye(len(parts)), parts)


@dataclass
class _Sweep:
    """One pass over the image: bands for the threads, cut into square tiles for the kernels."""

    pixels: np.ndarray
    fields: tuple[Field, ...]
    scales: np.ndarray
    orders: np.ndarray | None
    gain: float
    gaps: bool

    def __post_init__(self) -> None:
        self.halo = int(self.scales[-1]) - 1
        side = 32 if self.pixels.size <= 160**2 else 64 if self.pixels.size <= 640**2 else 128
        self.tile = side * math.ceil(self.scales[-1] / side)
        grid = [math.ceil(length / self.tile) for length in self.pixels.shape]
        slots = 1 + (WHOLE_ORDERS if self.orders is None else len(self.orders))
        self.records = np.zeros((*grid, len(self.fields), len(self.scales), slots))
        if self.orders is not None:
            self.records[..., 1:] = -np.inf

    def run(self) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
        """Each block's counts and totals, and where the highest window starts."""
        height, width = self.pixels.shape
        bands = [
            (rows, columns)
            for rows in strips(height, self.tile * max(_BAND_ROWS // self.tile, 1))
            for columns in strips(width, self.tile * max(_BAND_COLUMNS // self.tile, 1))
        ]
        _, y, x = max(map_threads(self._band, bands))
        counts = _merge_tiles(self.records[..., 0], np.add)
        totals = _merge_tiles(
            self.records[..., 1:], np.add if self.orders is None else np.logaddexp
        )
        return counts, totals, (y, x)

    def _band(self, band: tuple[slice, slice]) -> tuple[float, int, int]:
        rows, columns = band
        tile, reach = self.tile, self.tile + self.halo
        pixels = for_kernel(
            self.pixels[
                rows.start : rows.stop + self.halo + 2, columns.start : columns.stop + self.halo + 2
            ]
        )
        is_box = len(self.fields[0].axes) == 2
        buffers = _aligned(3 if is_box else 1, reach * (reach if is_box else tile))
        work = _aligned(5, max(2 * CHUNK, 8 * reach))
        peak, best = np.array([-1.0, 0.0]), (-1.0, 0, 0)
        for direction, field in enumerate(self.fields):
            down = reach if 0 in field.axes else tile
            across = reach if 1 in field.axes else tile
            for y in range(0, rows.stop - rows.start, tile):
                part = pixels[y : y + down + field.margin[0]]
                for x in range(0, columns.stop - columns.start, tile):
                    samples = field.samples(part, self.gain, slice(x, x + across), buffers[0])
                    top, left = rows.start + y, columns.start + x
                    record = self.records[top // tile, left // tile, direction]
                    self._tile(field, samples, record, peak, buffers[1:], work)
                    if peak[0] > best[0]:
                        row, column = divmod(int(peak[1]), samples.shape[1])
                        best = float(peak[0]), top + row, left + column
        return best

    def _tile(
        self,
        field: Field,
        samples: np.ndarray,
        record: np.ndarray,
        peak: np.ndarray,
        boxes: np.ndarray,
        work: np.ndarray,
    ) -> None:
        height, width = samples.shape
        job = self.scales, self.orders, self.gaps, record, peak
        if field.axes == (0,):
            line_powers(samples.ravel(), width, 1, height, width, self.tile, *job, work)
        elif field.axes == (1,):
            line_powers(samples.ravel(), 1, width, width, height, self.tile, *job, work)
        else:
            box_powers(samples.ravel(), height, width, self.tile, self.tile, *job, boxes, work)


def _aligned(rows: int, length: int) -> np.ndarray:
    """Rows that start on cache lines: a vector that straddles two is slower to load and store."""
    length = 8 * math.ceil(length / 8) + 72
    flat = np.empty(rows * length + 8)
    start = -flat.__array_interface__["data"][0] % 64 // 8
    return flat[start : start + rows * length].reshape(rows, length)


def _merge_tiles(tiles: np.ndarray, add: np.ufunc) -> np.ndarray:
    """Join neighbouring tiles into at most ``_MOST_BLOCKS`` blocks, along one axis."""
    rows, columns = tiles.shape[:2]
    group = 1
    while math.ceil(rows / group) * math.ceil(columns / group) > _MOST_BLOCKS:
        group += 1
    if group > 1:
        tiles = add.reduceat(tiles, np.arange(0, rows, group), axis=0)
        tiles = add.reduceat(tiles, np.arange(0, columns, group), axis=1)
    return tiles.reshape(-1, *tiles.shape[2:])
