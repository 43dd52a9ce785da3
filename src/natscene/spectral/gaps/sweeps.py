"""One level of the fill: interpolate from the level above, then relax towards a spline."""

import numpy as np

from natscene.core.kernels import bare_kernel, inlined

_LINE = 16  # Cells in a line of the cache.
_RUN = 3072  # Smaller blocks are relaxed several at a time.
_WAVE, _WAVE_ROWS = 1 << 14, 8  # Larger ones in waves of at least this many cells and rows.
_NEAR, _FAR = np.float32(0.75), np.float32(0.25)
_ONE = np.uint64(1)  # An unsigned index is not checked for a sign, and so vectorises.

_Layout = tuple[int, int, bool]
"""The cells of a block, those of a row, and whether the field wraps round."""


def scratch_for(rows: int, width: int) -> np.ndarray:
    """Room for `refine_rows` to relax that many rows."""
    return np.empty((4, max((rows + 3) * width, _RUN) + 2 * _LINE), np.float32)


@bare_kernel
def refine_rows(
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
    group = min(max(_RUN // size, 1), len(fine))
    moves = _aligned(scratch[3], group * size)
    for at in range(len(moves)):
        moves[at] = 0
    for field in range(group):
        for y in range(first, last):
            _copy(free[y % height], moves[field * size + (y - first + 1) * width :])
    # The ends of a whole periodic field depend on each other, so no wave can start at one.
    is_closed = periodic and last - first == stop - start
    wave = group * size if is_closed else max(_WAVE // width, _WAVE_ROWS) * width
    for begin in range(0, len(fine), group):
        fields = fine[begin : begin + group]
        now = _aligned(scratch[0], len(fields) * size)
        then, mixed = _aligned(scratch[1], len(now)), _aligned(scratch[2], len(now))
        for field in range(len(fields)):
            block = now[field * size : (field + 1) * size]
            _interpolate(coarse[begin + field], fields[field], free, first, periodic, mixed, block)
        _relax((now, then, mixed, moves), (size, width, periodic), wave, steps, operator)
        for field in range(len(fields)):
            for y in range(start, stop):
                at = field * size + (y - first + 1) * width
                _copy(now[at : at + width], fields[field, y])


@inlined
def _inside(index: int, length: int, periodic: bool) -> int:
    return index % length if periodic else min(max(index, 0), length - 1)


@inlined
def _aligned(space: np.ndarray, size: int) -> np.ndarray:
    skip = _LINE - np.intp(space.ctypes.data) // 4 % _LINE
    return space[skip : skip + size]


@bare_kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@bare_kernel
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


@bare_kernel
def _set_ends(blocks: np.ndarray, layout: _Layout) -> None:
    size, width, periodic = layout
    for start in range(0, len(blocks), size):
        top, bottom = start + width, start + size - 2 * width
        above, below = (bottom, top) if periodic else (top, bottom)
        for source, target in ((above, start), (below, bottom + width)):
            _copy(blocks[source : source + width], blocks[target:])


@inlined
def _laplacian(block: np.ndarray, at: int, row: np.uint64) -> np.float32:
    """Wrong at the two sides, where it reaches into the next row."""
    around = block[at - _ONE] + block[at + _ONE] + block[at - row] + block[at + row]
    return np.float32(4) * block[at] - around


@inlined
def _side_errors(
    block: np.ndarray, left: int, right: np.uint64, periodic: bool
) -> tuple[np.float32, np.float32]:
    """What `_laplacian` lacks at the two ends of a row."""
    before, after = (block[right], block[left]) if periodic else (block[left], block[right])
    return block[left - _ONE] - before, block[right + _ONE] - after


@inlined
def _relax(
    blocks: tuple[np.ndarray, ...],
    layout: _Layout,
    wave: int,
    steps: np.ndarray,
    operator: tuple[np.float32, np.float32],
) -> None:
    """Each sweep overwrites the last but one, so an even number of them ends in ``now``.

    The sweeps follow each other down the rows, two rows apart, while those are in cache.
    """
    (now, then, mixed, moves), (tension, bending), width = blocks, operator, layout[1]
    end, lag = len(now) - width, 2 * width if wave < len(now) else 0
    _copy(now, then)
    for front in range(width, end + lag * len(steps), wave):
        for sweep in range(len(steps)):
            start, stop = max(front - sweep * lag, width), min(front + wave - sweep * lag, end)
            momentum, step, source = steps[sweep, 0], steps[sweep, 1] * tension, now
            at_an_end = start <= 2 * width or stop >= end - width
            if start < stop:
                if at_an_end:
                    _set_ends(now, layout)
                if bending > 0:
                    step, source = steps[sweep, 1], mixed
                    _mix(
                        now,
                        max(start - width, width),
                        min(stop + width, end),
                        layout,
                        operator,
                        mixed,
                    )
                    if at_an_end:
                        _set_ends(mixed, layout)
                _move(now, then, source, moves, (start, stop), layout, momentum, step)
            now, then = then, now


@bare_kernel
def _mix(
    now: np.ndarray,
    start: int,
    stop: int,
    layout: _Layout,
    operator: tuple[np.float32, np.float32],
    mixed: np.ndarray,
) -> None:
    (tension, bending), row = operator, np.uint64(layout[1])
    for at in range(np.uint64(start), np.uint64(stop)):
        mixed[at] = tension * now[at] + bending * _laplacian(now, at, row)
    for left in range(np.uint64(start), np.uint64(stop), row):
        right = left + row - _ONE
        errors = _side_errors(now, left, right, layout[2])
        mixed[left] += bending * errors[0]
        mixed[right] += bending * errors[1]


@bare_kernel
def _move(
    now: np.ndarray,
    then: np.ndarray,
    source: np.ndarray,
    moves: np.ndarray,
    cells: tuple[int, int],
    layout: _Layout,
    momentum: np.float32,
    step: np.float32,
) -> None:
    start, stop, row = np.uint64(cells[0]), np.uint64(cells[1]), np.uint64(layout[1])
    for at in range(start, stop):
        change = momentum * (now[at] - then[at]) - step * _laplacian(source, at, row)
        then[at] = now[at] + change * moves[at]
    for left in range(start, stop, row):
        right = left + row - _ONE
        if moves[left] + moves[right]:
            errors = _side_errors(source, left, right, layout[2])
            then[left] -= step * errors[0] * moves[left]
            then[right] -= step * errors[1] * moves[right]
