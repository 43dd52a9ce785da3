"""Contrast and α by orientation (1996 Appendix A)."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.results import Result
from natscene.spectral.diagnosis import Diagnosis

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Oriented(Result):
    """The statistics of each sector of the band.

    Contrasts are scaled so that an isotropic image has its overall contrast in every sector: the
    mean of their squares over the sectors is the square of the overall contrast.

    Attributes
    ----------
    angle
        The centre of each sector: the direction of the wave vector in degrees, anticlockwise from
        +x as displayed. Vertical stripes lie at 0 and horizontal stripes at 90.
    alpha
        The exponent of the sector's ring means.
    band_contrast, whitened_contrast, mean_log_power
        As in `Spectrum`, over the sector.
    relative_contrast
        Whitened contrast over that of the whole band. It is defined for signed fields too.
    """

    angle: np.ndarray
    alpha: np.ndarray
    band_contrast: np.ndarray
    whitened_contrast: np.ndarray
    mean_log_power: np.ndarray
    relative_contrast: np.ndarray
    width: float
    band: tuple[float, float]
    unit: str
    encoding: str
    _diagnosis: Diagnosis

    _shown = ("width", "angle", "alpha", "whitened_contrast", "flags")
    _exported = (
        *("band_contrast", "mean_log_power", "relative_contrast"),
        *("band", "unit", "encoding"),
    )

    @property
    def flags(self) -> frozenset[str]:
        """Those of the spectrum."""
        return self._diagnosis.flags

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Relative whitened contrast against angle: a polar plot, unless ``ax`` is Cartesian."""
        from natscene.spectral.plots import plot_oriented

        return plot_oriented(self, ax)
