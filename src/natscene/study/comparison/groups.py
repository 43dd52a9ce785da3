"""`compare`: choose the images and statistics, and run the test that suits the column."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from natscene.core.errors import InputError
from natscene.core.text import counted, listed
from natscene.study.comparison.confounds import confounds
from natscene.study.comparison.correlation import correlations
from natscene.study.comparison.differences import differences
from natscene.study.comparison.findings import LEVEL, name_of
from natscene.study.comparison.membership import (
    Membership,
    analysed_rows,
    column_named,
    labels,
    membership,
)
from natscene.study.comparison.result import Comparison
from natscene.study.comparison.shared_band import (
    BAND_STATISTICS,
    Limits,
    SharedAlpha,
    shared_alpha,
)

if TYPE_CHECKING:
    from natscene.study.result import Study

STATISTICS = (
    *("alpha", "rms_contrast", "whitened_contrast", "anisotropy", "curvature"),
    *("beta", "tau2", "d_inf"),
)
MARGINS = {"alpha": 0.1, "beta": 0.05}
MAX_GROUPS = 20


def compare(
    study: "Study",
    *,
    by: str = "group",
    groups: Sequence[object] | None = None,
    cluster: str | None = None,
    statistics: Sequence[str] | None = None,
    margins: Mapping[str, float] | None = None,
    band: Limits | None = None,
    cycles: Limits | None = None,
    resamples: int | None = None,
    rng: Any = 0,
) -> Comparison:
    """Compare a study's groups, or correlate its statistics with a number. See `Study.compare`."""
    table = analysed_rows(study.table)
    by = column_named(table, by)
    cluster = None if cluster is None else column_named(table, cluster)
    is_numeric = is_numeric_dtype(table[by]) and table[by].nunique() > 2 and groups is None
    names = labels(table[by].notna().map({True: "all"}) if is_numeric else table[by])
    members = membership(table, names, chosen=groups, cluster=cluster)
    if not is_numeric:
        _check_groups(members, by, cluster)
    shared = shared_alpha(study, members.table, band=band, cycles=cycles)
    values, left_out = _values(members.table.drop(columns=by), statistics, shared)
    resamples = _resamples(resamples, math.comb(len(members.names), 2))
    rng = np.random.default_rng(rng)
    notes = [*shared.notes, *left_out]
    if unlabelled := int((names == "").sum()):
        notes.append(f"Left out for having no “{by}”: {counted(unlabelled, 'image')}.")
    if is_numeric:
        result = _correlate(members, values, members.table[by], resamples, rng)
    else:
        result = _contrast(members, values, _margins(values, margins), resamples, rng)
        notes = [*confounds(members.table, members.groups), *_too_few(members), *notes]
    return Comparison(
        by, cluster, result, values, shared.band, shared.unit, resamples, notes, members, study
    )


def _check_groups(members: Membership, by: str, cluster: str | None) -> None:
    count = len(members.names)
    if count < 2:
        raise InputError(f"comparing needs two groups, and {by!r} has {counted(count, 'value')}")
    if count > MAX_GROUPS:
        raise InputError(f"{by!r} has {count:,} groups; choose up to {MAX_GROUPS} with groups")
    if cluster == by:
        raise InputError(f"{by!r} cannot be both the groups and their clusters")


def _resamples(asked: int | None, pairs: int) -> int:
    """By default, enough for a corrected p-value to come well under the level."""
    if asked is None:
        return max(2000, 100 * pairs) - 1
    if not isinstance(asked, int | np.integer) or not 19 <= asked <= 1_000_000:
        raise InputError(f"resamples must be a whole number from 19 to 1,000,000, not {asked!r}")
    return int(asked)


def _values(
    table: pd.DataFrame, statistics: Sequence[str] | None, shared: SharedAlpha
) -> tuple[pd.DataFrame, list[str]]:
    """The statistics to compare, and notes on those that cannot be."""
    if statistics is None:
        names = [name for name in STATISTICS if name in table]
    else:
        asked = [statistics] if isinstance(statistics, str) else statistics
        names = list(dict.fromkeys(column_named(table, name) for name in asked))
    if unusable := [n for n in names if n == "wavevector_angle" or not is_numeric_dtype(table[n])]:
        raise InputError(f"{unusable[0]!r} is not a number that has a plain mean")
    banded = [name for name in names if name in BAND_STATISTICS and shared.bands_differed]
    refitted = table.assign(alpha=shared.alpha, amplitude_slope=-shared.alpha / 2)
    values = refitted[names].drop(columns=banded).astype(float).dropna(axis=1, how="all")
    notes = [
        f"Left out because the images' bands differ: {listed(map(name_of, banded))}. "
        "Analyse with one band to compare them."
    ] * bool(banded)
    if values.empty:
        raise InputError(" ".join(["there is no statistic to compare.", *shared.notes, *notes]))
    return values, notes


def _margins(values: pd.DataFrame, margins: Mapping[str, float] | None) -> np.ndarray:
    asked = dict(margins or {})
    for name, margin in asked.items():
        if name not in values or not margin > 0:
            raise InputError(f"margins must be positive and for {listed(values, most=20)}")
    return np.array([(MARGINS | asked).get(name, np.nan) for name in values.columns], dtype=float)


def _contrast(
    members: Membership,
    values: pd.DataFrame,
    margins: np.ndarray,
    resamples: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    units = {name: members.units(values, name) for name in members.names}
    pairs = list(combinations(members.names, 2))
    table = pd.concat(
        pd.DataFrame(
            {"statistic": values.columns, "group_a": a, "group_b": b}
            | differences(units[a], units[b], margins=margins, resamples=resamples, rng=rng)
        )
        for a, b in pairs
    )
    table["p_value"] = np.minimum(table["p_value"] * len(pairs), 1)  # Bonferroni, over pairs.
    table["equivalent"] = table["p_equivalence"] < LEVEL
    return table.sort_index(kind="stable").reset_index(drop=True)


def _correlate(
    members: Membership,
    values: pd.DataFrame,
    scores: pd.Series,
    resamples: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    # Frames of one file with one score are one observation.
    means = values.groupby([members.clusters, members.table["path"], scores.astype(float)]).mean()
    clusters, _, score = (means.index.get_level_values(level).to_numpy() for level in range(3))
    columns = correlations(means.to_numpy(), score, clusters, resamples=resamples, rng=rng)
    return pd.DataFrame({"statistic": values.columns} | columns)


def _too_few(members: Membership) -> list[str]:
    """With three units against three, the least p-value that shuffling can give is 0.1."""
    sizes = members.clusters.groupby(members.groups).nunique()
    if sizes.min() > 3:
        return []
    each = (f"{name}: {size}" for name, size in sizes[sizes <= 3].items())
    return [
        f"Some groups have too few independent images or clusters for a test to find much "
        f"({listed(each)}). The frames of one file count as one."
    ]
