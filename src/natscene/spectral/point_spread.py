"""The light of a point source, cut out of one image."""

import math
from typing import NamedTuple

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel, inlined
from natscene.image import Image

_LEAST_PEAK = 10  # In standard deviations of the background.
_MOST_RIM = 0.01  # Of the peak: more light than this at the patch's rim means that it is cut off.
_MOST_TIED = 4  # A point on the corner of a pixel lights four equally.
_BACKGROUND_RADII = 4
_STRIP_ROWS = 512
_ELSEWHERE, _AT_BORDER = -1, -2  # In place of the count of tied pixels.


class PointSpread(NamedTuple):
    """One image of the point: a patch of its light, whose total is 1."""

    patch: np.ndarray
    noise: float
    """The white power that noise in the patch adds."""
    geometry: tuple[tuple[float, float], str]
    flags: frozenset[str]
    encoding: str


def measure_point(image: Image, *, radius: int) -> PointSpread:
    """Cut out the brightest point, less the background, which masks the noise further away."""
    summary, dtype, shape = image.summary, image.pixels.dtype, image.pixels.shape
    side, reach = 2 * radius + 1, _BACKGROUND_RADII * radius
    if min(shape) <= side + 1 or summary.count == 0:
        raise InputError(f"the image needs a border round a patch of radius {radius}")
    patch, room = np.empty((side, side)), np.empty(min(4 * reach * reach, image.pixels.size))
    for start in range(0, shape[0], _STRIP_ROWS):
        above = min(start, reach)
        rows = image.rows(slice(start - above, start + _STRIP_ROWS + reach))
        peak, total, rim, noise, tied = _cut_brightest(rows, above, summary.high, room, patch)
        if tied != _ELSEWHERE:
            break
    if tied == _AT_BORDER:
        raise InputError(f"the brightest point is within {radius} pixels of the border")
    if math.isnan(total):
        raise InputError("pixels are missing round the point")
    if not (peak > _LEAST_PEAK * noise and total > 0):
        raise InputError("no point source stands out from the background")
    if tied > _MOST_TIED or (dtype.kind in "iu" and summary.high == np.iinfo(dtype).max):
        raise InputError("the point is saturated")
    if rim > _MOST_RIM * peak + noise:
        raise InputError("the point's light reaches past the patch; give a larger radius")
    power = patch.size * (noise / total) ** 2
    return PointSpread(patch, power, (image.spacing, image.unit), image.flags, image.encoding)


@bare_kernel
def _cut_brightest(
    rows: np.ndarray, first: int, high: float, room: np.ndarray, patch: np.ndarray
) -> tuple[float, float, float, float, int]:
    """`_cut_patch` at the first pixel that is ``high``, in the strip from row ``first``."""
    (height, width), radius = rows.shape, len(patch) // 2
    stop, reach = min(first + _STRIP_ROWS, height), _BACKGROUND_RADII * radius
    y, x = _find(rows, first, stop, high)
    if not (radius <= y < height - radius and radius <= x < width - radius):
        return 0.0, 0.0, 0.0, 0.0, _ELSEWHERE if y < 0 else _AT_BORDER
    top, left = max(y - reach, 0), max(x - reach, 0)
    tall, wide = min(y + reach, height) - top, min(x + reach, width) - left
    for row in range(tall):
        source, target = rows[top + row, left:], room[row * wide :]
        for at in range(wide):
            target[at] = source[at]
    return _cut_patch(
        room[: tall * wide], wide, (y - top - radius) * wide + x - left - radius, patch
    )


@inlined
def _find(rows: np.ndarray, first: int, stop: int, value: float) -> tuple[int, int]:
    """Counting the matches in a row vectorises; stopping at the first does not."""
    own = rows.dtype.type(value)
    for y in range(first, stop):
        matches = False
        for x in range(rows.shape[1]):
            matches |= rows[y, x] == own
        for x in range(rows.shape[1] if matches else 0):
            if rows[y, x] == own:
                return y, x
    return -1, -1


@bare_kernel
def _cut_patch(
    around: np.ndarray, width: int, corner: int, patch: np.ndarray
) -> tuple[float, float, float, float, int]:
    """Move the patch out of flat ``around``, take off the background, and scale it to sum to 1.

    Returns, before scaling, its peak, its total, the mean of its rim and the background's SD; and
    how many pixels tie with the peak.
    """
    side = len(patch)
    for y in range(side):
        row = around[corner + y * width :]
        for x in range(side):
            patch[y, x], row[x] = row[x], np.nan
    level, noise = _mean_and_sd(around)
    peak, total, rim, tied = patch[side // 2, side // 2] - level, 0.0, 0.0, 0
    for y in range(side):
        for x in range(side):
            patch[y, x] -= level
            total += patch[y, x]
            tied += patch[y, x] == peak
    for at in range(side):
        rim += patch[0, at] + patch[-1, at] + patch[at, 0] + patch[at, -1]
    for y in range(side):
        for x in range(side):
            patch[y, x] /= total
    return peak, total, rim / (4 * side), noise, tied


@inlined
def _mean_and_sd(pixels: np.ndarray) -> tuple[float, float]:
    """Of those that are not NaN."""
    count, total, squares = 0, 0.0, 0.0
    for value in pixels.flat:
        count += value == value
        total += value if value == value else 0.0
    mean = total / count
    for value in pixels.flat:
        squares += (value - mean) * (value - mean) if value == value else 0.0
    return mean, math.sqrt(squares / count)
