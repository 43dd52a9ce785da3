"""PNG. libpng gives the pixels and no chunk, so Pillow reads those.

It is given one chunk at a time: asked for the whole header, it refuses a file for a long text.
"""

import io
import logging
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
from imagecodecs import png_decode
from PIL.ExifTags import Base
from PIL.Image import Exif
from PIL.PngImagePlugin import ChunkStream, PngStream

from natscene.colour import REC709, SRGB, Encoding, Primaries, from_cicp, power_law
from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import (
    Frame,
    Intercepted,
    check_still,
    picture_raster,
    quietly,
    unstretched,
    valid_orientation,
    with_usual_encoding,
)

Declared = dict[bytes, bytes]
"""The bodies of the chunks before the pixels, and of Exif wherever it is, by kind."""

_SHALLOW_GREYS = {"1": 1, "L;2": 2, "L;4": 4}
"""Bits, by Pillow's name for the layout."""
_SIGNATURE = 8
_EXIF_AS_TEXT = b"Raw profile type exif\0"
_LOGGER = logging.getLogger("imagecodecs")


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb", buffering=0) as file:
        header = _header(file)
        check_size(options.max_pixels, *header.im_size[::-1])
        file.seek(0)
        content = file.readall()
    declared = _declared(io.BytesIO(content))
    if b"acTL" in declared:  # With no fcTL before it, the still picture is one frame more.
        with quietly():
            count = _parsed(declared, b"acTL").im_n_frames or 0
        check_still(count + (b"fcTL" not in declared) > 1)

    def load() -> Raster:
        raster = picture_raster(_pixels(content))
        if bits := _SHALLOW_GREYS.get(header.im_rawmode):
            raster = unstretched(raster, bits)
        if b"eXIf" in declared:
            raster.orientation = _orientation(declared[b"eXIf"])
        return raster if options.encoding is not None else _with_encoding(raster, declared)

    yield None, load


def _header(file: IO[bytes]) -> PngStream:
    file.seek(_SIGNATURE)
    stream = PngStream(file)
    if (chunk := stream.read())[0] == b"IHDR":
        stream.call(*chunk)
    if 0 in stream.im_size:
        raise ValueError(f"its first chunk, {chunk[0]!r}, gives no size")
    return stream


def _parsed(declared: Declared, kind: bytes) -> PngStream:
    stream = PngStream(io.BytesIO(declared[kind]))
    stream.call(kind, 0, len(declared[kind]))
    return stream


def _declared(file: IO[bytes]) -> Declared:
    """Every checksum is checked here, because imagecodecs leaks the pixels of a bad file."""
    file.seek(_SIGNATURE)
    declared: Declared = {}
    stream, is_header = ChunkStream(file), True
    while (chunk := stream.read())[0] != b"IEND":
        kind, body = chunk[0], file.read(chunk[2])
        stream.crc(kind, body)
        is_header &= kind != b"IDAT"
        if body.startswith(_EXIF_AS_TEXT):
            declared.setdefault(b"eXIf", _exif_from_text(kind, body))
        elif is_header or kind == b"eXIf":  # ImageMagick puts it after the pixels.
            declared[kind] = body
    return declared


def _exif_from_text(kind: bytes, body: bytes) -> bytes:
    """Its name and length come before the hexadecimal. Empty if it is damaged."""
    with suppress(AttributeError, IndexError, ValueError):
        (text,) = _parsed({kind: body}, kind).im_text.values()
        return bytes.fromhex("".join(text.split()[2:]))
    return b""


def _pixels(content: bytes) -> np.ndarray:
    try:
        with Intercepted(_LOGGER):
            return np.atleast_3d(png_decode(content))
    except UnicodeDecodeError:  # imagecodecs garbles what libpng says of the chunks.
        raise ValueError("a chunk is invalid, missing or out of place") from None


def _orientation(body: bytes) -> int:
    """Upright if the Exif is damaged, as viewers show it."""
    with quietly(), suppress(SyntaxError, ValueError, struct.error):
        (exif := Exif()).load(body)
        return valid_orientation(exif.get(Base.Orientation))
    return 1


def _with_encoding(raster: Raster, declared: Declared) -> Raster:
    raster.encoding = _declared_encoding(declared)
    if raster.encoding is None:
        raster = with_usual_encoding(raster)
        if raster.encoding and (primaries := _primaries(declared)) != REC709:
            raster.encoding = replace(raster.encoding, primaries=primaries)
    return raster


def _declared_encoding(declared: Declared) -> Encoding | None:
    """In the specification's order of precedence."""
    if b"cICP" in declared:
        corners, transfer, _, is_full_range = declared[b"cICP"]
        if not is_full_range:
            raise InputError("narrow-range PNG is not supported; pass encoding= to override it")
        if encoding := from_cicp(corners, transfer):
            return encoding
    if b"iCCP" in declared:
        return from_profile(_profile(declared))
    if b"sRGB" in declared:
        return SRGB
    inverse = b"gAMA" in declared and _parsed(declared, b"gAMA").im_info["gamma"]
    return power_law(1 / inverse, _primaries(declared)) if inverse else None


def _primaries(declared: Declared) -> Primaries:
    is_whole = len(declared.get(b"cHRM", b"")) == 32
    corners = is_whole and _parsed(declared, b"cHRM").im_info["chromaticity"]
    return corners if corners and corners[1] else REC709


def _profile(declared: Declared) -> bytes:
    """Empty if it is damaged or too long."""
    with suppress(IndexError, SyntaxError, ValueError):
        return _parsed(declared, b"iCCP").im_info["icc_profile"] or b""
    return b""
