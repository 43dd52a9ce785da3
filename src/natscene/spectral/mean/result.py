"""`MeanSpectrum`: a set's average spectrum, and how its images differ (1996 Fig. 2.1 to 2.3)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from natscene.core.errors import InputError
from natscene.spectral.fits import Weighting, fit_power_law
from natscene.spectral.members import SET_SETTINGS, Layout, SetResult
from natscene.spectral.rings import rings_of
from natscene.spectral.unfolding import unfold

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

EXAMPLE_ANGLE = 30
Statistic = Literal["alpha", "contrast"]


@dataclass(frozen=True)
class Average:
    """Power over the images: its arithmetic mean, and the mean and SD of its log10."""

    power: np.ndarray
    log_power: np.ndarray
    log_power_sd: np.ndarray


@dataclass(frozen=True)
class Spread:
    """The distribution of one statistic. Standard deviations are over ``n − 1``."""

    mean: float
    sd: float
    """Between images."""
    oriented_mean: float
    oriented_sd: float
    """Over every sector of every image."""
    within_sd: float
    """Between the sectors of one image, as the r.m.s. over the images."""


@dataclass(frozen=True, eq=False, repr=False)
class MeanSpectrum(SetResult):
    """The result of `mean_spectrum`.

    Power is ``P/μ²`` in ``unit``², or ``P``/variance for fields of both signs. Contrast is the
    paper's ``c_r``, the ``band_contrast`` of `Spectrum`.

    Attributes
    ----------
    radial
        Of each image's ring means, at `frequency` (Fig. 2.1A).
    angular
        Of each image's mean over the band in each sector, at `angle` (Fig. 2.1B).
    oriented_alpha, oriented_contrast
        ``[image, sector]`` (Fig. 2.3).
    """

    weighting: Weighting
    width: float
    names: tuple[str, ...]
    radial: Average
    angular: Average
    oriented_alpha: np.ndarray
    oriented_contrast: np.ndarray
    _columns: dict[str, np.ndarray]
    _layout: Layout
    _half_plane: Average
    _examples: np.ndarray

    _shown = ("count", "alpha", "band", "unit", "flags")
    _exported = (
        *("alpha_spread", "contrast_spread", "correlation", "oriented_correlation"),
        *("frequency", "radial", "angle", "angular", "weighting", "width", *SET_SETTINGS),
    )

    @property
    def frequency(self) -> np.ndarray:
        """Of each ring, in cycles per ``unit``."""
        return rings_of(self._layout.grid).frequency.copy()

    @property
    def power(self) -> np.ndarray:
        """The arithmetic mean of each ring."""
        return self.radial.power

    @property
    def angle(self) -> np.ndarray:
        """Of each sector's wave vector, in degrees."""
        return np.arange(self.oriented_alpha.shape[1]) * self.width

    @cached_property
    def plane(self) -> Average:
        """Of each frequency cell, laid out as `Spectrum.power_2d`."""
        return Average(
            *(unfold(half, self._layout.grid) for half in vars(self._half_plane).values())
        )

    @property
    def power_2d(self) -> np.ndarray:
        """The arithmetic mean of each frequency cell."""
        return self.plane.power

    @property
    def frequency_x(self) -> np.ndarray:
        """Of each column of `plane`."""
        return self._layout.grid.frequency_x

    @property
    def frequency_y(self) -> np.ndarray:
        """Of each row of `plane`; it descends."""
        return self._layout.grid.frequency_y

    @property
    def table(self) -> "DataFrame":
        """Each image's α, error of fit and contrasts."""
        from pandas import DataFrame, Index

        return DataFrame(self._columns, Index(self.names, name="name"))

    @property
    def alpha(self) -> float:
        """The exponent of the mean log spectrum; NaN if that of any image is."""
        if "no_power" in self.flags:
            return math.nan
        rings, all_rings = self._layout.band.rings, rings_of(self._layout.grid)
        law = fit_power_law(
            all_rings.frequency[rings],
            10 ** self.radial.log_power[rings],
            weighting=self.weighting,
            counts=all_rings.counts[rings],
        )
        return float(law.alpha)

    @property
    def alpha_spread(self) -> Spread:
        return _spread(self.values("alpha"), self.oriented_alpha)

    @property
    def contrast_spread(self) -> Spread:
        return _spread(self.values("contrast"), self.oriented_contrast)

    @property
    def correlation(self) -> float:
        """Pearson's, between the images' contrast and α."""
        return _correlation(self.values("contrast"), self.values("alpha"))

    @property
    def oriented_correlation(self) -> float:
        """The same over every sector of every image."""
        return _correlation(self.oriented_contrast, self.oriented_alpha)

    def values(self, statistic: Statistic, *, oriented: bool = False) -> np.ndarray:
        """``"alpha"`` or ``"contrast"`` of each image, or of each of its sectors."""
        if statistic == "alpha":
            return self.oriented_alpha if oriented else self._columns["alpha"]
        if statistic == "contrast":
            return self.oriented_contrast if oriented else self._columns["band_contrast"]
        raise InputError(f'statistic must be "alpha" or "contrast", not {statistic!r}')

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Mean log power and its spread against frequency (Fig. 2.1A)."""
        from natscene.spectral.mean.plots import plot_radial

        return plot_radial(self, self._power_label, ax)

    def plot_angular(self, ax: "Axes | None" = None) -> "Axes":
        """Mean log power and its spread against orientation (Fig. 2.1B)."""
        from natscene.spectral.mean.plots import plot_angular

        return plot_angular(self, self._power_label, ax)

    def plot_2d(self, ax: "Axes | None" = None) -> "Axes":
        """The mean log power over the frequency plane."""
        from natscene.spectral.mean.plots import plot_plane

        return plot_plane(self, self._power_label, ax)

    def plot_examples(self, ax: "Axes | None" = None, *, oriented: bool = False) -> "Axes":
        """The first five images and their fits (Fig. 2.2A), or their sectors at 30° (Fig. 2.3A)."""
        from natscene.spectral.mean.plots import plot_examples

        frequency = self.frequency[self._layout.band.rings]
        traces = self._examples[:, int(oriented)]
        return plot_examples(self, frequency, traces, self._power_label, ax)

    def plot_distribution(
        self, ax: "Axes | None" = None, *, statistic: Statistic = "alpha", oriented: bool = False
    ) -> "Axes":
        """The histogram of `values` (Fig. 2.2B, C; ``oriented``, Fig. 2.3B, C)."""
        from natscene.spectral.mean.plots import plot_distribution

        return plot_distribution(self.values(statistic, oriented=oriented), statistic, ax)

    @property
    def _power_label(self) -> str:
        return f"power / {'mean²' if self._layout.by_mean else 'variance'} ({self.unit}²)"


def _spread(overall: np.ndarray, oriented: np.ndarray) -> Spread:
    within = np.array([_mean_and_sd(sectors)[1] for sectors in oriented])
    return Spread(
        *_mean_and_sd(overall), *_mean_and_sd(oriented), math.sqrt(_mean_and_sd(within**2)[0])
    )


def _mean_and_sd(values: np.ndarray) -> tuple[float, float]:
    """Of the values that are defined."""
    known = values[~np.isnan(values)]
    mean = float(known.mean()) if known.size else math.nan
    return mean, float(known.std(ddof=1)) if known.size > 1 else math.nan


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    known = ~np.isnan(first + second)
    first, second = first[known], second[known]
    if first.size < 3 or not (np.ptp(first) and np.ptp(second)):
        return math.nan
    first, second = first - first.mean(), second - second.mean()
    return float((first * second).sum() / math.sqrt((first**2).sum() * (second**2).sum()))
