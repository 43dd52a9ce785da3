"""Histograms of log residues.

The three contrast measures, sectors that are unions of narrower ones, and power laws within a thin
shell differ only in a level. So values are binned once, and the counts shifted by whole bins.
"""

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.spectral.information.sectors import Spans

BIN_WIDTH = 0.05
BINS = 2048  # ln ε from −51 to 51: float64 resolves no wider a spectrum.
_BLOCK = 2048
_VECTORS = 64  # Counts are moved in whole multiples of this, which leaves no slow remainder.


class Histograms:
    """Counts of ``ln ε`` for some models, with a row for each of the three measures of each."""

    def __init__(self, models: int) -> None:
        self._rows = np.zeros((3 * models, BINS + 80), np.float32)  # In different cache sets.
        self._counts = np.zeros(BINS, np.float32)
        self._used = np.array([BINS, 0])

    def add(
        self,
        model: int,
        spans: Spans,
        logs: np.ndarray,
        exponents: np.ndarray,
        levels: np.ndarray,
        anchor: int = -1,
    ) -> None:
        """Count ``logs + exponents[span] · ln f − levels[span, row]``, in rows from ``model``.

        The row ``anchor`` is the one that is binned; the others are shifted from it.
        """
        cells = logs, spans.log_frequency, spans.area
        scratch = np.empty(_BLOCK, np.uint32), self._counts, self._used
        rows = self._rows[3 * model :]
        _count_spans(cells, spans.starts, exponents, levels, anchor, scratch, rows)

    def trimmed(self) -> tuple[np.ndarray, int]:
        """``[model, measure, bin]`` without the empty ends, and the first of those bins."""
        low, high = self._used.tolist()
        return self._rows[:, low:high].reshape(-1, 3, high - low).copy(), low


@bare_kernel
def _count_spans(
    cells: tuple,
    starts: np.ndarray,
    exponents: np.ndarray,
    levels: np.ndarray,
    anchor: int,
    scratch: tuple,
    out: np.ndarray,
) -> None:
    bins, counts, used = scratch
    for span in range(len(levels)):
        start, stop = starts[span], starts[span + 1]
        exponent, centre = np.float32(exponents[span]), np.float32(levels[span, anchor])
        low, high = BINS, 0
        for at in range(start, stop, _BLOCK):
            least, most = _count(cells, at, min(at + _BLOCK, stop), exponent, centre, bins, counts)
            low, high = min(low, least), max(high, most)
        length = (high - low) // _VECTORS * _VECTORS + _VECTORS
        _move_counts(counts[low : low + length], low, levels[span], anchor, used, out)


@bare_kernel
def _count(
    cells: tuple,
    start: int,
    stop: int,
    exponent: np.float32,
    centre: np.float32,
    bins: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, int]:
    logs, log_shape, area = cells[0][start:stop], cells[1][start:stop], cells[2][start:stop]
    low, high = np.int32(BINS - 1), np.int32(0)
    for at in range(len(logs)):
        residue = logs[at] + exponent * log_shape[at] - centre
        position = np.int32(residue * np.float32(1 / BIN_WIDTH) + np.float32(BINS // 2))
        position = min(max(position, np.int32(0)), np.int32(BINS - 1))
        bins[at], low, high = position, min(low, position), max(high, position)
    for at in range(len(logs)):
        counts[bins[at]] += area[at]
    return int(low), int(high)


@bare_kernel
def _move_counts(
    counts: np.ndarray, low: int, levels: np.ndarray, anchor: int, used: np.ndarray, out: np.ndarray
) -> None:
    """Add counts, measured from one level, to a row for each level; then clear them."""
    for row in range(len(levels)):
        first = low - round((levels[row] - levels[anchor]) / BIN_WIDTH)
        first = min(max(first, 0), BINS - len(counts))
        used[0], used[1] = min(used[0], first), max(used[1], first + len(counts))
        shifted = out[row, first:]
        for at in range(len(counts)):
            shifted[at] += counts[at]
    for at in range(len(counts)):
        counts[at] = 0
