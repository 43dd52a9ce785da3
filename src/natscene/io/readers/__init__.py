"""One module per family of formats, each imported only when a file needs it.

Each has a generator ``frames(path, options)`` of `Frame`, which holds the file open until closed.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from natscene.colour import SRGB
from natscene.core.errors import InputError
from natscene.image.raster import ASSUMED, Raster

Loader = Callable[[], Raster]
Frame = tuple[int | None, Loader]
"""A frame's number, None in a file of one image, and the function that decodes it."""


def numbered(count: int, load: Callable[[int], Raster]) -> Iterator[Frame]:
    if count < 1:
        raise InputError("it holds no image")
    for index in range(count):
        yield (index if count > 1 else None), partial(load, index)


def with_usual_encoding(raster: Raster) -> Raster:
    """Where a picture declares nothing: sRGB up to 8 bits, linear beyond, flagged up to 16."""
    dtype = raster.values.dtype
    if raster.encoding or dtype.kind != "u" or dtype.itemsize > 2:
        return raster
    encoding = SRGB if raster.full_scale <= 255 else None
    return replace(raster, encoding=encoding, flags=raster.flags | ASSUMED)


def valid_orientation(tag: object) -> int:
    """An Exif orientation. Viewers take any value outside 1 to 8 as upright."""
    return tag if isinstance(tag, int) and 1 <= tag <= 8 else 1


def exif_orientation(exif: bytes | None) -> int:
    """The orientation in the first directory of an Exif block."""
    block = (exif or b"").removeprefix(b"Exif\0\0")
    order: Literal["little", "big"] = "little" if block[:2] == b"II" else "big"

    def number(at: int, size: int) -> int:
        return int.from_bytes(block[at : at + size], order)

    first = number(4, 4) + 2
    for entry in range(first, first + 12 * number(first - 2, 2), 12):
        if number(entry, 2) == 274:
            is_long = number(entry + 2, 2) == 4
            return valid_orientation(number(entry + 8, 4 if is_long else 2))
    return 1


def unpremultiplied(raster: Raster) -> Raster:
    """With the colours that were stored multiplied by opacity divided by it again."""
    values = raster.values
    opacity = values[..., raster.colours, None] / raster.full_scale
    colours = values[..., : raster.colours] / np.where(opacity > 0, opacity, 1)
    if values.dtype.kind != "f":
        colours = np.minimum(np.rint(colours), raster.full_scale)
    values[..., : raster.colours] = colours
    return raster
