"""Gauss–Newton steps that take an image to the measured α, β and τ₂ that are wanted."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from natscene.image import as_image
from natscene.multiscale.estimate import multiscaling
from natscene.multiscale.log_poisson import rho_model
from natscene.multiscale.result import Multiscaling
from natscene.spectral.estimate import spectrum
from natscene.synth.canvases import Canvas, to_waves
from natscene.synth.discs import cascade_noise
from natscene.synth.sensitivity import ORDERS, SCALES, tau_gradients
from natscene.synth.targets import Statistics, Tolerances

_AIM = 0.1
"""The share of a tolerance that is aimed for. The rest is left for saving and display."""
_ACCEPTED = 0.8
_GOOD_CHI2 = 0.05
_POLISHING_STEPS = 12
_MAX_STEPS = 50
_PATIENCE = 10
_LONGEST_STEP = 0.25
"""How much a step may change a difference between pixels, as a share of the largest."""
_DAMPING = 1e-3


@dataclass(frozen=True)
class Draft:
    """An image and what it measures."""

    pixels: np.ndarray
    measured: Statistics
    error: float
    """The largest error of a statistic, in units of its tolerance."""
    flaw: float
    """The error of its spectrum, likewise."""

    @property
    def miss(self) -> float:
        return max(self.error, _ACCEPTED * self.flaw)

    @property
    def is_accepted(self) -> bool:
        return self.miss <= _ACCEPTED


def draw_seed(rng: np.random.Generator | int | None) -> int:
    """One draw that fixes a whole `search`, so that it can be run again."""
    return int(np.random.default_rng(rng).integers(1 << 63))


def search(
    shape: tuple[int, int],
    wanted: Statistics,
    tolerances: Tolerances,
    make_canvas: Callable[[np.ndarray], Canvas],
    seed: int,
) -> Draft:
    """The first accepted image from fresh starts, or else the best. Small images need more."""
    drafts = []
    for start in range(2 if math.prod(shape) > 256 * 256 else 4):
        noise = _starting_noise(shape, wanted, np.random.default_rng([seed, start]))
        drafts.append(steer(make_canvas(noise), wanted, tolerances))
        if drafts[-1].is_accepted or drafts[-1].miss > 4:
            break
    return min(drafts, key=lambda draft: draft.miss)


def steer(canvas: Canvas, wanted: Statistics, tolerances: Tolerances) -> Draft:
    """The nearest image that steps from ``canvas`` reach.

    The first steps also ask for a good log-Poisson fit and a low peak; later ones give those up.
    """
    best, progress_at, last_miss, longest = None, 0, math.inf, _LONGEST_STEP
    for count in range(_MAX_STEPS):
        pixels = canvas.render()
        image = as_image(pixels)
        scaling = multiscaling(image)
        measured = Statistics.with_scaling(spectrum(image).alpha, scaling)
        miss = measured.miss(wanted, tolerances)
        draft = Draft(pixels, measured, miss, canvas.flaw())
        polish = count < _POLISHING_STEPS
        if miss <= _AIM and draft.is_accepted:
            if not polish or (scaling.chi2 < _GOOD_CHI2 and canvas.is_polished()):
                return draft
        if best is None or draft.miss < best.miss:
            progress_at = count if best is None or draft.miss < 0.9 * best.miss else progress_at
            best = draft
        if count > max(progress_at, _POLISHING_STEPS) + _PATIENCE or math.isnan(scaling.beta):
            break
        longest = max(longest / 2, 0.03) if miss > last_miss else min(1.5 * longest, _LONGEST_STEP)
        last_miss = miss
        gradients, errors = _linearise(canvas, draft, scaling, wanted, polish=polish)
        _take_step(canvas, gradients, errors, longest * _spread(pixels), polish=polish)
    assert best is not None
    return best


def _starting_noise(
    shape: tuple[int, int], wanted: Statistics, rng: np.random.Generator
) -> np.ndarray:
    """A cascade that measures about as wanted, so that the steps have little to do."""
    beta = min(max(wanted.beta, 0.02), 0.8)
    tau2 = min(max(1.45 * wanted.tau2 + 0.07, -1.2), 0.0)
    return cascade_noise(shape, beta, -tau2 / (1 - beta) ** 2, rng)


def _conditions(
    scaling: Multiscaling, wanted: Statistics, *, polish: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Mixes of the τ_p that are to change, and the error of each.

    They are τ₂, and the part of ``τ_p − τ₂·ρ_β(p)`` along ``∂ρ_β/∂β``, which is zero when the fit
    returns β. With ``polish``, the rest of it, which is χ, is to become small.
    """
    model, further = rho_model(ORDERS, [wanted.beta, wanted.beta + 1e-6])
    along = (further - model) / math.hypot(*(further - model))
    residual = scaling.rho - model
    shift = (along * residual).sum()
    across = residual - shift * along
    chi, allowed = math.hypot(*across), math.sqrt(_GOOD_CHI2) / 2
    units, errors = [along], [shift]
    if polish and chi > allowed:
        units, errors = [along, across / chi], [shift, chi - allowed]
    second = (ORDERS == 2).astype(float)
    mixes = [second, *(unit - (unit * model).sum() * second for unit in units)]
    return np.array(mixes), np.append(scaling.tau2 - wanted.tau2, scaling.tau2 * np.array(errors))


def _linearise(
    canvas: Canvas, draft: Draft, scaling: Multiscaling, wanted: Statistics, *, polish: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients by the pixels of all that the next step must set, and the error of each."""
    mixes, errors = _conditions(scaling, wanted, polish=polish)
    log_moments = scaling.log_moments[np.isin(scaling.scales, SCALES)]
    gradients = tau_gradients(draft.pixels, log_moments, mixes)
    alpha_error = draft.measured.alpha - wanted.alpha
    of_alpha = canvas.correct_alpha(draft.pixels, alpha_error)
    if of_alpha is None:
        return gradients, errors
    return np.concatenate([gradients, [of_alpha]]), np.append(errors, alpha_error)


def _take_step(
    canvas: Canvas, gradients: np.ndarray, errors: np.ndarray, longest: float, *, polish: bool
) -> None:
    """Take off the overshoot, and add the shortest step that would then cancel linear errors."""
    directions = canvas.directions(gradients)
    overshoot = canvas.overshoot(polish=polish)
    if overshoot is not None:
        taken = to_waves(overshoot)
        canvas.waves -= taken
        errors = errors - _products(directions, (taken / canvas.freedom)[None])[:, 0]
    gram = _products(directions, directions)
    amounts = np.linalg.solve(gram + _DAMPING * np.diag(np.diag(gram)), -errors)
    total = np.einsum("i,iyx->yx", amounts.astype(np.float32), directions.view(np.float32))
    step = total.view(np.complex64) * canvas.freedom
    canvas.waves += step * (longest / max(longest, _spread(canvas.to_pixels(step) * canvas.slope)))


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Inner products of two stacks of half planes. Not by BLAS, whose sums vary with its threads."""
    rows = np.einsum("iyx,jyx->ijy", left.view(np.float32), right.view(np.float32))
    return 2 * rows.sum(axis=-1, dtype=np.float64)


def _spread(pixels: np.ndarray) -> float:
    """The range of the differences between neighbours."""
    return float(max(np.ptp(np.diff(pixels, axis=axis)) for axis in (0, 1)))
