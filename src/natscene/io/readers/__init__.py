"""One module per family of formats, each imported only when a file needs it.

Each has a generator ``frames(path, options)`` of `Frame`, which holds the file open until closed.
"""

import importlib
import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from types import ModuleType

import numpy as np

from natscene.colour import SRGB, from_cicp
from natscene.core.errors import InputError
from natscene.image.raster import ASSUMED, Raster
from natscene.io.icc import from_profile
from natscene.io.options import ReadOptions

Loader = Callable[[], Raster]
Frame = tuple[int | None, Loader]
"""A frame's number, None in a file of one image, and the function that decodes it."""

_warning_filters = threading.RLock()


@cache
def reader(name: str) -> ModuleType:
    """One of these modules."""
    return importlib.import_module(f"{__name__}.{name}")


def numbered(count: int, load: Callable[[int], Raster]) -> Iterator[Frame]:
    if count < 1:
        raise InputError("it holds no image")
    for index in range(count):
        yield (index if count > 1 else None), partial(load, index)


@contextmanager
def quietly() -> Iterator[None]:
    """Hide a library's warnings. The filters are global, so one thread at a time."""
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        yield


class Intercepted:
    """In this block, what this thread logs to ``logger`` is not printed, and an error is raised.

    A library may log damage and carry on with what is left.
    """

    def __init__(self, logger: logging.Logger) -> None:
        self._logger, self._thread = logger, threading.get_ident()
        self._faults: list[str] = []

    def __enter__(self) -> None:
        self._logger.addFilter(self)

    def __exit__(self, raised: type | None, *_: object) -> None:
        self._logger.removeFilter(self)
        if self._faults and not raised:
            raise ValueError(self._faults[0])

    def filter(self, record: logging.LogRecord) -> bool:
        if record.thread == self._thread and record.levelno >= logging.ERROR:
            self._faults.append(record.getMessage())
        return record.thread != self._thread


def picture_raster(values: np.ndarray, white: int | None = None) -> Raster:
    """Bands that are grey or RGB, with or without opacity."""
    colours = 1 if values.shape[2] < 3 else 3
    return Raster(values, colours, values.shape[2] > colours, white=white)


def with_declared_encoding(
    raster: Raster,
    options: ReadOptions,
    *,
    profile: bytes | None = None,
    cicp: tuple[int, ...] | None = None,
    is_coded_for_display: bool = False,
) -> Raster:
    """By the ICC profile, else by the primaries and transfer of ITU-T H.273, else as usual.

    Video codecs hold a display's signal at any depth, so there the assumption is always sRGB.
    """
    if options.encoding is not None:  # The way to read a file whose declaration is unusable.
        return raster
    raster.encoding = from_profile(profile) if profile else from_cicp(*cicp) if cicp else None
    if raster.encoding is None and is_coded_for_display:
        return replace(raster, encoding=SRGB, flags=raster.flags | ASSUMED)
    return with_usual_encoding(raster)


def with_usual_encoding(raster: Raster) -> Raster:
    """Where a picture declares nothing: sRGB up to 8 bits, linear beyond, flagged up to 16."""
    dtype = raster.values.dtype
    if raster.encoding or dtype.kind not in "ui" or dtype.itemsize > 2:
        return raster
    raster.encoding = SRGB if dtype.kind == "u" and raster.full_scale <= 255 else None
    raster.flags |= ASSUMED
    return raster


def unstretched(raster: Raster, bits: int) -> Raster:
    """As stored in ``bits``: decoders stretch such values to fill their type."""
    spare = 8 * raster.values.itemsize - bits
    return replace(raster, values=raster.values >> spare, white=2**bits - 1) if spare else raster


def unpremultiplied(raster: Raster) -> Raster:
    """With the colours that were stored multiplied by opacity divided by it again."""
    values = raster.values
    opacity = values[..., raster.colours, None] / raster.full_scale
    with np.errstate(over="ignore", invalid="ignore"):
        colours = values[..., : raster.colours] / np.where(opacity > 0, opacity, 1)
    if values.dtype.kind != "f":
        colours = np.minimum(np.rint(colours), raster.full_scale)
    values[..., : raster.colours] = colours
    return raster


def valid_orientation(tag: object) -> int:
    """An Exif orientation. Viewers take any value outside 1 to 8 as upright."""
    return int(tag) if isinstance(tag, int) and 1 <= tag <= 8 else 1


def check_still(is_animated: object) -> None:
    """The libraries give only an animation's first frame, or misread its later ones."""
    if is_animated:
        raise InputError("animated pictures are not supported; save the frames, or a video")
