"""Columns of text to numbers, with either decimal mark, and never by a guess."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from natscene.core.errors import InputError

Cell = str | int | float
Value = str | int | float | None

_ALWAYS_MISSING = frozenset(
    {"", "n/a", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# Among words, these can be values: Namibia, or no treatment.
_MISSING = _ALWAYS_MISSING.union(
    {"na", "nan", "inf", "-inf", "infinity", "null", "none", "-", "–", "—", "."}
)
_USUAL_MARK_BY_SEPARATOR = {",": ".", ";": ","}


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
    columns: Mapping[str, Sequence[Cell]], *, separator: str
) -> tuple[dict[str, list[Value]], list[str]]:
    """Each column as numbers if it holds only numbers, else as text; and notes on near misses.

    ``1,234`` reads two ways. Then the other columns and the cells' ``separator`` decide.
    """
    readings = {name: _readings(cells) for name, cells in columns.items()}
    marks = {next(iter(ways)) for ways in readings.values() if len(ways) == 1}
    typed: dict[str, list[Value]] = {}
    notes = []
    for name, cells in columns.items():
        if readings[name]:
            typed[name] = _settle(name, cells, readings[name], marks, separator)
            notes += _merged_labels(name, cells, typed[name])
        else:
            typed[name] = [None if t.lower() in _ALWAYS_MISSING else t for t in map(str, cells)]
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
    separator: str,
) -> list[Value]:
    first, *others = readings.values()
    if not others or first == others[0]:
        return first
    doubtful = next(c for c, a, b in zip(cells, first, others[0], strict=True) if a != b)
    mark = "." if "." in str(doubtful) else ","
    if len(marks) == 1:
        # The other column may hold versions or lists, so it cannot overrule the separator.
        if mark in marks or mark != _USUAL_MARK_BY_SEPARATOR.get(separator):
            return readings[next(iter(marks))]
    elif mark == "." and separator != ";" and not _looks_grouped(cells):
        return readings[mark]
    raise InputError(
        f"{doubtful!r} in column {name!r} is ambiguous: its mark may be a decimal or a thousands "
        "separator. Store the column as numbers in an .xlsx sheet, or write four decimals"
    )


def _looks_grouped(cells: Sequence[Cell]) -> bool:
    """No format of decimals pads ``1.200`` with zeros and leaves ``950`` bare."""
    texts = [cell for cell in cells if isinstance(cell, str)]
    is_bare = any(text.isdigit() and text != "0" for text in texts)
    return is_bare and any("." in t and t.endswith("0") for t in texts)


def _merged_labels(name: str, cells: Sequence[Cell], values: list[Value]) -> list[str]:
    """A note if labels such as ``1.1`` and ``1.10`` have become one number."""
    spellings: dict[Value, str] = {}
    for text, value in zip(map(str, cells), values, strict=True):
        if isinstance(value, float) and not value.is_integer():
            other = spellings.setdefault(value, text)
            if other != text and other.rstrip("0") == text.rstrip("0"):
                return [
                    f"Column {name!r} has both {other!r} and {text!r}, which are one number. "
                    "If they are labels, put a letter before each."
                ]
    return []


def _near_misses(name: str, cells: Sequence[Cell]) -> list[str]:
    filled = [cell for cell in cells if not _is_missing(cell)]
    words = [cell for cell in filled if not is_number(cell)]
    if filled and not words:
        return [f"Column {name!r} mixes decimal points and commas, so it is kept as text."]
    if 2 * len(words) < len(filled):
        return [f"Column {name!r} is kept as text, because {words[0]!r} is not a number."]
    if gap := next((cell for cell in cells if cell in ("NA", "NaN", "nan", "NULL")), None):
        return [f"In column {name!r}, {gap!r} counts as a value. If it is missing, empty the cell."]
    spellings: dict[str, str] = {}
    for word in map(str, words):
        if spellings.setdefault(word.casefold(), word) != word:
            other = spellings[word.casefold()]
            return [
                f"Column {name!r} has both {other!r} and {word!r}, which differ only in letter "
                "case and count as two values."
            ]
    return []
