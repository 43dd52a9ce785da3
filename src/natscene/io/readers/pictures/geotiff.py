"""The pixel size and direction that GeoTIFF's tags declare."""

import math
from dataclasses import replace

import numpy as np
from tifffile import TiffPage

from natscene.image.grid import LATITUDE_LONGITUDE, Grid
from natscene.image.orientation import orientation_of
from natscene.image.raster import Raster

_PIXEL_SCALE, _TRANSFORMATION = 33550, 34264
_GEOGRAPHIC = 2
_EPSG_UNITS = {9001: "m", 9002: "ft", 9003: "ft", 9036: "km"}
_UTM_ZONES = (*range(25828, 25839), *range(26901, 26924), *range(32601, 32762))
_IN_METRES = frozenset({2056, 2154, 3031, 3035, 3395, 3413, 3577, 3857, 5070, 27700, *_UTM_ZONES})
"""Common projections, by EPSG code, for files that leave their unit unsaid."""


def on_map(raster: Raster, page: TiffPage) -> Raster:
    """With the spacing of the page's map, if it has one, and north up."""
    if (scale := page.tags.valueof(_PIXEL_SCALE)) is not None:
        column, row = (scale[0], 0.0), (0.0, -scale[1])
    elif (matrix := page.tags.valueof(_TRANSFORMATION)) is not None:
        column, row = np.reshape(matrix, (4, 4))[:2, :2].T.tolist()
    else:
        return raster
    keys = page.geotiff_tags or {}
    projection = keys.get("ProjectedCSTypeGeoKey")
    usual = "m" if projection in _IN_METRES else None
    unit = (
        _EPSG_UNITS.get(keys["ProjLinearUnitsGeoKey"]) if "ProjLinearUnitsGeoKey" in keys else usual
    )
    if projection is not None:  # With no unit at all, unit="km" would rename metres.
        unit = unit or "map unit"
    grid = Grid((math.hypot(*row), math.hypot(*column)), unit)
    implied = _GEOGRAPHIC if "GeographicTypeGeoKey" in keys and projection is None else None
    is_geographic = keys.get("GTModelTypeGeoKey", implied) == _GEOGRAPHIC
    orientation = orientation_of(False, row[1] > 0, column[0] < 0)
    return replace(
        raster, grid=LATITUDE_LONGITUDE if is_geographic else grid, orientation=orientation
    )
