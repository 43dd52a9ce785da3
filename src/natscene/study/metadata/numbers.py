"""Columns of text to numbers, with either decimal mark, and never by a guess."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from natscene.core.errors import InputError

Cell = str | int | float
Value = str | int | float | None

_MISSING = frozenset(
    {"", "na", "n/a", "nan", "inf", "-inf", "infinity", "null", "none", "-", "–", "—", "."}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)


def _pattern(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}([{grouping} '’]\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?", re.ASCII)


# Leading zeros and very long integers are identifiers, so they match neither.
_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def number(cell: Cell, mark: str) -> int | float | None:
    """The cell's value if ``mark`` is the decimal mark, or None if it is not a number then."""
    if not isinstance(cell, str):
        return cell
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if not _PATTERNS[mark].fullmatch(text):
        return None
    digits = re.sub(rf"[^\deE+\-{mark}]", "", text).replace(mark, ".")
    return int(digits) if digits.lstrip("+-").isdigit() else float(digits)


def is_number(cell: Cell) -> bool:
    return any(number(cell, mark) is not None for mark in _PATTERNS)


def typed_columns(
    columns: Mapping[str, Sequence[Cell]], *, usual_mark: str | None
) -> tuple[dict[str, list[Value]], list[str]]:
    """Each column as numbers if it holds only numbers, else as text; and notes on near misses.

    ``1,234`` reads two ways. Then the mark of the other columns decides, or else ``usual_mark``
    if the column uses it.
    """
    readings = {name: _readings(cells) for name, cells in columns.items()}
    marks = {next(iter(ways)) for ways in readings.values() if len(ways) == 1}
    typed: dict[str, list[Value]] = {}
    notes = []
    for name, cells in columns.items():
        if readings[name]:
            typed[name] = _settle(name, cells, readings[name], marks, usual_mark)
        else:
            typed[name] = [str(cell) or None for cell in cells]
            notes += _near_misses(name, cells)
    return typed, notes


def _is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lower() in _MISSING


def _readings(cells: Sequence[Cell]) -> dict[str, list[Value]]:
    readings: dict[str, list[Value]] = {}
    for mark in _PATTERNS:
        if all(_is_missing(cell) or number(cell, mark) is not None for cell in cells):
            readings[mark] = [number(cell, mark) for cell in cells]
    return readings if not all(map(_is_missing, cells)) else {}


def _settle(
    name: str,
    cells: Sequence[Cell],
    readings: dict[str, list[Value]],
    marks: set[str],
    usual_mark: str | None,
) -> list[Value]:
    first, *others = readings.values()
    if not others or first == others[0]:
        return first
    if len(marks) == 1:
        return readings[next(iter(marks))]
    doubtful = next(c for c, a, b in zip(cells, first, others[0], strict=True) if a != b)
    if usual_mark and usual_mark in str(doubtful):
        return readings[usual_mark]
    raise InputError(
        f"{doubtful!r} in column {name!r} is ambiguous: its mark may be a decimal or a thousands "
        "separator. Save the sheet as .xlsx, or as CSV with commas and decimal points"
    )


def _near_misses(name: str, cells: Sequence[Cell]) -> list[str]:
    filled = [cell for cell in cells if not _is_missing(cell)]
    words = [cell for cell in filled if not is_number(cell)]
    if filled and not words:
        return [f"Column {name!r} mixes decimal points and commas, so it is kept as text."]
    if 2 * len(words) < len(filled):
        return [f"Column {name!r} is kept as text, because {words[0]!r} is not a number."]
    spellings: dict[str, str] = {}
    for word in map(str, words):
        if spellings.setdefault(word.casefold(), word) != word:
            other = spellings[word.casefold()]
            return [
                f"Column {name!r} has both {other!r} and {word!r}, which differ only in letter "
                "case and count as two values."
            ]
    return []
