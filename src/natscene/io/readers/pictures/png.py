"""PNG. libpng gives the pixels and no chunk, so Pillow lists those."""

import io
import logging
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from imagecodecs import png_decode
from PIL.PngImagePlugin import ChunkStream

from natscene.colour import REC709, SRGB, Encoding, from_cicp, power_law
from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.formats import PNG_HEADER, PNG_UNIT
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import (
    Frame,
    Intercepted,
    check_still,
    picture_raster,
    unstretched,
    with_usual_encoding,
)

Declared = dict[bytes, bytes]
"""The bodies of the chunks before the pixels, by kind."""

_GREY = 0
_SIGNATURE = 8
_PROFILE_BYTES = 1 << 20
_EXIF_AS_TEXT = b"Raw profile type exif\0"
_LOGGER = logging.getLogger("imagecodecs")


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb", buffering=0) as file:
        first, width, height, bits, model = struct.unpack(">12x4sIIBB7x", file.read(PNG_HEADER))
        if first != b"IHDR" or not width or not height:
            raise ValueError(f"its first chunk, {first!r}, gives no size")
        check_size(options.max_pixels, height, width)
        file.seek(0)
        content = file.readall()
    declared = _declared(io.BytesIO(content))
    if b"acTL" in declared:  # With no fcTL before it, the still picture is one frame more.
        check_still(int.from_bytes(declared[b"acTL"][:4]) + (b"fcTL" not in declared) > 1)

    def load() -> Raster:
        raster = picture_raster(_pixels(content))
        if model == _GREY:
            raster = unstretched(raster, bits)
        if b"eXIf" in declared:
            raster.orientation = _orientation(path)
        return raster if options.encoding is not None else _with_encoding(raster, declared)

    yield None, load


def _declared(file: IO[bytes]) -> Declared:
    """Every checksum is checked here, because imagecodecs leaks the pixels of a bad file."""
    file.seek(_SIGNATURE)
    declared, stream = {}, ChunkStream(file)
    while (chunk := stream.read())[0] != b"IDAT":
        kind, body = chunk[0], file.read(chunk[2])
        stream.crc(kind, body)
        declared[b"eXIf" if body.startswith(_EXIF_AS_TEXT) else kind] = body
    stream.push(*chunk)
    stream.verify()
    return declared


def _pixels(content: bytes) -> np.ndarray:
    try:
        with Intercepted(_LOGGER):
            return np.atleast_3d(png_decode(content))
    except UnicodeDecodeError:  # imagecodecs garbles what libpng says of the chunks.
        raise ValueError("a chunk is invalid, missing or out of place") from None


def _orientation(path: Path) -> int:
    from natscene.io.readers.pictures.openimageio import opened, orientation_in  # Seldom needed.

    with opened(path) as file:
        return orientation_in(file.spec())


def _with_encoding(raster: Raster, declared: Declared) -> Raster:
    primaries = REC709
    if any((corners := declared.get(b"cHRM", b""))[4:8]):
        primaries = tuple(each / PNG_UNIT for each in struct.unpack(">8I", corners))
    raster.encoding = _declared_encoding(declared, primaries)
    if raster.encoding is None:
        raster = with_usual_encoding(raster)
        if raster.encoding and primaries != REC709:
            raster.encoding = replace(raster.encoding, primaries=primaries)
    return raster


def _declared_encoding(declared: Declared, primaries: tuple[float, ...]) -> Encoding | None:
    """In the specification's order of precedence."""
    if b"cICP" in declared:
        corners, transfer, is_full_range = struct.unpack("BBxB", declared[b"cICP"])
        if not is_full_range:
            raise InputError("narrow-range PNG is not supported; pass encoding= to override it")
        if encoding := from_cicp(corners, transfer):
            return encoding
    if b"iCCP" in declared:
        return from_profile(_profile(declared[b"iCCP"]))
    if b"sRGB" in declared:
        return SRGB
    inverse = struct.unpack(">I", declared[b"gAMA"])[0] if b"gAMA" in declared else 0
    return power_law(1 / (inverse / PNG_UNIT), primaries) if inverse else None


def _profile(body: bytes) -> bytes:
    """Empty if it is damaged or too long. It follows its name and its method of compression."""
    inflater = zlib.decompressobj()
    try:
        profile = inflater.decompress(body.partition(b"\0")[2][1:], _PROFILE_BYTES)
    except zlib.error:
        return b""
    return b"" if inflater.unconsumed_tail else profile
