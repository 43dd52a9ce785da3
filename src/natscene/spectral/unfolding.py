"""From the half plane that is held to the whole spectrum that is shown."""

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.summary import for_kernel
from natscene.core.threads import aligned_strips, map_threads
from natscene.spectral.grid import Grid

_STRIP_CELLS = 1 << 18
_TILE = 8


def unfold(plane: np.ndarray, grid: Grid, gain: float = 1.0) -> np.ndarray:
    """The whole spectrum times ``gain``, zero frequency at the centre: ``fftshift(fft2)``."""
    plane, whole = for_kernel(plane), np.empty(grid.padded)
    pieces = aligned_strips(len(whole), grid.padded[1], _STRIP_CELLS, _TILE)
    map_threads(lambda piece: _unfold(plane, piece.start, piece.stop, gain, whole), pieces)
    return whole


@bare_kernel
def _unfold(plane: np.ndarray, start: int, stop: int, gain: float, whole: np.ndarray) -> None:
    """Put ``v`` from ``start`` to ``stop`` in their rows, a tile at a time, and mirror them."""
    height, width = whole.shape
    centre = width // 2
    for first in range(0, width - centre, _TILE):
        for v in range(start, stop):
            row = whole[v + height // 2 - height]
            for u in range(first, min(first + _TILE, width - centre)):
                row[np.uint64(centre + u)] = gain * plane[np.uint64(u), v]
    for v in range(start, stop):
        row, mirror = whole[v + height // 2 - height], whole[height // 2 - v]
        mirror[0] = gain * plane[centre, v]
        for u in range(1, centre):
            mirror[np.uint64(centre - u)] = row[np.uint64(centre + u)]
