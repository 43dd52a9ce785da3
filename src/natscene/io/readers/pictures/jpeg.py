"""JPEG. Pillow reads the header: OpenImageIO decodes some files to open them, and hides odd
profiles, some Exif, and Ultra HDR's parts.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL.ExifTags import IFD, Interop
from PIL.JpegImagePlugin import JpegImageFile

from natscene.colour import ADOBE_RGB, SRGB, Encoding
from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, quietly, with_usual_encoding
from natscene.io.readers.pictures.openimageio import read_picture

_UNCALIBRATED = 0xFFFF
_BY_EXIF_SPACE: dict[int | None, Encoding] = {1: SRGB, 2: ADOBE_RGB}
_FLAGS = frozenset({"jpeg"})


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with quietly():
        picture = JpegImageFile(path)
    with picture:
        check_size(options.max_pixels, picture.height, picture.width)
        if picture.mode == "CMYK":
            raise InputError("its colour model, CMYK, is not supported")
        yield None, lambda: _load(path, picture, options)


def _load(path: Path, picture: JpegImageFile, options: ReadOptions) -> Raster:
    raster, spec = read_picture(path, options)
    raster.flags = _FLAGS
    is_ultra_hdr = raster.values.dtype.kind == "f"
    if options.encoding is not None:
        if is_ultra_hdr:  # That describes the stored picture, without the gain that was applied.
            raster.values, raster.has_alpha = np.asarray(picture), False
        return raster
    raster.encoding = _declared_encoding(picture, spec.getattribute("Exif:ColorSpace"))
    if is_ultra_hdr:  # It is already linear, in the gain map's primaries if that has any.
        raster.encoding = (_gain_map_encoding(path) or raster.encoding or SRGB).linearised()
    return with_usual_encoding(raster)


def _declared_encoding(picture: JpegImageFile, exif_space: int | None) -> Encoding | None:
    if profile := picture.info.get("icc_profile"):
        return from_profile(profile)
    if exif_space != _UNCALIBRATED:
        return _BY_EXIF_SPACE.get(exif_space)
    with quietly():
        exif = picture.getexif()  # Cameras mark Adobe RGB so, with the index R03.
        rules = exif.get_ifd(IFD.Interop) if IFD.Interop in exif.get_ifd(IFD.Exif) else {}
    return ADOBE_RGB if rules.get(Interop.InteropIndex) == "R03" else None


def _gain_map_encoding(path: Path) -> Encoding | None:
    from PIL.MpoImagePlugin import MpoImageFile

    with quietly(), MpoImageFile(path) as pictures:
        pictures.seek(1)
        return _declared_encoding(pictures, None)
