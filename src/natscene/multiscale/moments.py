"""The moments of ε_r, kept apart for each block of the image."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.multiscale.exponents import weighted_sums
from natscene.multiscale.sweep import Sweep
from natscene.multiscale.variables import Field
from natscene.multiscale.window_kernels import COUNT, HIGHEST, LOWEST, SUMS, WHOLE_ORDERS

_MOST_BLOCKS = 100
_UNDERFLOW = 1e-280


@dataclass(frozen=True)
class BlockSums:
    """Sums over the valid windows that start in each block of the image."""

    counts: np.ndarray
    """``[block, direction, scale]``."""
    sums: np.ndarray
    """``Σ ε_r^p / exp(log_unit)``, as ``[block, direction, scale, order]``."""
    log_unit: np.ndarray
    """``[direction, scale, order]``, in the image's own units; NaN where a sum is undefined."""
    strongest: tuple[int, int]
    """The row and column at which the highest window of the smallest scale starts."""

    def log_moments(self, counts: np.ndarray | None = None) -> np.ndarray:
        """``ln M[direction, scale, order]``, over the image's windows or over ``counts`` of them."""
        counts = self.counts.sum(axis=0) if counts is None else counts
        return self._log_means(self.sums.sum(axis=0), counts)

    def log_moments_without_each(self) -> np.ndarray:
        """``ln M[block, direction, scale, order]`` with each block that has windows left out."""
        # The rest is summed afresh: subtracting a block from the total could leave only error.
        others = (1 - np.eye(len(self.counts)))[self.counts.any(axis=(1, 2))]
        return self._log_means(weighted_sums(others, self.sums), weighted_sums(others, self.counts))

    def _log_means(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(sums / counts[..., None]) + self.log_unit


def block_sums(
    pixels: np.ndarray,
    fields: tuple[Field, ...],
    scales: np.ndarray,
    orders: np.ndarray,
    *,
    gain: float,
    gaps: bool,
) -> BlockSums:
    """Sum the powers of every window of ``fields``. ``gain`` brings the pixels within ±1."""
    rising, listed = np.sort(scales), orders.tolist()
    log_unit = np.zeros((len(fields), len(scales), len(orders)))
    whole = next((n for n in WHOLE_ORDERS if set(listed) <= set(range(n + 1))), None)
    sweep = Sweep(pixels, fields, rising, whole, gain, gaps) if whole else None
    if sweep and not _underflowed(sweep.records):
        sums = sweep.records[..., [SUMS + int(p) - 1 if p else COUNT for p in listed]]
    else:
        outwards = sorted(filter(None, listed), key=lambda order: (order < 0, abs(order)))
        sweep = Sweep(pixels, fields, rising, np.array(outwards, dtype=np.float64), gain, gaps)
        sums = sweep.records[..., [SUMS + outwards.index(p) if p else COUNT for p in listed]]
        log_unit = _to_common_unit(sums, sweep.records, orders)
    log_divisor = len(fields[0].axes) * np.log(rising) + fields[0].degree * math.log(gain)
    log_unit -= log_divisor[:, None] * orders
    asked = rising.searchsorted(scales)
    counts, sums = _join_tiles(sweep.records[..., COUNT]), _join_tiles(sums)
    return BlockSums(counts[:, :, asked], sums[:, :, asked], log_unit[:, asked], sweep.strongest)


def _underflowed(records: np.ndarray) -> bool:
    """Whether every window of some scale is so faint that its plain powers lose their digits."""
    totals = records.sum(axis=(0, 1))
    return bool(((totals[..., SUMS] != 0) & (totals[..., -1] < _UNDERFLOW)).any())


def _to_common_unit(sums: np.ndarray, records: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Rescale each tile's ``sums`` from its own extreme to the image's; return that unit's log."""
    with np.errstate(divide="ignore", invalid="ignore"):
        highest, lowest = np.log(records[..., [HIGHEST]]), np.log(records[..., [LOWEST]])
        units = np.where(orders == 0, 0.0, orders * np.where(orders > 0, highest, lowest))
        common = units.max(axis=(0, 1))
        common = np.where(common == np.inf, np.nan, np.where(common == -np.inf, 0.0, common))
        sums *= np.exp(units - common)
    return common


def _join_tiles(tiles: np.ndarray) -> np.ndarray:
    """Add neighbouring tiles into at most ``_MOST_BLOCKS`` blocks, along one axis."""
    rows, columns = tiles.shape[:2]
    group = 1
    while math.ceil(rows / group) * math.ceil(columns / group) > _MOST_BLOCKS:
        group += 1
    if group > 1:
        tiles = np.add.reduceat(tiles, np.arange(0, rows, group), axis=0)
        tiles = np.add.reduceat(tiles, np.arange(0, columns, group), axis=1)
    return tiles.reshape(-1, *tiles.shape[2:])
