"""The one table that says which module reads which file."""

import os
import re
from dataclasses import dataclass

from natscene.core.errors import InputError

HEAD_BYTES = 32


@dataclass(frozen=True)
class Format:
    """A format, the module of ``natscene.io.readers`` that reads it, and the extra that needs."""

    name: str
    reader: str
    suffixes: str
    signature: bytes | None = None
    extra: str | None = None


_RAW = "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw"
_HDF5 = rb"\x89HDF"

FORMATS = (
    Format("PNG", "png", "png apng", rb"\x89PNG\r\n\x1a\n"),
    Format("JPEG", "jpeg", "jpg jpeg jpe jfif mpo", rb"\xff\xd8\xff"),
    Format("TIFF", "tiff", "tif tiff btf", rb"II[*+]\0|MM\0[*+]"),
    Format("WebP", "pillow", "webp", rb"RIFF....WEBP"),
    Format("GIF", "pillow", "gif", rb"GIF8[79]a"),
    Format("BMP", "pillow", "bmp", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"),
    Format("PNM", "pnm", "pbm pgm ppm pnm pfm", rb"P[1-6Ff][\s#]"),
    Format("OpenEXR", "hdr", "exr", rb"\x76\x2f\x31\x01"),
    Format("Radiance", "hdr", "hdr", rb"#\?(RADIANCE|RGBE)"),
    Format("JPEG 2000", "jpeg2000", "jp2 j2k j2c", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"),
    Format("AVIF", "avif", "avif", rb"....ftyp(avi[fs]|mif1.{4,16}avif)"),
    Format("HEIC", "heic", "heic heif hif", rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)", "photos"),
    Format("camera raw", "raw", _RAW, None, "photos"),
    Format("van Hateren", "vanhateren", "iml imc"),
    Format("NumPy", "npy", "npy", rb"\x93NUMPY"),
    Format("NumPy archive", "npy", "npz"),
    Format("NetCDF", "netcdf", "nc nc4 cdf", rb"CDF[\1\2\5]|" + _HDF5, "fields"),
    Format("FITS", "fits", "fits fit fts", rb"SIMPLE  =", "fields"),
    Format("MATLAB", "matlab", "mat", None, "fields"),
    Format("video", "video", "mp4 m4v mov avi mkv webm mpg mpeg mts m2ts", None, "video"),
)
_BY_SUFFIX = {f".{suffix}": entry for entry in FORMATS for suffix in entry.suffixes.split()}


def is_image_name(name: str | os.PathLike[str]) -> bool:
    """Whether a file's suffix, in any letter case, is one that natscene reads."""
    return _suffix(name) in _BY_SUFFIX


def identify(name: str | os.PathLike[str], head: bytes) -> Format:
    """The format of a file that starts with ``head``.

    Files are often misnamed, so the signature decides, unless the suffix names a format that has
    none of its own: a raw file starts as a TIFF does, and a van Hateren file with any bytes.
    """
    if not head:
        raise InputError("the file is empty")
    named = _BY_SUFFIX.get(_suffix(name))
    if named and named.signature is None:
        return named
    for entry in FORMATS:
        if entry.signature and re.match(entry.signature, head, re.DOTALL):
            return entry
    if named:
        raise InputError(f"not a valid {named.name} file, nor an image of another supported format")
    raise InputError("unsupported format: neither its suffix nor its first bytes are an image's")


def _suffix(name: str | os.PathLike[str]) -> str:
    return "." + os.fspath(name).rpartition(".")[2].lower() if "." in os.fspath(name) else ""
