"""The statistics that a generator aims at, how near it must come, and its refusal."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.image import ImageLike, as_image
from natscene.multiscale.estimate import multiscaling
from natscene.multiscale.result import Multiscaling
from natscene.spectral.estimate import spectrum

Tolerances = Mapping[str, float]
INTERMITTENT_TOLERANCES: Tolerances = {"alpha": 0.05, "beta": 0.03, "d_inf": 0.15}
LIKE_TOLERANCES: Tolerances = {"alpha": 0.05, "beta": 0.05, "tau2": 0.03}


@dataclass(frozen=True)
class Statistics:
    """α, β, τ₂ and D∞, as `natscene.spectrum` and `natscene.multiscaling` define them."""

    alpha: float
    beta: float
    tau2: float
    d_inf: float

    @classmethod
    def of(cls, image: ImageLike) -> Statistics:
        """What is measured on ``image`` with the default settings."""
        image = as_image(image)
        return cls.with_scaling(spectrum(image).alpha, multiscaling(image))

    @classmethod
    def with_scaling(cls, alpha: float, scaling: Multiscaling) -> Statistics:
        return cls(alpha, scaling.beta, scaling.tau2, scaling.d_inf)

    @classmethod
    def with_dimension(cls, alpha: float, beta: float, d_inf: float) -> Statistics:
        """With ``τ₂ = −(2 − D∞)(1 − β)²``."""
        beta, d_inf = float(beta), float(d_inf)
        return cls(float(alpha), beta, -(2 - d_inf) * (1 - beta) * (1 - beta), d_inf)

    def miss(self, wanted: Statistics, tolerances: Tolerances) -> float:
        """The largest error in units of its tolerance; infinite if a statistic is undefined."""
        errors = [
            abs(getattr(self, name) - getattr(wanted, name)) / tolerance
            for name, tolerance in tolerances.items()
        ]
        return math.inf if any(map(math.isnan, errors)) else max(errors)

    def describe(self, tolerances: Tolerances) -> str:
        """The statistics that ``tolerances`` names, as ``alpha=2, beta=0.4``."""
        return ", ".join(f"{name}={getattr(self, name):.4g}" for name in tolerances)


@dataclass(frozen=True)
class Draft:
    """An image on its way to a target, and what it measures."""

    pixels: np.ndarray
    scaling: Multiscaling
    measured: Statistics
    error: float
    """The largest error of a statistic, in units of its tolerance."""
    flaw: float
    """The error of its Fourier amplitudes, likewise."""

    @property
    def miss(self) -> float:
        """At most 1 in an image that will do. Some of each tolerance is left for saving it."""
        return max(self.error / 0.8, self.flaw)


class OutOfReachError(InputError):
    """No image could be made with the ``wanted`` statistics; one can with the ``nearest``."""

    def __init__(self, message: str, wanted: Statistics, nearest: Statistics) -> None:
        super().__init__(message)
        self.wanted, self.nearest = wanted, nearest

    def __reduce__(self) -> tuple[type, tuple[str, Statistics, Statistics]]:
        return type(self), (str(self), self.wanted, self.nearest)
