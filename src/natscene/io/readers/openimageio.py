"""JPEG, BMP, PNM, OpenEXR, Radiance, JPEG 2000 and JPEG XL, through OpenImageIO."""

from collections.abc import Iterator
from pathlib import Path

import OpenImageIO as oiio

from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, valid_orientation, with_usual_encoding


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    config = oiio.ImageSpec()
    config["imageinput:strict"] = 1
    file = oiio.ImageInput.open(str(path), config)
    if not file:
        raise ValueError(oiio.geterror())
    spec = file.spec()
    check_size(options.max_pixels, spec.height, spec.width, spec.nchannels)
    values = file.read_image(spec.format)
    file.close()
    yield (
        None,
        lambda: with_usual_encoding(
            Raster(
                values,
                values.shape[2],
                orientation=valid_orientation(spec.getattribute("Orientation")),
            )
        ),
    )
