"""Shrinking an array by exact means over areas."""

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.summary import for_kernel
from natscene.core.threads import map_threads, strips

_STRIP_PIXELS = 1 << 19


def area_means(pixels: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The mean of ``pixels`` over each cell of a coarser grid; a cut pixel counts by its share."""
    pixels, means = for_kernel(pixels), np.empty(shape)

    def fill(strip: slice) -> None:
        _fill_rows(pixels, means, strip.start, strip.stop, np.empty(pixels.shape[1]))

    map_threads(fill, strips(shape[0], max(1, _STRIP_PIXELS * shape[0] // pixels.size)))
    return means


@kernel
def _fill_rows(
    pixels: np.ndarray, means: np.ndarray, start: int, stop: int, line: np.ndarray
) -> None:
    """Along an axis, a pixel is as long as there are cells, and a cell as there are pixels."""
    height, width = pixels.shape
    rows, columns = means.shape
    for row in range(start, stop):
        for x in range(width):
            line[x] = 0.0
        top, bottom = row * height, (row + 1) * height
        for y in range(top // rows, (bottom + rows - 1) // rows):
            share = (min(bottom, (y + 1) * rows) - max(top, y * rows)) / height
            for x in range(width):
                line[x] += share * pixels[y, x]
        x, edge = 0, columns
        for column in range(columns):
            at, right, total = column * width, (column + 1) * width, 0.0
            while edge < right:
                total += (edge - at) * line[x]
                x, at, edge = x + 1, edge, edge + columns
            means[row, column] = (total + (right - at) * line[x]) / width
