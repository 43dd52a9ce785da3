"""PNG. Pillow reads the chunks: OpenImageIO hides sRGB, cHRM, animation and some profiles."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL.PngImagePlugin import PngImageFile

from natscene.colour import REC709, SRGB, Encoding, from_cicp, power_law
from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import (
    Frame,
    check_still,
    quietly,
    with_usual_encoding,
)
from natscene.io.readers.pictures.openimageio import read_picture, unstretched

_SHALLOW_GREY = {"1": 1, "L;2": 2, "L;4": 4}


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with quietly():
        header = PngImageFile(path)
    with header:
        check_size(options.max_pixels, header.height, header.width)
        check_still(header.is_animated)
        header.verify()  # Inside OpenImageIO, libpng would print that a file is cut or corrupt.
    yield None, lambda: _load(path, header, options)


def _load(path: Path, header: PngImageFile, options: ReadOptions) -> Raster:
    raster, spec = read_picture(path, options)
    if bits := _SHALLOW_GREY.get(str(header.tile[0].args)):
        raster = unstretched(raster, bits)
    if options.encoding is not None:
        return raster
    primaries = header.info.get("chromaticity", REC709)
    primaries = primaries if primaries[1] else REC709
    if declared := _declared_encoding(header.info, spec.getattribute("CICP"), primaries):
        return replace(raster, encoding=declared)
    raster = with_usual_encoding(raster)
    if raster.encoding and primaries != REC709:
        return replace(raster, encoding=replace(raster.encoding, primaries=primaries))
    return raster


def _declared_encoding(
    chunks: dict, cicp: tuple[int, ...] | None, primaries: tuple[float, ...]
) -> Encoding | None:
    """In the specification's order of precedence."""
    if cicp and not cicp[3]:
        raise InputError("narrow-range PNG is not supported; pass encoding= to override it")
    if cicp and (declared := from_cicp(cicp[0], cicp[1])):
        return declared
    if "icc_profile" in chunks:
        return from_profile(chunks["icc_profile"] or b"")
    if "srgb" in chunks:
        return SRGB
    return power_law(1 / chunks["gamma"], primaries) if chunks.get("gamma") else None
