"""Camera raw files, developed by LibRaw to linear Rec. 709 in 16 bits."""

import os
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import rawpy

from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, picture_raster

_COMPLAINT = b"unknown file: "
_stderr = threading.Lock()


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with rawpy.RawPy() as file:
        with path.open("rb") as stream:
            file.open_buffer(stream)
        check_size(options.max_pixels, file.sizes.raw_height, file.sizes.raw_width)
        yield None, lambda: _develop(file)


def _develop(file: rawpy.RawPy) -> Raster:
    if complaints := _unpack(file):
        raise ValueError(complaints[0].removeprefix(_COMPLAINT).decode(errors="replace"))
    developed = file.postprocess(
        gamma=(1, 1), no_auto_bright=True, adjust_maximum_thr=0, output_bps=16, use_camera_wb=True
    )
    return picture_raster(developed, 65535)


def _unpack(file: rawpy.RawPy) -> list[bytes]:
    """LibRaw's complaints. It prints them to the process's stderr, and may then carry on."""
    with _stderr, tempfile.TemporaryFile() as caught:
        original = os.dup(2)
        try:
            os.dup2(caught.fileno(), 2)
            file.unpack()
        finally:
            os.dup2(original, 2)
            os.close(original)
            caught.seek(0)
            lines = caught.readlines()
            os.write(2, b"".join(line for line in lines if not line.startswith(_COMPLAINT)))
    return [line for line in lines if line.startswith(_COMPLAINT)]
