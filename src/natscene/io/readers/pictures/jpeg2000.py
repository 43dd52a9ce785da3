"""JPEG 2000."""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path

from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, unstretched, with_declared_encoding
from natscene.io.readers.pictures.openimageio import profile_of, read_picture

_SIZE_MARKERS = b"\xff\x4f\xff\x51"
_SIGNED = 0x80


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    # OpenImageIO decodes a file to open it, and neither it nor Pillow says if samples are signed.
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as view:
        fields = struct.unpack_from(">8x4I16xHB", view, view.find(_SIZE_MARKERS))
    right, bottom, left, top, bands, depth = fields
    check_size(options.max_pixels, bottom - top, right - left, bands)
    if depth & _SIGNED or depth >= 16:
        raise InputError("JPEG 2000 is supported only for unsigned samples of up to 16 bits")
    yield None, lambda: _load(path, depth + 1, options)


def _load(path: Path, bits: int, options: ReadOptions) -> Raster:
    raster, spec = read_picture(path, options)
    if spec.nchannels > raster.colours + raster.has_alpha:
        raster = raster.as_bands()
    return with_declared_encoding(unstretched(raster, bits), options, profile=profile_of(spec))
