"""A TIFF page's samples as they are stored, where tifffile can be trusted with them."""

import math

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TiffPage

from natscene.core.errors import InputError
from natscene.core.threads import thread_count

GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_GDAL_NODATA = 42113


def samples_of(page: TiffPage) -> np.ndarray:
    """Rows, columns, bands."""
    ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
    if max(ends) > page.parent.filehandle.size:
        raise InputError("truncated: the TIFF file ends before its pixels do")
    if len(page.dataoffsets) < math.prod(page.chunked):
        raise InputError("damaged: the TIFF file lists too few strips or tiles")
    _check_compression(page)
    if (nodata := nodata_of(page)) is not None and page.dtype is not None:
        # It fills tiles that were left out. tifffile puts 0 for some, such as int16's 32767.
        if page.dtype.kind == "f":
            page.nodata = math.nan
        elif page.dtype.kind == "i" and 0 < nodata <= np.iinfo(page.dtype).max:
            page.nodata = int(nodata)
    is_threaded = len(page.dataoffsets) > 1 and page.maxworkers > 1
    values = page.asarray(maxworkers=min(thread_count(), page.maxworkers) if is_threaded else 1)
    if values.dtype.kind not in "buif":
        raise InputError(f"its pixels are {values.dtype}, not real numbers")
    planes = values.reshape(-1, page.imagelength, page.imagewidth, page.shaped[-1])
    bands = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    return bands.astype(np.uint8) if bands.dtype == bool else bands


def nodata_of(page: TiffPage) -> float | None:
    declared = page.tags.valueof(_GDAL_NODATA)
    return None if declared is None else float(declared.replace(",", "."))


def _check_compression(page: TiffPage) -> None:
    """Refuse what tifffile would misread."""
    bands = page.shaped[-1]
    if bands >= 3 and page.compression == COMPRESSION.JPEG_2000_LOSSY and not page.software:
        # libvips, which signs no file, stores YCbCr here and declares RGB.
        raise InputError("colour TIFF with JPEG 2000 as libvips writes it is not supported")
    if bands == 3 and page.compression in JPEG and page.photometric in GREY:
        raise InputError("JPEG compression of three bands that are not colours is not supported")
    if page.compression == COMPRESSION.LERC:
        file = page.parent.filehandle
        for offset, size in zip(page.dataoffsets, page.databytecounts, strict=True):
            file.seek(offset)
            if size and imagecodecs.lerc_decode(file.read(size), masks=True)[1] is not None:
                raise InputError(
                    "LERC compression with missing pixels is not supported; "
                    "save it with another, such as Deflate"
                )
