"""Give a colour image a new luminance and keep each pixel's chromaticity."""

import math

import numpy as np

from natscene.core.kernels import inlined, kernel
from natscene.core.summary import for_kernel
from natscene.synth.layers import Layers


def channel_peaks(layers: Layers) -> np.ndarray:
    """Each pixel's largest channel over its luminance: 1 for grey, 13.9 for pure blue."""
    peaks = np.empty(layers.luminance.shape)
    _peaks(*_planes(layers), peaks)
    return peaks


def recolour(layers: Layers, luminance: np.ndarray) -> np.ndarray:
    """RGB with this ``luminance`` and the chromaticity of ``layers``.

    Black becomes grey. A colour outside the gamut is moved towards grey until it is inside.
    """
    colours = np.empty((*luminance.shape, 3))
    _recolour(*_planes(layers), for_kernel(luminance), colours)
    return colours


def _planes(layers: Layers) -> tuple[np.ndarray, np.ndarray]:
    assert layers.colours is not None
    return for_kernel(layers.colours), layers.luminance.rows()


@inlined
def _ratios(colour: np.ndarray, luminance: float) -> tuple[float, float, float]:
    if not 0 < luminance < math.inf:
        return 1.0, 1.0, 1.0
    lift = max(-min(colour[0], colour[1], colour[2]), 0.0)
    gain = 1 / (luminance + lift)
    red, green, blue = colour[0] + lift, colour[1] + lift, colour[2] + lift
    return max(red * gain, 0.0), max(green * gain, 0.0), max(blue * gain, 0.0)


@kernel
def _peaks(colours: np.ndarray, luminance: np.ndarray, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = max(_ratios(colours[y, x], luminance[y, x]))


@kernel
def _recolour(colours: np.ndarray, old: np.ndarray, new: np.ndarray, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            red, green, blue = _ratios(colours[y, x], old[y, x])
            value = new[y, x]
            out[y, x, 0], out[y, x, 1], out[y, x, 2] = red * value, green * value, blue * value
