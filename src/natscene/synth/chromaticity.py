"""Change luminance and keep chromaticity, or the other way round."""

import math

import numpy as np

from natscene.colour import LUMINANCE
from natscene.core.kernels import inlined, kernel
from natscene.core.summary import for_kernel


def channel_peaks(colours: np.ndarray) -> np.ndarray:
    """Each pixel's largest channel over its luminance: 1 for grey, 13.9 for pure blue."""
    peaks = np.empty(colours.shape[:2])
    _peaks(for_kernel(colours, np.float64), peaks)
    return peaks


def recolour(colours: np.ndarray, luminance: np.ndarray) -> np.ndarray:
    """RGB with this ``luminance`` and the chromaticity of ``colours``.

    Black becomes grey. A colour with a negative channel is moved towards grey until it has none.
    """
    recoloured = np.empty(colours.shape)
    _recolour(for_kernel(colours, np.float64), for_kernel(luminance), recoloured)
    return recoloured


@kernel
def desaturate_into_gamut(pixels: np.ndarray) -> None:
    """Move each colour that leaves [0, 1] towards the grey of its luminance, just far enough."""
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            colour = pixels[y, x]
            low, high = min(colour[0], colour[1], colour[2]), max(colour[0], colour[1], colour[2])
            if low < 0 or high > 1:
                grey = _luminance(colour)
                kept = grey / (grey - low) if low < 0 else 1.0
                kept = min(kept, (1 - grey) / (high - grey)) if high > 1 else kept
                kept = kept * (1 - 1e-9) if 0 < grey < 1 else 0.0
                for channel in range(3):
                    colour[channel] = grey + kept * (colour[channel] - grey)


@inlined
def _luminance(colour: np.ndarray) -> float:
    return LUMINANCE[0] * colour[0] + LUMINANCE[1] * colour[1] + LUMINANCE[2] * colour[2]


@inlined
def _ratios(colour: np.ndarray) -> tuple[float, float, float]:
    luminance = _luminance(colour)
    if not 0 < luminance < math.inf:
        return 1.0, 1.0, 1.0
    lift = max(-min(colour[0], colour[1], colour[2]), 0.0)
    gain = 1 / (luminance + lift)
    red, green, blue = colour[0] + lift, colour[1] + lift, colour[2] + lift
    return max(red * gain, 0.0), max(green * gain, 0.0), max(blue * gain, 0.0)


@kernel
def _peaks(colours: np.ndarray, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = max(_ratios(colours[y, x]))


@kernel
def _recolour(colours: np.ndarray, new: np.ndarray, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            red, green, blue = _ratios(colours[y, x])
            value = new[y, x]
            out[y, x, 0], out[y, x, 1], out[y, x, 2] = red * value, green * value, blue * value
