"""OpenEXR and Radiance: linear floats."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

from natscene.colour import power_law
from natscene.image.raster import Raster
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, numbered, unpremultiplied
from natscene.io.readers.pictures.openimageio import opened, read_raster


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with opened(path) as file:
        parts = sum(1 for _ in takewhile(lambda part: file.seek_subimage(part, 0), count()))

        def load(part: int) -> Raster:
            raster = read_raster(file, part, options)
            corners = file.spec().getattribute("chromaticities")
            if corners and raster.colours == 3:
                raster = replace(raster, encoding=power_law(1.0, (*corners[6:], *corners[:6])))
            return unpremultiplied(raster) if raster.has_alpha else raster

        yield from numbered(parts, load)
