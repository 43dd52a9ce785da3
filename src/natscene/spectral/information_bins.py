"""Histograms of log residues.

The three contrast measures, and sectors that are unions of narrower ones, differ only in the
level that is subtracted. So values are binned once, and the counts shifted by whole bins.
"""

import numpy as np

from natscene.core.kernels import inlined, kernel

BIN_WIDTH = 0.05
BINS = 2048  # ln ε from −51 to 51: float64 resolves no wider a spectrum.


def add_shapes(
    logs: np.ndarray,
    log_shape: np.ndarray,
    exponents: np.ndarray,
    weight: np.ndarray,
    levels: np.ndarray,
    out: np.ndarray,
) -> None:
    """Count ``logs + exponents[i] · log_shape − levels[i, row]`` in ``out[i, row]``."""
    _bin_shapes((logs, log_shape, weight), exponents, levels, _scratch(len(logs)), out)


def add_sectors(
    logs: np.ndarray, area: np.ndarray, starts: np.ndarray, levels: np.ndarray, out: np.ndarray
) -> None:
    """Count ``logs − levels[sector, row]`` in ``out[row]``. Sectors begin at ``starts``."""
    _bin_sectors(logs, area, starts, levels, _scratch(len(logs)), out)


def _scratch(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.empty(size, np.uint32), np.zeros(BINS, np.float32)


@inlined
def _bin_of(value: float) -> np.int32:
    position = value * np.float32(1 / BIN_WIDTH) + np.float32(BINS // 2)
    return np.int32(min(max(position, np.float32(0)), np.float32(BINS - 1)))


@kernel
def _add_shifted(
    bins: np.ndarray, weight: np.ndarray, levels: np.ndarray, counts: np.ndarray, out: np.ndarray
) -> None:
    """``bins`` are measured from the last level. ``counts`` is zero before and after."""
    low, high = np.uint32(BINS), np.uint32(0)
    for at in range(len(bins)):
        low, high = min(low, bins[at]), max(high, bins[at])
    for at in range(len(bins)):
        counts[bins[at]] += weight[at]
    used = counts[low : high + 1]
    for row in range(len(levels)):
        first = int(low) - round((levels[row] - levels[-1]) / BIN_WIDTH)
        shifted = out[row, min(max(first, 0), BINS - len(used)) :]
        for at in range(len(used)):
            shifted[at] += used[at]
    for at in range(len(used)):
        used[at] = 0


@kernel
def _bin_shapes(
    cells: tuple, exponents: np.ndarray, levels: np.ndarray, scratch: tuple, out: np.ndarray
) -> None:
    (logs, log_shape, weight), (bins, counts) = cells, scratch
    for model in range(len(exponents)):
        exponent, centre = exponents[model], np.float32(levels[model, -1])
        for at in range(len(logs)):
            bins[at] = _bin_of(logs[at] + exponent * log_shape[at] - centre)
        _add_shifted(bins, weight, levels[model], counts, out[model])


@kernel
def _bin_sectors(
    logs: np.ndarray,
    area: np.ndarray,
    starts: np.ndarray,
    levels: np.ndarray,
    scratch: tuple,
    out: np.ndarray,
) -> None:
    bins, counts = scratch
    for sector in range(len(levels)):
        start, stop, centre = starts[sector], starts[sector + 1], np.float32(levels[sector, -1])
        values = logs[start:stop]
        for at in range(len(values)):
            bins[at] = _bin_of(values[at] - centre)
        _add_shifted(bins[: len(values)], area[start:stop], levels[sector], counts, out)
