"""The size of a pixel: as the user gives it, or as it is declared."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from natscene.core.errors import InputError

Spacing = float | tuple[float, float]

_METRES = {"km": 1e3, "m": 1.0, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9, "ft": 0.3048}
_SPELLINGS = {
    **{
        f"{prefix}{metre}{plural}": f"{symbol}m"
        for prefix, symbol in (("", ""), ("kilo", "k"))
        for metre in ("meter", "metre")
        for plural in ("", "s")
    },
    **dict.fromkeys(("um", "micron", "microns", "μm"), "µm"),
    # The survey foot is longer by 2 parts in a million.
    **dict.fromkeys(("foot", "feet", "us_survey_foot", "us_survey_feet", "us survey foot"), "ft"),
}


@dataclass(frozen=True)
class Grid:
    """What a file or an array declares. With an ``obstacle``, the user must give the spacing."""

    spacing: tuple[float, float] | None = None
    unit: str | None = None
    obstacle: str | None = None


LATITUDE_LONGITUDE = Grid(obstacle="is in latitude and longitude, whose cells differ in size")


def geometry(
    declared: Grid, spacing: Spacing | None, unit: str | None, pixels_per_degree: float | None
) -> tuple[tuple[float, float], str]:
    """``(dy, dx)`` and its unit. What the user gives wins; ``unit`` alone converts."""
    if unit is not None and not isinstance(unit, str):
        raise InputError(f'unit must be text such as "km", not {unit!r}')
    if pixels_per_degree is not None:
        is_valid = isinstance(pixels_per_degree, Real) and 0 < pixels_per_degree < math.inf
        if spacing is not None or unit is not None or not is_valid:
            raise InputError("pixels_per_degree must be positive, and replaces spacing and unit")
        spacing, unit = 1 / pixels_per_degree, "deg"
    if spacing is not None:
        return checked_spacing(spacing), unit or "unit"
    if declared.obstacle:
        raise InputError(f"the grid {declared.obstacle}; pass spacing=(dy, dx) and unit=")
    if declared.spacing is None:
        return (1.0, 1.0), unit or "pixel"
    dy, dx = checked_spacing(declared.spacing)
    factor = conversion(declared.unit, unit) if declared.unit and unit else 1.0
    if factor is None:
        raise InputError(f"the grid is in {declared.unit}; for {unit}, pass spacing= too")
    return (dy * factor, dx * factor), unit or declared.unit or "unit"


def checked_spacing(spacing: Spacing) -> tuple[float, float]:
    steps = np.atleast_1d(spacing)
    is_pair = steps.shape in ((1,), (2,)) and steps.dtype.kind in "uif"
    if not is_pair or not all(0 < step < math.inf for step in steps.tolist()):
        raise InputError(f"spacing must be one positive number or (dy, dx), not {spacing!r}")
    return float(steps[0]), float(steps[-1])


def unit_symbol(unit: str) -> str:
    return _SPELLINGS.get(unit.strip().lower(), unit.strip())


def conversion(source: str, target: str) -> float | None:
    """How many of ``target`` make one ``source``, if that is known."""
    source, target = unit_symbol(source), unit_symbol(target)
    if source == target:
        return 1.0
    return _METRES[source] / _METRES[target] if {source, target} <= _METRES.keys() else None
