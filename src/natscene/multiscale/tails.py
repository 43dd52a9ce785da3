"""The tails of pixel differences, which tell a scene from noise that has the same exponents."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.summary import for_kernel
from natscene.core.threads import map_threads, strips
from natscene.image import Image
from natscene.multiscale.flags import raised

GAUSSIAN_KURTOSIS = 3.5
QUANTISED_STEPS = 3
_ALTERED_NOISE_KURTOSIS = 8
"""Decoding and a little clipping give Gaussian grey levels heavier tails, but not this heavy."""
_LEAST_CLIPPED, _MUCH_CLIPPED = 0.01, 0.05
_DISPLAY_GAMMA = 2.2
_STRIP_PIXELS = 1 << 18


@dataclass(frozen=True)
class Tails:
    """What the differences between neighbouring pixels say of an image."""

    kurtosis: float
    """The mean of the two directions' kurtoses; 3 for a Gaussian field."""
    flags: frozenset[str]
    """``gaussian`` and ``quantised``, where they apply."""


def difference_tails(image: Image, gain: float) -> Tails:
    """Whether anything but the way it was stored makes the tails heavier than a Gaussian's."""
    kurtosis, large_difference = _shape_of_differences(image.pixels, gain, image.has_gaps)
    step = math.sqrt(12 * image.rounding_variance) * (image.summary.sd * gain)
    flags = {
        "gaussian": kurtosis < GAUSSIAN_KURTOSIS or _is_altered_noise(image, gain, kurtosis),
        "quantised": large_difference < QUANTISED_STEPS * step,
    }
    return Tails(kurtosis, raised(flags))


def _is_altered_noise(image: Image, gain: float, kurtosis: float) -> bool:
    """Noise that was saved as a picture is Gaussian in its unclipped grey levels, not its light."""
    if not kurtosis < _ALTERED_NOISE_KURTOSIS and image.saturated_fraction < _MUCH_CLIPPED:
        return False
    stride = math.isqrt(image.pixels.size // _STRIP_PIXELS) or 1
    pixels = image.pixels[::stride, ::stride]
    clipped = (pixels == image.summary.low) | (pixels == image.summary.high)
    if image.encoding == "linear" and np.count_nonzero(clipped) < _LEAST_CLIPPED * clipped.size:
        return False
    levels = pixels * np.float64(gain)
    if image.encoding != "linear":
        levels = np.abs(levels).astype(np.float32) ** (1 / _DISPLAY_GAMMA)
    levels[clipped] = np.nan
    return _shape_of_differences(levels, 1.0, gaps=True)[0] < GAUSSIAN_KURTOSIS


def _shape_of_differences(pixels: np.ndarray, gain: float, gaps: bool) -> tuple[float, float]:
    """Their kurtosis, and ``√(⟨d⁴⟩/⟨d²⟩)``: the size of those that carry their variance."""

    def strip_sums(strip: slice) -> np.ndarray:
        rows, sums = for_kernel(pixels[strip.start : strip.stop + 1]), np.zeros((2, 5))
        _difference_sums(rows, strip.stop - strip.start, gain, gaps, sums)
        return sums

    parts = map_threads(strip_sums, strips(len(pixels), max(1, _STRIP_PIXELS // pixels.shape[1])))
    spreads = [spread for row in sum(parts[1:], parts[0]).tolist() if (spread := _central(*row))]
    if not spreads:
        return math.nan, math.nan
    kurtosis = sum(fourth / second**2 for second, fourth in spreads) / len(spreads)
    return kurtosis, math.sqrt(max(abs(fourth) / second for second, fourth in spreads))


def _central(count: float, *sums: float) -> tuple[float, float] | None:
    """The second and fourth central moments, unless the differences are all the same."""
    m1, m2, m3, m4 = (total / max(count, 1) for total in sums)
    variance = m2 - m1**2
    if variance <= max(1e-6 * m2, 1e-150):
        return None
    return variance, m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4


@bare_kernel
def _difference_sums(
    pixels: np.ndarray, rows: int, gain: float, gaps: bool, sums: np.ndarray
) -> None:
    for y in range(rows):
        for down in range(min(2, len(pixels) - y)):
            here, beyond = pixels[y], pixels[y + down, 1 - down :]
            count, m1, m2, m3, m4 = beyond.size, 0.0, 0.0, 0.0, 0.0
            for x in range(beyond.size):
                d = (np.float64(beyond[x]) - here[x]) * gain
                if gaps:
                    count -= d != d
                    d = d if d == d else 0.0
                d2 = d * d
                m1, m2, m3, m4 = m1 + d, m2 + d2, m3 + d2 * d, m4 + d2 * d2
            for slot, total in enumerate((float(count), m1, m2, m3, m4)):
                sums[down, slot] += total
