"""The slope of ln(box mean) on ln(side) at every pixel.

Boxes are summed by additions alone. Differences of running sums would be a little faster, but
lose a faint box that follows a bright edge.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.logarithm import LEAST_NORMAL, quick_log
from natscene.core.threads import map_threads

Place = tuple[int, int, int, int]
"""The row and column of a tile's corner among its samples; its first and stop column in the map."""

_TILE = 64, 1024  # Small enough to stay in the cache for every side.
_FEWEST_PIXELS = 1 << 15  # In a strip that is worth a thread.


def box_slopes(
    samples_of: Callable[[slice, slice], np.ndarray],
    shape: tuple[int, int],
    sides: np.ndarray,
    *,
    inset: int = 0,
    partial: bool = False,
) -> np.ndarray:
    """Least-squares slopes over boxes of rising ``sides``, NaN where one's mean is zero.

    ``samples_of(rows, columns)`` gives a part of a float64 field that stops ``inset`` short of each
    border of ``shape``. A box that leaves the field or holds a NaN has no mean, unless
    ``partial``: then it has the mean of the samples that it does hold.
    """
    weights, largest = _weights(tuple(sides.tolist())), int(sides[-1])
    rows, columns = whole_boxes(shape, 1, 0) if partial else whole_boxes(shape, largest, inset)
    slopes, reach = np.empty(shape), largest // 2
    slopes[: rows.start] = slopes[rows.stop :] = np.nan

    def around(part: slice, length: int) -> tuple[slice, int]:
        """The samples that the boxes of ``part`` hold, and where it starts among them."""
        first = max(part.start - inset - reach, 0)
        last = min(part.stop - inset + reach, length - 2 * inset)
        return slice(first, last), part.start - inset - first

    def fill(strip: slice) -> None:
        down, top = around(strip, shape[0])
        out = slopes[strip]
        out[:, : columns.start] = out[:, columns.stop :] = np.nan
        for part in _cut(columns, max(_TILE[1], 4 * largest)):
            across, left = around(part, shape[1])
            samples, place = samples_of(down, across), (top, left, part.start, part.stop)
            if partial:
                present = ~np.isnan(samples)
                out[:, part] = 0
                _add_logs(np.where(present, samples, 0.0), place, sides, weights, out)
                _add_logs(present.astype(np.float64), place, sides, -weights, out)
            else:
                out[:, part] = -2  # A box's mean is its sum over side².
                _add_logs(samples, place, sides, weights, out)

    map_threads(fill, _cut(rows, max(_TILE[0], reach, _FEWEST_PIXELS // shape[1])))
    return slopes


@lru_cache(maxsize=16)
def _weights(sides: tuple[int, ...]) -> np.ndarray:
    centred = np.log(sides) - np.log(sides).mean()
    return centred / (centred * centred).sum()


def _cut(span: slice, size: int) -> list[slice]:
    """Equal parts of about ``size``."""
    length = span.stop - span.start
    step = math.ceil(length / max(round(length / size), 1)) or 1
    return [slice(at, min(at + step, span.stop)) for at in range(span.start, span.stop, step)]


def whole_boxes(shape: tuple[int, ...], side: int, inset: int) -> tuple[slice, slice]:
    """The rows and columns whose box of ``side`` stays ``inset`` from every border."""
    start = inset + side // 2
    stops = [max(length - inset - (side - 1) // 2, start) for length in shape]
    return slice(start, stops[0]), slice(start, stops[1])


def _add_logs(
    samples: np.ndarray, place: Place, sides: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Add ``Σ weight · ln(box sum)`` to some columns of ``out``."""
    tails = np.empty((min(sides[-1], len(out)), samples.shape[1]))
    lines = np.empty((5, place[3] - place[2] + sides[-1]))
    _add_box_logs(samples, place, sides, weights, tails, lines, out)


@bare_kernel
def _add_box_logs(
    samples: np.ndarray,
    place: Place,
    sides: np.ndarray,
    weights: np.ndarray,
    tails: np.ndarray,
    lines: np.ndarray,
    out: np.ndarray,
) -> None:
    """Up to ``side`` consecutive boxes share a row: each is a tail up to it plus a head beyond."""
    first_row, first_column, out_start, out_stop = place
    width, out_width = samples.shape[1], out_stop - out_start
    head, columns = lines[0, :width], lines[1]
    for index in range(sides.size):
        side = sides[index]
        for x in range(columns.size):
            columns[x] = 0.0
        left = first_column - side // 2
        start, stop = max(left, 0), min(left + out_width + side - 1, width)
        inside, own_head = columns[start - left :], head[start:stop]
        for block in range(0, len(out), side):
            top, count = first_row + block - side // 2, min(side, len(out) - block)
            _sum_tails(samples, top, side, count, tails)
            for x in range(width):
                head[x] = 0.0
            for row in range(count):
                if row > 0 and 0 <= top + side + row - 1 < len(samples):
                    for x in range(width):
                        head[x] += samples[top + side + row - 1, x]
                own_tail = tails[row, start:]
                for x in range(own_head.size):
                    inside[x] = own_tail[x] + own_head[x]
                _sum_along(lines, side, out_width)
                target = out[block + row, out_start:]
                for x in range(out_width):
                    log = quick_log(lines[4, x]) if lines[4, x] >= LEAST_NORMAL else np.nan
                    target[x] += weights[index] * log


@bare_kernel
def _sum_tails(samples: np.ndarray, top: int, side: int, count: int, tails: np.ndarray) -> None:
    """``tails[i] = Σ samples[top + i : top + side]`` for ``i < count``; rows outside are zero."""
    for x in range(samples.shape[1]):
        tails[count - 1, x] = 0.0
    for row in range(side - 1, -1, -1):
        within = 0 <= top + row < len(samples)
        if row < count - 1:
            for x in range(samples.shape[1]):
                tails[row, x] = tails[row + 1, x] + (samples[top + row, x] if within else 0.0)
        elif within:
            for x in range(samples.shape[1]):
                tails[count - 1, x] += samples[top + row, x]


@bare_kernel
def _sum_along(lines: np.ndarray, side: int, width: int) -> None:
    """``lines[4, x] = Σ lines[1, x : x + side]``, from runs whose lengths are powers of four."""
    source, span, covered = 1, 1, 0
    while True:
        for _ in range(side // span % 4):
            offset = np.uint64(covered)
            for x in range(np.uint64(width)):
                lines[4, x] = lines[source, x + offset] + (lines[4, x] if covered else 0.0)
            covered += span
        if covered == side:
            return
        target, step = 3 if source == 2 else 2, np.uint64(span)
        for x in range(np.uint64(width + side - 4 * span)):
            near = lines[source, x] + lines[source, x + step]
            far = lines[source, x + step + step] + lines[source, x + step + step + step]
            lines[target, x] = near + far
        source, span = target, 4 * span
