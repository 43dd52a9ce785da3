"""How coarsely an image's values were rounded, and whether they were clipped, from a sample."""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
from natscene.core.summary import exact_float
from natscene.image.decoding import Decoding

_SAMPLE_PIXELS = 2048
_DECODED_PIXELS = 512
_FEWEST_EVEN_LEVELS = 5
_FEWEST_CURVED_LEVELS = 32


def sample(values: np.ndarray, count: int = _SAMPLE_PIXELS) -> np.ndarray:
    """A copy of about ``count`` pixels on a regular grid."""
    height, width = values.shape[:2]
    stride = math.isqrt(height * width // count) | 1  # Odd, to miss the period of most patterns.
    grid = values[stride // 2 % height :: stride, stride // 2 % width :: stride]
    return grid.copy("F" if stride > 1 and values.ndim == 3 else "K")  # Short inner loops are slow.


@dataclass(eq=False, slots=True)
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
            met = _sorted(sample(pixels, _DECODED_PIXELS))
            steps = np.interp(met[: met.searchsorted(met.dtype.type(np.nan))], levels, steps)
        steps = steps / sd
        return min(float(steps.dot(steps)) / max(len(steps), 1) / 12 / self.averaged, 1)

    def _decoded_steps(self, decoding: Decoding) -> tuple[np.ndarray, np.ndarray]:
        """Some pixels' levels, and the root sum of squares of what their bands' steps add."""
        count = len(decoding.weights)
        band_steps = _steps(self.stored[..., decoding.weights.index(max(decoding.weights))])[1]
        step = band_steps[len(band_steps) // 2] if band_steps.size else 0
        colours = sample(self.stored, _DECODED_PIXELS)[..., :count].reshape(-1, count)
        trials = colours[None].repeat(count + 1, axis=0)
        stepped = colours + np.where(colours >= step, -step, step)
        for band in range(count):
            trials[band + 1, :, band] = stepped[:, band]
        light = decoding.plane(trials)[0].astype(float)
        with np.errstate(invalid="ignore", over="ignore"):
            changes = np.abs(light[1:] - light[0])
            # The three errors of a grey picture kept as colour are one and the same.
            first = colours[:, :1]
            is_grey = count == 1 or not ((first > colours) | (first < colours)).any()
            steps = changes.sum(axis=0) if is_grey else np.sqrt(np.square(changes).sum(axis=0))
        order = light[0].argsort()
        order = order[np.isfinite(steps[order])]
        return light[0, order], steps[order]


def _steps(stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Levels of a sampled plane, and the rounding step at each; one level if all have the same.

    Few levels do not show rounding: an edge or a cascade has few. A ladder of evenly spaced
    levels does. Without one, whole numbers have the step 1 and floats their closest pair's.
    """
    plane = stored.astype(float, order="C")
    levels, gaps, steps = np.empty(plane.size), np.empty(plane.size), np.empty(plane.size)
    finest = float(stored.dtype.kind in "ui")
    ordered = _sorted(stored).astype(float, copy=False)
    count = _find_steps(plane, ordered, finest, levels, gaps, steps)
    return levels[:count], steps[:count]


def _sorted(values: np.ndarray) -> np.ndarray:
    """Flat and rising, with NaN last. Floats sort quickest."""
    ordered = values.astype(exact_float(values.dtype)).ravel()
    ordered.sort()
    return ordered


@bare_kernel
def _find_steps(
    plane: np.ndarray,
    ordered: np.ndarray,
    finest: float,
    levels: np.ndarray,
    gaps: np.ndarray,
    steps: np.ndarray,
) -> int:
    first, stop = 0, len(ordered)
    while first < stop and not math.isfinite(ordered[first]):
        first += 1
    while first < stop and not math.isfinite(ordered[stop - 1]):
        stop -= 1
    if first == stop:
        return 0
    distinct, closest, trusted = _find_gaps(ordered[first:stop], levels, gaps)
    if distinct >= _FEWEST_EVEN_LEVELS:
        even = 0
        for at in range(trusted):
            even += gaps[at] < 1.01 * closest
        is_even = even > 0.7 * trusted
        if not (is_even and closest == finest) and _varies_both_ways(plane, closest):
            if not is_even and _is_ladder(gaps[:trusted], steps):
                return trusted
            finest = closest if is_even or distinct >= _FEWEST_CURVED_LEVELS else finest
    levels[0], steps[0] = ordered[first], finest
    return 1


@inlined
def _find_gaps(ordered: np.ndarray, levels: np.ndarray, gaps: np.ndarray) -> tuple[int, float, int]:
    """The number of levels, their closest gap, and how many trusted gaps were listed.

    A level seen once may have neighbours that the sample missed, so its gaps are not trusted.
    """
    distinct, closest, trusted, before, last = 1, np.inf, 0, np.inf, np.inf
    for at in range(len(ordered) - 1):
        gap = ordered[np.uint64(at + 1)] - ordered[at]
        distinct += gap > 0
        closest = min(closest, gap if gap > 0 else np.inf)
        if (before == 0) & (last > 0) & (gap == 0):
            levels[trusted], gaps[trusted] = ordered[at - 1], last
            trusted += 1
        before, last = last, gap
    return distinct, closest, trusted


@inlined
def _varies_both_ways(plane: np.ndarray, step: float) -> bool:
    """False for a ramp or a grating, whose exact levels can look like a ladder."""
    for y in range(1, plane.shape[0]):
        for x in range(1, plane.shape[1]):
            left, right = plane[y, x - 1] - plane[y - 1, x - 1], plane[y, x] - plane[y - 1, x]
            change = max(left, right) - min(left, right)  # Unlike abs(), this is never regrouped.
            if math.isfinite(left) and math.isfinite(right) and change > step / 2:
                return True
    return False


@inlined
def _is_ladder(gaps: np.ndarray, steps: np.ndarray) -> bool:
    """Whether ``gaps`` are even, or many and change slowly. ``steps`` gets their running median."""
    count, near = len(gaps), 0
    if count < _FEWEST_EVEN_LEVELS - 1:
        return False
    width, tolerance = (7, 0.3) if count >= _FEWEST_CURVED_LEVELS else (count, 0.15)
    for at in range(count):
        first = min(max(at - width // 2, 0), count - width)
        steps[at] = _lower_median(gaps[first : first + width])
        near += abs(gaps[at] - steps[at]) <= tolerance * steps[at]
    return near / count >= 0.7


@inlined
def _lower_median(values: np.ndarray) -> float:
    for value in values:
        below, above = 0, 0
        for other in values:
            below += other < value
            above += other > value
        if 2 * below < len(values) and 2 * above <= len(values):
            break
    return value


def is_piled_up(pixels: np.ndarray, high: float, share: float) -> bool:
    """Whether the highest value, held by ``share`` of the pixels, is a ceiling.

    It is if the values below it are many, and each far less common.
    """
    met = _sorted(sample(pixels, max(_SAMPLE_PIXELS, round(32 / share))))
    below = met[: met.searchsorted(met.dtype.type(high))]
    # An exact grating has few levels, which differ in their last bits from period to period.
    slack = 1e-12 * (high - below.item(len(below) // 2)) if len(below) else 0.0
    rises = (below[1:] > below[:-1] + slack).nonzero()[0]
    return len(rises) >= 15 and share > (len(below) - 1 - rises[-4]) / len(met)
