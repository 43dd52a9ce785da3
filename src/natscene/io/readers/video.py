"""Video, through FFmpeg."""

import mmap
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from natscene.core.errors import InputError
from natscene.core.threads import thread_count
from natscene.image.grid import Grid
from natscene.image.orientation import orientation_of
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, picture_raster, with_declared_encoding
from natscene.io.readers.boxes import boxes, mapped

# Left to itself, FFmpeg would also take a file for a playlist, and open what that names.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts", "protocol_whitelist": "none"}
_CAREFUL = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide")
_MATROSKA, _MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with mapped(path) as content:
        if len(content) < (needed := _declared_length(content)):
            raise InputError(f"truncated: it has {len(content):,} of {needed:,} bytes")
    with (
        path.open("rb") as stream,
        av.open(stream, "r", container_options=_CONTAINERS, metadata_errors="replace") as container,
    ):
        track = container.streams.best("video")
        if not isinstance(track, av.VideoStream):
            raise InputError("it has no video track")
        check_size(options.max_pixels, track.height, track.width)
        track.thread_type, track.thread_count = "AUTO", thread_count()
        decoded = container.decode(track)
        opening = list(islice(decoded, 2))
        if not opening:
            raise InputError("it holds no frame")
        load = partial(_raster, VideoReformatter(), float(track.sample_aspect_ratio or 1), options)
        for number, frame in enumerate(chain(opening, decoded)):
            yield number if len(opening) > 1 else None, partial(load, frame)


def _declared_length(content: mmap.mmap) -> int:
    """The length that the container gives itself: to FFmpeg, a cut file just has fewer frames."""
    if content[:4] == b"RIFF":
        end = 0
        while content[end : end + 4] == b"RIFF":
            end += 8 + int.from_bytes(content[end + 4 : end + 8], "little")
        return end
    if content[:4] == _MATROSKA:
        at = content.find(_MATROSKA_SEGMENT, 0, 1024) + 4
        width = 9 - content[at].bit_length()
        size = int.from_bytes(content[at : at + width]) - (1 << 7 * width)
        return 0 if size == (1 << 7 * width) - 1 else at + width + size  # All ones: unknown.
    for packet, sync in ((188, 0), (192, 4)):  # MPEG transport streams.
        if content[sync : 3 * packet : packet] == b"GGG":
            return -(-len(content) // packet) * packet
    return max(place.stop for _, place in boxes(content)) if content[4:8] in _FIRST_BOXES else 0


def _raster(
    converter: VideoReformatter, aspect: float, options: ReadOptions, frame: av.VideoFrame
) -> Raster:
    check_size(options.max_pixels, frame.height, frame.width)
    if frame.is_corrupt:
        raise InputError("the frame is damaged")
    layout, white = _layout(frame)
    converted = converter.reformat(frame, format=layout, interpolation=_CAREFUL, threads=1)
    orientation = _orientation(frame)
    spacing = (1.0, aspect) if orientation < 5 else (aspect, 1.0)
    raster = replace(
        picture_raster(np.atleast_3d(converted.to_ndarray()), white),
        orientation=orientation,
        grid=Grid(spacing, "pixel") if aspect != 1 else Grid(),
    )
    cicp, is_luma = (frame.color_primaries, frame.color_trc), "yuv" in frame.format.name
    return with_declared_encoding(raster, options, cicp=cicp, is_coded_for_display=is_luma)


def _layout(frame: av.VideoFrame) -> tuple[str, int]:
    """The pixel format to convert to, and its full scale. Grey keeps its values."""
    stored = frame.format
    bits = max(component.bits for component in stored.components)
    if stored.name in ("gray", "gray10le", "gray12le", "gray16le"):
        return stored.name, 2**bits - 1
    has_alpha = any(component.is_alpha for component in stored.components)
    if bits <= 8:
        return "rgba" if has_alpha else "rgb24", 255
    # FFmpeg widens luma by shifting it, so white falls short of 65535.
    shifted = bits if frame.color_range == ColorRange.JPEG else 8
    white = 65535 if stored.is_rgb else 2**16 - 2 ** (16 - shifted)
    return "rgba64le" if has_alpha else "rgb48le", white


def _orientation(frame: av.VideoFrame) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    # Displayed x = a·x + c·y and y = b·x + d·y.
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    swapped = abs(b) > abs(a)
    return orientation_of(swapped, (b if swapped else d) < 0, (c if swapped else a) < 0)
