"""JPEG 2000."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, with_declared_encoding
from natscene.io.readers.boxes import boxes, mapped
from natscene.io.readers.openimageio import opened, profile_of, read_raster

_SIGNED = 0x80


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with mapped(path) as content:  # OpenImageIO decodes the pixels as soon as it opens the file.
        start = dict(boxes(content))[b"jp2c"].start if content[0] == 0 else 0
        right, bottom, left, top, bands, depth = struct.unpack_from(">8x4I16xHB", content, start)
    check_size(options.max_pixels, bottom - top, right - left, bands)
    if depth & _SIGNED or depth >= 16:
        raise InputError("JPEG 2000 is supported only for unsigned samples of up to 16 bits")
    yield None, lambda: _load(path, depth + 1, options)


def _load(path: Path, bits: int, options: ReadOptions) -> Raster:
    with opened(path, threaded=True) as file:
        raster, profile = read_raster(file), profile_of(file)
    stored = raster.values >> (8 * raster.values.itemsize - bits)  # It stretches them to fill.
    raster = replace(raster, values=stored, white=2**bits - 1)
    if stored.shape[2] > raster.colours + raster.has_alpha:
        raster = raster.as_bands()
    return with_declared_encoding(raster, options, profile=profile)
