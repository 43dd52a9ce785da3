"""The scale and offset that GDAL and ImageJ declare for a TIFF file's values."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from tifffile import TiffPage

from natscene.colour import Channel
from natscene.image.raster import ASSUMED, Raster
from natscene.io.options import ReadOptions

_GDAL_METADATA = 42112
_GDAL_ITEM = re.compile(r'sample="(\d+)" role="(scale|offset)">([^<]+)<')
_STRAIGHT_LINE = 0


class _Measured(Raster):
    """Its bands were chosen, and its no-data values found, while the values were as stored."""

    def choose(self, channel: Channel) -> Raster:
        return self

    def gaps(self, mask: ArrayLike | None, nodata: float | None) -> np.ndarray | None:
        return super().gaps(mask, None)


def calibrated(raster: Raster, page: TiffPage, options: ReadOptions) -> Raster:
    """In the file's own units, unless ``encoding=`` speaks of the stored values."""
    declared = _declared(page) if options.encoding is None else {}
    if all(value == (role == "scale") for (_, role), value in declared.items()):
        return raster
    stored = raster.choose(options.channel)
    bands = range(raster.colours) or [options.channel]
    values = stored.values[..., : stored.colours].astype(float)
    values *= [declared.get((band, "scale"), 1.0) for band in bands]
    values += [declared.get((band, "offset"), 0.0) for band in bands]
    return _Measured(
        values,
        stored.colours,
        orientation=raster.orientation,
        missing=replace(stored, orientation=1).gaps(None, options.nodata),
        grid=raster.grid,
        flags=raster.flags - ASSUMED,
    )


def _declared(page: TiffPage) -> dict[tuple[Channel, str], float]:
    """By band and role. ImageJ keeps signed values as unsigned ones with an offset."""
    imagej = page.parent.imagej_metadata if page.is_imagej else None
    if imagej and imagej.get("cf") == _STRAIGHT_LINE:
        return {(0, "offset"): float(imagej["c0"]), (0, "scale"): float(imagej["c1"])}
    items = _GDAL_ITEM.findall(page.tags.valueof(_GDAL_METADATA) or "")
    return {(int(band), role): float(value) for band, role, value in items}
