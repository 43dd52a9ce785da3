"""From a file to linear luminance."""

import importlib
import os
import re
import stat
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from natscene.colour import Channel
from natscene.core.errors import InputError
from natscene.image import Image, Spacing
from natscene.image.grid import Grid, geometry
from natscene.image.linear import from_raster
from natscene.image.orientation import upright
from natscene.image.raster import Raster
from natscene.io.formats import Format, format_of
from natscene.io.limits import MAX_PIXELS
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, Loader

FilePath = str | os.PathLike[str]


def read(
    path: FilePath,
    *,
    encoding: str | float | None = None,
    channel: Channel = None,
    frame: int | None = None,
    dataset: str | None = None,
    nodata: float | None = None,
    mask: ArrayLike | None = None,
    spacing: Spacing | None = None,
    unit: str | None = None,
    pixels_per_degree: float | None = None,
    max_pixels: float = MAX_PIXELS,
) -> Image:
    """Read a file as upright linear luminance, ``0.2126 R + 0.7152 G + 0.0722 B`` of Rec. 709.

    Parameters
    ----------
    path
        A picture, a van Hateren image, a camera raw file, a file of arrays, or a video.
    encoding
        ``"srgb"``, a gamma, or ``"linear"`` for the values as stored. By default it is what the
        file declares; failing that, sRGB for pictures of up to 8 bits and linear for the rest.
    channel
        ``"red"``, ``"green"``, ``"blue"`` or a band's index, in place of luminance.
    frame
        The page of a stack or the frame of a video, counted from 0.
    dataset
        The name of one of the file's arrays.
    nodata, mask
        Pixels whose stored value is ``nodata``, or where the upright ``mask`` is true, are NaN.
    spacing, unit, pixels_per_degree
        The size of a pixel, as for `Image`, in place of the file's own. Alone, ``unit`` converts
        the file's spacing, say from m to km.
    max_pixels
        A larger image is refused from its header.

    Raises
    ------
    InputError
        If the file is missing, damaged, unsupported or ambiguous. The message names the cause.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {type(path).__name__}; for an array, use ns.Image")
    options = ReadOptions(
        encoding=encoding,
        channel=channel,
        dataset=dataset,
        nodata=nodata,
        mask=mask,
        spacing=spacing,
        unit=unit,
        pixels_per_degree=pixels_per_degree,
        max_pixels=max_pixels,
    )
    with _blaming(path):
        return _image(_one_raster(path, options, frame), options)


def frame_loaders(
    path: FilePath, options: ReadOptions, *, name: str | None = None
) -> Generator[tuple[int | None, Callable[[], Image]], None, None]:
    """Each frame's number, None in a file of one image, and a function that reads it.

    Call a function before taking the next, or never. Messages call the file ``name``.
    """

    def load(loader: Loader) -> Image:
        with _blaming(name or path):
            return _image(loader(), options)

    with _blaming(name or path), closing(_frames(path, options)) as frames:
        for number, loader in frames:
            yield number, partial(load, loader)


@dataclass(frozen=True, eq=False)
class ColourImage:
    """A file with its colour and opacity kept."""

    linear: np.ndarray
    """Rows, columns, and grey or linear Rec. 709 red, green and blue, in float64."""
    alpha: np.ndarray | None
    """Opacity from 0 to 1, if any pixel can be transparent."""
    image: Image
    """The luminance, as `read` gives it."""
    white: float
    """``linear`` at the file's full scale: 1, unless whole numbers kept their values."""


def read_colour(path: FilePath, options: ReadOptions) -> ColourImage:
    """Read a file of one image with its colour and opacity."""
    with _blaming(path):
        raster = _one_raster(path, options, None).encoded_as(options.encoding)
        image = _image(raster, options)
        raster = raster.choose(options.channel)[0]
        values = upright(raster.values, raster.orientation).astype(float)
        alpha = values[..., raster.colours] / raster.full_scale if raster.has_alpha else None
        if image.has_gaps:
            alpha = np.where(np.isnan(image.pixels), 0.0, 1.0 if alpha is None else alpha)
        white = 1.0 if raster.encoding else raster.full_scale
        return ColourImage(raster.decoding.light(values), alpha, image, white)


def _image(raster: Raster, options: ReadOptions) -> Image:
    raster = raster.encoded_as(options.encoding)
    given = (options.spacing, options.unit, options.pixels_per_degree)
    if any(option is not None for option in given):
        raster = replace(raster, grid=Grid(*geometry(raster.grid, *given)))
    return from_raster(raster, channel=options.channel, mask=options.mask, nodata=options.nodata)


def _one_raster(path: FilePath, options: ReadOptions, frame: int | None) -> Raster:
    if frame is not None and (not isinstance(frame, Integral) or frame < 0):
        raise InputError(f"frame must be a whole number from 0, not {frame!r}")
    count = 0
    with closing(_frames(path, options)) as frames:
        for count, (number, loader) in enumerate(islice(frames, (frame or 0) + 1), start=1):
            if frame is None and number is not None:
                raise InputError("it has several frames; choose one with frame=, counting from 0")
            if count > (frame or 0):
                return loader()
    raise InputError(f"there is no frame {frame}: the last is {count - 1}")


def _frames(path: FilePath, options: ReadOptions) -> Generator[Frame, None, None]:
    file = Path(path)
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
        raise InputError("it is a folder, not a file" if file.is_dir() else "not a regular file")
    if not status.st_size:
        raise InputError("the file is empty")
    file.open("rb", buffering=0).close()  # Decoders would call a forbidden file damaged.
    kind = format_of(file)
    with _decoding(kind, file):
        reader = importlib.import_module(f"natscene.io.readers.{kind.reader}")
        with closing(reader.frames(file, options)) as frames:
            for number, loader in frames:
                yield number, partial(_decoded, kind, file, loader)


def _decoded(kind: Format, file: Path, loader: Loader) -> Raster:
    with _decoding(kind, file):
        return loader()


@contextmanager
def _decoding(kind: Format, file: Path) -> Iterator[None]:
    """Turn whatever a decoder raises on a bad file into an `InputError`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, ImportError) and kind.extra:
            command = f'pip install "natscene[{kind.extra}]"'
            raise InputError(f"reading {kind.name} files needs an extra: {command}") from error
        # The path may be that of a temporary copy, which means nothing to the user.
        said = re.sub(r' \(".*"\)|<tifffile.*?> ', "", str(error)).replace(str(file), "the file")
        cause = " ".join(said.split()) or type(error).__name__
        raise InputError(f"truncated, damaged or unsupported {kind.name} file ({cause})") from error


@contextmanager
def _blaming(name: FilePath) -> Iterator[None]:
    """Put the file's name before the cause."""
    try:
        yield
    except InputError as error:
        error.args = (f"{name}: {error}",)
        raise
    except FileNotFoundError as error:
        raise InputError(f"{name}: no such file") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
