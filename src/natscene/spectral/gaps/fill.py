"""A smooth fill for one mask: cascadic multigrid, from a few cells up to every pixel.

The sweeps are fixed in number, so the fill is one linear operator, and its effect on a spectrum
can be measured on any other field. It approaches a spline; it does not have to reach it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
from natscene.core.threads import map_threads, strips

_FINEST_SWEEPS = 8
_MOST_SWEEPS = 32
_STRIP_CELLS = 1 << 17
_LINE = 16  # Cells in a line of the cache.
# The mean of a coarse cell's valid pixels is its value only if they lie about its centre.
_MOST_OFF_CENTRE = np.float32(0.2)
_NEAR, _FAR = np.float32(0.75), np.float32(0.25)
_ONE = np.uint64(1)  # An unsigned index is not checked for a sign, and so vectorises.


class _Level(NamedTuple):
    """Cells of 1, 2, 4... pixels a side."""

    empty: np.ndarray
    """True where the cell holds no valid pixel."""
    free: np.ndarray
    """True where the cell is to be filled."""
    share: np.ndarray | float
    """What turns the sum of a cell's valid pixels into their mean."""


class Filler:
    """Fills the pixels that are ``missing``.

    At a ``stiffness`` of 1 the fill is biharmonic: it continues slopes, as smooth fields need. At 0
    it is harmonic, and does not amplify a rough field's noise. A ``periodic`` one wraps round.
    """

    def __init__(self, missing: np.ndarray, *, stiffness: float, periodic: bool) -> None:
        # The operator is L·(a + b·L), scaled so that its largest eigenvalue is 1.
        self._operator = np.float32((1 - stiffness) / 8), np.float32(stiffness / 64)
        self._reach = 2 if stiffness else 1
        self._periodic = periodic
        self.missing = np.ascontiguousarray(missing)
        self._levels = _levels_of(self.missing)

    def fill(self, fields: np.ndarray) -> None:
        """Overwrite the gaps of ``fields``, a contiguous float32 stack of images."""
        pyramid = [fields]
        for fine, coarse in zip(self._levels, self._levels[1:], strict=False):
            pyramid.append(np.zeros((len(fields), *coarse.free.shape), np.float32))
            _add_blocks(pyramid[-2], fine.empty, pyramid[-1])
        for sums, level in zip(pyramid[1:], self._levels[1:], strict=True):
            sums *= level.share
        for depth in reversed(range(len(pyramid) - 1)):
            self._refine(pyramid[depth + 1], pyramid[depth], depth)

    def _refine(self, coarse: np.ndarray, fine: np.ndarray, depth: int) -> None:
        """A strip at a time, in cache, with a margin as wide as the sweeps can reach."""
        free, periodic = self._levels[depth].free, self._periodic
        (height, width), steps = free.shape, _chebyshev_steps(depth)
        reach = self._reach * len(steps)
        pieces = strips(height, max(_STRIP_CELLS // width, 8 * reach))
        margin = reach if len(pieces) > 1 else 0

        def refine(rows: slice) -> None:
            first, last = rows.start - margin, rows.stop + margin
            if not periodic:
                first, last = max(first, 0), min(last, height)
            scratch = np.empty((4, (last - first + 4) * width + 2 * _LINE), np.float32)
            span = first, rows.start, rows.stop, last
            _refine_rows(coarse, fine, free, span, steps, self._operator, periodic, scratch)

        map_threads(refine, [rows for rows in pieces if not margin or free[rows].any()])


def _levels_of(missing: np.ndarray) -> list[_Level]:
    """Ever larger cells, until none is free or one covers the image."""
    levels = [_Level(missing, missing, 1.0)]
    count = np.logical_not(missing, out=np.empty(missing.shape, np.float32))
    down = across = np.zeros(missing.shape, np.float32)
    while len(levels) == 1 or (count.size > 1 and levels[-1].free.any()):
        shape = (len(count) + 1) // 2, (count.shape[1] + 1) // 2
        merged, free = np.zeros((3, *shape), np.float32), np.empty(shape, bool)
        _merge_cells(count, down, across, merged, free)
        count, down, across = merged
        levels.append(_Level(count == 0, free, 1 / np.maximum(count, 1)))
    return levels


@cache
def _chebyshev_steps(depth: int) -> np.ndarray:
    """Momentum and step size of each sweep, to damp every error that so few sweeps can reach."""
    sweeps = min(_FINEST_SWEEPS << depth, _MOST_SWEEPS)
    smallest = 1 / (0.6 * sweeps**2)
    centre, radius = (1 + smallest) / 2, (1 - smallest) / 2
    steps, ratio = [(0.0, 1 / centre)], radius / centre
    for _ in range(sweeps - 1):
        last, ratio = ratio, 1 / (2 * centre / radius - ratio)
        steps.append((last * ratio, 2 * ratio / radius))
    return np.array(steps, np.float32)


@inlined
def _inside(index: int, length: int, periodic: bool) -> int:
    return index % length if periodic else min(max(index, 0), length - 1)


@bare_kernel
def _merge_cells(
    count: np.ndarray, down: np.ndarray, across: np.ndarray, merged: np.ndarray, free: np.ndarray
) -> None:
    """Each cell's valid pixels, and the sums of their offsets from its centre, in cell widths."""
    half, quarter, (height, width) = np.float32(0.5), np.float32(0.25), count.shape
    for y in range(height):
        n, dy, dx, lever = count[y], down[y], across[y], quarter if y % 2 else -quarter
        total, total_dy, total_dx = merged[0, y // 2], merged[1, y // 2], merged[2, y // 2]
        for x in range(width // 2):
            left, right = n[2 * x], n[2 * x + 1]
            total[x] += left + right
            total_dy[x] += half * (dy[2 * x] + dy[2 * x + 1]) + lever * (left + right)
            total_dx[x] += half * (dx[2 * x] + dx[2 * x + 1]) + quarter * (right - left)
        if width % 2:
            total[-1] += n[-1]
            total_dy[-1] += half * dy[-1] + lever * n[-1]
            total_dx[-1] += half * dx[-1] - quarter * n[-1]
    for y in range(len(free)):
        for x in range(free.shape[1]):
            off_centre = max(abs(merged[1, y, x]), abs(merged[2, y, x]))
            free[y, x] = off_centre >= _MOST_OFF_CENTRE * merged[0, y, x]


@bare_kernel
def _add_blocks(fine: np.ndarray, empty: np.ndarray, coarse: np.ndarray) -> None:
    zero, (height, width) = np.float32(0), empty.shape
    for field in range(len(fine)):
        for y in range(height):
            row, is_empty, sums = fine[field, y], empty[y], coarse[field, y // 2]
            for x in range(width // 2):
                left, right = row[2 * x], row[2 * x + 1]
                sums[x] += (zero if is_empty[2 * x] else left) + (
                    zero if is_empty[2 * x + 1] else right
                )
            if width % 2 and not is_empty[-1]:
                sums[-1] += row[-1]


@bare_kernel
def _refine_rows(
    coarse: np.ndarray,
    fine: np.ndarray,
    free: np.ndarray,
    span: tuple[int, int, int, int],
    steps: np.ndarray,
    operator: tuple[np.float32, np.float32],
    periodic: bool,
    scratch: np.ndarray,
) -> None:
    """Relax rows ``first`` to ``last`` of each field, and keep those from ``start`` to ``stop``.

    A *block* is those rows and one more at each end, flattened, so that a sweep is one long loop.
    No strip uses the free cells of ``fine``, so it does not matter when others write them.
    """
    (first, start, stop, last), (height, width) = span, free.shape
    size = (last - first + 2) * width
    now, then = _aligned(scratch[0], size), _aligned(scratch[1], size)
    mixed, moves = _aligned(scratch[2], size), _aligned(scratch[3], size)
    for y in range(first, last):
        _copy(free[y % height], moves[(y - first + 1) * width :])
    for field in range(len(fine)):
        _interpolate(coarse[field], fine[field], free, first, periodic, scratch[2], now)
        _relax(now, then, mixed, moves, width, steps, operator, periodic)
        for y in range(start, stop):
            at = (y - first + 1) * width
            _copy(now[at : at + width], fine[field, y])


@inlined
def _aligned(space: np.ndarray, size: int) -> np.ndarray:
    skip = _LINE - np.intp(space.ctypes.data) // 4 % _LINE
    return space[skip : skip + size]


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inlined
def _widen(row: np.ndarray, periodic: bool, out: np.ndarray) -> None:
    last = len(row) - 1
    for x in range(last):
        left, right = row[x], row[x + 1]
        out[2 * x + 1], out[2 * x + 2] = _NEAR * left + _FAR * right, _NEAR * right + _FAR * left
    out[0] = _NEAR * row[0] + _FAR * row[last if periodic else 0]
    out[2 * last + 1] = _NEAR * row[last] + _FAR * row[0 if periodic else last]


@inlined
def _interpolate(
    coarse: np.ndarray,
    fine: np.ndarray,
    free: np.ndarray,
    first: int,
    periodic: bool,
    lines: np.ndarray,
    block: np.ndarray,
) -> None:
    """The rows of ``fine`` from ``first`` on, with ``coarse`` made bilinear in the free cells."""
    (height, width), y = fine.shape, first % len(fine)
    own, other, held = lines, lines[width + 1 :], (-1, -1)
    for at in range(width, len(block) - width, width):
        wanted = y // 2, _inside(y // 2 + (1 if y % 2 else -1), len(coarse), periodic)
        if wanted[0] == held[1]:
            own, other, held = other, own, (held[1], held[0])
        if wanted[0] != held[0]:
            _widen(coarse[wanted[0]], periodic, own)
        if wanted[1] != held[1]:
            _widen(coarse[wanted[1]], periodic, other)
        row, is_free, out, held = fine[y], free[y], block[at:], wanted
        for x in range(width):
            guess, known = _NEAR * own[x] + _FAR * other[x], row[x]
            out[x] = guess if is_free[x] else known
        y = y + 1 if y + 1 < height else 0


@inlined
def _set_ends(block: np.ndarray, width: int, periodic: bool) -> None:
    bottom = len(block) - 2 * width
    above, below = (bottom, width) if periodic else (width, bottom)
    _copy(block[above : above + width], block)
    _copy(block[below : below + width], block[bottom + width :])


@inlined
def _laplacian(block: np.ndarray, at: np.uint64, row: np.uint64) -> np.float32:
    """Wrong at the two sides, where it reaches into the next row."""
    around = block[at - _ONE] + block[at + _ONE] + block[at - row] + block[at + row]
    return np.float32(4) * block[at] - around


@inlined
def _side_errors(
    block: np.ndarray, left: np.uint64, right: np.uint64, periodic: bool
) -> tuple[np.float32, np.float32]:
    """What `_laplacian` lacks at the two ends of a row."""
    before, after = (block[right], block[left]) if periodic else (block[left], block[right])
    return block[left - _ONE] - before, block[right + _ONE] - after


@inlined
def _relax(
    now: np.ndarray,
    then: np.ndarray,
    mixed: np.ndarray,
    moves: np.ndarray,
    width: int,
    steps: np.ndarray,
    operator: tuple[np.float32, np.float32],
    periodic: bool,
) -> None:
    """Each sweep overwrites the last but one, so an even number of them ends in ``now``."""
    (tension, bending), row, end = operator, np.uint64(width), np.uint64(len(now) - width)
    _copy(now, then)
    for sweep in range(len(steps)):
        momentum, step, source = steps[sweep, 0], steps[sweep, 1] * tension, now
        _set_ends(now, width, periodic)
        if bending > 0:
            step, source = steps[sweep, 1], mixed
            for at in range(row, end):
                mixed[at] = tension * now[at] + bending * _laplacian(now, at, row)
            for left in range(row, end, row):
                right = left + row - _ONE
                errors = _side_errors(now, left, right, periodic)
                mixed[left] += bending * errors[0]
                mixed[right] += bending * errors[1]
            _set_ends(mixed, width, periodic)
        for at in range(row, end):
            change = momentum * (now[at] - then[at]) - step * _laplacian(source, at, row)
            then[at] = now[at] + change * moves[at]
        for left in range(row, end, row):
            right = left + row - _ONE
            errors = _side_errors(source, left, right, periodic)
            then[left] -= step * errors[0] * moves[left]
            then[right] -= step * errors[1] * moves[right]
        now, then = then, now
