"""What files of bare arrays share: which array is the image, and what its axes are."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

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


def array_frames(
    shape: Shape,
    take: Callable[[Index], np.ndarray],
    options: ReadOptions,
    *,
    stack_last: bool = False,
) -> Iterator[Frame]:
    """The frames of an array with unnamed axes, of which ``take`` reads a part.

    An axis that is too short to be a side, after the sides or just before those of a batch, holds
    bands. Frames run along the first axes; with ``stack_last``, along the last, as in MATLAB.
    """
    sides, bands = _layout(shape, stack_last)
    check_size(options.max_pixels, *(shape[axis] for axis in (*sides, *bands)))

    def load(index: Index) -> Raster:
        channel_axis = None if not bands else -1 if bands[0] > sides[0] else 0
        return _with_bands(array_raster(take(index), channel_axis), options)

    return stack_frames(shape, (*sides, *bands), load)


def stack_frames(shape: Shape, kept: Shape, load: Callable[[Index], Raster]) -> Iterator[Frame]:
    """A frame for each index along the axes that are not ``kept``."""
    counts = tuple(1 if axis in kept else length for axis, length in enumerate(shape))

    def load_frame(number: int) -> Raster:
        place = enumerate(np.unravel_index(number, counts))
        return load(tuple(slice(None) if axis in kept else int(at) for axis, at in place))

    return numbered(math.prod(counts), load_frame)


def _layout(shape: Shape, stack_last: bool) -> tuple[Shape, Shape]:
    """The two axes of an image's sides, and the axis of its bands if it has any."""
    if len(shape) < 2:
        raise InputError(f"expected an array of at least 2 dimensions, not of shape {shape}")
    axes = [axis for axis, length in enumerate(shape) if length != 1]
    if len(axes) <= 2:
        return (tuple(axes) if len(axes) == 2 else (len(shape) - 2, len(shape) - 1)), ()
    lengths = [shape[axis] for axis in axes]
    if stack_last and lengths[0] >= min(MIN_SIDE, lengths[-1]):
        return (axes[0], axes[1]), (axes[2],) if lengths[2] == 3 else ()
    if lengths[-1] < min(MIN_SIDE, lengths[-2]) and lengths[-1] <= max(4, lengths[-3]):
        return (axes[-3], axes[-2]), (axes[-1],)
    return (axes[-2], axes[-1]), (axes[-3],) if len(axes) > 3 and lengths[-3] == 3 else ()


def _with_bands(raster: Raster, options: ReadOptions) -> Raster:
    """Three bands are colours in 8 bits, or when the options speak of colour."""
    if raster.colours != 3:
        return raster
    if isinstance(options.channel, int):
        return replace(raster, colours=0, has_alpha=False)
    if raster.values.dtype == np.uint8:
        return with_usual_encoding(raster)
    if options.encoding is None and options.channel is None:
        raise InputError(
            f"the array is 3-D, with {raster.values.shape[2]} bands; choose one with channel=, or "
            'if they are colours say how they are stored, with encoding="srgb" or "linear"'
        )
    return raster
