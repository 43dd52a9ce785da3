"""JPEG, with Exif's colour space and Ultra HDR."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import OpenImageIO as oiio

from natscene.colour import ADOBE_RGB, SRGB, Encoding
from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, with_usual_encoding
from natscene.io.readers.openimageio import opened, profile_of, read_raster

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_EXIF_MARKER = 0xE1


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    header, exif = _headers(path)
    bits, height, width, bands = struct.unpack_from(">BHHB", header)
    check_size(options.max_pixels, height, width)
    if bands == 4:
        raise InputError("its colour model, CMYK, is not supported")
    if bits != 8:
        raise InputError(f"{bits}-bit JPEG is not supported")
    yield None, lambda: _load(path, exif, options)


def _headers(path: Path) -> tuple[bytes, bytes]:
    """The frame header and the Exif block."""
    exif = b""
    with path.open("rb") as stream:
        stream.seek(2)
        while len(start := stream.read(4)) == 4 and start[0] == 0xFF:
            if start[1] == 0xFF:  # Padding.
                stream.seek(-3, 1)
                continue
            segment = stream.read(max(int.from_bytes(start[2:]) - 2, 0))
            if start[1] in _FRAME_MARKERS and len(segment) >= 6:
                return segment, exif
            if start[1] == _EXIF_MARKER and segment.startswith(b"Exif"):
                exif = segment
    raise InputError("truncated or damaged: the JPEG file has no frame header")


def _load(path: Path, exif: bytes, options: ReadOptions) -> Raster:
    with opened(path) as file:
        raster = replace(read_raster(file, by_strips=True), flags=frozenset({"jpeg"}))
        declared = _declared_encoding(file, exif) if options.encoding is None else None
    if raster.values.dtype.kind == "f":
        return _ultra_hdr(raster, path.read_bytes(), options)
    return with_usual_encoding(replace(raster, encoding=declared))


def _ultra_hdr(raster: Raster, content: bytes, options: ReadOptions) -> Raster:
    """The gain map has made it linear, in the primaries of the file's last profile."""
    if options.encoding is not None:  # That describes the stored picture, without its gain map.
        import imagecodecs

        stored = imagecodecs.jpeg8_decode(content, outcolorspace="RGB")
        return replace(raster, values=stored, has_alpha=False)
    _, found, rest = content.rpartition(b"ICC_PROFILE\0\1\1")
    declared = from_profile(rest[: int.from_bytes(rest[:4])]) if found else SRGB
    return replace(raster, encoding=declared.linearised())


def _declared_encoding(file: oiio.ImageInput, exif: bytes) -> Encoding | None:
    if profile := profile_of(file):
        return from_profile(profile)
    space = file.spec().getattribute("Exif:ColorSpace")
    # Cameras mark Adobe RGB as "uncalibrated", with the interoperability index R03.
    if space == 2 or (space == 0xFFFF and b"R03\0" in exif):
        return ADOBE_RGB
    return SRGB if space == 1 else None
