"""A comparison's table in plain words."""

import math
from collections.abc import Mapping
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from natscene.core.text import listed

if TYPE_CHECKING:
    from natscene.study.comparison.profiles import Profile

LEVEL = 0.05

STATISTIC_NAMES = {
    "alpha": "spectral exponent α",
    "rms_contrast": "r.m.s. contrast",
    "band_contrast": "band contrast",
    "whitened_contrast": "whitened contrast",
    "mean_log_power": "mean log power",
    "anisotropy": "anisotropy",
    "curvature": "spectral curvature",
    "beta": "log-Poisson β",
    "tau2": "exponent τ₂",
    "delta": "strength Δ",
    "d_inf": "dimension D∞",
}

_MOST_FINDINGS = 8
_ROUNDING = 1e-6


def name_of(statistic: str) -> str:
    return STATISTIC_NAMES.get(statistic, statistic)


def p_text(p_value: float) -> str:
    if math.isnan(p_value):
        return "untested"
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def margin_text(margin: float) -> str:
    return f"within ±{margin:.2g}" if margin else "identical"


def group_findings(table: pd.DataFrame) -> list[str]:
    """The differences found, largest first; then what is shown to be alike; then the rest."""
    tested = table[table["p_value"].notna()]
    if tested.empty:
        return ["Nothing could be tested: each group needs two or more independent images."]
    found = tested[tested["p_value"] < LEVEL]
    ranked = found.sort_values(
        "effect_size", key=abs, ascending=False, kind="stable", na_position="first"
    )
    lines = [_difference(row) for row in ranked.head(_MOST_FINDINGS).itertuples()]
    if len(found) > _MOST_FINDINGS:
        lines.append(f"The table has {len(found) - _MOST_FINDINGS} more differences.")
    if found.empty:
        lines.append("No difference between the groups was found in the statistics tested.")
    rest = table[~table["statistic"].isin(found["statistic"])]
    alike = rest.groupby("statistic", sort=False)["equivalent"].all()
    margins = rest.groupby("statistic")["margin"].max()
    if alike.any():
        each = (f"{name_of(name)} ({margin_text(margins[name])})" for name in alike.index[alike])
        lines.append(f"The groups are equivalent in {listed(each, most=20)}.")
    if not alike.all():
        lines.append(
            "The data neither show nor rule out a difference in "
            f"{listed(map(name_of, alike.index[~alike]), most=20)}."
        )
    return lines


def _difference(row: Any) -> str:
    higher, lower = (row.group_b, row.group_a) if row.difference > 0 else (row.group_a, row.group_b)
    low, high = (row.low, row.high) if row.difference > 0 else (-row.high, -row.low)
    spread = f"95% interval {low:.3g} to {high:.3g}; effect size {abs(row.effect_size):.2f}"
    if math.isnan(row.effect_size):
        spread = "it does not vary within either"
    small = f", which is {margin_text(row.margin)}, the margin of equivalence" * row.equivalent
    return (
        f"The mean {name_of(row.statistic)} is {abs(row.difference):.3g} higher in “{higher}” "
        f"than in “{lower}” ({spread}; {p_text(row.p_value)}){small}."
    )


def spectrum_findings(profiles: Mapping[str, "Profile"]) -> list[str]:
    """On the two mean spectra whose simultaneous bands lie furthest apart, if any do."""
    curves = {name: each.spectrum for name, each in profiles.items() if each.spectrum}
    gaps = {(a, b): curves[a].low - curves[b].high for a, b in permutations(curves, 2)}
    parted = {pair: gap for pair, gap in gaps.items() if (gap > _ROUNDING).any()}
    if not parted:
        return []
    a, b = max(parted, key=lambda pair: np.nanmax(parted[pair]))
    stretch = np.cumsum(~(parted[a, b] > _ROUNDING))
    inside = (parted[a, b] > _ROUNDING) & (stretch == stretch[np.nanargmax(parted[a, b])])
    factor = 10 ** (curves[a].mean - curves[b].mean)[inside].max()
    ends = dict.fromkeys(f"{frequency:.2g}" for frequency in curves[a].x[inside][[0, -1]])
    relative = ", relative to the mean," * profiles[a].is_relative
    return [
        f"The mean spectra part: “{a}” has up to {factor:.3g} times "
        f"the power of “{b}”{relative} at {' to '.join(ends)} cycles per {profiles[a].unit}, "
        "where their 95% bands do not overlap."
    ]


def correlation_findings(table: pd.DataFrame, by: str) -> list[str]:
    """The correlations found, strongest first."""
    if table["p_value"].isna().all():
        return ["Nothing could be tested: that needs four independent images that differ."]
    found = table[table["p_value"] < LEVEL]
    return [
        f"The {name_of(row.statistic)} {'rises' if row.correlation > 0 else 'falls'} with “{by}” "
        f"(Spearman {row.correlation:.2f}, 95% interval {row.low:.2f} to {row.high:.2f}; "
        f"{p_text(row.p_value)})."
        for row in found.sort_values("correlation", key=abs, ascending=False).itertuples()
    ] or [f"No statistic was found to correlate with “{by}”."]
