"""PNG. libdeflate and one kernel take half the time of libpng, which also prints its warnings."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np

from natscene.colour import REC709, SRGB, Encoding, from_cicp, power_law
from natscene.core.errors import InputError
from natscene.core.kernels import inlined, kernel
from natscene.image.raster import ASSUMED, Raster
from natscene.io.icc import from_profile
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, exif_orientation, picture_raster, with_usual_encoding

Chunks = dict[bytes, bytes]

_PALETTE = 3
_BANDS = {0: 1, 2: 3, _PALETTE: 1, 4: 2, 6: 4}
_ADAM7 = (
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
)
"""The first row and column of each interlaced pass, and its steps."""
_MAX_PROFILE_BYTES = 1 << 24


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb", buffering=0) as stream:
        first, width, height = struct.unpack(">12x4sII", stream.read(24))
        if first != b"IHDR":
            raise InputError("damaged: the PNG file does not start with its header")
        check_size(options.max_pixels, height, width)
        stream.seek(8)
        chunks = _chunks(stream.read())

    def declare(raster: Raster) -> Raster:
        return _with_declarations(raster, chunks, options)

    if int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1:
        if chunks[b"IHDR"][8] > 8:
            raise InputError("animated PNG is supported only up to 8 bits")
        from natscene.io.readers import pillow

        yield from pillow.frames(path, options, declare)
    else:
        yield None, lambda: declare(_raster(chunks))


def _chunks(content: bytes) -> Chunks:
    """Each kind of chunk up to the last, with the pixel data joined."""
    view, at = memoryview(content), 0
    parts: dict[bytes, list[memoryview]] = {}
    while b"IEND" not in parts:
        end = at + 8 + int.from_bytes(view[at : at + 4])
        if end + 4 > len(content):
            raise InputError("truncated: the PNG file ends early")
        if imagecodecs.deflate_crc32(content[at + 4 : end]) != int.from_bytes(view[end : end + 4]):
            raise InputError("damaged: a checksum of the PNG file is wrong")
        parts.setdefault(content[at + 4 : at + 8], []).append(view[at + 8 : end])
        at = end + 4
    return {kind: b"".join(data if kind == b"IDAT" else data[:1]) for kind, data in parts.items()}


def _raster(chunks: Chunks) -> Raster:
    depth, kind = chunks[b"IHDR"][8:10]
    samples = _samples(chunks)
    key, missing = chunks.get(b"tRNS"), None
    if kind == _PALETTE:
        samples, depth = _palette(chunks[b"PLTE"], key).take(samples[..., 0], axis=0), 8
    elif key and samples.shape[2] in (1, 3):
        missing = (samples == np.frombuffer(key, ">u2")).all(axis=2)
    return replace(picture_raster(samples, 2**depth - 1), missing=missing)


def _palette(entries: bytes, opacities: bytes | None) -> np.ndarray:
    colours = np.frombuffer(entries, np.uint8).reshape(-1, 3)
    if opacities is None:
        return colours
    alpha = np.frombuffer(opacities.ljust(len(colours), b"\xff"), np.uint8, len(colours))
    return np.column_stack([colours, alpha])


def _samples(chunks: Chunks) -> np.ndarray:
    width, height, depth, kind, is_interlaced = struct.unpack(">IIBBxxB", chunks[b"IHDR"])
    if kind not in _BANDS or depth not in ((1, 2, 4, 8, 16) if _BANDS[kind] == 1 else (8, 16)):
        raise InputError(f"damaged: no PNG has colour type {kind} in {depth} bits")
    samples = np.empty((height, width, _BANDS[kind]), np.uint16 if depth == 16 else np.uint8)
    passes = [samples[y::dy, x::dx] for y, x, dy, dx in _ADAM7] if is_interlaced else [samples]
    passes = [part for part in passes if part.size]
    sizes = [len(part) * (1 + (part[0].size * depth + 7) // 8) for part in passes]
    inflated = np.empty(sum(sizes), np.uint8)
    if len(imagecodecs.deflate_decode(chunks[b"IDAT"], out=inflated.data)) != len(inflated):
        raise InputError("truncated: the PNG file has too few pixels")
    for part, size in zip(passes, sizes, strict=True):
        _unpack(inflated[:size].reshape(len(part), -1), depth, part)
        inflated = inflated[size:]
    return samples


def _unpack(lines: np.ndarray, depth: int, out: np.ndarray) -> None:
    blank = np.zeros(lines.shape[1], np.uint8)
    if not _unfilter(lines, blank, max(1, out.shape[2] * depth // 8)):
        raise InputError("damaged: a row of the PNG file has an unknown filter")
    packed = lines[:, 1:]
    if depth < 8:
        shifts = np.arange(8 - depth, -1, -depth, dtype=np.uint8)
        packed = (packed[..., None] >> shifts & 2**depth - 1).reshape(len(lines), -1)
    values = packed.view(">u2") if depth == 16 else packed[:, : out[0].size]
    out[:] = values.reshape(out.shape)


@kernel
def _unfilter(lines: np.ndarray, blank: np.ndarray, pixel_bytes: int) -> bool:
    """Undo in place the filter that each line's first byte names (PNG specification, §9)."""
    one, back, end = np.uint64(1), np.uint64(pixel_bytes), np.uint64(lines.shape[1])
    for row in range(len(lines)):
        line = lines[row]
        above = lines[row - 1] if row else blank
        method = line[0]
        if method > 4:
            return False
        if method == 2:
            for at in range(one, end):
                line[at] += above[at]
        elif method == 4 and pixel_bytes > 1:  # In the line's order, the bands' work overlaps.
            for at in range(one, one + back):
                line[at] += above[at]
            for at in range(one + back, end):
                left, up, corner = line[at - back], above[at], above[at - back]
                line[at] += _paeth(np.int64(left), np.int64(up), np.int64(corner))
        elif method:
            for start in range(one, one + back):
                left, corner = np.int64(0), np.int64(0)
                for at in range(start, end, back):
                    up = np.int64(above[at])
                    if method == 4:
                        guess = _paeth(left, up, corner)
                    else:
                        guess = left if method == 1 else (left + up) >> 1
                    left, corner = (line[at] + guess) & 255, up
                    line[at] = left
    return True


@inlined
def _paeth(left: np.int64, up: np.int64, corner: np.int64) -> np.int64:
    """Whichever of the three is nearest to ``left + up − corner``, without branches."""
    low, high = min(left, up), max(left, up)
    split = 3 * corner - left - up
    guess = low + ((corner - low) & (split - high) >> 63)
    return high + ((guess - high) & (low - split) >> 63)


def _with_declarations(raster: Raster, chunks: Chunks, options: ReadOptions) -> Raster:
    raster = replace(raster, orientation=exif_orientation(chunks.get(b"eXIf")))
    if options.encoding is not None:
        return raster
    raster = with_usual_encoding(replace(raster, encoding=_declared_encoding(chunks)))
    if raster.encoding and raster.flags >= ASSUMED:
        return replace(raster, encoding=replace(raster.encoding, primaries=_primaries(chunks)))
    return raster


def _declared_encoding(chunks: Chunks) -> Encoding | None:
    """In the specification's order of precedence."""
    if cicp := chunks.get(b"cICP"):
        if not cicp[3]:
            raise InputError("narrow-range PNG is not supported; pass encoding= to override it")
        if declared := from_cicp(cicp[0], cicp[1]):
            return declared
    if b"iCCP" in chunks:
        packed = chunks[b"iCCP"].partition(b"\0")[2][1:]
        return from_profile(zlib.decompressobj().decompress(packed, _MAX_PROFILE_BYTES))
    if b"sRGB" in chunks:
        return SRGB
    exponent = int.from_bytes(chunks.get(b"gAMA", b""))
    return power_law(100_000 / exponent, _primaries(chunks)) if exponent else None


def _primaries(chunks: Chunks) -> tuple[float, ...]:
    stored = struct.unpack(">8I", chunks.get(b"cHRM", bytes(32)))
    return tuple(value / 100_000 for value in stored) if stored[1] else REC709
