"""The band of rings over which exponents are fitted and contrasts are summed."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from natscene.core.errors import InputError
from natscene.core.text import printable
from natscene.spectral.grid import Grid

MIN_RINGS = 3

_SLACK = 1e-9  # A limit that is a ring's frequency but for rounding includes that ring.


class Band(NamedTuple):
    """Rings ``first`` to ``last`` inclusive: ``low`` to ``high`` cycles per unit."""

    first: int
    last: int
    low: float
    high: float

    @property
    def rings(self) -> slice:
        """Its place in an array of rings, none of which is empty below Nyquist."""
        return slice(self.first - 1, self.last)


def choose_band(
    grid: Grid,
    *,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    unit: str = "unit",
) -> Band:
    """The band asked for, in cycles per ``unit`` or per shorter side, or else the default."""
    limits = check_limits(band=band, cycles=cycles)
    if limits is None:
        return _default_band(grid)
    return _band_between(grid, *limits, None if band is None else unit)


@lru_cache(maxsize=256)
def _band_between(grid: Grid, low: float, high: float, unit: str | None) -> Band:
    """Without a ``unit``, the limits are in cycles per shorter side."""
    name, rings_per_limit = ("cycles", 1.0) if unit is None else ("band", grid.extent)
    units = "cycles per shorter side"
    if unit is not None:
        units = f"cycles per {printable(unit)} (the option cycles counts them per shorter side)"
    nyquist = grid.coarse_side / 2 / rings_per_limit
    if high > nyquist * (1 + _SLACK):
        raise InputError(
            f"{name} reaches {high:g}, past the Nyquist frequency of {nyquist:g} {units}"
        )
    first = math.ceil(low * rings_per_limit * (1 - _SLACK))
    last = math.floor(high * rings_per_limit * (1 + _SLACK))
    if last - first + 1 < MIN_RINGS:
        raise InputError(
            f"{name} {low:g} to {high:g} is too narrow: a fit needs {MIN_RINGS} rings, "
            f"and in this image they come every {1 / rings_per_limit:g} {units}"
        )
    per_unit = grid.extent / rings_per_limit
    return Band(first, last, max(low / per_unit, 1 / grid.extent), high / per_unit)


def check_limits(*, band: Any, cycles: Any) -> tuple[float, float] | None:
    """Whichever pair was given, refused if no image could have it."""
    if band is not None and cycles is not None:
        raise InputError("give band or cycles, not both")
    name, limits = ("cycles", cycles) if band is None else ("band", band)
    if limits is None:
        return None
    try:
        low, high = limits
        is_valid = 0 < low + 0.0 < high + 0.0 < math.inf
    except TypeError, ValueError:
        is_valid = False
    if not is_valid:
        raise InputError(f"{name} must be (low, high) with 0 < low < high, not {limits!r}")
    return float(low), float(high)


@lru_cache(maxsize=256)
def _default_band(grid: Grid) -> Band:
    side = int(grid.coarse_side * (1 + _SLACK))
    first, last = min(max(side // 16, 2), 8), side // 4
    if last - first + 1 < MIN_RINGS:
        raise InputError(
            f"the image is too small for pixels of spacing {grid.spacing}: its shorter side "
            f"spans only {side} of the longer steps, where the default band needs 16"
        )
    return Band(first, last, first / grid.extent, last / grid.extent)
