"""The one table that says, by suffix, which module reads which file."""

import os
from typing import NamedTuple

from natscene.core.errors import InputError


class Format(NamedTuple):
    """A format, the module of ``natscene.io.readers`` that reads it, and the extra that needs."""

    name: str
    reader: str
    suffixes: str
    extra: str | None = None


_RAW = "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw"

FORMATS = (
    Format("PNG", "pictures", "png"),
    Format("JPEG", "pictures", "jpg jpeg jpe jfif mpo"),
    Format("TIFF", "pictures", "tif tiff btf"),
    Format("WebP", "pictures", "webp"),
    Format("BMP", "pictures", "bmp"),
    Format("OpenEXR", "pictures", "exr"),
    Format("Radiance", "pictures", "hdr"),
    Format("JPEG 2000", "pictures", "jp2 j2k j2c"),
    Format("GIF", "pictures", "gif"),
    Format("PNM", "pictures", "pbm pgm ppm pnm pfm"),
    Format("AVIF", "avif", "avif", "photos"),
    Format("HEIC", "heic", "heic heif hif", "photos"),
    Format("camera raw", "raw", _RAW, "photos"),
    Format("van Hateren", "vanhateren", "iml imc"),
    Format("NumPy", "npy", "npy"),
    Format("NumPy archive", "npz", "npz"),
    Format("NetCDF", "netcdf", "nc nc4 cdf", "fields"),
    Format("FITS", "fits", "fits fit fts", "fields"),
    Format("MATLAB", "matlab", "mat", "fields"),
    Format("video", "video", "mp4 m4v mov avi mkv webm mpg mpeg mts m2ts", "video"),
)
_BY_SUFFIX = {f".{suffix}": entry for entry in FORMATS for suffix in entry.suffixes.split()}


def is_image_name(name: str | os.PathLike[str]) -> bool:
    """Whether a file's suffix, in any letter case, is one that natscene reads."""
    return _suffix(name) in _BY_SUFFIX


def format_of(name: str | os.PathLike[str]) -> Format:
    if (kind := _BY_SUFFIX.get(_suffix(name))) is None:
        raise InputError("unsupported format: its suffix is not one that natscene reads")
    return kind


def _suffix(name: str | os.PathLike[str]) -> str:
    return "".join(os.fspath(name).rpartition(".")[1:]).lower()
