"""Ways in which groups differ that have nothing to do with their scenes."""

import numpy as np
import pandas as pd

from natscene.core.text import listed

_SIZE_RATIO = 1.05
_SHARE_GAP = 0.2
_CAUTION = "That alone can make their statistics differ"


def confounds(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    """A sentence each where the groups differ in size, spacing, encoding or JPEG history."""
    return [line for each in (_sizes, _spacings, _encodings, _jpeg) for line in each(table, groups)]


def _sizes(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    sides = pd.DataFrame(np.sort(table[["height", "width"]].to_numpy(float)), index=table.index)
    typical = sides.groupby(groups, sort=False).median()
    if not (typical.max() > _SIZE_RATIO * typical.min()).any():
        return []
    each = (f"{name}: {short:.0f} x {long:.0f}" for name, short, long in typical.itertuples())
    only_long = typical[0].max() <= _SIZE_RATIO * typical[0].min()
    return [
        f"The groups differ in image size (medians; {listed(each, most=8)}). {_CAUTION}; "
        f"{'crop' if only_long else 'crop, with or without resize,'} gives them one size."
    ]


def _spacings(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    steps = table[["dy", "dx"]].max(axis=1).groupby(groups, sort=False).median()
    units = pd.crosstab(groups, table["unit"]).idxmax(axis=1)
    if units.nunique() == 1 and steps.max() <= _SIZE_RATIO * steps.min():
        return []
    each = (f"{name}: {step:.4g} {units[name]}" for name, step in steps.items())
    return [
        f"The groups differ in the spacing of their pixels ({listed(each, most=8)}). {_CAUTION}, "
        "since the scales of β are in pixels."
    ]


def _encodings(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    shares = pd.crosstab(groups, table["encoding"], normalize="index")
    if not (shares.max() - shares.min() >= _SHARE_GAP).any():
        return []
    each = (f"{name}: {row.max():.0%} {row.idxmax()}" for name, row in shares.iterrows())
    return [f"The groups differ in encoding ({listed(each, most=8)}). {_CAUTION}."]


def _jpeg(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    flagged = table["flags"].str.contains(r"\bjpeg\b", na=False)
    named = table["path"].str.contains(r"\.(?:jpe?g|jpe|jfif)$", case=False)
    shares = (flagged | named).groupby(groups, sort=False).mean()
    if shares.max() - shares.min() < _SHARE_GAP:
        return []
    each = (f"{name}: {share:.0%}" for name, share in shares.items())
    return [
        f"The groups differ in JPEG history (share that is or was JPEG; {listed(each, most=8)}). "
        f"{_CAUTION}."
    ]
