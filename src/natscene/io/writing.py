"""From linear values to a file that reads back as written."""

import io
import os
import struct
from pathlib import Path

import numpy as np
from imagecodecs import PNG, png_encode
from numpy.typing import ArrayLike
from PIL.PngImagePlugin import putchunk

from natscene.colour import REC709, SRGB, Encoding, parse_encoding, power_law
from natscene.core.errors import InputError
from natscene.core.summary import exact_float
from natscene.core.threads import map_threads, strips
from natscene.image import ImageLike
from natscene.image.orientation import upright
from natscene.image.raster import array_raster

_PNG_HEADER = 33
"""The bytes of the signature and the first chunk, whose lengths are fixed."""
_PNG_UNIT = 100_000
"""Gamma and chromaticities are stored as multiples of its inverse."""
_STRIP_SAMPLES = 1 << 15
_SRGB_CHUNKS = {
    b"sRGB": b"\3",
    # For viewers that do not know the first.
    b"gAMA": round(_PNG_UNIT / 2.2).to_bytes(4),
    b"cHRM": struct.pack(">8I", *(round(_PNG_UNIT * each) for each in REC709)),
}


class _AlreadyExists(InputError, FileExistsError):
    pass


def write(
    path: str | os.PathLike[str],
    image: ImageLike,
    *,
    encoding: str | float = "srgb",
    bits: int = 16,
    clip: bool = False,
    overwrite: bool = False,
) -> None:
    """Write linear values as PNG, TIFF or ``.npy``, by the suffix. Nothing is ever rescaled.

    The file appears whole or not at all, and the same pixels always give the same bytes.

    Parameters
    ----------
    image
        A 2-D array or an `Image`; or a 3-D array whose last axis is grey and opacity, RGB, or
        RGB and opacity. TIFF and ``.npy`` hold the values as floats, as they are.
    encoding
        For PNG, the display's response: ``"srgb"``, ``"linear"`` or a gamma. Values in [0, 1] are
        encoded by its inverse, and the file is tagged with it.
    bits
        For PNG, 8 or 16.
    clip
        For PNG, clip values outside [0, 1] instead of refusing them.
    overwrite
        Replace a file that exists.
    """
    target = Path(path)
    try:
        _publish(target, file_content(target.suffix, image, encoding, bits, clip), overwrite)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def file_content(
    suffix: str, image: ImageLike, encoding: str | float, bits: int, clip: bool
) -> bytes | memoryview:
    """What `write` would put in a file with this suffix."""
    display = parse_encoding(encoding) or power_law(1.0)
    if bits not in (8, 16):
        raise InputError(f"bits must be 8 or 16, not {bits!r}")
    match suffix.lower():
        case ".png":
            return _png(_within_range(_bands(image), clip), display, int(bits))
        case ".tif" | ".tiff":
            return _tiff(_bands(image))
        case ".npy":
            return _npy(_bands(image))
    raise InputError(f"unsupported suffix {suffix!r}: natscene writes .png, .tif, .tiff and .npy")


def _bands(image: ArrayLike) -> np.ndarray:
    """Upright native floats of shape (rows, columns, bands), NaN where masked."""
    raster = array_raster(image, -1 if np.ndim(image) == 3 else None)
    values = raster.values.astype(exact_float(raster.values.dtype), copy=False)
    if values.shape[2] > 4:
        raise InputError(f"the last axis of a 3-D image has 1 to 4 bands, not {values.shape[2]}")
    if raster.missing is not None:
        values = np.where(raster.missing[..., None], np.nan, values)
    return upright(values, raster.orientation)


def _within_range(values: np.ndarray, clip: bool) -> np.ndarray:
    if values.shape[2] in (2, 4):  # What is fully transparent needs no value.
        values = np.where(np.isnan(values) & (values[..., -1:] == 0), 0, values)
    low, high = values.min(), values.max()
    if np.isnan(low):
        raise InputError(
            "PNG cannot hold NaN; write a .tif or .npy, or add an opacity band that is 0 there"
        )
    if low >= 0 and high <= 1:
        return values
    if not clip:
        raise InputError(
            f"PNG holds values in [0, 1], but these span {low:.9g} to {high:.9g}; lower the "
            "contrast, pass clip=True, or write a .tif or .npy"
        )
    return np.clip(values, 0, 1)


def _png(values: np.ndarray, display: Encoding, bits: int) -> bytes:
    tags = _SRGB_CHUNKS
    if display != SRGB:  # The tag holds five decimals: encode by exactly what it says.
        inverse = round(_PNG_UNIT / float(display.curve))
        display, tags = power_law(_PNG_UNIT / inverse), {b"gAMA": inverse.to_bytes(4)}
    # Photographs and noise do not repeat, so a search for more than runs would gain nothing.
    codes = _codes(values, display, bits)
    packed = png_encode(codes, level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.UP)
    untagged, chunks = memoryview(packed), io.BytesIO()
    for kind, body in tags.items():
        putchunk(chunks, kind, body)
    return b"".join((untagged[:_PNG_HEADER], chunks.getvalue(), untagged[_PNG_HEADER:]))


def _codes(values: np.ndarray, display: Encoding, bits: int) -> np.ndarray:
    codes = np.empty(values.shape, f"uint{bits}")

    def encode(strip: slice) -> None:
        signal = display.encode(values[strip].astype(float, copy=False))
        if values.shape[2] in (2, 4):
            signal[..., -1] = values[strip, :, -1]
        signal *= 2**bits - 1
        codes[strip] = np.rint(signal, out=signal)

    map_threads(encode, strips(len(values), max(1, _STRIP_SAMPLES // values[0].size)))
    return codes


def _tiff(values: np.ndarray) -> memoryview:
    import tifffile

    bands, buffer = values.shape[2], io.BytesIO()
    tifffile.imwrite(
        buffer,
        values[..., 0] if bands == 1 else values,
        photometric="rgb" if bands > 2 else "minisblack",
        planarconfig="contig" if bands > 1 else None,
        extrasamples=["unassalpha"] if bands in (2, 4) else None,
        metadata=None,
        software="natscene",
    )
    return buffer.getbuffer()


def _npy(values: np.ndarray) -> memoryview:
    buffer = io.BytesIO()  # Given a real file, NumPy misses a disk that fills in the last block.
    np.save(buffer, np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values))
    return buffer.getbuffer()


def _publish(target: Path, content: bytes | memoryview, overwrite: bool) -> None:
    if not target.parent.is_dir():
        raise InputError("its folder does not exist")
    draft = target.with_name(f".natscene-{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
        if not overwrite:
            target.touch(exist_ok=False)  # Claims the name, so two writers cannot both have it.
        draft.replace(target)
    except FileExistsError:
        raise _AlreadyExists("the file exists; pass overwrite=True to replace it") from None
    finally:
        draft.unlink(missing_ok=True)
