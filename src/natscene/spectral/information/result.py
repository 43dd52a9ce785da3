"""`InformationGain`: how much each model of the spectrum tells about a set of images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from natscene.spectral.information import models
from natscene.spectral.members import SET_SETTINGS, SetResult
from natscene.spectral.sectors import sector_count

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class InformationGain(SetResult):
    """The gain ``h(ln S) − h(ln S − ln M)`` of each model ``M``, from `information_gain`.

    Every table is in bits per independent coordinate, but `per_image`. Its columns are the contrast
    measures ``rms``, ``whitened`` and ``log``, and their standard errors ``rms_error`` and so on.

    Attributes
    ----------
    width
        Of the sectors of the oriented rows of `table`, in degrees.
    coordinates
        The independent frequency coordinates in one image's band: half of the plane's.
    alphas
        Each image's α, fitted to every coordinate.
    """

    width: float
    coordinates: int
    alphas: np.ndarray
    _gains: np.ndarray
    _errors: np.ndarray

    _shown = ("count", "coordinates", "band", "unit", "flags")
    _exported = ("table", "per_image", "by_alpha", "by_bandwidth", "width", *SET_SETTINGS)

    @property
    def table(self) -> "DataFrame":
        """The models of 1996 Fig. 2.5."""
        rows = {
            "flat": models.FIXED_ALPHAS.index(0),
            "1/f2": models.INVERSE_SQUARE,
            "1/f^alpha": models.FREE_ALPHA,
            "mean spectrum": models.MEAN_SPECTRUM,
            "oriented": models.oriented_model(sector_count(self.width)),
            "oriented alpha": models.ORIENTED_ALPHA,
        }
        return self._frame("model", list(rows), list(rows.values()))

    @property
    def per_image(self) -> "DataFrame":
        """`table` in bits per image."""
        return self.table * self.coordinates

    @property
    def by_alpha(self) -> "DataFrame":
        """``1/f^α`` with one α for the whole set (Fig. 2.6)."""
        return self._frame("alpha", models.FIXED_ALPHAS, range(len(models.FIXED_ALPHAS)))

    @property
    def by_bandwidth(self) -> "DataFrame":
        """``1/f²`` with a level for each sector, by their width in degrees (Fig. 2.8)."""
        widths = [180 / count for count in (1, *models.SECTOR_COUNTS)]
        rows = [models.INVERSE_SQUARE, *map(models.oriented_model, models.SECTOR_COUNTS)]
        return self._frame("width", widths, rows).sort_index(ascending=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The gain of each model (Fig. 2.5)."""
        from natscene.spectral.information.plots import plot_models

        return plot_models(self, ax)

    def plot_by_alpha(self, ax: "Axes | None" = None) -> "Axes":
        """The gain against a fixed α, over the distribution of the images' own (Fig. 2.6)."""
        from natscene.spectral.information.plots import plot_by_alpha

        return plot_by_alpha(self, ax)

    def plot_by_bandwidth(self, ax: "Axes | None" = None) -> "Axes":
        """The gain against the width of the sectors (Fig. 2.8)."""
        from natscene.spectral.information.plots import plot_by_bandwidth

        return plot_by_bandwidth(self, ax)

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{self.table.to_string(float_format='%.3f')}"

    def _frame(self, name: str, labels: Sequence[object], rows: Sequence[int]) -> "DataFrame":
        from pandas import DataFrame, Index

        columns = [*models.MEASURES, *(f"{measure}_error" for measure in models.MEASURES)]
        values = np.hstack([self._gains[list(rows)], self._errors[list(rows)]])
        return DataFrame(values, Index(labels, name=name), columns)
