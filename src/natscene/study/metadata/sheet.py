"""Find the table in a CSV file or a workbook."""

import csv
import datetime
import io
import json
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from natscene.core.errors import InputError
from natscene.io.formats import is_image_name
from natscene.study.metadata.numbers import Cell, Value, is_number, typed_columns

if TYPE_CHECKING:
    import pandas

Row = tuple[int, list[Cell]]
"""A line's number and its cells."""

_FILE_HEADING = re.compile(
    r"(file|image|img|photo|picture|stimulus|rel|relative)?[ _.-]?(file)?[ _.-]?(name|path|id)?s?",
    re.IGNORECASE,
)
_HEADER_WITHIN = 50


@dataclass(frozen=True)
class Metadata:
    """A sheet's columns by heading, as ``values`` and as the ``texts`` that may name files."""

    values: dict[str, list[Value]]
    texts: dict[str, list[str]]
    notes: list[str]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Metadata:
        return cls(**json.loads(text))


def read_metadata(source: "str | os.PathLike[str] | pandas.DataFrame") -> Metadata:
    """Read a CSV file (UTF-8; comma, semicolon, tab or bar), an xlsx workbook or a DataFrame."""
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source)
    path = Path(source)
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            return _from_rows(max(_worksheets(path), key=_promise))
        return _from_text(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8' or as .xlsx") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def heads_file_names(heading: Cell) -> bool:
    """Whether a heading is one of the usual ones for a column of file names."""
    return len(str(heading)) > 1 and bool(_FILE_HEADING.fullmatch(str(heading)))


def _from_frame(frame: "pandas.DataFrame") -> Metadata:
    if not hasattr(frame, "reset_index"):
        raise InputError(f"metadata is a file's path or a DataFrame, not {type(frame).__name__}")
    if frame.index.name is not None or frame.index.inferred_type == "string":
        frame = frame.reset_index()
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    header, *body = _rows([frame.columns, *cells])
    return _from_table(header, body)


def _worksheets(path: Path) -> list[list[Row]]:
    import openpyxl

    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except zipfile.BadZipFile, KeyError:
            raise InputError("not an xlsx workbook, or a damaged one") from None
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs record a wrong extent.
        return [_rows(sheet.iter_rows(values_only=True)) for sheet in book.worksheets]


def _from_text(text: str) -> Metadata:
    splits = {
        separator: _rows(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
        for separator in "\t;|,"
    }
    separator = max(splits, key=lambda candidate: _promise(splits[candidate]))
    rows = splits[separator]
    width = len(rows[_header_index(rows)][1])
    for line, cells in rows[_header_index(rows) :]:
        if any(cells[width:]):
            raise InputError(
                f"line {line} has more cells than the header; a value that holds "
                f"{separator!r} needs quotes"
            )
        if any("\n" in str(cell) and str(cell).count(separator) >= width for cell in cells):
            raise InputError(f"a quotation mark on line {line} is never closed")
    return _from_rows(rows, separator)


def _rows(records: Iterable[Iterable[Any]]) -> list[Row]:
    rows = ((line, [_cell(value) for value in row]) for line, row in enumerate(records, 1))
    return [row for row in rows if _filled(row[1])]


def _cell(value: Any) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())


def _filled(cells: list[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell != ""]


def _promise(rows: list[Row]) -> tuple[bool, int]:
    """How much a way of splitting a file, or a worksheet, looks like a table of files."""
    wide = [cells for _, cells in rows if len(_filled(cells)) > 1]
    return any(any(map(heads_file_names, cells)) for cells in wide[:_HEADER_WITHIN]), len(wide)


def _header_index(rows: list[Row]) -> int:
    """The header is above the first file name, and is more like one than any title is."""
    scores = []
    for index, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
        filled = _filled(cells)
        if any(is_image_name(str(cell)) for cell in filled):
            break
        if len(cells) > 1 and (len(filled) > 1 or cells[0] == ""):
            named = any(map(heads_file_names, filled))
            words = sum(not is_number(cell) for cell in filled)
            scores.append((named, words, index if named else -index, index))
    if not scores:
        raise InputError("found no header row with two or more columns above the file names")
    return max(scores)[-1]


def _from_rows(rows: list[Row], separator: str = ",") -> Metadata:
    start = _header_index(rows)
    body = [row for row in rows[start + 1 :] if row[1] != rows[start][1]]
    return _from_table(rows[start], body, separator)


def _from_table(header: Row, body: list[Row], separator: str = ",") -> Metadata:
    if not body:
        raise InputError("the metadata has a header but no rows")
    columns: dict[str, list[Cell]] = {}
    for index in range(max(len(cells) for _, cells in (header, *body))):
        heading, *cells = (row[index] if index < len(row) else "" for _, row in (header, *body))
        if heading != "" or _filled(cells):
            name = " ".join(str(heading).split()) or f"column_{index + 1}"
            columns[f"{name}_{index + 1}" if name in columns else name] = cells
    values, notes = typed_columns(columns, separator=separator)
    return Metadata(values, {name: list(map(str, cells)) for name, cells in columns.items()}, notes)
