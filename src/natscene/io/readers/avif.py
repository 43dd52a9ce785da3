"""AVIF. imagecodecs gives only the pixels, libheif their colours and Pillow their orientation."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import imagecodecs
import pi_heif
from PIL.AvifImagePlugin import AvifImageFile
from PIL.ExifTags import Base

from natscene.core.errors import InputError
from natscene.core.threads import thread_count
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, check_still, quietly
from natscene.io.readers.heic import declared_raster


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    content = path.read_bytes()
    with quietly():
        header = AvifImageFile(io.BytesIO(content))
        orientation = header.getexif().get(Base.Orientation, 1)
    check_size(options.max_pixels, header.height, header.width)
    check_still(header.is_animated)
    shown = pi_heif.open_heif(content, convert_hdr_to_8bit=False)
    if len(shown) > 1:
        raise InputError("several pictures in one AVIF file are not supported")
    if sorted(shown.size) != sorted(header.size):
        raise InputError("AVIF that is cropped by a clean aperture is not supported")

    def load() -> Raster:
        values = imagecodecs.avif_decode(content, numthreads=thread_count())
        return replace(declared_raster(values, shown.info, options), orientation=orientation)

    yield None, load
