"""The search for an image that measures as wanted: a cascade to start from, then a few steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from natscene.core.randomness import as_generator
from natscene.image import as_image
from natscene.multiscale.estimate import multiscaling
from natscene.spectral.estimate import measure_plane
from natscene.synth.steering.canvases import Canvas
from natscene.synth.steering.discs import cascade_noise
from natscene.synth.steering.newton import is_polished, take_step
from natscene.synth.steering.targets import Draft, Statistics, Tolerances

_AIM = 0.1
"""The share of each tolerance at which the steps stop."""
_POLISHING_STEPS = 12
_MAX_STEPS = 50
_PATIENCE = 10
_SHORTEST_STEP, _LONGEST_STEP = 0.03, 0.25
_HOPELESS = 5


def draw_seed(rng: np.random.Generator | int | None) -> int:
    """One draw that fixes a whole `Search`, so that it can be run again."""
    return int(as_generator(rng).integers(1 << 63))


@dataclass(frozen=True)
class Search:
    """What is wanted, and how white noise is to be given its spectrum."""

    shape: tuple[int, int]
    wanted: Statistics
    tolerances: Tolerances
    make_canvas: Callable[[np.ndarray], Canvas]

    def run(self, seed: int) -> Draft:
        """The first image that will do from fresh starts, or else the best."""
        drafts = []
        for start in range(2 if math.prod(self.shape) > 256 * 256 else 4):
            drafts.append(self._steer(*self._start((seed, start))))
            if not 1 < drafts[-1].miss < _HOPELESS:
                break
        return min(drafts, key=lambda draft: draft.miss)

    def _start(self, seed: tuple[int, int]) -> tuple[Canvas, Draft]:
        """A cascade that measures about as wanted, so that the steps have little to do."""
        beta, tau2 = self.wanted.beta, self.wanted.tau2
        canvas = self.make_canvas(self._noise(beta, tau2, seed))
        draft = self._look(canvas)
        # Steps lower β and thin a texture evenly, but do the reverse through a few patches.
        beta_short, tau2_over = beta - draft.measured.beta, tau2 - draft.measured.tau2
        if beta_short > 0.08 or (tau2_over > 0.04 and not math.isnan(beta_short)):
            noise = self._noise(beta + beta_short, tau2 + 0.8 * max(tau2_over, 0), seed)
            canvas = self.make_canvas(noise)
            draft = self._look(canvas)
        return canvas, draft

    def _noise(self, beta: float, tau2: float, seed: tuple[int, int]) -> np.ndarray:
        beta = min(max(beta, 0.02), 0.8)
        # Fitted: filtering adds a little intermittency, and the cascade's limited depth loses some.
        tau2 = min(max(1.45 * tau2 + 0.07, -1.2), 0.0)
        return cascade_noise(self.shape, beta, -tau2 / (1 - beta) ** 2, np.random.default_rng(seed))

    def _look(self, canvas: Canvas) -> Draft:
        pixels = canvas.render()
        image = as_image(pixels)
        scaling = multiscaling(image)
        measured = Statistics.with_scaling(measure_plane(image, wanted="band").alpha, scaling)
        error = measured.miss(self.wanted, self.tolerances)
        return Draft(pixels, scaling, measured, error, canvas.flaw)

    def _steer(self, canvas: Canvas, draft: Draft) -> Draft:
        """The nearest image that steps reach. Only the first of them polish it too."""
        best, last_gain, length = draft, 0, _LONGEST_STEP
        for count in range(_MAX_STEPS):
            polish = count < _POLISHING_STEPS
            is_near = draft.error <= _AIM and draft.miss <= 1
            if is_near and (not polish or is_polished(canvas, draft)):
                return draft
            is_stuck = count > max(last_gain, _POLISHING_STEPS) + _PATIENCE
            if is_stuck or math.isnan(draft.measured.alpha + draft.measured.beta):
                break
            take_step(canvas, draft, self.wanted, length, polish=polish)
            previous, draft = draft, self._look(canvas)
            length *= 0.5 if draft.error > previous.error else 1.5
            length = min(max(length, _SHORTEST_STEP), _LONGEST_STEP)
            if draft.miss < 0.9 * best.miss:
                last_gain = count
            best = min(best, draft, key=lambda draft: draft.miss)
        return best
