"""BMP. Pillow reads the header: OpenImageIO takes the padding of 32-bit pixels for opacity."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from PIL.BmpImagePlugin import BmpImageFile

from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, with_usual_encoding
from natscene.io.readers.pictures.openimageio import read_picture


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with BmpImageFile(path) as header:
        check_size(options.max_pixels, header.height, header.width)

    def load() -> Raster:
        raster = read_picture(path, options)[0]
        has_alpha = raster.has_alpha and header.mode == "RGBA"
        return with_usual_encoding(replace(raster, has_alpha=has_alpha))

    yield None, load
