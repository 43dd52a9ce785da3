"""Bars or a frame round a picture. Their straight edges pass for the sharpest of the scene."""

from collections.abc import Iterable

import numpy as np

from natscene.image import Image

_SAMPLES = 128
_FLAT, _ABRUPT = 0.1, 0.3
"""Of the largest mean distance of a line from the bars' level."""


def has_border(image: Image, axes: Iterable[int]) -> bool:
    """Whether the ends of one of ``axes`` have one level, where the picture starts abruptly."""
    pixels = image.pixels
    if pixels.item(0, 0) != pixels.item(-1, -1):
        return False
    return any(_has_bars(pixels.swapaxes(0, axis)) for axis in axes)


def _has_bars(lines: np.ndarray) -> bool:
    level = lines[0, 0]
    if not (lines[:: len(lines) - 1] == level).all():
        return False
    sampled = lines[:, :: max(1, lines.shape[1] // _SAMPLES)]
    distances = np.nan_to_num(np.abs(np.subtract(sampled, level, dtype=float)))
    depths = distances.mean(axis=1)
    inside = np.flatnonzero(depths > _FLAT * depths.max())
    outermost = {*inside[:1], *inside[-1:]}
    return any(depths[at] > _ABRUPT * depths.max() and _is_scene(distances[at]) for at in outermost)


def _is_scene(distances: np.ndarray) -> bool:
    """Unlike a line of a grating, of a plain shape or of a sparse field."""
    lit = distances[distances > 0]
    return 2 * lit.size > distances.size and lit.min() < lit.max()
