"""WebP."""

from collections.abc import Iterator
from pathlib import Path

from natscene.image.raster import Raster
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, check_still, with_declared_encoding
from natscene.io.readers.pictures.openimageio import profile_of, read_picture


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    yield None, lambda: _load(path, options)


def _load(path: Path, options: ReadOptions) -> Raster:
    raster, spec = read_picture(path, options)
    check_still(spec.get_int_attribute("oiio:Movie"))
    return with_declared_encoding(raster, options, profile=profile_of(spec))
