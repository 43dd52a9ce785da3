"""From a file to linear luminance."""

import os
import re
import stat
import struct
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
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
from natscene.io.formats import format_of
from natscene.io.limits import MAX_PIXELS
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, Loader, reader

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
    options = ReadOptions.among(locals())
    with _Blaming(path):
        return _image(_one_raster(path, options, frame), options)


def frame_loaders(
    path: FilePath, options: ReadOptions, *, name: str | None = None
) -> Generator[tuple[int | None, Callable[[], Image]]]:
    """Each frame's number, None in a file of one image, and a function that reads it.

    Call a function before taking the next, or never. Messages call the file ``name``.
    """

    def load(loader: Loader) -> Image:
        with _Blaming(name or path):
            with file:
                raster = loader()
            return _image(raster, options)

    with _Blaming(name or path), (file := _File(path)), closing(file.frames(options)) as frames:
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
    with _Blaming(path):
        raster = _one_raster(path, options, None)
        image = _image(raster, options)
        raster = raster.choose(options.channel)
        values = upright(raster.values, raster.orientation)
        alpha = None
        if raster.has_alpha:
            alpha = np.divide(values[..., raster.colours], raster.full_scale, dtype=float)
        if image.has_gaps:
            alpha = np.where(np.isnan(image.pixels), 0.0, 1.0 if alpha is None else alpha)
        white = 1.0 if raster.encoding or raster.calibration else raster.full_scale
        return ColourImage(raster.decoding().precise_light(values), alpha, image, white)


def _image(raster: Raster, options: ReadOptions) -> Image:
    raster.override_encoding(options.encoding)
    if options.unit is not None or options.has_spacing:
        given = (options.spacing, options.unit, options.pixels_per_degree)
        raster.grid = Grid(*geometry(raster.grid, *given))
    return from_raster(raster, channel=options.channel, mask=options.mask, nodata=options.nodata)


def _one_raster(path: FilePath, options: ReadOptions, frame: int | None) -> Raster:
    if frame is not None and (not isinstance(frame, Integral) or frame < 0):
        raise InputError(f"frame must be a whole number from 0, not {frame!r}")
    count = 0
    with (file := _File(path)), closing(file.frames(options)) as frames:
        for count, (number, loader) in enumerate(frames, start=1):
            if frame is None and number is not None:
                raise InputError("it has several frames; choose one with frame=, counting from 0")
            if count > (frame or 0):
                return loader()
    raise InputError(f"there is no frame {frame}: the last is {count - 1}")


class _File:
    """A file to read. In its block, whatever a decoder raises becomes an `InputError`."""

    def __init__(self, path: FilePath) -> None:
        self.path = path if isinstance(path, Path) else Path(path)
        status = self.path.stat()
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
            is_folder = stat.S_ISDIR(status.st_mode)
            raise InputError("it is a folder, not a file" if is_folder else "not a regular file")
        if not status.st_size:
            raise InputError("the file is empty")
        self.kind = format_of(self.path)

    def frames(self, options: ReadOptions) -> Generator[Frame]:
        return reader(self.kind.reader).frames(self.path, options)

    def __enter__(self) -> None:
        """Classes cost a quarter of what ``contextmanager`` does, which shows in small files."""

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if not isinstance(error, Exception) or isinstance(error, InputError | MemoryError):
            return
        self.path.open("rb").close()  # Decoders call a forbidden file damaged.
        name, extra = self.kind.name, self.kind.extra
        if isinstance(error, ImportError) and extra:
            command = f'pip install "natscene[{extra}]"'
            raise InputError(f"reading {name} files needs an extra: {command}") from error
        # The path may be that of a temporary copy, which means nothing to the user.
        said = re.sub(r' \(".*"\)|<tifffile.*?> ', "", str(error))
        cause = " ".join(said.replace(str(self.path), "the file").split()) or type(error).__name__
        cause = "a header is cut short" if isinstance(error, struct.error) else cause
        raise InputError(f"truncated, damaged or unsupported {name} file ({cause})") from error


@dataclass
class _Blaming:
    """Puts the file's name before the cause."""

    name: FilePath

    def __enter__(self) -> None:
        """Only the exit matters."""

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, InputError):
            error.args = (f"{self.name}: {error}",)
        elif isinstance(error, FileNotFoundError):
            raise InputError(f"{self.name}: no such file") from error
        elif isinstance(error, OSError):
            raise InputError(f"{self.name}: {error.strerror or error}") from error
