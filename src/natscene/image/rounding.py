"""How coarsely an image's values were rounded, and whether they were clipped, from a sample."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.image.decoding import Decoding

_SAMPLE_PIXELS = 2048
_DECODED_PIXELS = 512
_FEWEST_EVEN_LEVELS = 5
_FEWEST_CURVED_LEVELS = 32


def sample(values: np.ndarray, count: int = _SAMPLE_PIXELS) -> np.ndarray:
    """A copy of about ``count`` pixels on a regular grid."""
    height, width = values.shape[:2]
    stride = math.isqrt(height * width // count) | 1  # Odd, to miss the period of most patterns.
    return values[stride // 2 % height :: stride, stride // 2 % width :: stride].copy()


@dataclass(frozen=True, eq=False)
class Rounding:
    """A sample of the stored values, with how they were decoded, if they were.

    Each new pixel is the mean of ``averaged`` stored ones, which divides the error's variance.
    """

    stored: np.ndarray
    decoding: Decoding | None = None
    averaged: float = 1.0

    def variance(self, pixels: np.ndarray, sd: float) -> float:
        """Mean of step²/12 over ``pixels``, each at the step of its own level, divided by sd²."""
        levels, steps = self._decoded_steps(self.decoding) if self.decoding else _steps(self.stored)
        if not levels.size or not sd > 0:
            return 0.0
        if len(levels) > 1:
            met = np.sort(sample(pixels, _DECODED_PIXELS), axis=None)
            steps = np.interp(met[: len(met) - np.isnan(met).sum()], levels, steps)
        return min(float(np.square(steps / sd).sum()) / max(len(steps), 1) / 12 / self.averaged, 1)

    def _decoded_steps(self, decoding: Decoding) -> tuple[np.ndarray, np.ndarray]:
        """Some pixels' levels, and the root sum of squares of what their bands' steps add."""
        count = len(decoding.weights)
        band_steps = _steps(self.stored[..., decoding.weights.index(max(decoding.weights))])[1]
        step = band_steps[len(band_steps) // 2] if band_steps.size else 0
        colours = sample(self.stored, _DECODED_PIXELS)[..., :count].reshape(-1, count)
        stepped = colours + np.where(colours >= step, -step, step)
        trials = np.repeat(colours[None], count + 1, axis=0)
        for band in range(count):
            trials[band + 1, :, band] = stepped[:, band]
        light = decoding.plane(trials)[0].astype(float)
        with np.errstate(invalid="ignore", over="ignore"):
            changes = np.abs(light[1:] - light[0])
            # The three errors of a grey picture kept as colour are one and the same.
            is_grey = not (colours[:, :1] > colours).any() and not (colours[:, :1] < colours).any()
            steps = changes.sum(axis=0) if is_grey else np.sqrt(np.square(changes).sum(axis=0))
        order = np.argsort(light[0])
        order = order[np.isfinite(steps[order])]
        return light[0, order], steps[order]


def _steps(stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levels of a sampled plane, and the rounding step at each; one level if all have the same.

    Few levels do not show rounding: an edge or a cascade has few. A ladder of evenly spaced
    levels does. Without one, whole numbers have the step 1 and floats their closest pair's.
    """
    levels, counts = _finite_levels(stored)
    gaps = levels[1:] - levels[:-1]
    # A level seen once may have neighbours that the sample missed.
    trusted = np.minimum(counts[:-1], counts[1:]) > 1
    finest = float(stored.dtype.kind in "ui")
    if len(levels) >= _FEWEST_EVEN_LEVELS:
        closest = gaps.min()
        is_even = np.count_nonzero(gaps[trusted] < 1.01 * closest) > 0.7 * np.count_nonzero(trusted)
        if not (is_even and closest == finest) and _varies_both_ways(stored, closest):
            if not is_even and (steps := _ladder(gaps[trusted])) is not None:
                return levels[:-1][trusted], steps
            finest = closest if is_even or len(levels) >= _FEWEST_CURVED_LEVELS else finest
    return levels[:1], np.full(min(len(levels), 1), finest)


def _finite_levels(stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rising, and how often each occurs."""
    if stored.dtype == np.uint8:  # Counting is quicker than sorting.
        counts = np.bincount(stored.ravel())
        levels = counts.nonzero()[0]
        return levels.astype(float), counts[levels]
    plane = stored.astype(float)
    return np.unique(plane[np.isfinite(plane)], return_counts=True)


def _varies_both_ways(stored: np.ndarray, step: float) -> bool:
    """False for a ramp or a grating, whose exact levels can look like a ladder."""
    plane = stored.astype(float)
    plane[np.isinf(plane)] = np.nan
    with np.errstate(over="ignore", invalid="ignore"):
        return bool((np.abs(np.diff(np.diff(plane, axis=0), axis=1)) > step / 2).any())


def _ladder(gaps: np.ndarray) -> np.ndarray | None:
    """The running median of ``gaps`` if they are even, or many and change slowly; else None."""
    if len(gaps) < _FEWEST_EVEN_LEVELS - 1:
        return None
    reach = 3 if len(gaps) >= _FEWEST_CURVED_LEVELS else len(gaps) - 1
    width = min(2 * reach + 1, len(gaps))
    first = np.clip(np.arange(len(gaps)) - reach, 0, len(gaps) - width)
    steps = np.sort(gaps[first[:, None] + np.arange(width)])[:, (width - 1) // 2]
    tolerance = 0.3 if len(gaps) >= _FEWEST_CURVED_LEVELS else 0.15
    return steps if np.mean(np.abs(gaps - steps) <= tolerance * steps) >= 0.7 else None


def is_piled_up(pixels: np.ndarray, high: float, share: float) -> bool:
    """Whether the highest value, held by ``share`` of the pixels, is a ceiling.

    It is if the values below it are many, and each far less common.
    """
    met = sample(pixels, max(_SAMPLE_PIXELS, round(32 / share))).astype(float)
    counts = np.unique(met[met < high], return_counts=True)[1]
    return len(counts) >= 16 and share > 4 * counts[-4:].mean() / met.size
