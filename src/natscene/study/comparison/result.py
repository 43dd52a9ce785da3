"""`Comparison`: what `Study.compare` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from natscene.core.errors import InputError
from natscene.core.results import Result
from natscene.core.text import printable
from natscene.study.comparison.findings import (
    correlation_findings,
    group_findings,
    spectrum_findings,
)
from natscene.study.comparison.membership import Membership
from natscene.study.comparison.profiles import Profile, group_profiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from natscene.study.result import Study


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Groups side by side, or statistics against a numeric column.

    Attributes
    ----------
    table
        A row per statistic and pair of groups, where ``difference`` is ``group_b − group_a``;
        for a numeric column, a row per statistic with its ``correlation``.
    values
        The compared statistics of each image, after α was brought to the shared ``band``.
    notes
        What else differs between the groups, and what was left out.
    """

    by: str
    cluster: str | None
    table: pd.DataFrame
    values: pd.DataFrame
    band: tuple[float, float]
    unit: str
    resamples: int
    notes: list[str]
    members: Membership
    _study: "Study"

    _shown = ("by", "groups", "cluster")
    _exported = ("table", "findings", "notes", "band", "unit", "resamples")

    @property
    def is_correlation(self) -> bool:
        return "correlation" in self.table

    @property
    def groups(self) -> tuple[str, ...]:
        return () if self.is_correlation else self.members.names

    @property
    def findings(self) -> list[str]:
        """The table in plain words, and where the groups' mean spectra part."""
        if self.is_correlation:
            return correlation_findings(self.table, self.by)
        return group_findings(self.table) + spectrum_findings(self.profiles)

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """Each group's mean spectrum with its simultaneous band, mean plane and pooled moments."""
        return group_profiles(self._study, self.members)

    @property
    def pooled(self) -> pd.DataFrame:
        """β, τ₂ and D∞ of each group, from its moments pooled by their logarithms."""
        rows = {
            name: (pooled.beta, *pooled.beta_ci, pooled.tau2, pooled.d_inf)
            for name, profile in self.profiles.items()
            if (pooled := profile.pooled) is not None
        }
        columns = ["beta", "beta_low", "beta_high", "tau2", "d_inf"]
        return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="group"), columns)

    def is_of(self, study: "Study") -> bool:
        """Whether ``study`` has the table that was compared."""
        return study is self._study or study.table.equals(self._study.table)

    def spectrum_difference(self, a: str | None = None, b: str | None = None) -> np.ndarray:
        """The mean ``coarse_power_2d`` of ``b`` less that of ``a``; by default the first two."""
        names = self._pair(a, b)
        first, second = (getattr(self.profiles.get(name), "plane", None) for name in names)
        if first is None or second is None or self.is_correlation:
            raise InputError(f"{names[0]!r} and {names[1]!r} are not two groups with spectra")
        return second - first

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Every effect size, or correlation, with its interval."""
        from natscene.study.comparison.plots import plot_effects

        return plot_effects(self, ax)

    def plot_spectra(self, ax: "Axes | None" = None) -> "Axes":
        """Each group's mean spectrum with its simultaneous 95% band."""
        from natscene.study.comparison.plots import plot_spectra

        return plot_spectra(self.profiles, ax)

    def plot_spectrum_difference(
        self, ax: "Axes | None" = None, *, a: str | None = None, b: str | None = None
    ) -> "Axes":
        """`spectrum_difference` as a picture of the whole plane."""
        from natscene.study.comparison.plots import plot_plane_difference

        a, b = self._pair(a, b)
        return plot_plane_difference(self.spectrum_difference(a, b), a, b, ax)

    def _pair(self, a: str | None, b: str | None) -> tuple[str, str]:
        return a or self.members.names[0], b or self.members.names[:2][-1]

    def __repr__(self) -> str:
        return "\n  ".join([super().__repr__(), *map(printable, (*self.findings, *self.notes))])
