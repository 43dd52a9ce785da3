"""JPEG. Pillow reads what OpenImageIO hides: odd profiles, some Exif, and Ultra HDR's parts."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from natscene.colour import ADOBE_RGB, SRGB, Encoding
from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, quietly, with_usual_encoding
from natscene.io.readers.pictures.openimageio import read_picture

if TYPE_CHECKING:
    from PIL.JpegImagePlugin import JpegImageFile

_FRAME_MARKERS = set(range(0xFFC0, 0xFFD0)) - {0xFFC4, 0xFFC8, 0xFFCC}
_SCAN, _PROFILE, _PADDING = 0xFFDA, 0xFFE2, 0xFFFF
_EXIF, _INTEROP, _INTEROP_INDEX = 0x8769, 0xA005, 1
_UNCALIBRATED = 0xFFFF
_BY_EXIF_SPACE = {1: SRGB, 2: ADOBE_RGB}
_FLAGS = frozenset({"jpeg"})


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    # To open a progressive or Ultra HDR file, OpenImageIO decodes it: the size is checked first.
    (bits, height, width, bands), has_profile = _header(path)
    check_size(options.max_pixels, height, width)
    if bits != 8:
        raise InputError(f"{bits}-bit JPEG is not supported")
    if bands == 4:
        raise InputError("its colour model, CMYK, is not supported")
    yield None, lambda: _load(path, has_profile, options)


def _header(path: Path) -> tuple[tuple[int, ...], bool]:
    """The depth, sides and bands, and whether there is a segment of the kind that profiles use.

    Pillow would say so too, but refuses a whole picture for a fault in metadata that we never use.
    """
    frame, has_profile = None, False
    with path.open("rb", buffering=4096) as file:
        file.seek(2)
        while True:
            marker, length, *fields = struct.unpack(">HHBHHB", file.read(10))
            if marker == _SCAN and frame:
                return frame, has_profile
            if marker == _SCAN or marker < 0xFF00:
                raise ValueError("a marker is missing")
            frame = tuple(fields) if marker in _FRAME_MARKERS else frame
            has_profile |= marker == _PROFILE
            file.seek((1 if marker == _PADDING else 2 + length) - 10, os.SEEK_CUR)


def _load(path: Path, has_profile: bool, options: ReadOptions) -> Raster:
    raster, spec = read_picture(path, options)
    raster.flags = _FLAGS
    is_ultra_hdr = raster.values.dtype.kind == "f"
    if options.encoding is not None:
        if is_ultra_hdr:  # That describes the stored picture, without the gain that was applied.
            with _opened(path) as picture:
                raster.values, raster.has_alpha = np.asarray(picture), False
        return raster
    exif_space = spec.getattribute("Exif:ColorSpace")
    raster.encoding = _BY_EXIF_SPACE.get(exif_space)
    if has_profile or exif_space == _UNCALIBRATED:
        with _opened(path) as picture:
            raster.encoding = _declared_encoding(picture, exif_space) or raster.encoding
    if is_ultra_hdr:  # It is already linear, in the gain map's primaries if that has any.
        raster.encoding = (_gain_map_encoding(path) or raster.encoding or SRGB).linearised()
    return with_usual_encoding(raster)


def _declared_encoding(picture: "JpegImageFile", exif_space: int | None) -> Encoding | None:
    if profile := picture.info.get("icc_profile"):
        return from_profile(profile)
    if exif_space != _UNCALIBRATED:
        return None
    exif = picture.getexif()  # Cameras mark Adobe RGB so, with the index R03.
    rules = exif.get_ifd(_INTEROP) if _INTEROP in exif.get_ifd(_EXIF) else {}
    return ADOBE_RGB if rules.get(_INTEROP_INDEX) == "R03" else None


def _gain_map_encoding(path: Path) -> Encoding | None:
    from PIL.MpoImagePlugin import MpoImageFile

    with quietly(), MpoImageFile(path) as pictures:
        pictures.seek(1)
        return _declared_encoding(pictures, None)


@contextmanager
def _opened(path: Path) -> Iterator["JpegImageFile"]:
    from PIL.JpegImagePlugin import JpegImageFile  # Slow to import, and often not needed.

    with quietly(), JpegImageFile(path) as picture:
        yield picture
