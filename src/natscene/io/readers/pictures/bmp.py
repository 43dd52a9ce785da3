"""BMP. Pillow reads the header: OpenImageIO takes the padding of 32-bit pixels for opacity.

OpenImageIO also refuses run lengths as ImageMagick writes them, and under a short header misreads
colours in another order. Pillow decodes those two, but no more: it misreads some grey palettes.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, picture_raster, with_usual_encoding
from natscene.io.readers.pictures.openimageio import read_picture

_OTHER_ORDERS = ("XBGR", "BGXR", "ABGR", "RGBA", "BGAR")


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with BmpImageFile(path) as picture:
        check_size(options.max_pixels, picture.height, picture.width)
        yield None, lambda: with_usual_encoding(_raster(picture, path, options))


def _raster(picture: BmpImageFile, path: Path, options: ReadOptions) -> Raster:
    decoder, _, _, layout = picture.tile[0]
    if decoder != "raw" or layout[0] in _OTHER_ORDERS:  # type: ignore[index]
        mode = {"1": "L", "P": "RGB"}.get(picture.mode, picture.mode)
        return picture_raster(np.atleast_3d(np.asarray(picture.convert(mode))))
    raster = read_picture(path, options)[0]
    return replace(raster, has_alpha=raster.has_alpha and picture.mode == "RGBA")
