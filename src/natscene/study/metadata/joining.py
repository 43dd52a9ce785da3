"""Add a sheet's columns to a study's table, and say what did not join."""

from collections import defaultdict

import pandas as pd

from natscene.core.text import counted, listed
from natscene.study.metadata.keys import key_columns
from natscene.study.metadata.matching import Match
from natscene.study.metadata.numbers import Value
from natscene.study.metadata.sheet import Metadata

Key = tuple[str, Value]
"""A file, and one of its frames or None for all."""


def join_metadata(
    table: pd.DataFrame, metadata: Metadata, root: str = ""
) -> tuple[pd.DataFrame, list[str]]:
    """The table with the sheet's columns, and sentences on rows that fit no file or several.

    The table's paths start from ``root``. The sheet's ``group`` replaces the table's; other
    names that clash get the prefix ``meta_``.
    """
    keys = key_columns(table["path"].unique(), metadata, root)
    if not keys:
        return table, [
            "The metadata was not joined: none of its columns "
            f"({listed(metadata.values)}) holds the name of an analysed file."
        ]
    (key, found), *rivals = keys.items()
    notes = list(metadata.notes)
    if rivals:
        notes.append(f"Several columns of the metadata name the files; {key!r} was used.")
    columns = {name: values for name, values in metadata.values.items() if name != key}
    frame_column = next((name for name in columns if name.casefold() == "frame"), None)
    by_frame = frame_column is not None and table["frame"].notna().any()
    frames: list[Value] = [None] * len(found)
    if frame_column and by_frame:
        frames, on_frames = _frames_from_zero(table, found, columns.pop(frame_column))
        notes += on_frames
    rows_of, conflicts = _unique_rows(_closest_rows(found, frames), columns)
    images = zip(table["path"], table["frame"].fillna(0).tolist(), strict=True)
    chosen = [rows_of.get(image) or rows_of.get((image[0], None)) or [] for image in images]
    joined = _with_columns(table, columns, [rows[0] if rows else None for rows in chosen])
    used = {row for rows in (*chosen, *conflicts.values()) for row in rows}
    names = metadata.texts[key]
    several = {row for row, match in enumerate(found) if len(match.files) > 1}
    problems = {
        ("metadata row", "matched no file (unmatched)"): [
            name or "(no name)"
            for row, name in enumerate(names)
            if row not in used and row not in several
        ],
        ("metadata row", "matched several files (ambiguous; add the folder or suffix)"): [
            names[row] for row in sorted(several)
        ],
        ("metadata row", "named another folder (joined by the file's name alone)"): [
            names[row] for row in sorted(used) if found[row].depth == 1 and found[row].unexplained
        ],
        ("file", "had metadata rows that disagree (ambiguous; none was used)"): [
            path for path, _ in conflicts
        ],
        ("file", "got no metadata"): list(table["path"][[not rows for rows in chosen]].unique()),
    }
    return joined, notes + [
        f"{counted(len(items), noun)} {what}: {listed(items)}."
        for (noun, what), items in problems.items()
        if items
    ]


def _frames_from_zero(
    table: pd.DataFrame, found: list[Match], frames: list[Value]
) -> tuple[list[Value], list[str]]:
    """The sheet's frames in the table's numbering, and a note if they may count from 1."""
    if 0 in frames or 1 not in frames:
        return frames, []
    listed_frames: dict[str, set[Value]] = defaultdict(set)
    for match, frame in zip(found, frames, strict=True):
        if len(match.files) == 1:
            listed_frames[match.files[0]].add(frame)
    counts = table.dropna(subset="frame").groupby("path")["frame"].agg(["count", "max"])
    if any(
        last == count - 1 and listed_frames[path] == set(range(1, count + 1))
        for path, count, last in counts.itertuples()
    ):
        shifted = [frame - 1 if isinstance(frame, int | float) else frame for frame in frames]
        return shifted, ["The metadata counts frames from 1, so its frame 1 is the table's 0."]
    return frames, ["The metadata has no frame 0, but its frames were taken to count from 0."]


def _closest_rows(found: list[Match], frames: list[Value]) -> dict[Key, list[int]]:
    candidates: dict[Key, dict[tuple[int, int], list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, ((files, depth, unexplained), frame) in enumerate(zip(found, frames, strict=True)):
        if len(files) == 1:
            candidates[files[0], frame][depth, -unexplained].append(row)
    return {key: by_depth[max(by_depth)] for key, by_depth in candidates.items()}


def _unique_rows(
    rows_of: dict[Key, list[int]], columns: dict[str, list[Value]]
) -> tuple[dict[Key, list[int]], dict[Key, list[int]]]:
    """Files whose rows agree, and files whose rows do not."""
    conflicts = {
        key: rows
        for key, rows in rows_of.items()
        if any(values[row] != values[rows[0]] for row in rows[1:] for values in columns.values())
    }
    return {key: rows for key, rows in rows_of.items() if key not in conflicts}, conflicts


def _with_columns(
    table: pd.DataFrame, columns: dict[str, list[Value]], rows: list[int | None]
) -> pd.DataFrame:
    added: dict[str, list[Value]] = {}
    for name, values in columns.items():
        picked = [None if row is None else values[row] for row in rows]
        if name.casefold() == "group" and "group" not in added:
            name, picked = "group", ["" if value is None else str(value) for value in picked]
        else:
            while name.casefold() in table.columns or name in added:
                name = f"meta_{name}"
        added[name] = picked
    joined = table.copy()
    for name, picked in added.items():
        joined[name] = pd.Series(picked, index=table.index)
    return joined
