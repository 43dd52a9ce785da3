"""What the dimensions of an xarray ``DataArray`` say of its grid and of which way is up."""

from itertools import permutations, zip_longest
from typing import Any

import numpy as np

from natscene.image.grid import LATITUDE_LONGITUDE, Grid, conversion, unit_symbol
from natscene.image.orientation import orientation_of

_DEGREES = ("degree", "degrees")
_LONGITUDE = {"lon", "longitude", "rlon", "grid_longitude"}
_LONGITUDE |= {degrees + east for degrees in _DEGREES for east in ("_east", "_e", "e")}
_LATITUDE = {"lat", "latitude", "rlat", "grid_latitude"}
_LATITUDE |= {degrees + north for degrees in _DEGREES for north in ("_north", "_n", "n")}
_NORTHWARDS = {"south_north", "south_north_stag"}
"""WRF's names, which stand in for coordinates."""
_ALONG_X = {"x", "easting", "projection_x_coordinate", "west_east", "west_east_stag", *_LONGITUDE}
_ALONG_Y = {"y", "northing", "projection_y_coordinate", *_NORTHWARDS, *_LATITUDE}


def is_labelled(array: Any) -> bool:
    """Whether this is an xarray ``DataArray``, without importing xarray."""
    return hasattr(array, "dims") and hasattr(array, "coords")


def axes_of(array: Any) -> dict[Any, str]:
    """``"x"`` or ``"y"`` for each of the dimensions that say which they are."""
    axes = {}
    for dimension in array.dims:
        labels = _labels(array, dimension)
        if labels & (_ALONG_X | _ALONG_Y):
            axes[dimension] = "x" if labels & _ALONG_X else "y"
    if not axes:
        for x, y in permutations(array.dims, 2):
            letters = zip_longest(str(x).lower(), str(y).lower())
            if [pair for pair in letters if pair[0] != pair[1]] == [("x", "y")]:  # As in xc and yc.
                return {x: "x", y: "y"}
    return axes


def labelled_grid(array: Any, first: str, second: str) -> tuple[Grid, int]:
    """The grid of two dimensions, and the Exif orientation that puts y up and x to the right."""
    swapped = axes_of(array).get(first) == "x"
    y, x = (second, first) if swapped else (first, second)
    orientation = orientation_of(swapped, _direction(array, y) > 0, _direction(array, x) < 0)
    return _grid(array, y, x), orientation


def _grid(array: Any, y: str, x: str) -> Grid:
    if y not in array.coords and x not in array.coords:
        return Grid()
    labels = _labels(array, y) | _labels(array, x)
    if labels & (_LATITUDE | _LONGITUDE):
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
    if positions is None:
        return float(str(dimension).lower() in _NORTHWARDS)
    return float(positions[-1]) - float(positions[0])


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
