"""What files of arrays share: which array is the image, and what its axes are."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from natscene.core.errors import InputError
from natscene.core.text import listed
from natscene.image import MIN_SIDE
from natscene.image.raster import Raster, array_raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, numbered, with_usual_encoding

Shape = tuple[int, ...]
Index = tuple[int | slice, ...]


class Layout(NamedTuple):
    """The axes of an image's sides, and that of its bands. The others count frames."""

    sides: tuple[int, int]
    bands: int | None = None


def choose_dataset(shapes: Mapping[str, Shape], dataset: str | None) -> str:
    """The array named ``dataset``, or the only one that could be an image."""
    if dataset is not None:
        if dataset not in shapes:
            raise InputError(f"it has no dataset {dataset!r}, only: {listed(shapes, most=20)}")
        return dataset
    for side in (MIN_SIDE, 2):
        names = [name for name, shape in shapes.items() if sum(n >= side for n in shape) >= 2]
        if len(names) == 1:
            return names[0]
        if names:
            raise InputError(f"choose one of its arrays with dataset=: {listed(names, most=20)}")
    raise InputError("it holds no 2-D array of numbers")


@lru_cache(maxsize=16)
def guess_layout(shape: Shape, *, stack_last: bool = False) -> Layout:
    """The layout of unnamed axes, ignoring those of length 1.

    Frames come first or, with ``stack_last``, last as in MATLAB. Bands are a last axis that is too
    short to be a side, or an axis of 3 between the frames and the sides.
    """
    axes = [axis for axis, length in enumerate(shape) if length != 1]
    if len(axes) < 2:
        return Layout((len(shape) - 2, len(shape) - 1))
    lengths = [shape[axis] for axis in axes]
    if len(axes) == 2:
        return Layout((axes[0], axes[1]))
    if stack_last and lengths[0] >= min(MIN_SIDE, lengths[-1]):
        return Layout((axes[0], axes[1]), axes[2] if lengths[2] == 3 else None)
    if lengths[-1] < min(MIN_SIDE, lengths[-2], lengths[-3]):
        return Layout((axes[-3], axes[-2]), axes[-1])
    return Layout((axes[-2], axes[-1]), axes[-3] if len(shape) > 3 and lengths[-3] == 3 else None)


def stack_frames(
    shape: Shape, layout: Layout, take: Callable[[Index], Any], options: ReadOptions
) -> Iterator[Frame]:
    """The frames of an array, of which ``take`` reads a part."""
    if len(shape) < 2:
        raise InputError(f"expected an array of at least 2 dimensions, not of shape {shape}")
    sizes, counts, channel_axis = _divided(shape, layout)
    check_size(options.max_pixels, *sizes)

    def load(number: int) -> Raster:
        index: list[int | slice] = [slice(None)] * len(shape)
        for axis, count in counts:
            number, index[axis] = divmod(number, count)
        return _with_bands(array_raster(take(tuple(index)), channel_axis), options)

    return numbered(math.prod(count for _, count in counts), load)


@lru_cache(maxsize=16)
def _divided(shape: Shape, layout: Layout) -> tuple[list[int], list[tuple[int, int]], int | None]:
    """A frame's sizes, the other axes from the last with their lengths, and its axis of bands."""
    kept = layout.sides if layout.bands is None else (*layout.sides, layout.bands)
    counts = [(axis, length) for axis, length in enumerate(shape) if axis not in kept]
    channel_axis = None if layout.bands is None else sorted(kept).index(layout.bands)
    return [shape[axis] for axis in kept], counts[::-1], channel_axis


def check_whole(shape: Shape, options: ReadOptions) -> None:
    """For frames that can only be read all at once, and so count together against the limit."""
    height, width, *layers = (*shape, 1, 1)
    check_size(options.max_pixels, height, width, math.prod(layers))


def _with_bands(raster: Raster, options: ReadOptions) -> Raster:
    """Three or four bands are colours in 8 bits, or when the options speak of colour."""
    if raster.colours != 3:
        return raster
    if isinstance(options.channel, int):
        return raster.as_bands()
    if raster.values.dtype == np.uint8:
        return with_usual_encoding(raster)
    if options.encoding is None and options.channel is None:
        raise InputError(
            f"the array is 3-D, with {raster.values.shape[2]} bands; choose one with channel=, or "
            'if they are colours say how they are stored, with encoding="srgb" or "linear"'
        )
    return raster
