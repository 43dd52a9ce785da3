"""The flags of this package, and the log-Poisson verdict that they decide."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import compress

import numpy as np

from natscene.core.errors import InputError
from natscene.multiscale.log_poisson import BETA_LIMIT, modulation_rate
from natscene.multiscale.options import DEFAULT_ORDERS

FLAG_MEANINGS = {
    "gaussian": "Pixel differences have tails no heavier than noise, which also fits the law.",
    "quantised": "Pixel differences are mostly single grey levels, so rounding sets the moments.",
    "border": "Flat bars or a frame surround the picture, and their edges pass for the scene's.",
    "poor_fit": "The ESS exponents do not follow the log-Poisson law.",
    "at_bound": "The best β is at an end of the range searched, 0 or 2.",
    "inadmissible": "β is 1 or more, or D∞ lies outside 0 to 2: no log-Poisson process has them.",
    "few_orders": "β needs one defined order besides 0, 1 and 2, and a test of its fit needs two.",
    "no_scaling": "The second moment is zero or the same at every scale, so ρ and β are undefined.",
    "no_windows": "At some scale every window touches a missing pixel, so it has no moments.",
    "few_windows": "Gaps remove far more of the large windows than of the small, which moves β.",
    "zero_windows": "Some windows are perfectly flat, so negative orders are undefined.",
    "one_direction": "One direction has no scaling of its own, so its β is undefined.",
    "one_edge": "One small patch of the image carries over half of the highest moment.",
    "small_image": "The largest scale exceeds a quarter of the image, which biases the exponents.",
    "no_interval": "Too few parts of the image, images of the set or resamples for an interval.",
    "one_image": "One image carries over half of the set's highest moment.",
    "left_out": "Images or directions whose moments are undefined were left out of the set.",
    "unscreened": "The set came without its images' flags, so it may be noise.",
    "flat": "In places the variable is zero over a whole box, so h is NaN there.",
    "no_exponents": "No pixel has a singularity exponent: every box is flat or touches a gap.",
    "no_dimension": "The most singular set lies too near borders or gaps to measure its dimension.",
    "no_differences": "Too few pairs of valid pixels differ, away from the borders, for a test.",
    "no_error_bars": "Error bars come from groups of images, so one image has none.",
}

AGAINST_VERDICT = frozenset(
    "gaussian quantised poor_fit at_bound inadmissible few_orders no_scaling no_windows "  # noqa: SIM905
    "border unscreened".split()
)
GOOD_CHI2 = 1.3
_NO_SCENE = frozenset({"gaussian", "quantised", "border"})
_INHERITED = frozenset(
    {"assumed_encoding", "few_windows", "gaps", "jpeg", "saturated", "small_image"}
)


def informative(orders: np.ndarray, rho: np.ndarray) -> list[float]:
    """The orders that have a ρ and at which the law depends on β."""
    pairs = zip(orders.tolist(), rho.tolist(), strict=True)
    return [p for p, exponent in pairs if p not in (0, 1, 2) and not math.isnan(exponent)]


def chi2_limit(orders: list[float]) -> float:
    """The largest χ² of a good fit: 1.3 for the default orders, and as large as ρ² for others."""
    ratio = _size_of_law(*orders) / _size_of_law(*DEFAULT_ORDERS[2:])
    return GOOD_CHI2 * ratio * ratio


@lru_cache(maxsize=16)
def _size_of_law(*orders: float) -> float:
    return math.hypot(*(2 * p - 4 * (1 - 0.5**p) for p in orders))  # At β = ½.


def fit_flags(
    log_moments: np.ndarray,
    orders: np.ndarray,
    rho: np.ndarray,
    beta: float,
    tau2: float,
    chi2: float,
) -> dict[str, bool]:
    """What a table of moments, which includes order 2, and its fit say of themselves."""
    second = orders.tolist().index(2)
    undefined = np.isnan(log_moments)
    by_scale = undefined.tolist() if np.count_nonzero(undefined) else []
    no_windows, has_rho = any(row[second] for row in by_scale), not math.isnan(rho[second])
    used = informative(orders, rho)
    return {
        "no_windows": no_windows,
        "zero_windows": any(any(row) and not row[second] for row in by_scale),
        "no_scaling": not (has_rho or no_windows),
        "few_orders": has_rho and len(used) < 2,
        "poor_fit": chi2 > chi2_limit(used) and len(used) > 0,
        "at_bound": beta < 1e-3 or beta == BETA_LIMIT,
        "inadmissible": not (math.isnan(beta) or 0 <= modulation_rate(beta, tau2) <= 2),
    }


def pooled_flags(flags: Sequence[Collection[str]] | None, shares: np.ndarray) -> frozenset[str]:
    """A set inherits a doubt from any image, and that it is no scene from half its weight."""
    if flags is None:
        return frozenset({"unscreened"})
    if len(flags) != len(shares):
        raise InputError(f"flags must hold the flags of each of the {len(shares)} images")
    seen = frozenset().union(*flags)
    is_no_scene = [not _NO_SCENE.isdisjoint(own) for own in flags]
    return seen & (_INHERITED if shares[is_no_scene].sum() < 0.5 - 1e-9 else _INHERITED | _NO_SCENE)


def raised(flags: Mapping[str, object]) -> frozenset[str]:
    return frozenset(compress(flags, flags.values()))
