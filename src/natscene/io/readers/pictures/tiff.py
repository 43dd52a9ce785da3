"""TIFF, through tifffile.

OpenImageIO 3.2 returns uninitialised memory, and no error, for tiles of float64, as in many a
GeoTIFF. It also paints ImageJ's measured values with their lookup table.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import (
    Frame,
    Intercepted,
    numbered,
    unpremultiplied,
    valid_orientation,
    with_declared_encoding,
)
from natscene.io.readers.pictures.calibration import calibration_of
from natscene.io.readers.pictures.geotiff import on_map
from natscene.io.readers.pictures.tiff_samples import GREY, JPEG, nodata_of, samples_of

_ORIENTATION = 274


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb") as stream:
        with Intercepted(tifffile.logger()):
            file = TiffFile(stream, is_lsm=False, is_scanimage=False)
            pages, masks = _pages(file)

        def load(index: int) -> Raster:
            page = pages[index]
            check_size(
                options.max_pixels,
                page.imagelength,
                page.imagewidth,
                page.samplesperpixel * page.imagedepth,
            )
            check_size(options.max_pixels, page.tilelength or 1, page.tilewidth or 1)
            with Intercepted(tifffile.logger()):
                raster = _masked(_raster(page, options), masks[index : index + 1])
                return on_map(raster, page if page.is_geotiff else pages[0])

        yield from numbered(len(pages), load)


def _pages(file: TiffFile) -> tuple[list[TiffPage], list[TiffPage]]:
    """The frames and their masks, without thumbnails and overviews."""
    full = [page for entry in file.pages if not (page := entry.aspage()).is_reduced]
    pages = [page for page in full if not page.is_mask]
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
        raise InputError("truncated: the TIFF file ends before its last page")
    if file.pages.first.is_dng:
        raise InputError("it is a camera raw file; give it the suffix .dng")
    if not pages:
        raise InputError("it holds only a thumbnail; if it is a raw file, give it its own suffix")
    imagej = file.imagej_metadata if file.pages.first.is_imagej else None
    count = int((imagej or {}).get("images", 1))
    if len(pages) == 1 and pages[0].shaped_description:
        count = _described_frames(pages[0])
    if count > len(pages):
        raise InputError(
            f"its stack of {count} frames is truncated, or kept in one directory, which is not "
            "supported; save it with a page for each frame"
        )
    return pages, [page for page in full if page.is_mask]


def _described_frames(page: TiffPage) -> int:
    """By tifffile's note of the shape, which other programs copy even as they resize the image."""
    said = re.search(r"shape\W+([\d, ]*)", page.shaped_description or "")
    shape = [int(n) for n in re.findall(r"\d+", said[1] if said else "") if n != "1"]
    own = [n for n in page.shape if n != 1]
    return math.prod(shape[: -len(own)]) if shape[-len(own) :] == own else 1


def _raster(page: TiffPage, options: ReadOptions) -> Raster:
    values = samples_of(page)
    white = 2**page.bitspersample - 1 if values.dtype.kind == "u" else None
    calibration = calibration_of(page) if options.encoding is None else None
    is_palette = page.photometric == PHOTOMETRIC.PALETTE
    # A palette, or white for zero, is only a way to display values that were measured.
    if is_palette and (calibration or page.parent.is_imagej):
        raster = Raster(values[..., :1], nodata=nodata_of(page))
    elif is_palette:
        raster = _from_palette(page, values)
    else:
        if page.photometric == PHOTOMETRIC.MINISWHITE and not calibration:
            _invert(values, white)
        raster = _from_samples(page, values, white)
        raster.nodata = nodata_of(page)
    raster.orientation = valid_orientation(page.tags.valueof(_ORIENTATION))
    raster.flags = frozenset({"jpeg"} if page.compression in JPEG else ())
    if calibration:
        raster.calibration = calibration
        return raster
    return with_declared_encoding(raster, options, profile=page.iccprofile)


def _invert(values: np.ndarray, white: int | None) -> None:
    if white is None:
        raise InputError("min-is-white is supported only for unsigned whole numbers")
    values[..., 0] = white - values[..., 0]


def _from_palette(page: TiffPage, indices: np.ndarray) -> Raster:
    entries = np.asarray(page.colormap)
    colours = (entries >> 8 if entries.max() > 255 else entries).T.astype(np.uint8)
    extra = (indices[..., 1:2] >> 8 * (indices.itemsize - 1)).astype(np.uint8)
    values = np.dstack([colours.take(indices[..., 0], axis=0), extra])
    missing = None if (nodata := nodata_of(page)) is None else indices[..., 0] == nodata
    return Raster(values, 3, values.shape[2] == 4 and _is_alpha(page.extrasamples), missing=missing)


def _from_samples(page: TiffPage, values: np.ndarray, white: int | None) -> Raster:
    is_converted = page.compression in JPEG and page.planarconfig == 1
    if page.photometric == PHOTOMETRIC.RGB or (
        page.photometric == PHOTOMETRIC.YCBCR and is_converted
    ):
        colours = 3
    elif page.photometric in GREY:
        colours = 1
    else:
        model = getattr(page.photometric, "name", page.photometric)
        raise InputError(
            f"its colour model, {model}, is not supported".replace("SEPARATED", "CMYK")
        )
    if values.shape[2] < colours:
        raise InputError("damaged: the TIFF file declares RGB, but has fewer than three bands")
    has_alpha = values.shape[2] == colours + 1 and _is_alpha(page.extrasamples)
    if values.shape[2] > colours + has_alpha:
        *others, last = page.extrasamples or (EXTRASAMPLE.UNSPECIFIED,)
        is_masked = others and not any(others) and last != EXTRASAMPLE.UNSPECIFIED
        return Raster(values, 0, white=white, missing=values[..., -1] == 0 if is_masked else None)
    raster = Raster(values, colours, has_alpha, white=white)
    return unpremultiplied(raster) if EXTRASAMPLE.ASSOCALPHA in page.extrasamples else raster


def _is_alpha(extra_samples: tuple[int, ...]) -> bool:
    return EXTRASAMPLE.UNSPECIFIED not in extra_samples


def _masked(raster: Raster, masks: list[TiffPage]) -> Raster:
    for mask in masks:
        if (mask.imagelength, mask.imagewidth) == raster.values.shape[:2]:
            hidden = samples_of(mask)[..., 0] == 0
            raster.missing = hidden if raster.missing is None else hidden | raster.missing
    return raster
