"""One Gauss–Newton step towards the wanted statistics."""

import math

import numpy as np

from natscene.multiscale.log_poisson import rho_model
from natscene.multiscale.result import Multiscaling
from natscene.synth.steering.canvases import Canvas, to_waves
from natscene.synth.steering.sensitivity import ORDERS, SCALES, tau_gradients
from natscene.synth.steering.targets import Draft, Statistics

_GOOD_CHI2 = 0.05
_GOOD_EDGE_SHARE = 0.3
_GOOD_ALPHA_ERROR = 0.004
_DAMPING = 1e-3


def is_polished(canvas: Canvas, draft: Draft) -> bool:
    """Whether the image also fits the law well, has no ruling patch, and keeps within bounds."""
    return draft.scaling.chi2 < _GOOD_CHI2 and _crowding(draft) < 1 and canvas.is_in_bounds()


def take_step(
    canvas: Canvas, draft: Draft, wanted: Statistics, length: float, *, polish: bool
) -> None:
    """Move ``canvas``, whose image is ``draft``; with ``polish``, towards `is_polished`.

    No difference between pixels changes by more than about ``length`` times the largest.
    """
    directions, errors = _linearise(canvas, draft, wanted, polish=polish)
    if (polish or canvas.has_hard_bounds) and not canvas.is_in_bounds():
        taken = to_waves(canvas.overshoot())
        canvas.waves -= taken
        errors -= _products(directions, (taken / canvas.freedom)[None])[:, 0]
    step = _shortest_step(directions, errors) * canvas.freedom
    longest = length * _spread(draft.pixels)
    step *= longest / max(longest, _spread(canvas.to_pixels(step) * canvas.slope))
    canvas.waves += step


def _crowding(draft: Draft) -> float:
    """The strongest patch's share of M₇ over what is allowed, which is more in a small image."""
    allowed = _GOOD_EDGE_SHARE * max(1.0, 256 / math.sqrt(draft.pixels.size))
    return (draft.scaling.edge_share or 0.0) / allowed


def _linearise(
    canvas: Canvas, draft: Draft, wanted: Statistics, *, polish: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients by the canvas's waves of all that the step must set, and the error of each."""
    scaling = draft.scaling
    mixes, errors = _conditions(scaling, wanted, polish=polish)
    summit = 3 * _crowding(draft) if polish else 0.0
    log_moments = scaling.log_moments[np.isin(scaling.scales, SCALES)]
    gradients = tau_gradients(draft.pixels, log_moments, mixes, with_summit=summit > 1)
    if summit > 1:  # Left alone, steps that raise a high moment would grow one spike.
        errors = np.append(errors, math.log(summit))
    directions, alpha_error = canvas.directions(gradients), draft.measured.alpha - wanted.alpha
    if canvas.trim_alpha(alpha_error, polish=polish) or abs(alpha_error) < _GOOD_ALPHA_ERROR:
        return directions, errors
    of_alpha = canvas.alpha_direction(draft.pixels)
    return np.concatenate([directions, of_alpha[None]]), np.append(errors, alpha_error)


def _conditions(
    scaling: Multiscaling, wanted: Statistics, *, polish: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Mixes of the τ_p that are to change, and the error of each.

    They are τ₂, and the part of ``τ_p − τ₂·ρ_β(p)`` along ``∂ρ_β/∂β``, which is zero when the fit
    returns β. With ``polish`` the rest of it, which is χ, is to become small.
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


def _shortest_step(directions: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The sum of ``directions`` that would cancel ``errors`` if they were linear."""
    gram = _products(directions, directions)
    amounts = np.linalg.solve(gram + np.diag(_DAMPING * np.diag(gram) + 1e-30), -errors)
    total = np.einsum("i,iyx->yx", amounts.astype(np.float32), directions.view(np.float32))
    return total.view(np.complex64)


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Inner products of two stacks of half planes. Sums by BLAS would vary with its threads."""
    rows = np.einsum("iyx,jyx->ijy", left.view(np.float32), right.view(np.float32))
    return 2 * rows.sum(axis=-1, dtype=np.float64)


def _spread(pixels: np.ndarray) -> float:
    """The range of the differences between neighbours."""
    return float(max(np.ptp(np.diff(pixels, axis=axis)) for axis in (0, 1)))
