"""Ways in which groups differ that have nothing to do with their scenes."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from natscene.core.text import listed

Rows = dict[str, np.ndarray]
"""The positions of each group's rows."""

_SIZE_RATIO = 1.05
_SHARE_GAP = 0.2
_DOUBTS = "border", "leakage", "noise_floor", "quantised", "resize_blur", "saturated", "squashed"
_COMMON = 0.5
_CAUTION = "That alone can make their statistics differ"
_JPEG_NAME = re.compile(r"\.(?:jpe?g|jpe|jfif)$", re.IGNORECASE)


def confounds(table: pd.DataFrame, groups: pd.Series) -> list[str]:
    """A sentence each where the groups differ in size, spacing, encoding, history or flags."""
    codes, names = pd.factorize(groups.to_numpy())
    rows = {name: np.flatnonzero(codes == code) for code, name in enumerate(names)}
    checks = _sizes, _spacings, _encodings, _jpeg, _doubts
    return [line for check in checks for line in check(table, rows)]


def confounds_along(table: pd.DataFrame, scores: pd.Series) -> list[str]:
    """`confounds` between the lower and the higher half of the ``scores``."""
    middle = scores.median()
    is_high = scores > middle if middle < scores.max() else scores == middle
    return confounds(table, is_high.map({False: f"low {scores.name}", True: f"high {scores.name}"}))


def _sizes(table: pd.DataFrame, rows: Rows) -> list[str]:
    sides = np.sort([table[name].to_numpy(float) for name in ("height", "width")], axis=0)
    typical = {name: np.median(sides[:, inside], axis=1) for name, inside in rows.items()}
    short_differ, long_differ = map(_differ, zip(*typical.values(), strict=True))
    if not (short_differ or long_differ):
        return []
    each = (f"{name}: {short:.0f} x {long:.0f}" for name, (short, long) in typical.items())
    return [
        f"The groups differ in image size (medians; {listed(each, most=8)}). {_CAUTION}; "
        f"{'crop, with or without resize,' if short_differ else 'crop'} gives them one size."
    ]


def _spacings(table: pd.DataFrame, rows: Rows) -> list[str]:
    larger = np.maximum(table["dy"].to_numpy(), table["dx"].to_numpy())
    steps = {name: np.median(larger[inside]) for name, inside in rows.items()}
    units = {name: _commonest(shares) for name, shares in _shares(table["unit"], rows).items()}
    if len(set(units.values())) == 1 and not _differ(steps.values()):
        return []
    each = (f"{name}: {step:.4g} {units[name]}" for name, step in steps.items())
    return [
        f"The groups differ in the spacing of their pixels ({listed(each, most=8)}). {_CAUTION}, "
        "since the scales of β are in pixels."
    ]


def _encodings(table: pd.DataFrame, rows: Rows) -> list[str]:
    shares = _shares(table["encoding"], rows)
    gaps = (
        np.ptp([own.get(encoding, 0) for own in shares.values()])
        for encoding in set().union(*shares.values())
    )
    if max(gaps) < _SHARE_GAP:
        return []
    each = (
        f"{name}: {max(own.values()):.0%} {_commonest(own)}" for name, own in sorted(shares.items())
    )
    return [f"The groups differ in encoding ({listed(each, most=8)}). {_CAUTION}."]


def _jpeg(table: pd.DataFrame, rows: Rows) -> list[str]:
    texts = zip(table["flags"].tolist(), table["path"].tolist(), strict=True)
    is_jpeg = np.array(
        ["jpeg" in flags.split() or bool(_JPEG_NAME.search(path)) for flags, path in texts]
    )
    shares = {name: is_jpeg[inside].mean() for name, inside in rows.items()}
    if np.ptp([*shares.values()]) < _SHARE_GAP:
        return []
    each = (f"{name}: {share:.0%}" for name, share in shares.items())
    return [
        f"The groups differ in JPEG history (share that is or was JPEG; {listed(each, most=8)}). "
        f"{_CAUTION}."
    ]


def _doubts(table: pd.DataFrame, rows: Rows) -> list[str]:
    """A flag that most images have may still move one group more than another."""
    codes, texts = pd.factorize(table["flags"].to_numpy())
    lines = []
    for flag in _DOUBTS:
        has_it = np.array([flag in text.split() for text in texts])[codes]
        shares = {name: has_it[inside].mean() for name, inside in rows.items()}
        if np.ptp([*shares.values()]) >= _SHARE_GAP or max(shares.values()) > _COMMON:
            each = listed((f"{name}: {share:.0%}" for name, share in shares.items()), most=8)
            lines.append(f"The flag {flag} is common or uneven ({each}). {_CAUTION}.")
    return lines


def _differ(sizes: Iterable[float]) -> bool:
    ordered = sorted(sizes)
    return ordered[-1] > _SIZE_RATIO * ordered[0]


def _shares(column: pd.Series, rows: Rows) -> dict[str, dict[str, float]]:
    """In each group, the share of the rows that have each value."""
    values = column.to_numpy()
    return {
        name: {value: count / len(inside) for value, count in Counter(values[inside]).items()}
        for name, inside in rows.items()
    }


def _commonest(shares: dict[str, float]) -> str:
    return max(sorted(shares), key=shares.__getitem__)
