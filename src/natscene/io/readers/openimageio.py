"""What the formats that OpenImageIO decodes share."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from natscene.core.errors import InputError
from natscene.core.threads import strips, thread_count
from natscene.image.raster import Raster
from natscene.io.readers import valid_orientation

_STRIP_BYTES = 1 << 19
_DTYPES = {"uint8": "u1", "uint16": "u2", "uint": "u4", "half": "f4", "float": "f4"}


@contextmanager
def opened(path: Path, *, threaded: bool = False) -> Iterator[oiio.ImageInput]:
    """The open file. A ``threaded`` format's decoder is held to natscene's thread count."""
    config = oiio.ImageSpec()
    config["imageinput:strict"] = config["oiio:UnassociatedAlpha"] = 1
    if threaded and oiio.get_int_attribute("threads") != thread_count():
        oiio.attribute("threads", thread_count())
        oiio.attribute("exr_threads", thread_count() - 1 or -1)
    with ExitStack() as stack:
        if not str(path).isprintable():  # It takes only names that are valid Unicode.
            link = Path(stack.enter_context(tempfile.TemporaryDirectory()), "image")
            link.symlink_to(path.absolute())
            path = link
        file = oiio.ImageInput.open(str(path), config)
        if not file:
            raise ValueError(oiio.geterror())
        stack.callback(file.close)
        yield file


def read_raster(file: oiio.ImageInput, *, by_strips: bool = False) -> Raster:
    """The current subimage. Its channels' names say which are colours and opacity."""
    spec = file.spec()
    if spec.deep or spec.depth > 1:
        raise InputError("deep and volume images are not supported")
    dtype = np.dtype(_DTYPES[str(spec.format)])
    values = _by_strips(file, dtype) if by_strips else _checked(file, file.read_image(dtype.name))
    names = [name.rpartition(".")[2] for name in spec.channelnames]
    colours = 3 if names[:3] == ["R", "G", "B"] else int(names[1:] in ([], ["A"]))
    return Raster(
        values,
        colours,
        has_alpha=colours > 0 and names[colours : colours + 1] == ["A"],
        orientation=valid_orientation(spec.getattribute("Orientation")),
    )


def profile_of(file: oiio.ImageInput) -> bytes | None:
    profile = file.spec().getattribute("ICCProfile")
    return None if profile is None else bytes(profile)


def _by_strips(file: oiio.ImageInput, dtype: np.dtype) -> np.ndarray:
    """Far faster than one read, whose fresh buffer costs a fault for every small page."""
    spec = file.spec()
    values = np.empty((spec.height, spec.width, spec.nchannels), dtype)
    for strip in strips(spec.height, max(16, _STRIP_BYTES // values[0].nbytes)):
        rows = file.read_scanlines(0, 0, strip.start, strip.stop, 0, 0, spec.nchannels, dtype.name)
        values[strip] = _checked(file, rows)
    return values


def _checked(file: oiio.ImageInput, values: np.ndarray | None) -> np.ndarray:
    """A cut file can give pixels and an error at once."""
    if values is None or file.has_error:
        raise ValueError(file.geterror())
    return values
