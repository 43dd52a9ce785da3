"""Camera raw files, developed by LibRaw to linear Rec. 709 in 16 bits."""

from collections.abc import Iterator
from pathlib import Path

import rawpy

from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, picture_raster


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with rawpy.RawPy() as file:
        with path.open("rb") as stream:
            file.open_buffer(stream)
        check_size(options.max_pixels, file.sizes.raw_height, file.sizes.raw_width)
        yield None, lambda: _develop(file)


def _develop(file: rawpy.RawPy) -> Raster:
    developed = file.postprocess(
        gamma=(1, 1), no_auto_bright=True, adjust_maximum_thr=0, output_bps=16, use_camera_wb=True
    )
    return picture_raster(developed, 65535)
