"""The moments of ε_r, kept apart for each block of the image."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from natscene.multiscale.exponents import weighted_sums
from natscene.multiscale.moments.sweep import Sweep
from natscene.multiscale.moments.window_kernels import COUNT, HIGHEST, LOWEST, SUMS, WHOLE_ORDERS
from natscene.multiscale.variables import Field

_MOST_BLOCKS = 64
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
        """``ln M[direction, scale, order]``, over the image's windows or over other ``counts``."""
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
    whole = _whole_orders(tuple(listed))
    sweep = Sweep(pixels, fields, rising, whole, gain, gaps) if whole else None
    if sweep and not _underflowed(blocks := _join_tiles(sweep, int(rising[-1]))):
        slots = [SUMS + int(order) - 1 if order else COUNT for order in listed]
        log_unit = np.zeros((len(fields), len(scales), len(orders)))
    else:
        outwards = sorted(filter(None, listed), key=lambda order: (order < 0, abs(order)))
        sweep = Sweep(pixels, fields, rising, np.array(outwards, dtype=np.float64), gain, gaps)
        slots = [SUMS + outwards.index(order) if order else COUNT for order in listed]
        log_unit = _to_common_unit(sweep.records, np.array(outwards)).take(slots, axis=-1)
        blocks = _join_tiles(sweep, int(rising[-1]))
    log_divisor = len(fields[0].axes) * np.log(rising) + fields[0].degree * math.log(gain)
    log_unit -= log_divisor[:, None] * orders
    if rising.tolist() != scales.tolist():
        asked = rising.searchsorted(scales)
        blocks, log_unit = blocks[:, :, asked], log_unit[:, asked]
    return BlockSums(blocks[..., COUNT], blocks.take(slots, axis=-1), log_unit, sweep.strongest)


@lru_cache(maxsize=16)
def _whole_orders(orders: tuple[float, ...]) -> int | None:
    """The shortest record of the powers 1, 2, … that holds ``orders``, if any does."""
    return next((n for n in WHOLE_ORDERS if set(orders) <= set(range(n + 1))), None)


def _underflowed(blocks: np.ndarray) -> bool:
    """Whether every window of some scale is so faint that its plain powers lose their digits."""
    totals = blocks.sum(axis=0)
    return bool(((totals[..., SUMS] != 0) & (totals[..., -1] < _UNDERFLOW)).any())


def _to_common_unit(records: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Rescale each tile's sums from its own extreme to the image's; return each slot's log unit."""
    with np.errstate(divide="ignore", invalid="ignore"):
        units = np.log(records[..., [HIGHEST, LOWEST]]).take(orders < 0, axis=-1)
        units *= orders
        common = np.nan_to_num(units.max(axis=(0, 1)), neginf=0.0, posinf=np.nan)
        units -= common
        records[..., SUMS:] *= np.exp(units, out=units)
    return np.pad(common, ((0, 0), (0, 0), (SUMS, 0)))


def _join_tiles(sweep: Sweep, least_side: int) -> np.ndarray:
    """Add neighbouring tiles into at most ``_MOST_BLOCKS`` blocks, along one axis."""
    tiles, group = sweep.records, math.ceil(least_side / min(sweep.tile))
    rows, columns = tiles.shape[:2]
    while math.ceil(rows / group) * math.ceil(columns / group) > _MOST_BLOCKS:
        group += 1
    if group == 1:
        return np.ascontiguousarray(tiles).reshape(-1, *tiles.shape[2:])
    blocks = np.zeros((math.ceil(rows / group), math.ceil(columns / group), *tiles.shape[2:]))
    for row, column in product(range(group), repeat=2):
        members = tiles[row::group, column::group]
        blocks[: members.shape[0], : members.shape[1]] += members
    return blocks.reshape(-1, *tiles.shape[2:])
