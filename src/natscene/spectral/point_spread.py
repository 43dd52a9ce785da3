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
    pixels, high, (height, width) = image.pixels, image.summary.high, image.shape
    if min(height, width) <= 2 * radius + 2 or image.summary.count == 0:
        raise InputError(f"the image needs a border round a patch of radius {radius}")
    y, x = divmod(int((pixels == high if image.has_gaps else pixels).argmax()), width)
    if not (radius <= y < height - radius and radius <= x < width - radius):
        raise InputError(f"the brightest point is within {radius} pixels of the border")
    reach = _BACKGROUND_RADII * radius
    top, left = max(y - reach, 0), max(x - reach, 0)
    around = pixels[top : y + reach, left : x + reach].astype(np.float64, order="C")
    patch = np.empty((2 * radius + 1, 2 * radius + 1))
    peak, total, rim, noise, tied = _cut_patch(around, y - top - radius, x - left - radius, patch)
    if math.isnan(total):
        raise InputError("pixels are missing round the point")
    if not (peak > _LEAST_PEAK * noise and total > 0):
        raise InputError("no point source stands out from the background")
    if tied > _MOST_TIED or (pixels.dtype.kind in "iu" and high == np.iinfo(pixels.dtype).max):
        raise InputError("the point is saturated")
    if rim > _MOST_RIM * peak + noise:
        raise InputError("the point's light reaches past the patch; give a larger radius")
    power = patch.size * (noise / total) ** 2
    return PointSpread(patch, power, (image.spacing, image.unit), image.flags, image.encoding)


@bare_kernel
def _cut_patch(
    around: np.ndarray, top: int, left: int, patch: np.ndarray
) -> tuple[float, float, float, float, int]:
    """Move the patch out of ``around``, take off the background, and scale it to a total of 1.

    Returns, before scaling, its peak, its total, the mean of its rim and the background's SD; and
    how many pixels tie with the peak.
    """
    side = len(patch)
    for y in range(side):
        row = around[top + y, left:]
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
