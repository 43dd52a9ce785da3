"""Pictures, which Pillow or OpenImageIO recognises even under the suffix of another.

`openimageio` gets the pixels of all but PNG and TIFF. Each other module adds what its format
declares, and refuses what would be misread.
"""

import importlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image as Pillow

from natscene.core.errors import InputError
from natscene.io.formats import format_of
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, reader

_BY_PILLOW_PLUGIN = {
    "Png": "png",
    "Jpeg": "jpeg",
    "Tiff": "tiff",
    "WebP": "webp",
    "Gif": "gif",
    "Bmp": "bmp",
    "Ppm": "pnm",
    "Jpeg2K": "jpeg2000",
}
_HDR_PLUGINS = ("openexr", "hdr")


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    return reader(f"pictures.{_module_for(path)}").frames(path, options)


def _module_for(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        head = file.read(16)
    for plugin, module in _BY_PILLOW_PLUGIN.items():
        if _recogniser(plugin)(head):
            return module
    if head.startswith(b"PF"):  # Neither library recognises a large colour PFM.
        return "pnm"
    if any(reader("pictures.openimageio").is_format(plugin, path) for plugin in _HDR_PLUGINS):
        return "hdr"
    raise InputError(f"not a valid {format_of(path).name} file: truncated, or misnamed")


@cache
def _recogniser(plugin: str) -> Any:
    """The test that ``Image.open`` starts with. It would go on to refuse files that we read."""
    importlib.import_module(f"PIL.{plugin}ImagePlugin")
    return Pillow.OPEN[plugin.upper().replace("2K", "2000")][1]
