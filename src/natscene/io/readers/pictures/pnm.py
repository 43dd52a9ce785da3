"""PBM, PGM, PPM and PFM."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, with_usual_encoding
from natscene.io.readers.pictures.openimageio import read_picture

_HEADER_BYTES = 1 << 16


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    # No library exposes the header's full scale.
    with path.open("rb") as stream:
        kind, width, height, *rest = re.sub(rb"#.*", b"", stream.read(_HEADER_BYTES)).split(None, 4)
    check_size(options.max_pixels, int(height), int(width))
    yield None, lambda: _load(path, int(rest[0]) if kind[1:] in b"2356" else None, options)


def _load(path: Path, white: int | None, options: ReadOptions) -> Raster:
    raster = read_picture(path, options)[0]
    if white not in (None, raster.full_scale):
        # OpenImageIO stretches the values to fill their type, and rounds down.
        stored = np.ceil(np.arange(raster.full_scale + 1) * white / raster.full_scale)
        raster = replace(
            raster, values=stored.astype(raster.values.dtype)[raster.values], white=white
        )
    return with_usual_encoding(raster)
