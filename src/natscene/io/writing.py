"""From linear values to a file that reads back as written."""

import io
import os
import secrets
import struct
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from natscene.colour import SRGB, Encoding, parse_encoding, power_law
from natscene.core.errors import InputError
from natscene.core.summary import exact_float
from natscene.core.threads import map_threads, strips
from natscene.image import ImageLike
from natscene.image.orientation import upright
from natscene.image.raster import array_raster

Pieces = list[bytes | bytearray | memoryview]

_STRIP_SAMPLES = 1 << 15
_PNG_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_PNG_CHUNK_BYTES = 1 << 30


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
        pieces = _file_pieces(target.suffix, image, encoding, bits, clip)
        _publish(target, pieces, overwrite)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def file_bytes(
    suffix: str,
    image: ImageLike,
    *,
    encoding: str | float = "srgb",
    bits: int = 16,
    clip: bool = False,
) -> bytes:
    """The content that `write` gives a file with this suffix."""
    return b"".join(_file_pieces(suffix, image, encoding, bits, clip))


def _file_pieces(
    suffix: str, image: ImageLike, encoding: str | float, bits: int, clip: bool
) -> Pieces:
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


def _png(values: np.ndarray, display: Encoding, bits: int) -> Pieces:
    import imagecodecs

    def chunk(kind: bytes, data: bytes | bytearray) -> Pieces:
        checksum = imagecodecs.deflate_crc32(data, imagecodecs.deflate_crc32(kind))
        return [struct.pack(">I4s", len(data), kind), data, struct.pack(">I", checksum)]

    height, width, bands = values.shape
    header = struct.pack(">IIBB3x", width, height, bits, _PNG_COLOUR_TYPES[bands])
    pieces: Pieces = [b"\x89PNG\r\n\x1a\n", *chunk(b"IHDR", header)]
    exponent = round(100_000 / (2.2 if isinstance(display.curve, str) else display.curve))
    pieces += chunk(b"gAMA", struct.pack(">I", exponent))
    if display == SRGB:
        pieces += chunk(b"sRGB", b"\1")
    else:  # The tag holds five decimals: encode by exactly what it says.
        display = power_law(100_000 / exponent)
    packed = imagecodecs.deflate_encode(_png_lines(values, display, bits), level=1)
    for part in strips(len(packed), _PNG_CHUNK_BYTES):
        pieces += chunk(b"IDAT", packed[part])
    return pieces + chunk(b"IEND", b"")


def _png_lines(values: np.ndarray, display: Encoding, bits: int) -> bytearray:
    """The rows' codes, each byte less the same byte of the pixel before (the Sub filter)."""
    height, width, bands = values.shape
    pixel_bytes = bands * bits // 8
    content = bytearray(height * (1 + width * pixel_bytes))
    lines = np.frombuffer(content, np.uint8).reshape(height, -1)

    def encode(strip: slice) -> None:
        signal = display.encode(values[strip].astype(float, copy=False))
        if bands in (2, 4):
            signal[..., -1] = values[strip, :, -1]
        signal *= 2**bits - 1
        codes = np.rint(signal, out=signal).astype(f">u{bits // 8}", order="C")
        raw = codes.reshape(len(codes), -1).view(np.uint8)
        lines[strip, 0], lines[strip, 1 : 1 + pixel_bytes] = 1, raw[:, :pixel_bytes]
        np.subtract(raw[:, pixel_bytes:], raw[:, :-pixel_bytes], lines[strip, 1 + pixel_bytes :])

    map_threads(encode, strips(height, max(1, _STRIP_SAMPLES // (width * bands))))
    return content


def _tiff(values: np.ndarray) -> Pieces:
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
    return [buffer.getbuffer()]


def _npy(values: np.ndarray) -> Pieces:
    array = np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(array))
    return [header.getvalue(), array.data]


def _publish(target: Path, pieces: Pieces, overwrite: bool) -> None:
    if not target.parent.is_dir():
        raise InputError("its folder does not exist")
    draft = target.with_name(f".natscene-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            stream.writelines(pieces)
        if not overwrite:
            target.touch(exist_ok=False)  # Claims the name, so two writers cannot both have it.
        draft.replace(target)
    except FileExistsError:
        raise _AlreadyExists("the file exists; pass overwrite=True to replace it") from None
    finally:
        draft.unlink(missing_ok=True)
