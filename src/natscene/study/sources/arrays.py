"""Images that are already in memory, alone or in batches."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from natscene.core.errors import InputError
from natscene.io.options import ReadOptions

if TYPE_CHECKING:
    from natscene.image import Image

PIXEL_BYTES = 8
_MOST_CHANNELS = 4


@dataclass(slots=True)
class Array:
    """One image as an `Image`, or as anything with a shape that NumPy can read."""

    values: Any
    channel_axis: int | None = None

    @property
    def size(self) -> int:
        """Bytes, at most."""
        return PIXEL_BYTES * math.prod(self.values.shape)

    def load(self, reading: ReadOptions) -> "Image":
        Image, as_image = _image_makers()
        if isinstance(self.values, Image):
            return self.values
        if len(self.values.shape) > 2 and self.channel_axis is None:
            raise InputError(
                f"the array is {len(self.values.shape)}-D, of shape {tuple(self.values.shape)}; "
                'for colour, give options such as channel_axis=-1, encoding="srgb"'
            )
        if self.channel_axis is None and not reading.for_arrays:
            return as_image(self.values)  # Borrowed, which saves a copy.
        return Image.from_array(self.values, channel_axis=self.channel_axis, **reading.for_arrays)


@cache
def _image_makers() -> tuple[type["Image"], Callable[[Any], "Image"]]:
    """Imported late, so that a batch's parent never loads Numba, and only once."""
    from natscene.image import Image, as_image

    return Image, as_image


@dataclass(frozen=True)
class Stack:
    """An array given as the whole set, whose first axis is more likely images than colours."""

    values: Any


def is_array(item: object) -> bool:
    return len(getattr(item, "shape", ())) >= 2


def split_batches(
    items: Iterable[Any], channel_axis: int | None, every: int, *, lent: bool
) -> Iterator[Array | None]:
    """One `Array` per image, or None for a frame of a stack that ``every`` passes over.

    What is only ``lent`` is copied: a generator may refill its buffer.
    """
    stacked = False
    for item in items:
        if isinstance(item, Stack):
            item, stacked = item.values, True
        if not (shape := getattr(item, "shape", ())):
            raise InputError(
                f"expected paths, or arrays of at least two dimensions, not {type(item).__name__}"
            )
        axis = channel_axis if len(shape) > 2 else None
        if len(shape) < 3 or not _is_batch(shape, axis, stacked=stacked):
            yield Array(_kept(item) if lent else item, axis)
            continue
        stacked = True
        # A batch's first axis counts its images, so an axis means the same with or without it.
        axis = None if axis is None else {1: 0, 3: 2}.get(axis, axis)
        for at in range(shape[0]):
            yield None if at % every else Array(_kept(item[at]) if lent else item[at], axis)


def _is_batch(shape: tuple[int, ...], channel_axis: int | None, *, stacked: bool) -> bool:
    """Three planes may be colours, so they count as a batch only where others have."""
    if channel_axis is None:
        return len(shape) == 3 and shape[-1] > _MOST_CHANNELS and (stacked or shape[0] != 3)
    return len(shape) == 4


def _kept(image: Any) -> Any:
    if hasattr(image, "snapshot"):
        return image.snapshot()
    return copy.deepcopy(image) if hasattr(image, "coords") else np.asanyarray(image).copy()
