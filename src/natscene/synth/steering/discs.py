"""White noise whose local energy is a log-Poisson cascade with no grid and no preferred direction.

Discs fall at random, equally densely in each octave of radius, and each multiplies the energy
under it by β. The number over a pixel is Poisson, so this is the cascade of the 2000 paper with a
continuum of scales: a compound Poisson cascade.
"""

import math

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.threads import strips

_DISCS_AT_ONCE = 1 << 12
_SMALLEST_RADIUS = 1.0
_LARGEST_RADIUS = 32.0
"""Enough to span the measured scales. Larger discs would leave the texture to a few patches."""


def cascade_noise(
    shape: tuple[int, int], beta: float, rate: float, rng: np.random.Generator
) -> np.ndarray:
    """Periodic float32 noise of random signs and squares ``βⁿ``, with ``n`` from `count_discs`.

    Signs, unlike Gaussian values, add no fluctuations of their own to the energy.
    """
    is_positive = rng.integers(2, size=shape, dtype=np.int8)
    counts = count_discs(shape, rate, rng)
    least, noise = int(counts.min()), np.empty(shape, np.float32)
    amplitudes = (beta ** (np.arange(int(counts.max()) - least + 1) / 2)).astype(np.float32)
    _look_up(counts, least, is_positive, np.outer(amplitudes, np.array([-1, 1], "f4")), noise)
    return noise


def count_discs(shape: tuple[int, int], rate: float, rng: np.random.Generator) -> np.ndarray:
    """How many discs cover each pixel of a torus: on average ``rate`` per e-fold of radius.

    From one state of ``rng``, a higher rate gives the same discs and some more.
    """
    low, high = min(_LARGEST_RADIUS, min(shape) / 4) ** -2, _SMALLEST_RADIUS**-2
    number = round(rate * math.prod(shape) * (high - low) / (2 * math.pi))
    changes = np.zeros((shape[0], shape[1] + 1), np.int16)
    ends = np.empty(
        (min(number, _DISCS_AT_ONCE) * (2 * math.ceil(_LARGEST_RADIUS) + 1), 2), np.uintp
    )
    for batch in strips(number, _DISCS_AT_ONCE):
        uniforms = rng.random((batch.stop - batch.start, 3))
        _mark_chords(uniforms, low, high, *shape, ends, changes.ravel())
    return np.cumsum(changes[:, :-1], axis=1, dtype=np.int16)


@bare_kernel
def _look_up(
    counts: np.ndarray, least: int, is_positive: np.ndarray, table: np.ndarray, noise: np.ndarray
) -> None:
    for y in range(len(noise)):
        for x in range(noise.shape[1]):
            noise[y, x] = table[np.uintp(counts[y, x] - least), np.uintp(is_positive[y, x])]


@bare_kernel
def _mark_chords(
    uniforms: np.ndarray, low: float, high: float, height: int, width: int, ends: np.ndarray,
    changes: np.ndarray,
) -> None:  # fmt: skip
    """Add 1 where each disc begins on each row, and −1 after it ends.

    The ``ends`` are listed first: a loop with no branches waits for many cache misses at once.
    """
    chords = 0
    for disc in range(len(uniforms)):
        y, x = uniforms[disc, 0] * height, uniforms[disc, 1] * width
        radius = 1 / math.sqrt(low + uniforms[disc, 2] * (high - low))
        for row in range(math.ceil(y - radius), math.floor(y + radius) + 1):
            half = math.sqrt(max(radius * radius - (row - y) ** 2, 0.0))
            first, stop = math.ceil(x - half), math.floor(x + half) + 1
            line = (row - height if row >= height else row + height * (row < 0)) * (width + 1)
            if first < 0:
                first, stop = first + width, stop + width
            if stop > width:
                changes[line] += 1
                stop -= width
            ends[chords, 0], ends[chords, 1], chords = line + first, line + stop, chords + 1
    for chord in range(chords):
        changes[ends[chord, 0]] += 1
        changes[ends[chord, 1]] -= 1
