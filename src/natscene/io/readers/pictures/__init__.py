"""The formats that OpenImageIO recognises, even in a misnamed file.

`openimageio` gets the pixels of all but TIFF. Each other module adds what its format declares, and
refuses what would be misread.
"""

import importlib
from collections.abc import Iterator
from pathlib import Path

import OpenImageIO as oiio

from natscene.core.errors import InputError
from natscene.io.formats import format_of
from natscene.io.names import unicode_path
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame

_MODULES = {
    **{name: name for name in ("png", "jpeg", "tiff", "webp", "gif", "bmp", "pnm", "jpeg2000")},
    **dict.fromkeys(("openexr", "hdr"), "hdr"),
}
"""By OpenImageIO's name for the format."""


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with unicode_path(path) as name:
        reader = oiio.ImageInput.create(str(name))
    module = _MODULES.get(reader.format_name()) if reader else None
    if module is None:
        oiio.geterror()  # Else it is printed at exit.
        raise InputError(f"not a valid {format_of(path).name} file: truncated, or misnamed")
    return importlib.import_module(f"{__name__}.{module}").frames(path, options)
