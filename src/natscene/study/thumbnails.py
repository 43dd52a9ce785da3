"""A small picture of an image, for the report."""

import math

import imagecodecs
import numpy as np

from natscene.colour import SRGB
from natscene.image import Image
from natscene.study.shrinking import area_means

SIDE = 96
_LEVELS = 4096
_SPREADS = 3
_GREYS = np.rint(255 * SRGB.encode(np.linspace(0, 1, _LEVELS))).astype(np.uint8)


def thumbnail(image: Image) -> bytes:
    """A grey sRGB JPEG of at most 96 pixels a side."""
    scale = min(1.0, SIDE / max(image.shape))
    shape = max(1, round(image.shape[0] * scale)), max(1, round(image.shape[1] * scale))
    # Up to two samples each way for a pixel: enough to look smooth, and as cheap at any size.
    stride = math.ceil(0.5 / scale)
    means = area_means(image.pixels[::stride, ::stride], shape)
    return bytes(imagecodecs.jpeg8_encode(display_greys(means, image), level=70))


def display_greys(values: np.ndarray, image: Image) -> np.ndarray:
    """The 8-bit sRGB greys that show ``values``, a sample of ``image``. NaN is black."""
    black, white = _range_shown(image)
    levels = np.fmin(np.fmax(values, black, dtype=np.float64), white) / 2 - black / 2
    levels *= (_LEVELS - 1) / max(white / 2 - black / 2, 1e-300)
    return _GREYS.take(levels.astype(np.intp))


def _range_shown(image: Image) -> tuple[float, float]:
    """A picture keeps its own tones; measurements have none, and are spread over the greys."""
    summary = image.summary
    if image.encoding != "linear" and summary.low >= 0 and summary.high <= 1:
        return 0.0, 1.0
    reach = _SPREADS * summary.sd
    return max(summary.low, summary.mean - reach), min(summary.high, summary.mean + reach)
