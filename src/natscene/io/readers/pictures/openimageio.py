"""The one reader of pixels for OpenImageIO's formats."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from natscene.core.errors import InputError
from natscene.core.threads import strips
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.names import unicode_path
from natscene.io.options import ReadOptions
from natscene.io.readers import valid_orientation

_STRIP_BYTES = 1 << 19
_DTYPES = {
    "uint8": "uint8",
    "uint16": "uint16",
    "uint": "uint32",
    "half": "float32",
    "float": "float32",
}
_CONFIG = oiio.ImageSpec()
_CONFIG["imageinput:strict"] = _CONFIG["oiio:UnassociatedAlpha"] = 1


def is_format(name: str, path: Path) -> bool:
    """Whether the file starts as those of OpenImageIO's format ``name`` do."""
    plugin = oiio.ImageInput.create(name)
    with unicode_path(path) as valid:
        return plugin is not None and plugin.valid_file(str(valid))


@contextmanager
def opened(path: Path) -> Iterator[oiio.ImageInput]:
    with unicode_path(path) as name:
        file = oiio.ImageInput.open(str(name), _CONFIG)
        if not file:
            raise ValueError(oiio.geterror())
        try:
            yield file
        finally:
            file.close()


def read_picture(path: Path, options: ReadOptions) -> tuple[Raster, oiio.ImageSpec]:
    """A file's first image, and what OpenImageIO says of it."""
    with opened(path) as file:
        return read_raster(file, 0, options), file.spec()


def read_raster(file: oiio.ImageInput, part: int, options: ReadOptions) -> Raster:
    """One subimage. Its channels' names say which are colours and opacity."""
    if not file.seek_subimage(part, 0):
        raise ValueError(file.geterror())
    spec = file.spec()
    check_size(options.max_pixels, spec.height, spec.width, spec.nchannels)
    if spec.deep or spec.depth > 1:
        raise InputError("deep and volume images are not supported")
    names = [name.rpartition(".")[2] for name in spec.channelnames]
    colours = 3 if names[:3] == ["R", "G", "B"] else int(names[1:] in ([], ["A"]))
    if "." in spec.channelnames[0] and names.count("R") > 1:  # Layers, none of them the main one.
        colours = 0
    return Raster(
        _pixels(file, part, spec),
        colours,
        has_alpha=colours > 0 and names[colours : colours + 1] == ["A"],
        orientation=valid_orientation(spec.getattribute("Orientation")),
    )


def profile_of(spec: oiio.ImageSpec) -> bytes | None:
    profile = spec.getattribute("ICCProfile")
    return None if profile is None else bytes(profile)


def _pixels(file: oiio.ImageInput, part: int, spec: oiio.ImageSpec) -> np.ndarray:
    dtype = _DTYPES[str(spec.format)]
    if file.format_name() != "jpeg" or spec.image_bytes() <= _STRIP_BYTES:
        return _checked(file, file.read_image(part, 0, 0, spec.nchannels, dtype))
    # Far faster than one read, whose fresh buffer costs a fault for every small page.
    values = np.empty((spec.height, spec.width, spec.nchannels), dtype)
    for strip in strips(spec.height, max(16, _STRIP_BYTES // values[0].nbytes)):
        rows = file.read_scanlines(0, 0, strip.start, strip.stop, 0, 0, spec.nchannels, dtype)
        values[strip] = _checked(file, rows)
    return values


def _checked(file: oiio.ImageInput, values: np.ndarray | None) -> np.ndarray:
    """A cut file can give pixels and an error at once."""
    if values is None or file.has_error:
        raise ValueError(file.geterror())
    return values
