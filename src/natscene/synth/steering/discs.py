"""White noise whose local energy is a log-Poisson cascade with no grid and no preferred direction.

Discs fall at random, equally densely in each octave of radius, and each multiplies the energy
under it by β. The number over a pixel is Poisson, so this is the cascade of the 2000 paper with a
continuum of scales: a compound Poisson cascade.
"""

import math

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.threads import strips

_DISCS_AT_ONCE = 1 << 16
_SMALLEST_RADIUS = 1.0
_LARGEST_RADIUS = 32.0
"""Enough to span the measured scales. Larger discs would leave the texture to a few patches."""


def cascade_noise(
    shape: tuple[int, int], beta: float, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """Periodic float32 noise of random signs and squares ``βⁿ``, with ``n`` from `count_discs`.

    Signs, unlike Gaussian values, add no fluctuations of their own to the energy.
    """
    signs = 2 * rng.integers(2, size=shape, dtype=np.int8) - 1
    counts = count_discs(shape, rate, rng)
    counts -= counts.min()
    amplitudes = (beta ** (np.arange(counts.max() + 1) / 2)).astype(np.float32)
    return amplitudes[counts] * signs


def count_discs(shape: tuple[int, int], rate: float, rng: np.random.Generator) -> np.ndarray:
    """How many discs cover each pixel of a torus: on average ``rate`` per e-fold of radius.

    From one state of ``rng``, a higher rate gives the same discs and some more.
    """
    low, high = min(_LARGEST_RADIUS, min(shape) / 4) ** -2, _SMALLEST_RADIUS**-2
    number = round(rate * math.prod(shape) * (high - low) / (2 * math.pi))
    changes = np.zeros((shape[0], shape[1] + 1), np.int32)
    for batch in strips(number, _DISCS_AT_ONCE):
        y, x, size = rng.random((batch.stop - batch.start, 3)).T
        _mark_chords(y * shape[0], x * shape[1], 1 / np.sqrt(low + size * (high - low)), changes)
    return np.cumsum(changes[:, :-1], axis=1, dtype=np.int32)


@kernel
def _mark_chords(y: np.ndarray, x: np.ndarray, radii: np.ndarray, changes: np.ndarray) -> None:
    """Add 1 where each disc begins on each row, and −1 after it ends."""
    height, width = changes.shape[0], changes.shape[1] - 1
    for disc in range(len(radii)):
        radius = radii[disc]
        for row in range(math.ceil(y[disc] - radius), math.floor(y[disc] + radius) + 1):
            half = math.sqrt(max(radius * radius - (row - y[disc]) ** 2, 0.0))
            first, stop = math.ceil(x[disc] - half), math.floor(x[disc] + half) + 1
            line = row - height if row >= height else row  # A negative index wraps by itself.
            if first < 0:
                first, stop = first + width, stop + width
            if stop > width:
                changes[line, 0] += 1
                stop -= width
            changes[line, first] += 1
            changes[line, stop] -= 1
