"""GIF, WebP, BMP and animated PNG, through Pillow, which lays each frame over the last."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import (
    Frame,
    exif_orientation,
    numbered,
    picture_raster,
    with_declared_encoding,
)

# Opening by class leaves the limit on size to natscene.
_PLUGINS: dict[bytes, Callable[[io.BufferedReader], ImageFile]] = {
    b"GI": GifImageFile,
    b"RI": WebPImageFile,
    b"BM": BmpImageFile,
    b"\x89P": PngImageFile,
}


def frames(
    path: Path, options: ReadOptions, declare: Callable[[Raster], Raster] | None = None
) -> Iterator[Frame]:
    """``declare`` sets a frame's encoding and orientation, in place of Pillow's metadata."""
    with path.open("rb") as stream:
        _check_container(stream, options)
        picture = _PLUGINS[stream.peek()[:2]](stream)
        check_size(options.max_pixels, picture.height, picture.width)
        first = int(picture.info.get("default_image", False))  # A poster, and not a frame.

        def load(index: int) -> Raster:
            picture.seek(first + index)
            check_size(options.max_pixels, picture.height, picture.width)
            raster = _raster(picture)
            return declare(raster) if declare else _with_metadata(raster, picture.info, options)

        yield from numbered(getattr(picture, "n_frames", 1) - first, load)


def _check_container(stream: io.BufferedReader, options: ReadOptions) -> None:
    head = stream.read(30)
    if head[8:16] == b"WEBPVP8X":  # Opening allocates the canvas.
        sides = (1 + int.from_bytes(head[at : at + 3], "little") for at in (27, 24))
        check_size(options.max_pixels, *sides)
    if head.startswith(b"GIF"):  # A cut animation would just seem shorter.
        stream.seek(max(stream.seek(0, io.SEEK_END) - 256, 0))
        if not stream.read().rstrip(b"\0\r\n").endswith(b"\0;"):
            raise InputError("truncated: the GIF file ends early")
    stream.seek(0)


def _raster(picture: ImageFile) -> Raster:
    opaque = "L" if picture.mode in ("1", "L") else "RGB"
    mode = "RGBA" if picture.has_transparency_data else opaque
    converted = picture if picture.mode == mode else picture.convert(mode)
    return picture_raster(np.atleast_3d(np.asarray(converted)))


def _with_metadata(raster: Raster, metadata: dict, options: ReadOptions) -> Raster:
    raster = replace(raster, orientation=exif_orientation(metadata.get("exif")))
    return with_declared_encoding(raster, options, profile=metadata.get("icc_profile"))
