"""The scale and offset that GDAL and ImageJ declare for a TIFF file's values."""

import re

from tifffile import SAMPLEFORMAT, TiffPage

from natscene.image.decoding import Calibration

_GDAL_METADATA = 42112
_GDAL_ITEM = re.compile(r'sample="(\d+)" role="(scale|offset)">([^<]+)<')
_STRAIGHT_LINE = 0


def calibration_of(page: TiffPage) -> Calibration | None:
    """None if it would change no value. ImageJ keeps signed values as unsigned, with an offset."""
    imagej = page.parent.imagej_metadata if page.parent.pages.first.is_imagej else None
    if imagej and imagej.get("cf") == _STRAIGHT_LINE:
        # ImageJ calibrates neither colours nor floats.
        is_applied = page.samplesperpixel == 1 and page.sampleformat == SAMPLEFORMAT.UINT
        line = float(imagej["c1"]), float(imagej["c0"])
        return (line,) if is_applied and line != (1, 0) else None
    items = _GDAL_ITEM.findall(page.tags.valueof(_GDAL_METADATA) or "")
    declared = {(int(band), role): float(value) for band, role, value in items}
    if all(value == (role == "scale") for (_, role), value in declared.items()):
        return None
    return tuple(
        (declared.get((band, "scale"), 1.0), declared.get((band, "offset"), 0.0))
        for band in range(page.samplesperpixel)
    )
