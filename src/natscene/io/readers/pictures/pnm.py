"""PBM, PGM, PPM and PFM."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, with_usual_encoding
from natscene.io.readers.pictures.openimageio import read_picture

_HEADER_BYTES = 1 << 16
_BINARY_HEADER = re.compile(rb"P[56](?:(?:\s|#.*)++\d+){3}\s")


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    # No library exposes the header's full scale.
    with path.open("rb") as stream:
        head = stream.read(_HEADER_BYTES)
        kind, width, height, *rest = re.sub(rb"#.*", b"", head).split(None, 4)
        check_size(options.max_pixels, int(height), int(width))
        white = int(rest[0]) if kind[1:] in b"2356" else None
        if white and (header := _BINARY_HEADER.match(head)):
            depth = (3 if kind == b"P6" else 1) * (2 if white > 255 else 1)
            stream.seek(header.end() + int(height) * int(width) * depth)
            if _BINARY_HEADER.match(stream.read(256)):
                raise InputError("several pictures in one PNM file are not supported")
    yield None, lambda: _load(path, white, options)


def _load(path: Path, white: int | None, options: ReadOptions) -> Raster:
    raster = read_picture(path, options)[0]
    if white not in (None, raster.full_scale):
        # OpenImageIO stretches the values to fill their type, and rounds down.
        stored = np.ceil(np.arange(raster.full_scale + 1) * white / raster.full_scale)
        raster = replace(
            raster, values=stored.astype(raster.values.dtype)[raster.values], white=white
        )
    return with_usual_encoding(raster)
