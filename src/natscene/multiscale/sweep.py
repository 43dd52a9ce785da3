"""One pass of the kernels over an image: bands for the threads, cut into square tiles."""

import math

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
        self._orders, slots = (None, orders) if isinstance(orders, int) else (orders, len(orders))
        self._tile = tile = _tile_side(pixels.size, int(scales[-1]))
        self._halo = int(scales[-1]) - 1
        height, width = pixels.shape
        grid = math.ceil(height / tile), math.ceil(width / tile)
        self._records = np.zeros((len(fields), *grid, len(scales), SUMS + slots))
        self._records[..., LOWEST] = np.inf
        bands = [
            (rows, columns)
            for rows in strips(height, tile * max(_BAND_ROWS // tile, 1))
            for columns in strips(width, tile * max(_BAND_COLUMNS // tile, 1))
        ]
        self.strongest = max(map_threads(self._band, bands))[1:]
        self.records = self._records.transpose(1, 2, 0, 3, 4)

    def _band(self, band: tuple[slice, slice]) -> tuple[float, int, int]:
        """Fill the records of one band; return its highest window, and where that starts."""
        tile, halo, (rows, columns) = self._tile, self._halo, band
        pixels = for_kernel(
            self._pixels[rows.start : rows.stop + halo + 2, columns.start : columns.stop + halo + 2]
        )
        piece = min(tile * max(_PIECE_PIXELS // tile**2, 1), columns.stop - columns.start)
        buffers = self._buffers(min(tile + halo, len(pixels)), min(piece + halo, pixels.shape[1]))
        work = _aligned(5, max(2 * CHUNK, 8 * (tile + halo)))
        peak, best = np.array([-1.0, 0.0]), (-1.0, 0, 0)
        for field, records in zip(self._fields, self._records, strict=True):
            down, right = halo * (0 in field.axes) + field.margin[0], halo * (1 in field.axes)
            for top in range(rows.start, rows.stop, tile):
                part = pixels[top - rows.start :][: tile + down]
                for span in strips(columns.stop - columns.start, piece):
                    wider, left = slice(span.start, span.stop + right), columns.start + span.start
                    samples = field.samples(part, self._gain, wider, buffers[0])
                    tiles = records[
                        top // tile, left // tile : -(-(columns.start + span.stop) // tile)
                    ]
                    if samples.size:
                        self._add(field, samples, tiles, peak, buffers, work)
                    if peak[0] > best[0]:
                        row, column = divmod(int(peak[1]), samples.shape[1])
                        best = float(peak[0]), top + row, left + column
        return best

    def _buffers(self, height: int, width: int) -> np.ndarray:
        """Room for a piece's samples and, for boxes, the tables that they are likely to need."""
        is_exact = self._gaps or self._orders is not None
        tables = 0 if len(self._fields[0].axes) == 1 else 4 if is_exact else 1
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
        height, width = samples.shape
        job = self._tile, self._scales, self._orders
        if len(field.axes) == 1:
            vertical = field.axes == (0,)
            line_powers(samples.ravel(), width, vertical, *job, self._gaps, records, peak, work)
        else:
            gaps = self._gaps and math.isnan(samples.min())
            exact = gaps or self._orders is not None
            tables = summed_areas(samples, exact=exact, buffer=buffers[1:])
            box_powers(tables, height, width, table_pitch(width), *job, gaps, records, peak, work)


def _tile_side(pixels: int, largest_scale: int) -> int:
    """Large tiles are quicker, but the intervals need a dozen, each wider than a window."""
    side = 32 if pixels <= 160**2 else 64 if pixels <= 640**2 else 128
    return side * math.ceil(largest_scale / side)


def _aligned(rows: int, length: int) -> np.ndarray:
    """Rows that start on cache lines, and in different cache sets."""
    length = 8 * math.ceil(length / 8) + 72
    flat = np.empty(rows * length + 8)
    start = -flat.ctypes.data % 64 // 8
    return flat[start : start + rows * length].reshape(rows, length)
