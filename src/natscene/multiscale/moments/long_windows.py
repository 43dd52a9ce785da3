"""Sums over windows too long for a tile to hold, a few rows at a time.

A window is the end of one run of samples plus the start of another (van Herk's method), so nothing
is subtracted, and memory does not depend on its length.
"""

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.summary import for_kernel
from natscene.core.threads import map_threads
from natscene.multiscale.variables import Field

STRIP_ROWS = 32


class LongWindows:
    """The windows of ``field`` in ``gain * pixels``, for scales above twice `STRIP_ROWS`."""

    def __init__(self, pixels: np.ndarray, field: Field, gain: float) -> None:
        self._pixels, self._field, self._gain = pixels, field, gain
        self._height, self._width = field.shape(pixels.shape)
        tops = range(0, self._height if 0 in field.axes else 0, STRIP_ROWS)
        self._strip_sums = np.empty((len(tops), self._width))

        def add_strip(top: int) -> None:
            self._samples(top, top + STRIP_ROWS).sum(0, out=self._strip_sums[top // STRIP_ROWS])

        map_threads(add_strip, tops)

    def sums(self, top: int, scale: int) -> np.ndarray:
        """Of those that start in the strip from row ``top``; NaN if one touches a gap."""
        down, right = ((scale - 1) * (axis in self._field.axes) for axis in (0, 1))
        rows, columns = min(STRIP_ROWS, self._height - down - top), self._width - right
        if min(rows, columns) < 1:
            return np.empty((0, 0))
        sums = self._samples(top, top + STRIP_ROWS)
        if down:
            last = (top + down) // STRIP_ROWS
            between = self._strip_sums[top // STRIP_ROWS + 1 : last].sum(axis=0)
            ends = self._samples(last * STRIP_ROWS, top + down + rows)
            _sum_down(sums, between, ends, down % STRIP_ROWS)
        if not right:
            return sums[:rows]
        windows = np.empty((rows, columns))
        _sum_along(sums, scale, windows)
        return windows

    def _samples(self, top: int, bottom: int) -> np.ndarray:
        rows = for_kernel(self._pixels[top : bottom + self._field.margin[0]])
        return self._field.samples(rows, self._gain)


@bare_kernel
def _sum_down(starts: np.ndarray, between: np.ndarray, ends: np.ndarray, lead: int) -> None:
    """Add to row y of ``starts`` its later rows, ``between``, and ``ends`` up to row lead + y."""
    for y in range(len(starts) - 1, 0, -1):
        for x in range(between.size):
            starts[y - 1, x] += starts[y, x]
    for y in range(len(ends)):
        for x in range(between.size):
            between[x] += ends[y, x]
        for x in range(between.size if y >= lead else 0):
            starts[y - lead, x] += between[x]


@bare_kernel
def _sum_along(samples: np.ndarray, scale: int, windows: np.ndarray) -> None:
    for y in range(len(windows)):
        for left in range(0, windows.shape[1], scale):
            run, out = samples[y, left:], windows[y, left : left + scale]
            total = 0.0
            for x in range(out.size, scale):
                total += run[np.uintp(x)]
            for x in range(out.size - 1, -1, -1):
                out[np.uintp(x)] = total = total + run[np.uintp(x)]
            total = 0.0
            for x in range(1, out.size):
                total += run[np.uintp(x + scale - 1)]
                out[np.uintp(x)] += total
