"""Which targets `intermittent` can meet, and the nearest of them to one that it cannot.

Two bounds matter. ``|τ₂|`` cannot be zero, since no texture has the same energy everywhere. And
``|τ₇|`` can hardly pass 6, the value for isolated points, which nothing is sparser than.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from natscene.multiscale.log_poisson import rho_model
from natscene.synth.steering.targets import INTERMITTENT_TOLERANCES, Statistics

_BETAS = np.arange(91) / 100


class Region(NamedTuple):
    """The targets with α between two limits, ``|τ₂|`` above one and ``|τ₇|`` below another."""

    lowest_alpha: float
    highest_alpha: float
    least_tau2: float
    most_tau7: float

    def __contains__(self, target: object) -> bool:
        if not (isinstance(target, Statistics) and 0 <= target.beta < 1):
            return False
        low, high = self.dimensions(np.array([target.beta]))
        in_alpha = self.lowest_alpha <= target.alpha <= self.highest_alpha
        return in_alpha and bool(low[0] <= target.d_inf <= high[0])

    def dimensions(self, betas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest D∞ at each β."""
        most_tau2 = self.most_tau7 / rho_model([7], betas)[:, 0]
        return 2 - most_tau2 / (1 - betas) ** 2, 2 - self.least_tau2 / (1 - betas) ** 2

    def nearest(self, target: Statistics) -> Statistics:
        """Its nearest member in units of the tolerances, with β and D∞ in hundredths.

        Its D∞ is negative only if the target's is.
        """
        beta, d_inf = np.clip([target.beta, target.d_inf], -50, 50)
        low, high = self.dimensions(_BETAS)
        dimensions = np.clip(round(100 * d_inf), np.ceil(100 * low), np.floor(100 * high)) / 100
        distances = np.hypot(
            (_BETAS - beta) / INTERMITTENT_TOLERANCES["beta"],
            (dimensions - d_inf) / INTERMITTENT_TOLERANCES["d_inf"],
        )
        distances[(dimensions < 0) & (d_inf >= 0)] = np.inf
        alpha = round(min(max(target.alpha, self.lowest_alpha), self.highest_alpha), 2)
        best = distances.argmin()
        return Statistics.with_dimension(alpha, _BETAS[best], dimensions[best])


WORTH_TRYING = Region(-2.0, 5.0, 0.008, 6.6)
RELIABLE = Region(-2.0, 5.0, 0.04, 5.7)
"""What is met for nearly every seed."""
_EVER_SAFER = (RELIABLE, Region(0, 4, 0.06, 5), Region(1, 3, 0.1, 4), Region(2, 2, 0.2, 3))


def nearest_targets(wanted: Statistics) -> Iterator[Statistics]:
    """Other targets, each easier and further from ``wanted`` than the last."""
    return (region.nearest(wanted) for region in _EVER_SAFER if wanted not in region)
