"""Sums of powers of window sums, over one tile of samples at a time.

No window is a difference of running sums, so none is lost beside a bright edge, an empty one is
exactly 0, and one that touches a missing sample is NaN. A *record* is the count of valid windows
followed by a total for each order: plain sums of the powers 1 to 7 when ``orders`` is None, and
otherwise logs of the sums. These kernels share a file because Numba's cache watches only one.
"""

import math

import numpy as np
from numpy import ndarray

from natscene.core.kernels import inlined, kernel

WHOLE_ORDERS = 7
CHUNK = 2048
"""Windows held at once: with their samples, they fill a level-1 cache."""

_ATANH = tuple(2 / math.log(2) / degree for degree in range(15, 0, -2))
_EXP2 = tuple(math.log(2) ** degree / math.factorial(degree) for degree in range(10, -1, -1))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


@kernel
def line_powers(
    samples: ndarray, along: int, across: int, length: int, lines: int, rows: int,
    scales: ndarray, orders: ndarray | None, gaps: bool, records: ndarray, peak: ndarray,
    work: ndarray,
) -> None:  # fmt: skip
    """Add the windows that start in the first ``rows`` of ``length`` samples of ``lines`` lines.

    ``along`` and ``across`` are strides in the flat ``samples``. Several lines are interleaved,
    so that growing all their windows by one sample is one loop over contiguous memory.
    """
    panel, sums, scratch = work[0], work[1], work[2:]
    most = max(CHUNK // rows // 8, 1) * 8
    for first in range(0, lines, most):
        lanes = min(most, lines - first)
        _gather(samples[first * across :], along, across, length, lanes, panel)
        for index in range(rows * lanes):
            sums[index] = 0.0
        grown = 0
        for step in range(scales.size):
            scale = scales[step]
            if scale > length:
                break
            windows = sums[: min(rows, length - scale + 1) * lanes]
            if scale - grown > 1:
                _add_run(windows, panel[grown * lanes :], scale - grown - 1, lanes, scratch)
            _add_powers(windows, panel[(scale - 1) * lanes :], orders, gaps, records[step], scratch)
            if step == 0:
                _note_peak(windows, lanes, along, across, first * across, peak)
            grown = scale


@kernel
def box_powers(
    samples: ndarray, height: int, width: int, rows: int, columns: int,
    scales: ndarray, orders: ndarray | None, gaps: bool, records: ndarray, peak: ndarray,
    boxes: ndarray, work: ndarray,
) -> None:  # fmt: skip
    """Add the boxes that start in the first ``rows`` x ``columns`` of the flat ``samples``."""
    older, newer, sums, scratch = boxes[0], boxes[1], work[1], work[2:]
    for step in range(scales.size):
        scale = scales[step]
        if scale > min(height, width):
            break
        if step > 1 and scales[step - 2] == scale - 2:
            older = older[width + 1 :]
            _grow_boxes(older, newer, samples, height, width, scale)
        else:
            older = boxes[step % 2]
            _sum_boxes(older, samples, height, width, scale, work)
        older, newer = newer, older
        down, lanes = min(rows, height - scale + 1), min(columns, width - scale + 1)
        most = max(CHUNK // lanes, 1)
        for first in range(0, down, most):
            count = min(most, down - first)
            _gather(newer[first * width :], width, 1, count, lanes, sums)
            _add_powers(sums[: count * lanes], None, orders, gaps, records[step], scratch)
            if step == 0:
                _note_peak(sums[: count * lanes], lanes, width, 1, first * width, peak)


@kernel
def _gather(
    source: ndarray, along: int, across: int, length: int, lanes: int, out: ndarray
) -> None:
    for row in range(length):
        for lane in range(lanes):
            out[np.uintp(row * lanes + lane)] = source[np.uintp(row * along + lane * across)]


@kernel
def _add(out: ndarray, terms: ndarray) -> None:
    for index in range(out.size):
        out[index] += terms[index]


@kernel
def _add_run(out: ndarray, terms: ndarray, count: int, stride: int, scratch: ndarray) -> None:
    """``out[i] += Σ terms[i + k·stride]`` over ``k < count``, in log₂(count) doublings."""
    span, turn = stride, 0
    while True:
        if count & 1:
            _add(out, terms)
            terms = terms[span:]
        count >>= 1
        if count == 0:
            return
        doubled, beyond = scratch[turn], terms[span:]
        for index in range(out.size + (count - 1) * 2 * span):
            doubled[index] = terms[index] + beyond[index]
        terms, span, turn = doubled, 2 * span, 1 - turn


@kernel
def _sum_boxes(
    out: ndarray, samples: ndarray, height: int, width: int, side: int, work: ndarray
) -> None:
    """Boxes from scratch. A column's sum is the end of one band of rows and the start of the next."""
    column, start = work[0, :width], work[1, :width]
    for y in range(height - 1, -1, -1):
        _gather(samples[y * width :], 0, 1, 1, width, out[y * width :])
        if (y + 1) % side and y + 1 < height:
            _add(out[y * width : (y + 1) * width], out[(y + 1) * width :])
    for y in range(height - side + 1):
        if y % side:
            _add(start, samples[(y + side - 1) * width :])
        row = out[y * width : (y + 1) * width]
        for x in range(width):
            start[x] = start[x] if y % side else 0.0
            column[x], row[x] = row[x] + start[x], 0.0
        _add_run(row[: width - side + 1], column, side, 1, work[2:])


@kernel
def _grow_boxes(
    inner: ndarray, smaller: ndarray, samples: ndarray, height: int, width: int, side: int
) -> None:
    """Turn each box of ``side − 2`` into the box around it: two of ``side − 1`` and two corners.

    The overlap that is subtracted lies inside the new box, so nothing large cancels.
    """
    opposite, right, below = (
        smaller[width + 1 :],
        samples[side - 1 :],
        samples[(side - 1) * width :],
    )
    for i in range((height - side) * width + width - side + 1):
        inner[i] = smaller[i] + opposite[i] - inner[i] + right[i] + below[i]


@kernel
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


@kernel
def _add_powers(
    sums: ndarray, last: ndarray | None, orders: ndarray | None, gaps: bool, record: ndarray,
    scratch: ndarray,
) -> None:  # fmt: skip
    """Complete the windows with their ``last`` samples, and add their powers to ``record``."""
    if orders is None:
        missing, m1, m2, m3, m4, m5, m6, m7 = 0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for index in range(sums.size):
            x = sums[index]
            if last is not None:
                sums[index] = x = x + last[index]
            if gaps:
                missing += x != x
                x = x if x > 0 else 0.0
            x2 = x * x
            x3, x4 = x2 * x, x2 * x2
            m1, m2, m3, m4 = m1 + x, m2 + x2, m3 + x3, m4 + x4
            m5, m6, m7 = m5 + x2 * x3, m6 + x3 * x3, m7 + x3 * x4
        for slot, total in enumerate((float(sums.size - missing), m1, m2, m3, m4, m5, m6, m7)):
            record[slot] += total
    if orders is not None:
        if last is not None:
            _add(sums, last)
        _add_any_powers(sums, orders, record, scratch)


@kernel
def _add_any_powers(sums: ndarray, orders: ndarray, record: ndarray, scratch: ndarray) -> None:
    """Orders run away from 0, first one sign and then the other; each builds on the one before.

    Windows are taken relative to the highest (for negative orders, the lowest), so no power
    overflows, and the term that matters most is 1.
    """
    count, lowest, highest = _extremes(sums)
    record[0] += count
    ratio, factor, power = scratch[0, : sums.size], scratch[1, : sums.size], scratch[2, : sums.size]
    reached, stride, total = 0.0, 0.0, 0.0
    for slot in range(orders.size if count else 0):
        order = orders[slot]
        unit = highest if order > 0 else lowest
        if unit == 0:
            record[slot + 1] = record[slot + 1] if order > 0 else math.inf
            continue
        if order * reached <= 0:
            reached, stride = 0.0, math.inf
            for i in range(sums.size):
                share = (sums[i] if order > 0 else unit) / (unit if order > 0 else sums[i])
                ratio[i], power[i] = share if share > 0 else 0.0, 1.0
        distance = abs(order - reached)
        repeats = round(distance / stride)
        if not (0 < repeats <= 4 and abs(repeats * stride - distance) < 1e-13):
            repeats, stride = 1, distance
            _raise(ratio, stride, factor)
        for _ in range(repeats):
            total = 0.0
            for i in range(sums.size):
                power[i] *= factor[i]
                total += power[i]
        reached = order
        record[slot + 1] = np.logaddexp(record[slot + 1], math.log(total) + order * math.log(unit))


@kernel
def _extremes(sums: ndarray) -> tuple[int, float, float]:
    """Non-negative floats are ordered as their bits are, and comparing those vectorises."""
    count, lowest, highest = 0, 2**63 - 1, 0
    for index in range(sums.size):
        valid, bits = sums[index] == sums[index], np.float64(abs(sums[index])).view(np.int64)
        count += valid
        lowest, highest = min(lowest, bits), max(highest, bits if valid else 0)
    return count, np.int64(lowest).view(np.float64), np.int64(highest).view(np.float64)


@kernel
def _raise(ratio: ndarray, exponent: float, out: ndarray) -> None:
    """``ratio ** exponent`` on [0, 1], to 1e-12. The C library's ``pow`` does not vectorise."""
    for i in range(ratio.size):
        if exponent == 1:
            out[i] = ratio[i]
        elif exponent == 0.5:
            out[i] = math.sqrt(ratio[i])
        else:
            out[i] = _exp2(exponent * _log2(ratio[i])) if ratio[i] > 0 else 0.0


@inlined
def _log2(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    whole = (bits - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (whole << 52)).view(np.float64)
    z = (near_one - 1) / (near_one + 1)
    series = 0.0
    for coefficient in _ATANH:
        series = series * (z * z) + coefficient
    return whole + z * series


@inlined
def _exp2(x: float) -> float:
    x = x if x > -1000 else -1000.0
    whole = np.rint(x)
    series = 0.0
    for coefficient in _EXP2:
        series = series * (x - whole) + coefficient
    return series * np.int64((np.int64(np.int32(whole)) + 1023) << 52).view(np.float64)
