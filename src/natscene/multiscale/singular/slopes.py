"""The slope of ln(box mean) on ln(side) at every pixel.

Boxes are summed by additions alone. Differences of running sums would be a little faster, but
lose a faint box that follows a bright edge.
"""

import math
from collections.abc import Callable

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
from natscene.core.threads import map_threads, strips

_STRIP_ROWS = 64
_SMALLEST = float(np.finfo(np.float64).tiny)
_HALF_ROOT_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def box_slopes(
    samples_of: Callable[[slice], np.ndarray],
    shape: tuple[int, int],
    sides: np.ndarray,
    *,
    inset: int = 0,
    partial: bool = False,
) -> np.ndarray:
    """Least-squares slopes over boxes of rising ``sides``, NaN where one's mean is zero.

    ``samples_of(rows)`` gives rows of a float64 field that stops ``inset`` short of each border
    of ``shape``. A box that leaves the field or holds a NaN has no mean, unless ``partial``:
    then it has the mean of the samples that it does hold.
    """
    centred = np.log(sides) - np.log(sides).mean()
    weights = centred / (centred * centred).sum()
    rows, columns = (slice(0, length) for length in shape)
    if not partial:
        rows, columns = whole_boxes(shape, sides[-1], inset)
    slopes = np.empty(shape)
    slopes[: rows.start] = slopes[rows.stop :] = np.nan

    def fill(strip: slice) -> None:
        out = slopes[rows][strip]
        top = rows.start + strip.start - inset
        first = max(top - sides[-1] // 2, 0)
        last = min(top + len(out) + sides[-1] // 2, shape[0] - 2 * inset)
        samples, corner = samples_of(slice(first, last)), (top - first, inset)
        if partial:
            present = ~np.isnan(samples)
            out[:] = 0
            _add_logs(np.where(present, samples, 0.0), corner, sides, weights, out)
            _add_logs(present.astype(np.float64), corner, sides, -weights, out)
        else:
            out[:] = -2  # A box's mean is its sum over side².
            _add_logs(samples, corner, sides, weights, out)
            out[:, : columns.start] = out[:, columns.stop :] = np.nan

    map_threads(fill, strips(rows.stop - rows.start, max(_STRIP_ROWS, sides[-1] // 2)))
    return slopes


def whole_boxes(shape: tuple[int, ...], side: int, inset: int) -> tuple[slice, slice]:
    """The rows and columns whose box of ``side`` stays ``inset`` from every border."""
    start = inset + side // 2
    stops = [max(length - inset - (side - 1) // 2, start) for length in shape]
    return slice(start, stops[0]), slice(start, stops[1])


def _add_logs(
    samples: np.ndarray,
    corner: tuple[int, int],
    sides: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add ``Σ weight · ln(box sum)`` to ``out``, whose [0, corner[1]] is samples[corner[0], 0]."""
    tails = np.empty((min(sides[-1], len(out)), samples.shape[1]))
    lines = np.empty((5, out.shape[1] + sides[-1]))
    _add_box_logs(samples, *corner, sides, weights, tails, lines, out)


@bare_kernel
def _add_box_logs(
    samples: np.ndarray,
    first_row: int,
    inset: int,
    sides: np.ndarray,
    weights: np.ndarray,
    tails: np.ndarray,
    lines: np.ndarray,
    out: np.ndarray,
) -> None:
    """Up to ``side`` consecutive boxes share a row: each is a tail up to it plus a head beyond."""
    width = samples.shape[1]
    head, columns = lines[0, :width], lines[1]
    for index in range(sides.size):
        side = sides[index]
        for x in range(columns.size):
            columns[x] = 0.0
        inside = columns[side // 2 + inset : side // 2 + inset + width]
        for block in range(0, len(out), side):
            top, count = first_row + block - side // 2, min(side, len(out) - block)
            _sum_tails(samples, top, side, count, tails)
            for x in range(width):
                head[x] = 0.0
            for row in range(count):
                if row > 0 and 0 <= top + side + row - 1 < len(samples):
                    for x in range(width):
                        head[x] += samples[top + side + row - 1, x]
                for x in range(width):
                    inside[x] = tails[row, x] + head[x]
                _sum_along(lines, side, out.shape[1])
                for x in range(out.shape[1]):
                    out[block + row, x] += weights[index] * _log(lines[4, x])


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


@inlined
def _log(value: float) -> float:
    """ln to 1e-12, NaN at zero. Unlike a call of ``math.log``, it runs on whole vectors."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _HALF_ROOT_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = 2 / 7 + square * (2 / 9 + square * (2 / 11 + square * (2 / 13)))
    series = 2 + square * (2 / 3 + square * (2 / 5 + square * series))
    logarithm = np.int32(exponent) * math.log(2) + ratio * series
    return logarithm if value >= _SMALLEST else math.nan
