"""Random stimuli at levels that a whole set shares, yet that do not depend on its size.

The levels come from the first few draws, with a margin, whatever the count. The rare later draw
that would still clip is replaced by the next of its own series.
"""

import itertools
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from natscene.core.errors import InputError
from natscene.stimuli.labels import Label
from natscene.stimuli.saving import Stimulus
from natscene.synth.layers import Layers, split
from natscene.synth.levels import Levels, Reach, choose_levels

LEVEL_TOLERANCES = {"mean": 0.005, "rms_contrast": 0.01}
ALPHA_TOLERANCE = 0.03
MAX_COUNT = 1_000_000
_ATTEMPTS = 20


def as_seed(rng: np.random.Generator | int | None) -> int:
    """A whole number that can be recorded, drawn if there is none."""
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(1 << 32))
    if rng is None:
        return secrets.randbits(32)
    if not isinstance(rng, Integral) or int(rng) < 0:
        raise InputError(f"the seed must be a whole number from 0, not {rng!r}")
    return int(rng)


def check_count(count: int) -> None:
    if not isinstance(count, Integral) or not 1 <= count <= MAX_COUNT:
        raise InputError(f"count must be a whole number from 1 to {MAX_COUNT:,}, not {count!r}")


def numbered(stem: str, number: int) -> str:
    return f"{stem}_{number:04}"


def with_margin(reaches: Sequence[Reach], margin: float) -> Reach:
    widest = Reach.widest(reaches)
    return replace(widest, below=margin * widest.below, above=margin * widest.above)


@dataclass(frozen=True)
class Order:
    """One file. ``draw`` makes it from a seed: ``key`` followed by the number of the attempt."""

    stem: str
    key: list[int]
    draw: Callable[[list[int]], np.ndarray]
    label: Label
    first: Callable[[], Layers] | None = None
    """Fetches attempt 0, if that was made to choose the levels."""


def fulfil(
    order: Order, levels: Levels, *, mean: float | None, rms_contrast: float | None
) -> Stimulus:
    """Make ``order`` at ``levels``, of which the user gave ``mean`` and ``rms_contrast``."""
    for attempt in itertools.count():
        seed = [*order.key, attempt]
        layers = order.first() if order.first and not attempt else split(order.draw(seed))
        reach = layers.reach()
        is_our_choice = reach.fits(choose_levels(reach, mean=mean, rms_contrast=rms_contrast))
        if reach.fits(levels) or not is_our_choice or attempt == _ATTEMPTS:
            break
    wanted = {"mean": levels.mean, "rms_contrast": levels.rms_contrast, **order.label.wanted}
    tolerances = {**LEVEL_TOLERANCES, **order.label.tolerances}
    label = replace(order.label, wanted=wanted, tolerances=tolerances)
    return Stimulus(order.stem, layers.at_levels(levels), label, {"rng": seed})
