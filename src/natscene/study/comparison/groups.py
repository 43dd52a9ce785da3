"""`compare`: choose the images and statistics, and run the test that suits the column."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from natscene.core.errors import InputError
from natscene.core.randomness import as_generator
from natscene.core.text import counted, listed
from natscene.study.comparison import caveats
from natscene.study.comparison.confounds import confounds, confounds_along
from natscene.study.comparison.correlation import correlations
from natscene.study.comparison.differences import differences
from natscene.study.comparison.findings import LEVEL, STATISTIC_NAMES, name_of
from natscene.study.comparison.membership import (
    Membership,
    analysed_rows,
    column_named,
    labels,
    membership,
    metadata_columns,
)
from natscene.study.comparison.result import Comparison
from natscene.study.comparison.shared_band import Limits, SharedAlpha, shared_alpha

if TYPE_CHECKING:
    from natscene.study.result import Study

STATISTICS = (
    *("alpha", "rms_contrast", "whitened_contrast", "anisotropy", "curvature"),
    *("beta", "tau2", "d_inf"),
)
MARGINS = {"alpha": 0.1, "beta": 0.05, "d_inf": 0.1}  # The SD of D∞ can be in the millions.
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
    lost = [] if is_numeric else caveats.lost_groups(study.table[by], table[by])
    if not is_numeric:
        _check_groups(members, by, cluster, lost)
    shared = shared_alpha(study, members.table, band=band, cycles=cycles)
    values, left_out = _values(members.table, by, statistics, shared)
    resamples = _resamples(resamples, math.comb(len(members.names), 2))
    rng = as_generator(rng)
    if is_numeric:
        result = _correlate(members, values, members.table[by], resamples, rng)
        notes = confounds_along(members.table, members.table[by])
        notes += caveats.too_few_to_correlate(members) + caveats.codes(members.table[by])
    else:
        result, tested = _contrast(members, values, _margins(values, margins), resamples, rng)
        notes = confounds(members.table, members.groups)
        notes += caveats.too_few_to_differ(members, resamples, tested)
    notes += [*lost, *shared.notes, *left_out, *caveats.doubtful_values(values)]
    notes += caveats.unlabelled(names, members, by, cluster) + caveats.copies(members)
    return Comparison(
        by, cluster, result, values, shared.band, shared.unit, resamples, notes, members, study
    )


def _check_groups(members: Membership, by: str, cluster: str | None, lost: list[str]) -> None:
    count = len(members.names)
    if count < 2:
        cause = f"comparing needs two groups, and {by!r} gives {counted(count, 'group')}."
        others = [name for name in metadata_columns(members.table) if name != by]
        hint = [f"The metadata has {listed(others, most=30)}."] * bool(others)
        raise InputError(" ".join([cause, *lost, *hint]))
    if count > MAX_GROUPS:
        cause = f"{by!r} has {count:,} groups; choose up to {MAX_GROUPS} with groups"
        words = [name for name in members.names if pd.isna(pd.to_numeric(name, "coerce"))]
        if 0 < len(words) < count / 2:
            cause += f". To correlate with it, empty the cells that hold {listed(words, most=5)}"
        raise InputError(cause)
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
    table: pd.DataFrame, by: str, statistics: Sequence[str] | None, shared: SharedAlpha
) -> tuple[pd.DataFrame, list[str]]:
    """The statistics to compare, and notes on those that cannot be."""
    if statistics is None:
        names = [name for name in STATISTICS if name != by]
    else:
        asked = [statistics] if isinstance(statistics, str) else statistics
        names = list(dict.fromkeys(column_named(table, name, [*STATISTIC_NAMES]) for name in asked))
    if by in names:
        raise InputError(f"{by!r} cannot be compared by itself")
    if unusable := [n for n in names if n == "wavevector_angle" or not is_numeric_dtype(table[n])]:
        raise InputError(f"{unusable[0]!r} is not a number that has a plain mean")
    banded = [name for name in names if name in shared.incomparable]
    refitted = {"alpha": shared.alpha, "amplitude_slope": -shared.alpha / 2}
    kept = {n: refitted.get(n, table[n]).to_numpy(float) for n in names if n not in banded}
    values = pd.DataFrame({n: v for n, v in kept.items() if not np.isnan(v).all()}, table.index)
    notes = [
        f"Left out because the images' bands or their units differ: "
        f"{listed(map(name_of, banded))}. To compare them, analyse with one band and one unit, "
        "or at one size."
    ] * bool(banded)
    if values.empty:
        raise InputError(" ".join(["there is no statistic to compare.", *shared.notes, *notes]))
    return values, notes


def _margins(values: pd.DataFrame, margins: Mapping[str, float] | None) -> np.ndarray:
    if not isinstance(margins, Mapping | None):
        raise InputError(f"margins are by statistic, as in {{'alpha': 0.1}}, not {margins!r}")
    asked = dict(margins or {})
    for name, margin in asked.items():
        if name not in values or not (isinstance(margin, Real) and margin > 0):
            raise InputError(f"margins must be positive and for {listed(values, most=20)}")
    return np.array([(MARGINS | asked).get(name, np.nan) for name in values.columns], dtype=float)


def _contrast(
    members: Membership,
    values: pd.DataFrame,
    margins: np.ndarray,
    resamples: int,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, int]:
    """The table, by statistic and then by pair, and how many pairs could be tested."""
    units = {name: members.units(values, name) for name in members.names}
    pairs = [
        {"statistic": values.columns.to_numpy()}
        | {"group_a": np.full(len(margins), a, object), "group_b": np.full(len(margins), b, object)}
        | differences(units[a], units[b], margins=margins, resamples=resamples, rng=rng)
        for a, b in combinations(members.names, 2)
    ]
    tested = sum(not np.isnan(pair["p_value"]).all() for pair in pairs)
    columns = {name: np.ravel([pair[name] for pair in pairs], "F") for name in pairs[0]}
    columns["p_value"] = np.minimum(columns["p_value"] * tested, 1)  # Bonferroni.
    return pd.DataFrame(columns | {"equivalent": columns["p_equivalence"] < LEVEL}), tested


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
