"""One pass of the kernels over an image: bands for the threads, cut into tiles."""

import math
from itertools import product

import numpy as np

from natscene.core.summary import for_kernel
from natscene.core.threads import map_threads, strips
from natscene.multiscale.summed_areas import summed_areas, table_pitch
from natscene.multiscale.variables import Field
from natscene.multiscale.window_kernels import CHUNK, LOWEST, SUMS, box_powers, line_powers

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
        self._pixels, self._fields, self._scales = pixels, fields, scales
        self._gain, self._gaps = gain, gaps
        self._orders = None if isinstance(orders, int) else orders
        slots = orders if isinstance(orders, int) else len(orders)
        self._is_box, self._halo = len(fields[0].axes) == 2, int(scales[-1]) - 1
        self._tile = tall, wide = _tile_shape(pixels.size, int(scales[-1]), self._is_box)
        height, width = pixels.shape
        grid = math.ceil(height / tall), math.ceil(width / wide)
        self._records = np.zeros((len(fields), *grid, len(scales), SUMS + slots))
        self._records[..., LOWEST] = np.inf
        bands = [
            (rows, columns)
            for rows in strips(height, tall * max(_BAND_ROWS // tall, 1))
            for columns in strips(width, wide * max(_BAND_COLUMNS // wide, 1))
        ]
        self.strongest = max(map_threads(self._band, bands))[1:]
        self.records = self._records.transpose(1, 2, 0, 3, 4)

    def _band(self, band: tuple[slice, slice]) -> tuple[float, int, int]:
        """Fill the records of one band; return its highest window, and where that starts."""
        (tall, wide), halo, (rows, columns) = self._tile, self._halo, band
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
                if samples.size:
                    self._add(field, samples, tiles, peak, buffers, work)
                if peak[0] > best[0]:
                    row, column = divmod(int(peak[1]), samples.shape[1])
                    best = float(peak[0]), top + row, left + column
        return best

    def _buffers(self, height: int, width: int) -> np.ndarray:
        """Room for a piece's samples and, for boxes, the tables that they are likely to need."""
        tables = self._is_box * (4 if self._gaps or self._orders is not None else 1)
        return _aligned(1 + tables, (height + 2) * table_pitch(width))

    def _add(
        self,
        field: Field,
        samples: np.ndarray,
        records: np.ndarray,
        peak: np.ndarray,
        buffers: np.ndarray,
        work: np.ndarray,
    ) -> None:
        (height, width), orders = samples.shape, self._orders
        if self._is_box:
            gaps = self._gaps and math.isnan(samples.min())
            tables = summed_areas(samples, exact=gaps or orders is not None, buffer=buffers[1:])
            layout = height, width, table_pitch(width), *self._tile
            box_powers(tables, *layout, self._scales, orders, gaps, records, peak, work)
        else:
            lines = samples.ravel(), width, field.axes == (0,), self._tile[0]
            line_powers(*lines, self._scales, orders, self._gaps, records, peak, work)


def _tile_shape(pixels: int, largest_scale: int, is_box: bool) -> tuple[int, int]:
    """Large tiles are quicker, but the intervals need a dozen, each larger than a window."""
    least = 32 if pixels <= 160**2 else 64 if pixels <= 640**2 else 128
    side = least * math.ceil(largest_scale / least)
    return side, 256 if is_box and side == least == 128 else side


def _aligned(rows: int, length: int) -> np.ndarray:
    """Rows that start on cache lines, and in different cache sets."""
    length = 8 * math.ceil(length / 8) + 72
    flat = np.empty(rows * length + 8)
    start = -flat.ctypes.data % 64 // 8
    return flat[start : start + rows * length].reshape(rows, length)
