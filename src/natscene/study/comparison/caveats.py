"""What a comparison left out, and what it could not have found."""

import math
from itertools import combinations

import pandas as pd

from natscene.core.text import counted, listed
from natscene.study.comparison.findings import LEVEL, name_of
from natscene.study.comparison.membership import Membership, labels

_MOST_CODES = 6
_FRAMES = "The frames of one file count as one."


def lost_groups(everything: pd.Series, analysed: pd.Series) -> list[str]:
    """On the values of a column that only failed rows have."""
    lost = sorted(set(labels(everything)) - set(labels(analysed)) - {""})
    return [f"No image could be analysed in {listed(f'“{name}”' for name in lost)}."] * bool(lost)


def unlabelled(names: pd.Series, members: Membership, by: str, cluster: str | None) -> list[str]:
    """On images with no value of ``by``, or none of ``cluster``."""
    notes = []
    if count := int((names == "").sum()):
        notes.append(f"Left out for having no “{by}”: {counted(count, 'image')}.")
    if cluster and (count := int((labels(members.table[cluster]) == "").sum())):
        notes.append(f"Taken as independent for having no “{cluster}”: {counted(count, 'image')}.")
    return notes


def copies(members: Membership) -> list[str]:
    """On images that stand more than once in a group, each time as independent evidence."""
    numbers = members.table[["mean", "alpha", "tau2"]].assign(group=members.groups)
    count = int(numbers[~numbers.assign(cluster=members.clusters).duplicated()].duplicated().sum())
    return [
        f"Copies count as independent, which makes p too small: {counted(count, 'image')} with "
        "exactly the numbers of another. Remove them, or give them one cluster."
    ] * bool(count)


def doubtful_values(values: pd.DataFrame) -> list[str]:
    """On statistics that some images lack, and on dimensions that no set can have."""
    notes = []
    missing = values.isna().sum()
    if missing.any():
        each = (f"{name_of(str(name))}: {n:,}" for name, n in missing[missing > 0].items())
        notes.append(
            f"Some of the {len(values):,} images lack a statistic and are left out of its tests "
            f"({listed(each, most=20)})."
        )
    if "d_inf" in values and (wild := int(((values["d_inf"] - 1).abs() > 1).sum())):
        notes.append(
            f"D∞ lies outside 0 to 2 in {counted(wild, 'image')}, where it is no dimension and "
            "can be huge. β and τ₂, which it is computed from, are safer to compare."
        )
    return notes


def too_few_to_differ(members: Membership, resamples: int, tested_pairs: int) -> list[str]:
    """On pairs of groups whose corrected p cannot fall under the level, whatever their values."""
    if tested_pairs / (resamples + 1) >= LEVEL:
        return [f"{resamples} resamples are too few for any corrected p to fall under {LEVEL}."]
    units = {name: set(members.clusters[members.groups == name]) for name in members.names}
    pairs = list(combinations(units, 2))
    blind = [
        (a, b) for a, b in pairs if max(tested_pairs, 1) * _least_p(units[a], units[b]) >= LEVEL
    ]
    if not blind:
        return []
    involved = sorted({name for pair in blind for name in pair}, key=lambda n: (len(units[n]), n))
    where = f" in {len(blind)} of the {len(pairs)} pairs of groups" * (len(pairs) > 1)
    return [
        f"There are too few independent images or clusters for any difference to be found{where} "
        f"({listed(f'{name}: {len(units[name]):,}' for name in involved)}). {_FRAMES}"
    ]


def too_few_to_correlate(members: Membership) -> list[str]:
    """Flipping the signs of n clusters gives a p of at least 2 in 2ⁿ."""
    count = members.clusters.nunique()
    sentence = "There are too few independent images or clusters for any correlation to be found"
    return [f"{sentence} ({count}). {_FRAMES}"] * (2 * 0.5**count >= LEVEL)


def codes(scores: pd.Series) -> list[str]:
    """On a column of a few whole numbers, which may stand for conditions."""
    distinct = sorted(scores.unique())
    if len(distinct) > _MOST_CODES or any(value % 1 for value in distinct):
        return []
    names = ",".join(labels(pd.Series(distinct)))
    return [
        f"“{scores.name}” was taken as a quantity. If its numbers name conditions, compare those "
        f"with --groups {names} (in Python, groups=)."
    ]


def _least_p(a: set[int], b: set[int]) -> float:
    """The share of assignments that are the observed one or its mirror image."""
    if min(len(a), len(b)) < 2:
        return 1
    paired, only_a, only_b = len(a & b), len(a - b), len(b - a)
    return (1 + (only_a == only_b)) / (2**paired * math.comb(only_a + only_b, only_a))
