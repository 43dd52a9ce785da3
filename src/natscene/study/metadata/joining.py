"""Add a sheet's columns to a study's table, and say what did not join."""

from collections import defaultdict

import pandas as pd

from natscene.core.errors import InputError
from natscene.core.text import counted, listed
from natscene.io.formats import is_image_name
from natscene.study.metadata.matching import FileIndex, Match
from natscene.study.metadata.numbers import Value, is_number
from natscene.study.metadata.sheet import Metadata, heads_file_names

Key = tuple[str, Value]
"""A file, and one of its frames or None for all."""


def join_metadata(
    table: pd.DataFrame, metadata: Metadata, root: str = ""
) -> tuple[pd.DataFrame, list[str]]:
    """The table with the sheet's columns, and sentences on rows that fit no file or several.

    The table's paths start from ``root``. The sheet's ``group`` replaces the table's; other
    names that clash get the prefix ``meta_``.
    """
    try:
        return _joined(table, metadata, root)
    except InputError as error:
        # Joining happens whenever a study is opened, and a study must open.
        return table, [f"The metadata was not joined: {error}."]


def _joined(table: pd.DataFrame, metadata: Metadata, root: str) -> tuple[pd.DataFrame, list[str]]:
    key, found = _file_column(FileIndex(table["path"].unique(), root), metadata)
    columns = {name: values for name, values in metadata.values.items() if name != key}
    frame_column = next((name for name in columns if name.casefold() == "frame"), None)
    by_frame = frame_column is not None and table["frame"].notna().any()
    frames: list[Value] = [None] * len(found)
    if frame_column and by_frame:
        frames = columns.pop(frame_column)
        _check_frames_count_from_zero(table, found, frames)
    rows_of, conflicts = _unique_rows(_closest_rows(found, frames), columns)
    keys = zip(table["path"], table["frame"].astype(object).fillna(0), strict=True)
    chosen = [rows_of.get(key) or rows_of.get((key[0], None)) or [] for key in keys]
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
    return joined, metadata.notes + [
        f"{counted(len(items), noun)} {what}: {listed(items)}."
        for (noun, what), items in problems.items()
        if items
    ]


def _file_column(index: FileIndex, metadata: Metadata) -> tuple[str, list[Match]]:
    """The column that names the most files. A rating of 3 is never taken for ``3.png``."""
    by_score: dict[tuple[int, bool, bool, bool], dict[str, list[Match]]] = defaultdict(dict)
    for name, texts in metadata.texts.items():
        headed = heads_file_names(name)
        if not headed and all(not text or is_number(text) for text in texts):
            continue
        found = index.find_all(texts)
        matched = {match.files[0] for match in found if match.files}
        with_suffix = any(map(is_image_name, texts))
        numbered = not with_suffix and all(map(is_number, texts))
        if matched:
            specific = headed and name.casefold() not in ("id", "name")
            by_score[1 if numbered else len(matched), with_suffix, headed, specific][name] = found
    if not by_score:
        raise InputError(
            f"none of its columns ({listed(metadata.values)}) holds the name of an analysed file"
        )
    best = by_score[max(by_score)]
    (key, found), *rivals = best.items()
    if any([m.files for m in other] != [m.files for m in found] for _, other in rivals):
        raise InputError(
            f"several columns ({listed(best)}) name the files, in different orders; "
            "give the heading 'file' only to the one that the rows describe"
        )
    return key, found


def _check_frames_count_from_zero(
    table: pd.DataFrame, found: list[Match], frames: list[Value]
) -> None:
    if 0 in frames or 1 not in frames:
        return
    last = table.dropna(subset="frame").groupby("path")["frame"].max().to_dict()
    if any(
        isinstance(frame, int | float) and frame > last.get(file, frame)
        for match, frame in zip(found, frames, strict=True)
        for file in match.files
    ):
        raise InputError("its frames seem to count from 1; number them from 0, as the table does")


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
