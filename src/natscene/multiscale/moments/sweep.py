"""One pass of the kernels over an image: bands for the threads, cut into tiles."""

import math
from bisect import bisect
from functools import lru_cache, partial
from itertools import product

import numpy as np

from natscene.core.summary import for_kernel
from natscene.core.threads import map_threads, strips
from natscene.multiscale.moments.long_windows import STRIP_ROWS, LongWindows
from natscene.multiscale.moments.summed_areas import clear_sides, summed_areas, table_pitch
from natscene.multiscale.moments.window_kernels import (
    CHUNK,
    COUNT,
    LOWEST,
    SUMS,
    box_powers,
    line_powers,
    window_powers,
)
from natscene.multiscale.variables import VERTICAL, Field

_PLAIN_TABLE_RANGE = 1e-6
"""Boxes that average this share of a plain table's total keep ten digits."""
_LONGEST_IN_TILES = 256
"""A tile is held with a margin as wide as its windows, so longer ones go to `LongWindows`."""
_BAND_ROWS = 128
_BAND_COLUMNS = 4096
_PIECE_PIXELS = 1 << 15
"""Boxes are summed in as many tiles at once as leave their samples in a level-2 cache."""

Band = tuple[slice, slice]
Peak = tuple[float, int, int]
"""A band's highest window at the smallest scale, and the row and column at which it starts."""


class Sweep:
    """The `window_kernels` records of the windows that start in each tile of ``gain * pixels``.

    ``scales`` rise. ``orders`` is an array, or a number n for the whole orders 1 to n.
    """

    records: np.ndarray
    """``[direction, tile row, tile column, scale, slot]``."""
    tile: tuple[int, int]
    strongest: tuple[int, int]
    """The row and column at which the highest window of the smallest scale starts."""

    def __init__(
        self,
        pixels: np.ndarray,
        fields: tuple[Field, ...],
        scales: tuple[int, ...],
        orders: np.ndarray | int,
        gain: float,
        gaps: bool,
    ) -> None:
        self._pixels, self._fields, self._gain, self._gaps = pixels, fields, gain, gaps
        self._orders = None if isinstance(orders, int) else orders
        slots = orders if isinstance(orders, int) else len(orders)
        short, is_box = scales[: bisect(scales, _LONGEST_IN_TILES)], len(fields[0].axes) == 2
        self._scales, self._halo = np.array(short, np.int64), short[-1] - 1 if short else 0
        self.tile = _tile_shape(pixels.size, scales[-1], is_box)
        grid, bands = _tiling(pixels.shape, self.tile)
        self.records = np.zeros((len(fields), *grid, len(scales), SUMS + slots))
        self.records[..., LOWEST] = np.inf
        peaks = map_threads(self._box_band if is_box else self._line_band, bands) if short else []
        if short != scales:
            for field, records in zip(fields, self.records, strict=True):
                add = partial(self._long_band, LongWindows(pixels, field, gain), scales, records)
                peaks += map_threads(add, range(0, len(pixels), self.tile[0]))
        self.strongest = max(peaks)[1:]

    def _load(self, band: Band) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A band's pixels with their margin, its records, and room for the kernels to work."""
        (tall, wide), reach, (rows, columns) = self.tile, self._halo + 2, band
        down = slice(rows.start * tall, rows.stop * tall + reach)
        across = slice(columns.start * wide, columns.stop * wide + reach)
        work = _aligned(5, max(2 * CHUNK, 8 * (wide + self._halo)))
        return for_kernel(self._pixels[down, across]), self.records[:, rows, columns], work

    def _line_band(self, band: Band) -> Peak:
        (pixels, records, work), side, peak = self._load(band), self.tile[0], np.array([-1.0, 0.0])
        flat, job = (
            (pixels.ravel(), pixels.shape[1], self._gain),
            (side, self._scales, self._orders),
        )
        for index, field in enumerate(self._fields):
            line_powers(*flat, field is VERTICAL, *job, self._gaps, records[index], peak, work)
        highest, start = peak.tolist()
        row, column = divmod(int(start), pixels.shape[1])
        return highest, band[0].start * side + row, band[1].start * side + column

    def _box_band(self, band: Band) -> Peak:
        (pixels, records, work), (tall, wide), halo = self._load(band), self.tile, self._halo
        field, count = self._fields[0], max(_PIECE_PIXELS // (tall * wide), 1)
        buffers = self._buffers(
            min(tall + halo, len(pixels)), min(count * wide + halo, pixels.shape[1])
        )
        peak, best = np.array([-1.0, 0.0]), (-1.0, 0, 0)
        for row, piece in product(range(records.shape[1]), strips(records.shape[2], count)):
            part = pixels[row * tall : (row + 1) * tall + halo + field.margin[0]]
            span = slice(piece.start * wide, piece.stop * wide + halo)
            samples = field.samples(part, self._gain, span, buffers[0])
            if samples.size:
                self._add_boxes(samples, buffers, records[0, row, piece], peak, work)
            if peak[0] > best[0]:
                y, x = divmod(int(peak[1]), samples.shape[1])
                top, left = (band[0].start + row) * tall, band[1].start * wide + span.start
                best = float(peak[0]), top + y, left + x
        return best

    def _long_band(
        self, windows: LongWindows, scales: tuple[int, ...], records: np.ndarray, start: int
    ) -> Peak:
        """Add the scales too long for a tile, in the row of tiles from ``start``."""
        (tall, wide), work = self.tile, _aligned(5, CHUNK)
        peak, best = np.array([-1.0, 0.0]), (-1.0, 0, 0)
        for top, step in product(
            range(start, start + tall, STRIP_ROWS), range(len(self._scales), len(scales))
        ):
            sums = windows.sums(top, scales[step])
            tiles = records[start // tall, :, step].copy()
            window_powers(sums, wide, step == 0, self._orders, self._gaps, tiles, peak, work)
            records[start // tall, :, step] = tiles
            if peak[0] > best[0]:
                row, column = divmod(int(peak[1]), sums.shape[1])
                best = float(peak[0]), top + row, column
        return best

    def _buffers(self, height: int, width: int) -> np.ndarray:
        """Room for a piece's samples, their clear sides and their likely tables."""
        tables = 1 if self._orders is None else 2
        return _aligned(1 + self._gaps + tables, (height + 2) * table_pitch(width))

    def _add_boxes(
        self,
        samples: np.ndarray,
        buffers: np.ndarray,
        records: np.ndarray,
        peak: np.ndarray,
        work: np.ndarray,
    ) -> None:
        height, width = samples.shape
        pitch, clear, room = table_pitch(width), buffers[int(self._gaps)], buffers[1 + self._gaps :]
        gaps, peak_before = self._gaps and math.isnan(samples.min()), peak.copy()
        if gaps:
            clear_sides(samples, pitch, clear)
        job = height, width, pitch, *self.tile, self._scales, self._orders, gaps
        if self._orders is None:
            tables = summed_areas(samples, exact=False, buffer=room)
            box_powers(tables, clear, *job, records, peak, work)
            least_mean = _PLAIN_TABLE_RANGE * tables[0, height * pitch + width]
            own = records[:, : len(self._scales)]
            if not gaps or np.all(own[..., SUMS] >= least_mean * own[..., COUNT]):
                return
            own[:], peak[:] = 0.0, peak_before  # The gaps hide something very bright.
        tables = summed_areas(samples, exact=True, buffer=room)
        box_powers(tables, clear, *job, records, peak, work)


def _tile_shape(pixels: int, largest_scale: int, is_box: bool) -> tuple[int, int]:
    """Large tiles are quicker, but the intervals need a dozen, each larger than a window."""
    least = 32 if pixels <= 160**2 else 64 if pixels <= 640**2 else 128
    side = min(least * math.ceil(largest_scale / least), _LONGEST_IN_TILES)
    if is_box and least == 128 and largest_scale <= 64:  # Boxes are summed along long rows.
        return 64, 1024
    return side, side


@lru_cache(maxsize=32)
def _tiling(shape: tuple[int, int], tile: tuple[int, int]) -> tuple[tuple[int, int], list[Band]]:
    """The rows and columns of tiles, and those of each band, whose records are contiguous."""
    rows, columns = math.ceil(shape[0] / tile[0]), math.ceil(shape[1] / tile[1])
    across = strips(columns, max(_BAND_COLUMNS // tile[1], 1))
    down = strips(rows, max(_BAND_ROWS // tile[0], 1) if len(across) == 1 else 1)
    return (rows, columns), list(product(down, across))


def _aligned(rows: int, length: int) -> np.ndarray:
    """Rows that start on cache lines, and in different cache sets."""
    length = 8 * math.ceil(length / 8) + 72
    flat = np.empty(rows * length + 8)
    start = -flat.ctypes.data % 64 // 8
    return flat[start : start + rows * length].reshape(rows, length)
