"""One pass of the kernels over an image: bands for the threads, cut into tiles."""

import math
from functools import partial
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
from natscene.multiscale.variables import Field

_PLAIN_TABLE_RANGE = 1e-6
"""Boxes that average this share of a plain table's total keep ten digits."""
_LONGEST_IN_TILES = 256
"""A tile is held with a margin as wide as its windows, so longer ones go to `LongWindows`."""
_BAND_ROWS = 128
_BAND_COLUMNS = 4096
_PIECE_PIXELS = 1 << 15
"""A kernel takes as many tiles at once as leave their samples in a level-2 cache."""


class Sweep:
    """The `window_kernels` records of the windows that start in each tile of ``gain * pixels``.

    ``scales`` rise. ``orders`` is an array, or a number n for the whole orders 1 to n.
    """

    records: np.ndarray
    """``[tile row, tile column, direction, scale, slot]``."""
    tile: tuple[int, int]
    strongest: tuple[int, int]
    """The row and column at which the highest window of the smallest scale starts."""

    def __init__(
        self,
        pixels: np.ndarray,
        fields: tuple[Field, ...],
        scales: np.ndarray,
        orders: np.ndarray | int,
        gain: float,
        gaps: bool,
    ) -> None:
        self._pixels, self._fields = pixels, fields
        self._scales = scales[scales <= _LONGEST_IN_TILES]
        self._gain, self._gaps = gain, gaps
        self._orders = None if isinstance(orders, int) else orders
        slots = orders if isinstance(orders, int) else len(orders)
        self._is_box, self._halo = len(fields[0].axes) == 2, int(self._scales.max(initial=1)) - 1
        self.tile = tall, wide = _tile_shape(pixels.size, int(scales[-1]), self._is_box)
        height, width = pixels.shape
        grid = math.ceil(height / tall), math.ceil(width / wide)
        self._records = np.zeros((len(fields), *grid, len(scales), SUMS + slots))
        self._records[..., LOWEST] = np.inf
        bands = [
            (rows, columns)
            for rows in strips(height, tall * max(_BAND_ROWS // tall, 1))
            for columns in strips(width, wide * max(_BAND_COLUMNS // wide, 1))
        ]
        peaks = map_threads(self._band, bands) if self._scales.size else []
        if len(self._scales) < len(scales):
            for field, records in zip(fields, self._records, strict=True):
                add = partial(self._long_band, LongWindows(pixels, field, gain), scales, records)
                peaks += map_threads(add, range(0, height, tall))
        self.strongest = max(peaks)[1:]
        self.records = self._records.transpose(1, 2, 0, 3, 4)

    def _band(self, band: tuple[slice, slice]) -> tuple[float, int, int]:
        """Fill the records of one band; return its highest window, and where that starts."""
        (tall, wide), halo, (rows, columns) = self.tile, self._halo, band
        pixels = for_kernel(
            self._pixels[rows.start : rows.stop + halo + 2, columns.start : columns.stop + halo + 2]
        )
        piece = wide * max(_PIECE_PIXELS // (tall * wide), 1)
        buffers = self._buffers(min(tall + halo, len(pixels)), min(piece + halo, pixels.shape[1]))
        work = _aligned(5, max(2 * CHUNK, 8 * (wide + halo)))
        peak, best = np.array([-1.0, 0.0]), (-1.0, 0, 0)
        for field, records in zip(self._fields, self._records, strict=True):
            down, right = halo * (0 in field.axes) + field.margin[0], halo * (1 in field.axes)
            for top, left in product(
                range(rows.start, rows.stop, tall), range(columns.start, columns.stop, piece)
            ):
                y, x, length = (
                    top - rows.start,
                    left - columns.start,
                    min(piece, columns.stop - left),
                )
                part, span = pixels[y : y + tall + down], slice(x, x + length + right)
                samples = field.samples(part, self._gain, span, buffers[0])
                tiles = records[top // tall, left // wide : math.ceil((left + length) / wide)]
                if samples.size and self._is_box:
                    self._add_boxes(samples, buffers, tiles, peak, work)
                elif samples.size:
                    self._add_lines(field, samples, tiles, peak, work)
                if peak[0] > best[0]:
                    row, column = divmod(int(peak[1]), samples.shape[1])
                    best = float(peak[0]), top + row, left + column
        return best

    def _long_band(
        self, windows: LongWindows, scales: np.ndarray, records: np.ndarray, start: int
    ) -> tuple[float, int, int]:
        """As `_band`, for the scales that it leaves, in the row of tiles from ``start``."""
        (tall, wide), work = self.tile, _aligned(5, CHUNK)
        peak, best = np.array([-1.0, 0.0]), (-1.0, 0, 0)
        for top, step in product(
            range(start, start + tall, STRIP_ROWS), range(len(self._scales), len(scales))
        ):
            sums = windows.sums(top, int(scales[step]))
            tiles = records[start // tall, :, step].copy()
            window_powers(sums, wide, step == 0, self._orders, self._gaps, tiles, peak, work)
            records[start // tall, :, step] = tiles
            if peak[0] > best[0]:
                row, column = divmod(int(peak[1]), sums.shape[1])
                best = float(peak[0]), top + row, column
        return best

    def _buffers(self, height: int, width: int) -> np.ndarray:
        """Room for a piece's samples and, for boxes, their clear sides and likely tables."""
        for_boxes = self._gaps + (1 if self._orders is None else 2)
        return _aligned(1 + self._is_box * for_boxes, (height + 2) * table_pitch(width))

    def _add_lines(
        self,
        field: Field,
        samples: np.ndarray,
        records: np.ndarray,
        peak: np.ndarray,
        work: np.ndarray,
    ) -> None:
        lines = samples.ravel(), samples.shape[1], field.axes == (0,), self.tile[0]
        line_powers(*lines, self._scales, self._orders, self._gaps, records, peak, work)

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


def _aligned(rows: int, length: int) -> np.ndarray:
    """Rows that start on cache lines, and in different cache sets."""
    length = 8 * math.ceil(length / 8) + 72
    flat = np.empty(rows * length + 8)
    start = -flat.__array_interface__["data"][0] % 64 // 8
    return flat[start : start + rows * length].reshape(rows, length)
