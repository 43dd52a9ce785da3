"""JPEG. Pillow reads the markers: OpenImageIO hides some Exif, and opens Ultra HDR slowly."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.ExifTags import IFD, Interop
from PIL.JpegImagePlugin import JpegImageFile
from PIL.MpoImagePlugin import MpoImageFile

from natscene.colour import ADOBE_RGB, SRGB, Encoding
from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import (
    Frame,
    quietly,
    with_usual_encoding,
)
from natscene.io.readers.pictures.openimageio import read_picture

_UNCALIBRATED = 0xFFFF


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with quietly():
        header = JpegImageFile(path)
    with header:
        check_size(options.max_pixels, header.height, header.width)
        if header.mode == "CMYK":
            raise InputError("its colour model, CMYK, is not supported")
        yield None, lambda: _load(path, header, options)


def _load(path: Path, header: JpegImageFile, options: ReadOptions) -> Raster:
    raster, spec = read_picture(path, options)
    raster = replace(raster, flags=frozenset({"jpeg"}))
    is_ultra_hdr = raster.values.dtype.kind == "f"
    if options.encoding is not None:
        # That describes the stored picture, which OpenImageIO gives only with the gain applied.
        return (
            replace(raster, values=np.asarray(header), has_alpha=False) if is_ultra_hdr else raster
        )
    declared = _declared_encoding(header, spec.getattribute("Exif:ColorSpace"))
    if is_ultra_hdr:  # It is already linear, in the gain map's primaries if that has any.
        declared = (_gain_map_encoding(path) or declared or SRGB).linearised()
    return with_usual_encoding(replace(raster, encoding=declared))


def _declared_encoding(header: JpegImageFile, exif_space: int | None) -> Encoding | None:
    if profile := header.info.get("icc_profile"):
        return from_profile(profile)
    if exif_space == _UNCALIBRATED:  # Cameras mark Adobe RGB so, with the index R03.
        with quietly():
            exif = header.getexif()
            rules = exif.get_ifd(IFD.Interop) if IFD.Interop in exif.get_ifd(IFD.Exif) else {}
        return ADOBE_RGB if rules.get(Interop.InteropIndex) == "R03" else None
    return {1: SRGB, 2: ADOBE_RGB}.get(exif_space or 0)


def _gain_map_encoding(path: Path) -> Encoding | None:
    with quietly(), MpoImageFile(path) as pictures:
        pictures.seek(1)
        return _declared_encoding(pictures, None)
