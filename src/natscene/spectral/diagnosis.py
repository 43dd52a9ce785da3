"""The flags for what bends a slope: clipping, compression, noise, leakage and curvature."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from natscene.image import Image
from natscene.spectral.blocks import has_jpeg_blocks, sample_patches
from natscene.spectral.floors import reaches_noise_floor
from natscene.spectral.ring_fit import RingFit

MAX_SATURATED = 0.01
"""The share of pixels that may sit at the highest value without a flag."""

KEPT_PIXELS = 1 << 17
"""Up to this size, a result keeps what its flags need in place of working on it at once."""


class _Marks(NamedTuple):
    flags: frozenset[str]
    rounding_variance: float


class Traces:
    """The marks of clipping, rounding and compression in pixels that may not be read later.

    Looking for them takes a fixed time. A small image, where that would show, is kept until they
    are asked for; a large one is examined at once and let go.
    """

    def __init__(self, image: Image) -> None:
        if image.pixels.size <= KEPT_PIXELS:
            self._image = image.snapshot()
        else:
            self.marks = _examine(image)

    @cached_property
    def marks(self) -> _Marks:
        return _examine(self._image)


@dataclass(eq=False)
class Diagnosis:
    """Flags, worked out on first use from no more than the rings and the traces."""

    known: frozenset[str]
    rings: RingFit
    traces: Traces
    variance: float
    """Of the pixels, in the units of the rings."""

    @cached_property
    def flags(self) -> frozenset[str]:
        marks, rings = self.traces.marks, self.rings
        if math.isnan(rings.alpha):
            return self.known | marks.flags
        raised = {
            "noise_floor": reaches_noise_floor(rings, marks.rounding_variance * self.variance),
            "leakage": rings.has_leaked,
            "curved": rings.is_curved,
        }
        own = (flag for flag, is_raised in raised.items() if is_raised)
        return self.known.union(marks.flags, own)


def _examine(image: Image) -> _Marks:
    was_encoded = image.encoding != "linear"
    raised = {
        "saturated": image.saturated_fraction > MAX_SATURATED,
        "jpeg": has_jpeg_blocks(sample_patches(image.pixels), was_encoded=was_encoded),
    }
    flags = image.flags.union(flag for flag, is_raised in raised.items() if is_raised)
    return _Marks(flags, image.rounding_variance)
