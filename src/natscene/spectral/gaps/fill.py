"""A smooth fill for one mask: cascadic multigrid, from a few cells up to every pixel.

The sweeps are fixed in number, so the fill is one linear operator, and its effect on a spectrum
can be measured on any other field. It approaches a spline; it does not have to reach it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from natscene.core.kernels import inlined, kernel

_FINEST_SWEEPS = 8
_MOST_SWEEPS = 32
# The mean of a coarse cell's valid pixels is its value only if they lie about its centre.
_MOST_OFF_CENTRE = 0.2


@dataclass(frozen=True)
class _Level:
    share: np.ndarray
    """What turns the sum of a cell's valid pixels into their mean."""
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
        self._valid = ~self.missing
        self._levels = _coarse_levels(self.missing)

    def fill(self, field: np.ndarray) -> np.ndarray:
        """``field`` as a new float32 array, with the finite values in its gaps replaced."""
        sums = [np.multiply(field, self._valid, dtype=np.float32, order="C")]
        for _ in self._levels:
            sums.append(_halved(sums[-1]))
        filled = sums.pop() * self._levels[-1].share
        for depth in range(len(sums) - 1, 0, -1):
            level = self._levels[depth - 1]
            filled = self._refine(filled, sums[depth] * level.share, level.free, depth)
        return self._refine(filled, sums[0], self.missing, 0)

    def _refine(
        self, coarse: np.ndarray, values: np.ndarray, free: np.ndarray, depth: int
    ) -> np.ndarray:
        _interpolate(
            coarse, free, self._periodic, np.empty((2, len(free[0]) + 3), np.float32), values
        )
        steps = _chebyshev_steps(min(_FINEST_SWEEPS << depth, _MOST_SWEEPS))
        scratch = values.copy(), np.empty_like(values), np.empty(values.shape[1], np.float32)
        _relax(values, free, steps, self._operator, self._periodic, scratch)
        return values


def _coarse_levels(missing: np.ndarray) -> list[_Level]:
    """Cells of 2, 4, 8... pixels a side, until one covers the image."""
    count = (~missing).astype(np.float32)
    # Each cell's sum of the offsets of its valid pixels from its centre, in cell widths.
    down = across = np.zeros_like(count)
    levels = []
    while count.size > 1:
        y, x = (np.arange(side, dtype=np.float32) % 2 - 0.5 for side in count.shape)
        down, across = _halved(down + count * y[:, None]) / 2, _halved(across + count * x) / 2
        count = _halved(count)
        is_centred = np.maximum(np.abs(down), np.abs(across)) < _MOST_OFF_CENTRE * count
        levels.append(_Level(1 / np.maximum(count, 1), ~is_centred))
    return levels


def _halved(fine: np.ndarray) -> np.ndarray:
    coarse = np.zeros(((fine.shape[0] + 1) // 2, (fine.shape[1] + 1) // 2), np.float32)
    _add_blocks(fine, coarse)
    return coarse


@cache
def _chebyshev_steps(sweeps: int) -> np.ndarray:
    """Momentum and step size of each sweep, to damp every error that so few sweeps can reach."""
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


@kernel
def _add_blocks(fine: np.ndarray, coarse: np.ndarray) -> None:
    for y in range(len(fine)):
        row, sums = fine[y], coarse[y // 2]
        for x in range(len(row) // 2):
            sums[x] += row[2 * x] + row[2 * x + 1]
        if len(row) % 2:
            sums[len(sums) - 1] += row[len(row) - 1]


@kernel
def _interpolate(
    coarse: np.ndarray, free: np.ndarray, periodic: bool, lines: np.ndarray, fine: np.ndarray
) -> None:
    """Bilinear interpolation of ``coarse`` into the free cells of ``fine``."""
    near, far = np.float32(0.75), np.float32(0.25)
    (height, width), line, doubled = coarse.shape, lines[0], lines[1]
    for y in range(len(fine)):
        own, other = coarse[y // 2], coarse[_inside(y // 2 + 2 * (y % 2) - 1, height, periodic)]
        for x in range(width):
            line[x + 1] = near * own[x] + far * other[x]
        line[0] = line[1 + _inside(-1, width, periodic)]
        line[width + 1] = line[1 + _inside(width, width, periodic)]
        for x in range(width):
            doubled[2 * x] = near * line[x + 1] + far * line[x]
            doubled[2 * x + 1] = near * line[x + 1] + far * line[x + 2]
        row, is_free = fine[y], free[y]
        for x in range(len(row)):
            share = np.float32(is_free[x])
            row[x] = share * doubled[x] + (np.float32(1) - share) * row[x]


@kernel
def _laplacian_row(field: np.ndarray, y: int, periodic: bool, out: np.ndarray) -> None:
    height, width = field.shape
    above, below = field[_inside(y - 1, height, periodic)], field[_inside(y + 1, height, periodic)]
    row, four = field[y], np.float32(4)
    for x in range(width - 2):
        out[x + 1] = four * row[x + 1] - row[x] - row[x + 2] - above[x + 1] - below[x + 1]
    for x in (0, width - 1):
        beside = row[_inside(x - 1, width, periodic)] + row[_inside(x + 1, width, periodic)]
        out[x] = four * row[x] - beside - above[x] - below[x]


@kernel
def _relax(
    field: np.ndarray,
    free: np.ndarray,
    steps: np.ndarray,
    operator: tuple[np.float32, np.float32],
    periodic: bool,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Each sweep overwrites the last but one, so an even number of them ends in ``field``."""
    (previous, mixed, force), (tension, bending) = scratch, operator
    for sweep in range(len(steps)):
        momentum, step, source = steps[sweep, 0], steps[sweep, 1] * tension, field
        if bending > 0:
            step, source = steps[sweep, 1], mixed
            for y in range(len(field)):
                _laplacian_row(field, y, periodic, force)
                now, out = field[y], mixed[y]
                for x in range(len(now)):
                    out[x] = tension * now[x] + bending * force[x]
        for y in range(len(field)):
            _laplacian_row(source, y, periodic, force)
            now, then, is_free = field[y], previous[y], free[y]
            for x in range(len(now)):
                change = momentum * (now[x] - then[x]) - step * force[x]
                then[x] = now[x] + change * np.float32(is_free[x])
        field, previous = previous, field
