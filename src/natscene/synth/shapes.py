"""The size of an image that is to be made."""

import numpy as np

from natscene.core.errors import InputError

Shape = int | tuple[int, int]
MAX_PIXELS = 300_000_000


def as_shape(shape: Shape, *, min_side: int = 2) -> tuple[int, int]:
    """``(height, width)`` from a pair, or from the side of a square."""
    sides = tuple(shape) if isinstance(shape, tuple | list | np.ndarray) else (shape, shape)
    if len(sides) != 2 or not all(isinstance(side, int | np.integer) for side in sides):
        raise InputError(f"shape must be one whole number or (height, width), not {shape!r}")
    height, width = int(sides[0]), int(sides[1])
    if min(height, width) < min_side:
        raise InputError(f"each side needs at least {min_side} pixels, not {height} x {width}")
    if height * width > MAX_PIXELS:
        raise InputError(f"{height} x {width} pixels is past the limit of 300 megapixels")
    return height, width
