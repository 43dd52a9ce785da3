"""Kernels that take stored bands to their weighted light, and mark the pixels at full scale.

Band ``b`` of pixel ``p`` is ``values[p * step + b * band_step]``. Indices are unsigned, which
spares the test for negative ones.
"""

import numpy as np

from natscene.core.kernels import bare_kernel, inlined, kernel

LOWEST_SIGNAL, HIGHEST_SIGNAL = -0.25, 2.0
"""A model's output may stray outside [0, 1]; this far out, it is on another scale."""

_BLOCK = 1024
_BITS_OF_ONE = np.float32(1).view(np.int32)


@bare_kernel
def look_up(
    values: np.ndarray,
    step: int,
    band_step: int,
    tables: np.ndarray,
    unclipped: np.ndarray,
    out: np.ndarray,
    clipped: np.ndarray,
) -> None:
    """Sum a table for each of one or three bands. A code above its ``unclipped`` is clipped."""
    stride, apart = np.uint64(step), np.uint64(band_step)
    if len(tables) == 1:
        for pixel in range(np.uint64(out.size)):
            grey = values[pixel * stride]
            out[pixel] = tables[0, grey]
            clipped[pixel] = grey > unclipped[0]
        return
    for pixel in range(np.uint64(out.size)):
        at = pixel * stride
        red, green, blue = values[at], values[at + apart], values[at + apart + apart]
        out[pixel] = tables[0, red] + tables[1, green] + tables[2, blue]
    if step == 3:  # A constant step vectorises.
        _mark(values, np.uint64(3), np.uint64(1), unclipped, clipped)
    elif step == 4:
        _mark(values, np.uint64(4), np.uint64(1), unclipped, clipped)
    else:
        _mark(values, np.uint64(1), apart, unclipped, clipped)


@inlined
def _mark(
    values: np.ndarray, step: np.uint64, apart: np.uint64, unclipped: np.ndarray, out: np.ndarray
) -> None:
    red, green, blue = unclipped[0], unclipped[1], unclipped[2]
    for pixel in range(np.uint64(out.size)):
        at = pixel * step
        out[pixel] = (
            (values[at] > red) | (values[at + apart] > green) | (values[at + apart + apart] > blue)
        )


@kernel
def weigh_srgb(
    values: np.ndarray,
    step: int,
    band_step: int,
    weights: np.ndarray,
    out: np.ndarray,
    clipped: np.ndarray,
) -> bool:
    """Sum the light of sRGB signals, floats with white at 1. True if all were seen in range."""
    real, seen = values.dtype.type, np.int64(0)
    lowest, highest = real(LOWEST_SIGNAL), real(HIGHEST_SIGNAL)
    signals = np.empty(_BLOCK, real)  # Gathered here, so that the arithmetic vectorises.
    for start in range(0, out.size, _BLOCK):
        light, marks = out[start : start + _BLOCK], clipped[start : start + _BLOCK]
        for pixel in range(np.uint64(light.size)):
            light[pixel], marks[pixel] = 0, False
        for band in range(len(weights)):
            stored, weight = values[start * step + band * band_step :], weights[band]
            count = np.uint64(light.size if weight else 0)
            for pixel in range(count):
                signals[pixel] = stored[pixel * np.uint64(step)]
            strays = False
            for pixel in range(count):
                light[pixel] += weight * _srgb_light(signals[pixel], real)
                marks[pixel] |= signals[pixel] == 1
                strays |= (signals[pixel] < lowest) | (signals[pixel] > highest)
            seen += 0 if strays else np.int64(count)
    return seen == len(weights) * out.size


@inlined
def _srgb_light(signal: float, real: type) -> float:
    """`SRGB.decode` in the precision of ``real``, by arithmetic that vectorises.

    With r = x^(−1/5), x^2.4 is (x·r)³. A float's bits are nearly its logarithm, which gives r to
    7%, and each turn of the binomial series raises that error to the fourth power.
    """
    size = abs(signal)
    base = (size + real(0.055)) / real(1.055)
    log = np.float32(np.int32(np.float32(base).view(np.int32) - _BITS_OF_ONE))
    root = real(np.int32(_BITS_OF_ONE - np.int32(np.float32(0.2) * log)).view(np.float32))
    root = _refined(_refined(root, base, real), base, real)
    if np.finfo(real).bits == 64:
        root = _refined(root, base, real)
    third = base * root
    light = size * real(1 / 12.92) if size <= real(0.04045) else third * third * third
    return -light if signal < 0 else light


@inlined
def _refined(root: float, base: float, real: type) -> float:
    square = root * root
    miss = real(1) - base * root * square * square
    return root + root * miss * (real(1 / 5) + miss * (real(3 / 25) + miss * real(11 / 125)))
