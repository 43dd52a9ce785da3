"""OpenEXR and Radiance: linear floats."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

from natscene.colour import from_cicp, power_law
from natscene.image.raster import Raster
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, numbered, unpremultiplied
from natscene.io.readers.pictures.openimageio import opened, read_raster

_ACES_WHITE = (0.32168, 0.33767)
_LINEAR = 8
_BY_INTEROP_ID = {
    "lin_ap0": power_law(1.0, (*_ACES_WHITE, 0.7347, 0.2653, 0.0, 1.0, 0.0001, -0.077)),
    "lin_ap1": power_law(1.0, (*_ACES_WHITE, 0.713, 0.293, 0.165, 0.830, 0.128, 0.044)),
    "lin_rec2020": from_cicp(9, _LINEAR),
    "lin_p3d65": from_cicp(12, _LINEAR),
}
"""Newer writers name the colour space, and leave out its chromaticities."""


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with opened(path) as file:
        parts = sum(1 for _ in takewhile(lambda part: file.seek_subimage(part, 0), count()))

        def load(part: int) -> Raster:
            raster = read_raster(file, part, options)
            corners = file.spec().getattribute("chromaticities")
            if corners and raster.colours == 3:
                raster = replace(raster, encoding=power_law(1.0, (*corners[6:], *corners[:6])))
            elif raster.colours == 3:
                space = file.spec().get_string_attribute("colorInteropID").rpartition("_")[0]
                raster.encoding = _BY_INTEROP_ID.get(space)
            return unpremultiplied(raster) if raster.has_alpha else raster

        yield from numbered(parts, load)
