"""The tails of pixel differences, which tell a scene from noise that has the same exponents."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.threads import map_threads, strips
from natscene.image import Image

GAUSSIAN_KURTOSIS = 3.5
_STRIP_PIXELS = 1 << 18


@dataclass(frozen=True)
class Tails:
    kurtosis: float
    """Of differences between neighbours, as the mean of the two directions; 3 for a Gaussian."""
    flags: frozenset[str]
    """``gaussian`` and ``quantised``, where they apply."""


def difference_tails(image: Image, gain: float) -> Tails:
    """Whether anything but rounding makes the differences heavier-tailed than a Gaussian's."""
    height, width = image.shape

    def strip_sums(strip: slice) -> np.ndarray:
        pixels, sums = image.rows(slice(strip.start, strip.stop + 1)), np.zeros((2, 5))
        _difference_sums(pixels, strip.stop - strip.start, gain, sums)
        return sums

    sums = np.sum(map_threads(strip_sums, strips(height, max(1, _STRIP_PIXELS // width))), axis=0)
    spreads = [spread for row in sums.tolist() if (spread := _central_moments(*row))]
    if not spreads:
        return Tails(math.nan, frozenset())
    kurtosis = sum(fourth / second**2 for second, fourth in spreads) / len(spreads)
    step_squared = 12 * image.rounding_variance * (image.summary.sd * gain) ** 2
    raised = {
        "gaussian": kurtosis < GAUSSIAN_KURTOSIS,
        "quantised": all(fourth / second < 4 * step_squared for second, fourth in spreads),
    }
    return Tails(kurtosis, frozenset(flag for flag, is_raised in raised.items() if is_raised))


def _central_moments(count: float, *sums: float) -> tuple[float, float] | None:
    m1, m2, m3, m4 = (total / max(count, 1) for total in sums)
    variance = m2 - m1**2
    if variance <= max(1e-6 * m2, 1e-150):
        return None
    return variance, m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4


@kernel
def _difference_sums(pixels: np.ndarray, rows: int, gain: float, sums: np.ndarray) -> None:
    for y in range(rows):
        for down in range(min(2, len(pixels) - y)):
            here, beyond = pixels[y], pixels[y + down, 1 - down :]
            count, m1, m2, m3, m4 = 0, 0.0, 0.0, 0.0, 0.0
            for x in range(beyond.size):
                d = beyond[x] * gain - here[x] * gain
                count += d == d
                d = d if d == d else 0.0
                d2 = d * d
                m1, m2, m3, m4 = m1 + d, m2 + d2, m3 + d2 * d, m4 + d2 * d2
            for slot, total in enumerate((float(count), m1, m2, m3, m4)):
                sums[down, slot] += total
