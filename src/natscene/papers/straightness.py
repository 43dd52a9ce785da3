"""How far moments are from the straight lines of SS and ESS, as a share of each line's rise."""

from collections.abc import Sequence

import numpy as np

from natscene.multiscale.normalised import normalised_scaling
from natscene.multiscale.options import column_of
from natscene.multiscale.result import Multiscaling


def ss_error(results: Sequence[Multiscaling], order: int) -> float:
    curves = normalised_scaling(results)
    x = np.log(curves.scales)
    return _rms((curves.ss[..., column_of(curves.orders, order)] - x) / np.ptp(x))


def ess_error(results: Sequence[Multiscaling], order: int) -> float:
    curves = normalised_scaling(results)
    return _rms(curves.ess[..., column_of(curves.orders, order)] - curves.ess_x)


def law_error(results: Sequence[Multiscaling]) -> float:
    """The r.m.s. relative departure of ρ(p, 2) from each element's own fitted law."""
    curves = normalised_scaling(results, beta0=0)
    above = curves.orders > 2
    return _rms(curves.rho[:, above] / (curves.orders[above] - 1) - 1)


def _rms(errors: np.ndarray) -> float:
    defined = errors[np.isfinite(errors)]
    return float(np.sqrt(np.mean(defined**2))) if defined.size else np.nan
