"""One Gauss–Newton step towards the wanted statistics."""

import math
from functools import reduce
from itertools import combinations_with_replacement
from operator import iadd

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.summary import for_kernel
from natscene.multiscale.log_poisson import rho_model
from natscene.multiscale.result import Multiscaling
from natscene.synth.steering.canvases import Canvas, to_waves
from natscene.synth.steering.planes import inner_product, weigh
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
        weigh(taken, 1 / canvas.freedom)
        errors -= [inner_product(direction, taken) for direction in directions]
    step = _shortest_step(directions, errors)
    weigh(step, canvas.freedom)
    longest = length * _spread(draft.pixels)
    step *= longest / max(longest, _spread(canvas.toned(canvas.to_pixels(step))))
    canvas.waves += step


def _crowding(draft: Draft) -> float:
    """The strongest patch's share of M₇ over what is allowed, which is more in a small image."""
    allowed = _GOOD_EDGE_SHARE * max(1.0, 256 / math.sqrt(draft.pixels.size))
    return (draft.scaling.edge_share or 0.0) / allowed


def _linearise(
    canvas: Canvas, draft: Draft, wanted: Statistics, *, polish: bool
) -> tuple[list[np.ndarray], np.ndarray]:
    """The gradients by the canvas's waves of all that the step must set, and the error of each."""
    scaling = draft.scaling
    mixes, errors = _conditions(scaling, wanted, polish=polish)
    summit = 3 * _crowding(draft) if polish else 0.0
    log_moments = scaling.log_moments[scaling.scales.searchsorted(SCALES)]
    gradients = tau_gradients(draft.pixels, log_moments, mixes, with_summit=summit > 1)
    if summit > 1:  # Left alone, steps that raise a high moment would grow one spike.
        errors = np.append(errors, math.log(summit))
    directions = [canvas.direction(gradient) for gradient in gradients]
    alpha_error = draft.measured.alpha - wanted.alpha
    if canvas.trim_alpha(alpha_error, polish=polish) or abs(alpha_error) < _GOOD_ALPHA_ERROR:
        return directions, errors
    return [*directions, canvas.alpha_direction(draft.pixels)], np.append(errors, alpha_error)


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


def _shortest_step(directions: list[np.ndarray], errors: np.ndarray) -> np.ndarray:
    """The sum of ``directions``, which it overwrites, that would cancel linear ``errors``."""
    gram = np.empty((len(errors), len(errors)))
    for i, j in combinations_with_replacement(range(len(errors)), 2):
        product = inner_product(directions[i], directions[j])
        gram[i, j] = gram[j, i] = product * (1 + _DAMPING) + 1e-30 if i == j else product
    for direction, amount in zip(directions, np.linalg.solve(gram, -errors).tolist(), strict=True):
        direction *= amount
    return reduce(iadd, directions)


def _spread(pixels: np.ndarray) -> float:
    """The range of the differences between neighbours."""
    ready = for_kernel(pixels)
    return max(_range_of_differences(ready, 0, 1), _range_of_differences(ready, 1, 0))


@bare_kernel
def _range_of_differences(pixels: np.ndarray, down: int, right: int) -> float:
    """Positive floats are ordered as their bits are, and comparing those vectorises."""
    rise = fall = np.int32(0)
    for y in range(len(pixels) - down):
        here, beyond = pixels[y], pixels[y + down, right:]
        for x in range(beyond.size):
            rise = max(rise, np.float32(beyond[x] - here[x]).view(np.int32))
            fall = max(fall, np.float32(here[x] - beyond[x]).view(np.int32))
    return float(np.int32(rise).view(np.float32) + np.int32(fall).view(np.float32))
