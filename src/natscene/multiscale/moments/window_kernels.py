"""Sums of powers of window sums, over one tile of samples at a time.

A window that touches a missing sample is NaN. Each scale has a *record*: the count
of its valid windows, its highest and its lowest window, and a sum for each order. When ``orders``
is None the sums are of the powers 1, 2, …; otherwise they are relative to the highest window (the
lowest, for negative orders), so that none overflows.
"""

import math

import numpy as np
from numpy import ndarray

from natscene.core.kernels import bare_kernel
from natscene.core.logarithm import quick_log

COUNT, HIGHEST, LOWEST, SUMS = range(4)
WHOLE_ORDERS = 7, 10
"""The lengths of the records that need no ``orders``."""
CHUNK = 2048
"""Windows held at once: with their samples, they fill a level-1 cache."""

_LOG2_E = 1 / math.log(2)
_EXP2 = tuple(math.log(2) ** degree / math.factorial(degree) for degree in range(9, -1, -1))
_INFINITE_BITS = np.float64(math.inf).view(np.int64)


@bare_kernel
def line_powers(
    pixels: ndarray, width: int, gain: float, vertical: bool, side: int, scales: ndarray,
    orders: ndarray | None, gaps: bool, records: ndarray, peak: ndarray, work: ndarray,
) -> None:  # fmt: skip
    """Add to ``records[tile row, tile column, scale]`` the lines of flat ``pixels``.

    Several lines are interleaved, so that growing all their windows by a sample is one contiguous
    loop. Nothing is subtracted, so no window is lost beside a bright edge.
    """
    panel, sums, scratch = work[0], work[1], work[2:]
    along, across = (width, 1) if vertical else (1, width)
    height, most = pixels.size // width, max(CHUNK // side // 8, 1) * 8
    for tile in range(len(records) * records.shape[1]):
        row, column = divmod(tile, records.shape[1])
        top, left, own = row * side, column * side, records[row, column]
        length, lines = (height - top, width - left) if vertical else (width - left, height - top)
        length, lines = min(length - 1, side + scales[-1] - 1), min(lines, side)
        for first in range(0, lines, most):
            origin, lanes, grown = top * width + left + first * across, min(most, lines - first), 0
            _interleave(pixels[origin:], width, gain, vertical, length, lanes, panel, sums)
            for step, scale in enumerate(scales):
                if scale > length:
                    break
                windows = sums[: min(side, length - scale + 1) * lanes]
                if step == 0 or scale - grown > 1:
                    terms = panel[grown * lanes :]
                    _add_run(windows, step > 0, terms, scale - grown - 1, lanes, scratch)
                last, grown = panel[(scale - 1) * lanes :], scale
                _add_powers(windows, last, orders, gaps, own[step], scratch)
                if step == 0:
                    _note_peak(windows, lanes, along, across, origin, peak)


@bare_kernel
def box_powers(
    tables: ndarray, clear: ndarray, height: int, width: int, pitch: int, tall: int, wide: int,
    scales: ndarray, orders: ndarray | None, gaps: bool, records: ndarray, peak: ndarray,
    work: ndarray,
) -> None:  # fmt: skip
    """Add a row of tiles of boxes, from `summed_areas` and, if there are gaps, `clear_sides`."""
    sums, scratch, most = work[1], work[2:], max(CHUNK // wide, 1)
    for tile in range(len(records)):
        left = tile * wide
        for top in range(0, tall, most):
            for step, scale in enumerate(scales):
                rows = min(most, tall - top, height - scale + 1 - top)
                lanes = min(wide, width - scale + 1 - left)
                if min(rows, lanes) < 1:
                    break
                corner, record = top * pitch + left, records[tile, step]
                if orders is None and step > 0 and len(tables) == 1:  # Quicker if never stored.
                    for at in range(corner, corner + rows * pitch, pitch):
                        above, below = tables[0, at:], tables[0, at + scale * pitch :]
                        box = above[scale:], below, below[scale:], clear[at:], scale
                        _add_whole_powers(above[:lanes], None, box, gaps, record)
                    continue
                windows = sums[: rows * lanes]
                _sum_boxes(windows, tables, clear, corner, lanes, pitch, scale, gaps)
                _add_powers(windows, None, orders, gaps, record, scratch)
                if step == 0:
                    _note_peak(windows, lanes, width, 1, top * width + left, peak)


@bare_kernel
def window_powers(
    windows: ndarray, wide: int, is_first: bool, orders: ndarray | None, gaps: bool,
    records: ndarray, peak: ndarray, work: ndarray,
) -> None:  # fmt: skip
    """Add to ``records[tile]`` rows of windows of one scale that are already summed."""
    for row in range(len(windows)):
        for left in range(0, windows.shape[1], wide):
            sums = windows[row, left : left + wide]
            _add_powers(sums, None, orders, gaps, records[left // wide], work[2:])
            if is_first:
                _note_peak(sums, wide, 0, 1, row * windows.shape[1] + left, peak)


@bare_kernel
def _interleave(
    pixels: ndarray, width: int, gain: float, vertical: bool, length: int, lanes: int,
    panel: ndarray, spare: ndarray,
) -> None:  # fmt: skip
    """Fill ``panel[sample, lane]`` with squared differences, taken while they are in the cache."""
    rows, columns, out = (length, lanes, panel) if vertical else (lanes, length, spare)
    beyond = pixels[width if vertical else 1 :]
    for y in range(rows):
        for x in range(columns):
            at = np.uintp(y * width + x)
            out[np.uintp(y * columns + x)] = ((np.float64(beyond[at]) - pixels[at]) * gain) ** 2
    for x in range(0 if vertical else length):
        for y in range(lanes):
            panel[np.uintp(x * lanes + y)] = spare[np.uintp(y * length + x)]


@bare_kernel
def _add_run(
    out: ndarray, keep: bool, terms: ndarray, count: int, stride: int, scratch: ndarray
) -> None:
    """``Σ terms[i + k·stride]`` over ``k < count``, added to ``out[i]`` if ``keep``.

    Long runs are halved by adding their terms in pairs, so the cost grows as log(count).
    """
    turn = 0
    while count or not keep:
        a, b, c, d = terms, terms[stride:], terms[2 * stride :], terms[3 * stride :]
        if not keep:
            keep, taken = True, 4 if 4 <= count <= 12 else 0
            for i in range(out.size):
                out[i] = a[i] + b[i] + c[i] + d[i] if taken else 0.0
        elif count > 12 and count % 2 == 0:
            pairs, count = scratch[turn], count // 2
            for i in range(out.size + (count - 1) * 2 * stride):
                pairs[i] = a[i] + b[i]
            terms, stride, turn, taken = pairs, 2 * stride, 1 - turn, 0
        else:
            taken = 3 if count >= 3 else 1
            for i in range(out.size):
                out[i] += a[i] + b[i] + c[i] if taken == 3 else a[i]
        terms, count = terms[taken * stride :], count - taken


@bare_kernel
def _sum_boxes(
    out: ndarray, tables: ndarray, clear: ndarray, corner: int, lanes: int, pitch: int, side: int,
    gaps: bool,
) -> None:  # fmt: skip
    for row in range(out.size // lanes):
        at, boxes = corner + row * pitch, out[row * lanes :]
        for part in range(len(tables)):
            above, below = tables[part, at:], tables[part, at + side * pitch :]
            above_right, below_right = above[side:], below[side:]
            for x in range(lanes):
                box = below_right[x] - below[x] - above_right[x] + above[x]
                # The test stops the compiler from adding the large corners to the sum one by one.
                box = box if box > 0 else 0.0
                boxes[x] = boxes[x] + box if part else box
        sides = clear[at:]
        for x in range(lanes if gaps else 0):
            boxes[x] = boxes[x] if sides[x] >= side else math.nan


@bare_kernel
def _note_peak(
    sums: ndarray, lanes: int, along: int, across: int, start: int, peak: ndarray
) -> None:
    """Keep in ``peak`` the highest window so far, and the index of its first sample."""
    highest, higher = peak[0], 0
    for index in range(sums.size):
        higher += sums[index] > highest
    for index in range(sums.size if higher else 0):
        if sums[index] > peak[0]:
            peak[0], peak[1] = sums[index], start + index // lanes * along + index % lanes * across


@bare_kernel
def _add_powers(
    sums: ndarray, last: ndarray | None, orders: ndarray | None, gaps: bool, record: ndarray,
    scratch: ndarray,
) -> None:  # fmt: skip
    """Complete the windows with their ``last`` samples, and add their powers to ``record``."""
    if orders is None:
        _add_whole_powers(sums, last, None, gaps, record)
    if orders is not None:
        _note_extremes(sums, last, orders, record)
        _add_any_powers(sums, orders, record, scratch)


@bare_kernel
def _add_whole_powers(
    sums: ndarray, last: ndarray | None, box: tuple | None, gaps: bool, record: ndarray
) -> None:
    """Seven powers take three multiplications and three fused ones, and stay in registers.

    With ``box``, ``sums`` are the boxes' first corners, and it holds the other three, the clear
    sides and the boxes' own side.
    """
    missing, past_seven = 0, record.size > SUMS + 7
    m1 = m2 = m3 = m4 = m5 = m6 = m7 = m8 = m9 = m10 = 0.0
    for index in range(sums.size):
        x = sums[index]
        if last is not None:
            sums[index] = x = x + last[index]
        is_valid = x == x
        if box is not None:
            x = box[2][index] - box[1][index] - box[0][index] + x
            is_valid = not gaps or box[3][index] >= np.float64(box[4])
        if gaps:
            missing += not is_valid
            x = x if is_valid else 0.0
        x2 = x * x
        x3, x4 = x2 * x, x2 * x2
        m1, m2, m3, m4 = m1 + x, m2 + x2, m3 + x3, m4 + x4
        m5, m6, m7 = m5 + x2 * x3, m6 + x3 * x3, m7 + x3 * x4
        if past_seven:
            x5 = x4 * x
            m8, m9, m10 = m8 + x4 * x4, m9 + x4 * x5, m10 + x5 * x5
    record[COUNT] += sums.size - missing
    totals = m1, m2, m3, m4, m5, m6, m7, m8, m9, m10
    for slot in range(record.size - SUMS):
        record[SUMS + slot] += totals[slot]


@bare_kernel
def _note_extremes(sums: ndarray, last: ndarray | None, orders: ndarray, record: ndarray) -> None:
    """Non-negative floats are ordered as their bits are, and comparing those vectorises."""
    count, low, high = 0, _INFINITE_BITS, np.int64(0)
    for index in range(sums.size):
        x = sums[index]
        if last is not None:
            sums[index] = x = x + last[index]
        bits = np.float64(x).view(np.int64)
        count += x == x
        low = min(low, bits if x == x else _INFINITE_BITS)
        high = max(high, bits if x == x else np.int64(0))
    highest = max(np.int64(high).view(np.float64), record[HIGHEST])
    lowest = min(np.int64(low).view(np.float64), record[LOWEST])
    for slot in range(orders.size):
        old, new = (record[HIGHEST], highest) if orders[slot] > 0 else (record[LOWEST], lowest)
        if old != new:
            record[SUMS + slot] *= (old / new) ** orders[slot]
    record[COUNT], record[HIGHEST], record[LOWEST] = record[COUNT] + count, highest, lowest


@bare_kernel
def _add_any_powers(sums: ndarray, orders: ndarray, record: ndarray, scratch: ndarray) -> None:
    """Orders run away from 0, one sign and then the other. Multiples of the first cost least."""
    logs, first, power = scratch[0, : sums.size], scratch[1], scratch[2]
    reached, stride, total = 0.0, 0.0, 0.0
    for slot in range(orders.size):
        order = orders[slot]
        if order * reached <= 0:
            unit, stride = quick_log(record[HIGHEST] if order > 0 else record[LOWEST]), order
            for i in range(sums.size):
                logs[i] = (quick_log(sums[i]) - unit) * _LOG2_E if sums[i] > 0 else -1e300 / order
            total = _exponentials(logs, order, first)
            for i in range(sums.size):
                power[i] = first[i]
        else:
            repeats = np.rint((order - reached) / stride)
            if 0 < repeats <= 4 and abs(reached + repeats * stride - order) < 1e-13:
                for _ in range(int(repeats)):
                    total = _multiply(power[: sums.size], first)
            else:
                total = _exponentials(logs, order, power)
        record[SUMS + slot] += total
        reached = order


@bare_kernel
def _multiply(out: ndarray, factor: ndarray) -> float:
    total = 0.0
    for i in range(out.size):
        out[i] *= factor[i]
        total += out[i]
    return total


@bare_kernel
def _exponentials(logs: ndarray, order: float, out: ndarray) -> float:
    """``2 ** (order·logs)`` to 1e-11, and its sum. The C library's ``exp`` does not vectorise."""
    total = 0.0
    for i in range(logs.size):
        x = order * logs[i]
        x = x if x > -1023 else -1023.0
        whole, series = np.rint(x), 0.0
        for coefficient in _EXP2:
            series = series * (x - whole) + coefficient
        out[i] = series * np.int64(np.int64(np.int32(whole) + 1023) << 52).view(np.float64)
        total += out[i]
    return total
