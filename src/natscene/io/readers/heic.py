"""HEIC, through libheif, which turns and crops the image itself."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pi_heif

from natscene.core.threads import thread_count
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import (
    Frame,
    numbered,
    picture_raster,
    unpremultiplied,
    with_declared_encoding,
)


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    threads, pi_heif.options.DECODE_THREADS = pi_heif.options.DECODE_THREADS, thread_count()
    try:
        file = pi_heif.open_heif(path.read_bytes(), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    finally:
        pi_heif.options.DECODE_THREADS = threads
    yield from numbered(len(file), lambda index: _load(file[index], options))


def _load(picture: pi_heif.HeifImage, options: ReadOptions) -> Raster:
    check_size(options.max_pixels, *picture.size[::-1])
    raster = declared_raster(np.array(picture), picture.info, options)
    return unpremultiplied(raster) if picture.premultiplied_alpha else raster


def declared_raster(values: np.ndarray, info: dict, options: ReadOptions) -> Raster:
    """With the depth and encoding that libheif found."""
    raster = picture_raster(np.atleast_3d(values), 2 ** info["bit_depth"] - 1)
    nclx = info.get("nclx_profile")
    cicp = (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None
    return with_declared_encoding(
        raster, options, profile=info.get("icc_profile"), cicp=cicp, is_coded_for_display=True
    )
