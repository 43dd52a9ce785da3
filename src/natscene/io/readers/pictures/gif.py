"""GIF. Pillow reads the header, since OpenImageIO decodes a file to open it."""

from collections.abc import Iterator
from pathlib import Path

from PIL.GifImagePlugin import GifImageFile

from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, check_still, quietly, with_usual_encoding
from natscene.io.readers.pictures.openimageio import read_picture


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with quietly(), GifImageFile(path) as header:
        check_size(options.max_pixels, header.height, header.width)
        check_still(header.is_animated)
    yield None, lambda: with_usual_encoding(read_picture(path, options)[0])
