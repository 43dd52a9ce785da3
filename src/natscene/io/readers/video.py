"""Video, through FFmpeg."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.codec.context import Flags
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from natscene.core.errors import InputError
from natscene.core.threads import thread_count
from natscene.image.grid import Grid
from natscene.image.orientation import orientation_of
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, picture_raster, with_declared_encoding

# Left to itself, FFmpeg would also take a file for a playlist, and open what that names.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts", "protocol_whitelist": "none"}
_CAREFUL = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_WITH_OPACITY = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders pass over WebM's opacity."""


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb") as stream, av.open(stream, "r", container_options=_CONTAINERS) as movie:
        track = movie.streams.best("video")
        if not isinstance(track, av.VideoStream):
            raise InputError("it has no video track")
        check_size(options.max_pixels, track.codec_context.height, track.codec_context.width)
        if _is_cut(path, movie.format.name, track):
            raise InputError("truncated: the video ends before its last frame")
        decoder = _decoder(track)
        decoded = chain.from_iterable(map(decoder.decode, movie.demux(track)))
        opening = list(islice(decoded, 2))
        if not opening:
            raise InputError("it holds no frame")
        aspect = float(track.sample_aspect_ratio or 1)
        # FFmpeg gives a turn that is declared inside H.264 only to the frame that carries it.
        load = partial(_raster, VideoReformatter(), aspect, _orientation(opening[0], 1), options)
        for number, frame in enumerate(chain(opening, decoded)):
            yield number if len(opening) > 1 else None, partial(load, frame)


def _decoder(track: av.VideoStream) -> av.VideoCodecContext:
    decoder = track.codec_context
    if track.metadata.get("alpha_mode") == "1" and decoder.name in _WITH_OPACITY:
        decoder = cast(av.VideoCodecContext, av.Codec(_WITH_OPACITY[decoder.name]).create())
        for tag in ("color_primaries", "color_trc", "color_range", "colorspace"):
            setattr(decoder, tag, getattr(track.codec_context, tag))
    decoder.thread_type, decoder.thread_count = "AUTO", thread_count()
    decoder.flags |= Flags.unaligned  # Else a margin to be cropped from the left is kept.
    return decoder


def _is_cut(path: Path, container: str, track: av.VideoStream) -> bool:
    """To FFmpeg a cut file just has fewer frames, and only MP4's index shows what is missing."""
    size = path.stat().st_size
    with path.open("rb") as stream:
        head = stream.read(1024)
    match container.split(",")[0]:
        case "avi":
            return size < 8 + int.from_bytes(head[4:8], "little")
        case "matroska":
            at = head.index(_MATROSKA_SEGMENT) + 4
            width = 9 - head[at].bit_length()
            length = int.from_bytes(head[at : at + width]) - (1 << 7 * width)
            return length != (1 << 7 * width) - 1 and size < at + width + length  # Ones: unknown.
        case "mpegts":
            return all(size % packet for packet in (188, 192))
    return any(entry.pos + entry.size > size for entry in track.index_entries[-1:])


def _raster(
    converter: VideoReformatter,
    aspect: float,
    turn: int,
    options: ReadOptions,
    frame: av.VideoFrame,
) -> Raster:
    check_size(options.max_pixels, frame.height, frame.width)
    if frame.is_corrupt:
        raise InputError("the frame is damaged")
    layout, white = _layout(frame)
    converted = converter.reformat(frame, format=layout, interpolation=_CAREFUL, threads=1)
    orientation = _orientation(frame, turn)
    spacing = (1.0, aspect) if orientation < 5 else (aspect, 1.0)
    raster = replace(
        picture_raster(np.atleast_3d(converted.to_ndarray()), white),
        orientation=orientation,
        grid=Grid(spacing, "pixel") if aspect != 1 else Grid(),
    )
    cicp, is_luma = (frame.color_primaries, frame.color_trc), "yuv" in frame.format.name
    return with_declared_encoding(raster, options, cicp=cicp, is_coded_for_display=is_luma)


def _layout(frame: av.VideoFrame) -> tuple[str, int]:
    """The pixel format to convert to, and its full scale. Grey and planar RGB keep their values."""
    stored = frame.format
    bits = max(component.bits for component in stored.components)
    if re.fullmatch(r"gray|(gray|gbra?p)\d+le", stored.name):
        return stored.name, 2**bits - 1
    has_alpha = any(component.is_alpha for component in stored.components)
    if bits <= 8:
        return "rgba" if has_alpha else "rgb24", 255
    # FFmpeg widens luma by shifting it, so white falls short of 65535.
    shifted = bits if frame.color_range == ColorRange.JPEG else 8
    white = 65535 if stored.is_rgb else 2**16 - 2 ** (16 - shifted)
    # Planar, because FFmpeg garbles 4:2:0 on its way to packed 16-bit colour.
    return "gbrap16le" if has_alpha else "gbrp16le", white


def _orientation(frame: av.VideoFrame, default: int) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return default
    # Displayed x = a·x + c·y and y = b·x + d·y.
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    swapped = abs(b) > abs(a)
    return orientation_of(swapped, (b if swapped else d) < 0, (c if swapped else a) < 0)
