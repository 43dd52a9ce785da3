"""The size of an image that is to be made."""

from typing import Any

import numpy as np

from natscene.core.errors import InputError

Shape = int | tuple[int, int]
MAX_PIXELS = 300_000_000
_SEQUENCES, _WHOLE = (tuple, list, np.ndarray), (int, np.integer)


def as_shape(shape: Shape, *, min_side: int = 2) -> tuple[int, int]:
    """``(height, width)`` from a pair, or from the side of a square."""
    sides: Any = shape if isinstance(shape, _SEQUENCES) else (shape, shape)
    if len(sides) != 2 or not (isinstance(sides[0], _WHOLE) and isinstance(sides[1], _WHOLE)):
        raise InputError(f"shape must be one whole number or (height, width), not {shape!r}")
    height, width = int(sides[0]), int(sides[1])
    if min(height, width) < min_side:
        raise InputError(f"each side needs at least {min_side} pixels, not {height} x {width}")
    if height * width > MAX_PIXELS:
        raise InputError(f"{height} x {width} pixels is past the limit of 300 megapixels")
    return height, width
