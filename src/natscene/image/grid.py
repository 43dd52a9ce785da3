"""The size of a pixel: as the user gives it, or as coordinates declare it."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from natscene.core.errors import InputError
from natscene.image.orientation import orientation_of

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
}
_ALONG_X = {"x", "lon", "longitude", "rlon", "easting", "west_east", "projection_x_coordinate"}
_ALONG_Y = {"y", "lat", "latitude", "rlat", "northing", "south_north", "projection_y_coordinate"}
_ON_THE_GLOBE = {"lat", "lon", "latitude", "longitude", "rlat", "rlon", "degrees_north"}
_ON_THE_GLOBE |= {"degrees_east", "degree_north", "degree_east", "grid_latitude", "grid_longitude"}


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


def is_labelled(array: Any) -> bool:
    """Whether this is an xarray ``DataArray``, without importing xarray."""
    return hasattr(array, "dims") and hasattr(array, "coords")


def axis_of(array: Any, dimension: str) -> str | None:
    """``"x"`` or ``"y"`` if a ``DataArray``'s dimension says which it is."""
    labels = _labels(array, dimension)
    return "x" if labels & _ALONG_X else "y" if labels & _ALONG_Y else None


def labelled_grid(array: Any, first: str, second: str) -> tuple[Grid, int]:
    """The grid of two dimensions, and the Exif orientation that puts y up and x to the right."""
    swapped = axis_of(array, first) == "x"
    y, x = (second, first) if swapped else (first, second)
    orientation = orientation_of(swapped, _direction(array, y) > 0, _direction(array, x) < 0)
    return _grid(array, y, x), orientation


def _grid(array: Any, y: str, x: str) -> Grid:
    if y not in array.coords and x not in array.coords:
        return Grid()
    if (_labels(array, y) | _labels(array, x)) & _ON_THE_GLOBE:
        return LATITUDE_LONGITUDE
    dy, dx = _even_step(array, y), _even_step(array, x)
    if dy is None or dx is None:
        return Grid(obstacle=f"has no evenly spaced numbers along {x if dy else y}")
    y_unit, x_unit = (unit_symbol(str(array[name].attrs.get("units", ""))) for name in (y, x))
    factor = conversion(y_unit or x_unit, x_unit or y_unit)
    if factor is None:
        return Grid(obstacle=f"is in {y_unit} along {y} but in {x_unit} along {x}")
    unit = x_unit or y_unit or None
    return Grid() if unit is None and dy == dx == 1 else Grid((dy * factor, dx), unit)


def _labels(array: Any, dimension: str) -> set[str]:
    attributes = array[dimension].attrs
    described = (attributes.get(key, "") for key in ("axis", "standard_name", "units"))
    return {str(label).lower() for label in (dimension, *described)}


def _positions(array: Any, dimension: str) -> np.ndarray | None:
    if dimension not in array.coords or array[dimension].dtype.kind not in "uif":
        return None
    return array[dimension].to_numpy() if array.sizes[dimension] > 1 else None


def _direction(array: Any, dimension: str) -> float:
    positions = _positions(array, dimension)
    return 0.0 if positions is None else float(positions[-1]) - float(positions[0])


def _even_step(array: Any, dimension: str) -> float | None:
    positions = _positions(array, dimension)
    if positions is None or not np.isfinite(positions).all():
        return None
    even, step = np.linspace(
        float(positions[0]), float(positions[-1]), len(positions), retstep=True
    )
    # Coordinates kept in float32 or to a few decimals wobble a little.
    slack = 0.05 * abs(step) + float(np.spacing(np.abs(positions).max()))
    return abs(float(step)) if step and np.abs(positions - even).max() <= slack else None
