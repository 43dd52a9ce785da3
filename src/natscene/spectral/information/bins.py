"""Histograms of log residues.

The three contrast measures, and sectors that are unions of narrower ones, differ only in the
level that is subtracted. So values are binned once, and the counts shifted by whole bins.
"""

import numpy as np

from natscene.core.kernels import kernel
from natscene.spectral.information.sectors import Sectors

BIN_WIDTH = 0.05
BINS = 2048  # ln ε from −51 to 51: float64 resolves no wider a spectrum.
_BLOCK = 2048


class Histograms:
    """Counts of ``ln ε`` for some models, with a row for each of the three measures of each."""

    def __init__(self, models: int) -> None:
        self._rows = np.zeros((3 * models, BINS), np.float32)
        self._counts = np.zeros(BINS, np.float32)
        self._used = np.array([BINS, 0])

    def add_shapes(
        self,
        logs: np.ndarray,
        log_shape: np.ndarray,
        exponents: np.ndarray,
        area: np.ndarray,
        levels: np.ndarray,
    ) -> None:
        """Count ``logs + exponents[model] · log_shape − levels[model, measure]``."""
        spans = np.zeros((len(levels), 3), np.int64)
        spans[:, 1], spans[:, 2] = len(logs), range(0, levels.size, 3)
        self._add((logs, log_shape, area), spans, exponents, levels)

    def add_sectors(
        self, model: int, sectors: Sectors, logs: np.ndarray, alphas: np.ndarray, levels: np.ndarray
    ) -> None:
        """Count ``logs + alphas[sector] · ln f − levels[sector]`` in the rows from ``model`` on."""
        spans = np.empty((len(levels), 3), np.int64)
        spans[:, 0], spans[:, 1], spans[:, 2] = sectors.starts[:-1], sectors.starts[1:], 3 * model
        self._add((logs, sectors.log_frequency, sectors.area), spans, alphas, levels)

    def trimmed(self) -> tuple[np.ndarray, int]:
        """``[model, measure, bin]`` without the empty ends, and the first of those bins."""
        low, high = self._used.tolist()
        return self._rows[:, low:high].reshape(-1, 3, high - low).copy(), low

    def _add(
        self, cells: tuple, spans: np.ndarray, exponents: np.ndarray, levels: np.ndarray
    ) -> None:
        scratch = np.empty(_BLOCK, np.uint32), self._counts, self._used
        _count_spans(cells, spans, exponents, levels, scratch, self._rows)


@kernel
def _count_spans(
    cells: tuple,
    spans: np.ndarray,
    exponents: np.ndarray,
    levels: np.ndarray,
    scratch: tuple,
    out: np.ndarray,
) -> None:
    """A span is its first cell, one past its last, and its first row."""
    bins, counts, used = scratch
    for span in range(len(spans)):
        start, stop, row = spans[span, 0], spans[span, 1], spans[span, 2]
        exponent, centre = np.float32(exponents[span]), np.float32(levels[span, -1])
        low, high = BINS, 0
        for at in range(start, stop, _BLOCK):
            least, most = _count(cells, at, min(at + _BLOCK, stop), exponent, centre, bins, counts)
            low, high = min(low, least), max(high, most)
        _move_counts(counts[low : high + 1], low, levels[span], used, out[row:])


@kernel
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


@kernel
def _move_counts(
    counts: np.ndarray, low: int, levels: np.ndarray, used: np.ndarray, out: np.ndarray
) -> None:
    """Add counts, measured from the last level, to a row for each level; then clear them."""
    for row in range(len(levels)):
        first = low - round((levels[row] - levels[-1]) / BIN_WIDTH)
        first = min(max(first, 0), BINS - len(counts))
        used[0], used[1] = min(used[0], first), max(used[1], first + len(counts))
        shifted = out[row, first:]
        for at in range(len(counts)):
            shifted[at] += counts[at]
    for at in range(len(counts)):
        counts[at] = 0
