"""A smooth fill for one mask: cascadic multigrid, from a few cells up to every pixel.

The sweeps are fixed in number, so the fill is one linear operator, and its effect on a spectrum
can be measured on any other field. It approaches a spline; it does not have to reach it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.rows import over_rows
from natscene.core.threads import map_threads, strips
from natscene.spectral.gaps.sweeps import refine_rows, scratch_for

_FINEST_SWEEPS = 8
_MOST_SWEEPS = 32
_STRIP_CELLS = 1 << 17
_MARGINS_PER_STRIP = 16
# The mean of a coarse cell's valid pixels is its value only if they lie about its centre.
_MOST_OFF_CENTRE = np.float32(0.2)


Span = tuple[int, int, int, int]
"""A strip's rows, from the second to the third, within its margins."""


class _Level(NamedTuple):
    """Cells of 1, 2, 4... pixels a side."""

    valid: np.ndarray
    """How many valid pixels each cell holds."""
    free: np.ndarray
    """True where the cell is to be filled."""


class Filler:
    """Fills the pixels that are ``missing``.

    At a ``stiffness`` of 1 the fill is biharmonic: it continues slopes, as smooth fields need. At 0
    it is harmonic, and does not amplify a rough field's noise. A ``periodic`` one wraps round.
    """

    def __init__(self, missing: np.ndarray, *, stiffness: float, periodic: bool) -> None:
        # The operator is L·(a + b·L), scaled so that its largest eigenvalue is 1.
        self._operator = np.float32((1 - stiffness) / 8), np.float32(stiffness / 64)
        self._periodic = periodic
        self.missing = np.ascontiguousarray(missing)
        self._levels = _levels_of(self.missing)
        self._spans = [
            _spans_of(level.free, (2 if stiffness else 1) * len(_chebyshev_steps(depth)), periodic)
            for depth, level in enumerate(self._levels[:-1])
        ]

    def fill(self, fields: np.ndarray, depth: int = 0) -> None:
        """Overwrite the finite values in the gaps of ``fields``, a contiguous float32 stack.

        At a ``depth`` they are the means of cells of that level.
        """
        (count, free), above = self._levels[depth : depth + 2]
        coarse = np.zeros((len(fields), *above.valid.shape), np.float32)

        def average(first: int, stop: int) -> None:
            _average_blocks(fields, count, above.valid, 2 * first, 2 * stop, coarse)

        over_rows(average, above.free.shape)
        if depth + 1 < len(self._spans):
            self.fill(coarse, depth + 1)
        rule = _chebyshev_steps(depth), self._operator, self._periodic

        def refine(span: Span) -> None:
            scratch = scratch_for(span[3] - span[0], free.shape[1])
            refine_rows(coarse, fields, free, span, *rule, scratch)

        map_threads(refine, self._spans[depth])


def _levels_of(missing: np.ndarray) -> list[_Level]:
    """Ever larger cells, until none is free or one covers the image."""
    levels = [_Level(~missing, missing)]
    down = across = np.zeros(missing.shape, np.float32)
    has_free = True
    while has_free and down.size > 1:
        level, down, across, has_free = _level_above(levels[-1].valid, down, across)
        levels.append(level)
    return levels


def _level_above(
    valid: np.ndarray, down: np.ndarray, across: np.ndarray
) -> tuple[_Level, np.ndarray, np.ndarray, bool]:
    shape = (len(valid) + 1) // 2, (valid.shape[1] + 1) // 2
    merged, free = [np.zeros(shape, np.float32) for _ in range(3)], np.empty(shape, bool)

    def merge(first: int, stop: int) -> bool:
        below, parts = slice(2 * first, 2 * stop), tuple([part[first:stop] for part in merged])
        count = valid[below].astype(np.float32, copy=False)
        return _merge_cells(count, down[below], across[below], parts, free[first:stop])

    has_free = any(over_rows(merge, shape))
    return _Level(merged[0], free), merged[1], merged[2], has_free


def _spans_of(free: np.ndarray, reach: int, periodic: bool) -> list[Span]:
    """The strips that hold free cells, each with a margin as wide as the sweeps can reach."""
    height, width = free.shape
    pieces = strips(height, max(_STRIP_CELLS // width, _MARGINS_PER_STRIP * reach))
    if len(pieces) == 1:
        return [(0, 0, height, height)]
    top, bottom = (-reach, height + reach) if periodic else (0, height)
    return [
        (max(rows.start - reach, top), rows.start, rows.stop, min(rows.stop + reach, bottom))
        for rows in pieces
        if free[rows].any()
    ]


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


@bare_kernel
def _merge_cells(
    count: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
    merged: tuple[np.ndarray, ...],
    free: np.ndarray,
) -> bool:
    """Each cell's valid pixels, and the sums of their offsets from its centre, in cell widths.

    Returns whether any cell is free.
    """
    half, quarter, (height, width) = np.float32(0.5), np.float32(0.25), count.shape
    for y in range(height):
        n, dy, dx, lever = count[y], down[y], across[y], quarter if y % 2 else -quarter
        total, total_dy, total_dx = merged[0][y // 2], merged[1][y // 2], merged[2][y // 2]
        for x in range(width // 2):
            left, right = n[2 * x], n[2 * x + 1]
            total[x] += left + right
            total_dy[x] += half * (dy[2 * x] + dy[2 * x + 1]) + lever * (left + right)
            total_dx[x] += half * (dx[2 * x] + dx[2 * x + 1]) + quarter * (right - left)
        if width % 2:
            total[-1] += n[-1]
            total_dy[-1] += half * dy[-1] + lever * n[-1]
            total_dx[-1] += half * dx[-1] - quarter * n[-1]
    has_free = False
    for y in range(len(free)):
        for x in range(free.shape[1]):
            off_centre = max(abs(merged[1][y, x]), abs(merged[2][y, x]))
            free[y, x] = off_centre >= _MOST_OFF_CENTRE * merged[0][y, x]
            has_free |= free[y, x]
    return has_free


@bare_kernel
def _average_blocks(
    fine: np.ndarray,
    count: np.ndarray,
    totals: np.ndarray,
    start: int,
    stop: int,
    coarse: np.ndarray,
) -> None:
    height, width = count.shape
    for field in range(len(fine)):
        for y in range(start, min(stop, height)):
            row, n, means, total = fine[field, y], count[y], coarse[field, y // 2], totals[y // 2]
            for x in range(width // 2):
                pair = np.float32(n[2 * x]) * row[2 * x] + np.float32(n[2 * x + 1]) * row[2 * x + 1]
                means[x] += pair / max(total[x], np.float32(1))
            if width % 2 and n[-1]:
                means[-1] += n[-1] * row[-1] / total[-1]
