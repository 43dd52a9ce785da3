"""Which group and which cluster each analysed image belongs to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from natscene.core.errors import InputError
from natscene.core.text import listed
from natscene.study.comparison.differences import Units
from natscene.study.store.records import COLUMNS


@dataclass(frozen=True)
class Membership:
    """Rows of a study's table, indexed by their position in it, with their groups and clusters."""

    table: pd.DataFrame
    groups: pd.Series
    clusters: pd.Series
    names: tuple[str, ...]

    def units(self, values: pd.DataFrame, name: str) -> Units:
        """The mean of ``values`` in each cluster of one group."""
        inside = self.groups.to_numpy() == name
        rows = pd.DataFrame(values.to_numpy(float)[inside])
        means = rows.groupby(self.clusters.to_numpy()[inside]).mean()
        return Units(means.to_numpy(), means.index.to_numpy())

    @property
    def is_crossed(self) -> bool:
        """Whether any cluster has images in several groups."""
        return bool(self.groups.groupby(self.clusters).nunique().max() > 1)

    @property
    def weights(self) -> pd.Series:
        """Each image's weight, such that every cluster of a group counts once."""
        return 1 / self.clusters.groupby([self.groups, self.clusters]).transform("size")


def analysed_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a statistic, indexed by their position in the table."""
    table = table.reset_index(drop=True)
    return table[~(np.isnan(table["alpha"].to_numpy()) & np.isnan(table["tau2"].to_numpy()))]


def metadata_columns(table: pd.DataFrame) -> list[str]:
    return [column for column in table.columns if column not in COLUMNS]


def column_named(table: pd.DataFrame, name: str, offered: Sequence[str] = ()) -> str:
    """The table's spelling of a column's name. If it has none, the error lists those offered."""
    alike = [column for column in table.columns if column.casefold() == str(name).casefold()]
    if not alike:
        offered = offered or ["group", *metadata_columns(table)]
        raise InputError(f"the study has no column {name!r}; try {listed(offered, most=30)}")
    return name if name in alike else alike[0]


def labels(column: pd.Series) -> pd.Series:
    """A column's values as group names; empty where there is none."""
    codes, values = pd.factorize(column)
    names = np.array([*map(_label, values), ""], object)  # A missing value has the code -1.
    return pd.Series(names[codes], column.index, object, column.name)


def _label(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def cluster_numbers(table: pd.DataFrame, cluster: str | None) -> pd.Series:
    """A number for each value of ``cluster``. Frames of a file without one stay together."""
    files = pd.factorize(table["path"], sort=True)[0]
    if cluster is None:
        return pd.Series(files, index=table.index)
    given = labels(table[cluster])
    codes = pd.factorize(given, sort=True)[0]
    return pd.Series(np.where(given == "", -1 - files, codes), index=table.index)


def membership(
    table: pd.DataFrame,
    groups: pd.Series,
    *,
    chosen: Sequence[object] | None = None,
    cluster: str | None = None,
) -> Membership:
    """The images of the ``chosen`` groups, or else of every group in sorted order."""
    present = sorted(set(groups) - {""})
    if isinstance(chosen, str) or not isinstance(chosen, Iterable | None):
        raise InputError(f"groups must be a list of names, not {chosen!r}")
    names = present if chosen is None else list(dict.fromkeys(map(_label, chosen)))
    if unknown := [name for name in names if name not in present]:
        raise InputError(f"no group is called {unknown[0]!r}; there are {listed(present, most=30)}")
    inside = table[groups.isin(names)]
    return Membership(inside, groups[inside.index], cluster_numbers(inside, cluster), tuple(names))
