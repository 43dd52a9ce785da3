"""The moments of ε_r, kept apart for each block of the image."""

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
from natscene.multiscale.moments.sweep import Sweep
from natscene.multiscale.moments.window_kernels import COUNT, HIGHEST, LOWEST, SUMS, WHOLE_ORDERS
from natscene.multiscale.variables import Field

_MOST_BLOCKS = 64
_UNDERFLOW = 1e-280


class BlockSums(NamedTuple):
    """Sums over the valid windows that start in each block of the image."""

    records: np.ndarray
    """``[direction, block, scale, slot]``: a count, and sums of ``ε_r^p / exp(log_unit)``."""
    counts: np.ndarray
    """``[direction, scale]``, over all the blocks."""
    slots: np.ndarray
    """The slot of each order."""
    log_unit: np.ndarray
    """``[direction, scale, order]``, in the image's own units; NaN where a sum is undefined."""
    strongest: tuple[int, int]
    """The row and column at which the highest window of the smallest scale starts."""

    def log_moments(self) -> np.ndarray:
        """``ln M[direction, scale, order]``."""
        return self.tables(self.counts)[1:]

    def tables(self, counts: np.ndarray, *, jackknife: bool = False) -> np.ndarray:
        """``ln M[scale, order]``, over ``counts``, of the mean of the directions and then of each.

        ``jackknife`` appends that mean with each block that has windows left out in turn.
        """
        directions, blocks = self.records.shape[:2]
        tables = np.zeros((1 + directions + jackknife * blocks, *self.log_unit.shape[1:]))
        return tables[: _log_means(self.records, counts, self.slots, self.log_unit, tables)]


class _Plan(NamedTuple):
    """All that follows from the settings alone."""

    rising: tuple[int, ...]
    asked: np.ndarray | None
    """Where each scale is among the ``rising`` ones, unless they were given in that order."""
    whole: int | None
    """The shortest record of the powers 1, 2, … that holds the orders, if any does."""
    whole_slots: np.ndarray
    log_unit: np.ndarray
    """Takes powers of sums of samples to powers of their means."""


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
    listed = tuple(orders.tolist())
    rising, asked, whole, slots, log_unit = _plan(fields, tuple(scales.tolist()), listed, gain)
    if whole:
        sweep = Sweep(pixels, fields, rising, whole, gain, gaps)
        blocks, totals = _join_tiles(sweep, rising[-1])
    if not whole or _underflowed(totals):
        outwards = sorted(filter(None, listed), key=lambda order: (order < 0, abs(order)))
        sweep = Sweep(pixels, fields, rising, np.array(outwards, dtype=np.float64), gain, gaps)
        slots = np.array([SUMS + outwards.index(order) if order else COUNT for order in listed])
        log_unit = log_unit + _to_common_unit(sweep.records, np.array(outwards)).take(slots, -1)
        blocks, totals = _join_tiles(sweep, rising[-1])
    if asked is not None:
        blocks, totals, log_unit = blocks.take(asked, 2), totals[:, asked], log_unit.take(asked, 1)
    return BlockSums(blocks, totals[..., COUNT].copy(), slots, log_unit, sweep.strongest)


@lru_cache(maxsize=64)
def _plan(
    fields: tuple[Field, ...], scales: tuple[int, ...], orders: tuple[float, ...], gain: float
) -> _Plan:
    rising = tuple(sorted(scales))
    log_divisor = len(fields[0].axes) * np.log(rising) + fields[0].degree * math.log(gain)
    return _Plan(
        rising,
        None if rising == scales else np.searchsorted(rising, scales),
        next((n for n in WHOLE_ORDERS if set(orders) <= set(range(n + 1))), None),
        np.array([SUMS + int(order) - 1 if order else COUNT for order in orders]),
        np.array([-np.outer(log_divisor, orders)] * len(fields)),
    )


def _underflowed(totals: np.ndarray) -> bool:
    """Whether every window of some scale is so faint that its plain powers lose their digits."""
    return bool(np.count_nonzero(totals[..., SUMS][totals[..., -1] < _UNDERFLOW]))


def _to_common_unit(records: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Rescale each tile's sums from its own extreme to the image's; return each slot's log unit."""
    with np.errstate(divide="ignore", invalid="ignore"):
        units = np.log(records[..., [HIGHEST, LOWEST]]).take(orders < 0, axis=-1)
        units *= orders
        common = np.nan_to_num(units.max(axis=(1, 2)), neginf=0.0, posinf=np.nan)
        units -= common[:, None, None]
        records[..., SUMS:] *= np.exp(units, out=units)
    return np.pad(common, ((0, 0), (0, 0), (SUMS, 0)))


def _join_tiles(sweep: Sweep, least_side: int) -> tuple[np.ndarray, np.ndarray]:
    """Add neighbouring tiles into at most ``_MOST_BLOCKS`` blocks, and those into their totals."""
    blocks, group = sweep.records, math.ceil(least_side / min(sweep.tile))
    directions, rows, columns, *record = blocks.shape
    while math.ceil(rows / group) * math.ceil(columns / group) > _MOST_BLOCKS:
        group += 1
    if group > 1:
        blocks = np.zeros(blocks[:, ::group, ::group].shape)
        for row, column in product(range(group), repeat=2):
            members = sweep.records[:, row::group, column::group]
            blocks[:, : members.shape[1], : members.shape[2]] += members
    blocks = blocks.reshape(directions, -1, *record)
    return blocks, np.add.reduce(blocks, 1)


@bare_kernel
def _log_means(
    records: np.ndarray, counts: np.ndarray, slots: np.ndarray, log_unit: np.ndarray,
    tables: np.ndarray,
) -> int:  # fmt: skip
    """Fill the zeroed `BlockSums.tables`, and return how many there are."""
    directions, blocks, scales, _ = records.shape
    whole, own, without = tables[0], tables[1:], tables[1 + directions :]
    for scale in range(scales):
        for order, slot in enumerate(slots):
            both = -math.inf
            for way in range(directions):
                total = 0.0
                for block in range(blocks):
                    total += records[way, block, scale, slot]
                mean = np.log(total / counts[way, scale]) + log_unit[way, scale, order]
                own[way, scale, order], both = mean, np.logaddexp(both, mean)
            whole[scale, order] = both - math.log(directions)
            for way in range(directions if len(without) else 0):
                unit = log_unit[way, scale, order] - both
                weight = math.exp(unit) if own[way, scale, order] > -math.inf else 0.0
                sums, windows = records[way, :, scale, slot], records[way, :, scale, COUNT]
                _add_others(sums, windows, counts[way, scale], weight, without[:, scale, order])
    kept = 0
    for block in range(len(without)):
        windows_in_block = 0.0
        for scale in range(scales):
            windows_in_block += records[0, block, scale, COUNT] + records[-1, block, scale, COUNT]
            for order in range(slots.size):
                share = without[block, scale, order]
                without[kept, scale, order] = np.log(share) + whole[scale, order]
        kept += windows_in_block > 0
    return 1 + directions + kept


@inlined
def _add_others(
    sums: np.ndarray, windows: np.ndarray, count: float, weight: float, means: np.ndarray
) -> None:
    """Add the mean over the other blocks, summed afresh: subtracting could leave only error."""
    before = after = 0.0
    for early in range(sums.size):
        late = sums.size - 1 - early
        means[early] += weight * (before / (count - windows[early]))
        means[late] += weight * (after / (count - windows[late]))
        before, after = before + sums[early], after + sums[late]
