"""Ways in which groups differ that have nothing to do with their scenes."""

import numpy as np
import pandas as pd

from natscene.core.text import listed

_SIZE_RATIO = 1.05
_SHARE_GAP = 0.2
_CAUTION = "That alone can make their statistics differ"


def confounds(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    """A sentence for each of size, encoding and JPEG history in which the groups differ."""
    return [*_sizes(table, groups), *_encodings(table, groups), *_jpeg(table, groups)]


def _sizes(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    sides = pd.DataFrame(np.sort(table[["height", "width"]].to_numpy(float)), index=table.index)
    typical = sides.groupby(groups, sort=False).median()
    if not (typical.max() > _SIZE_RATIO * typical.min()).any():
        return []
    each = (f"{name}: {short:.0f} x {long:.0f}" for name, short, long in typical.itertuples())
    return [
        f"The groups differ in image size (medians; {listed(each, most=8)}). {_CAUTION}; "
        "crop or resize gives them one size."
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
