"""Writing results: whole or not at all, and never over a file that natscene did not write.

Each folder written to holds a hidden ledger with the digest of every file put there. A file is
natscene's own only while it still matches, so a table that a user has edited is safe too.
"""

import csv
import hashlib
import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote_to_bytes

from natscene.core.errors import InputError
from natscene.core.text import printable

if TYPE_CHECKING:
    from pandas import DataFrame

LEDGER = ".natscene"
AnyPath = str | os.PathLike[str]

_RESULT, _IMAGE = "result", "image"
_DIGITS = 32
_FORMULA_STARTS = ("=", "+", "-", "@")


class Draft(NamedTuple):
    """A finished file at ``path``, which is to become ``name``."""

    path: Path
    name: str
    digest: str
    size: int
    analysable: bool

    @property
    def entry(self) -> str:
        """The line break leads, so that an entry cut short by a full disk spoils no other."""
        kind = _IMAGE if self.analysable else _RESULT
        return f"{_signature(self.name, self.digest)}{self.size} {kind}"


def check_writable(
    paths: Iterable[AnyPath], *, inputs: Iterable[AnyPath] = (), analysable: bool = False
) -> None:
    """Refuse, before any work, if a path is one of ``inputs`` or holds someone else's file.

    An image to analyse, such as a stimulus, gives way only to one that is ``analysable`` too.
    """
    existing = [Path(path) for path in paths if os.path.lexists(path)]
    protected = {os.path.realpath(path) for path in inputs} if existing else set()
    ledgers = {folder: _ledger(folder) for folder in {path.parent for path in existing}}
    for path in existing:
        if os.path.realpath(path) in protected:
            raise InputError(f"{path} is an input and would be overwritten; choose another place")
        signature = _signature(path.name, _digest(path)) if path.is_file() else None
        if signature is None or signature not in (ledger := ledgers[path.parent]):
            raise InputError(
                f"{path} exists, and natscene did not write it or it has been edited since; "
                "move it, or choose another place"
            )
        if not analysable and f"{signature}{path.stat().st_size} {_IMAGE}" in ledger:
            raise InputError(f"{path} is a stimulus or a sample image; choose another place")


def make_folder(folder: AnyPath) -> Path:
    """Create ``folder`` if need be."""
    folder = Path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{folder} is a file, where a folder for the results is needed") from None
    return folder


@contextmanager
def replacing(path: AnyPath, *, analysable: bool = False) -> Iterator[Path]:
    """A hidden path with the same suffix to write to; it becomes ``path`` if all goes well.

    Searches of folders pass over the file, unless it is ``analysable``, as a stimulus is.
    """
    path = Path(path)
    draft = make_folder(path.parent) / f".natscene-{os.urandom(8).hex()}{path.suffix}"
    try:
        yield draft
        size = draft.stat().st_size
        move_in(path.parent, [Draft(draft, path.name, _digest(draft), size, analysable)])
    finally:
        draft.unlink(missing_ok=True)


def write_draft(
    staging: Path, name: str, content: bytes | memoryview, *, analysable: bool = False
) -> Draft:
    """Write a file in a folder that no one else sees."""
    with (path := staging / name).open("wb") as file:
        size = file.write(content)
    return Draft(path, name, hashlib.sha256(content).hexdigest()[:_DIGITS], size, analysable)


def move_in(folder: Path, drafts: Sequence[Draft]) -> None:
    """Put ``drafts``, which are on the same disk, in ``folder`` in turn, as `replacing` does."""
    places = {folder / draft.name: draft for draft in drafts}
    taken = {path: draft for path, draft in places.items() if os.path.lexists(path)}
    changed = (p for p, new in taken.items() if not (p.is_file() and _digest(p) == new.digest))
    check_writable(changed, analysable=any(draft.analysable for draft in drafts))
    known = _ledger(folder) if taken else ""
    # The ledger comes first, so that a kill between the two steps disowns nothing.
    if entries := "".join(draft.entry for draft in drafts if draft.entry not in known):
        with (folder / LEDGER).open("ab") as ledger:
            ledger.write(entries.encode())
    for path, draft in places.items():
        draft.path.replace(path)


def write_file(path: AnyPath, content: str | bytes, *, analysable: bool = False) -> Path:
    """Write bytes, or text as UTF-8."""
    with replacing(path, analysable=analysable) as draft:
        draft.write_bytes(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )
    return Path(path)


def write_csv(path: AnyPath, header: Sequence[object], rows: Iterable[Sequence[object]]) -> Path:
    """Write a table whose numbers read back exactly and whose text no spreadsheet will run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return write_file(path, text.getvalue())


def frame_rows(table: "DataFrame") -> Iterator[Sequence[object]]:
    """The rows of a pandas table for `write_csv`, with None where a value is missing."""
    return table.astype(object).where(table.notna(), None).itertuples(index=False, name=None)


def results_in(folder: AnyPath) -> set[tuple[str, int]]:
    """The name and size of each figure, table and report that was written to ``folder``."""
    entries = (line.split() for line in _ledger(folder).splitlines())
    return {
        (os.fsdecode(unquote_to_bytes(entry[0])), int(entry[2]))
        for entry in entries
        if entry[3:] == [_RESULT] and entry[2].isdecimal()
    }


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else float.__repr__(value)
    if value is None:
        return ""
    text = printable(value)
    if not isinstance(value, str):
        return text
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
    return ";".join(
        f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part
        for part in text.split(";")
    )


def _ledger(folder: AnyPath) -> str:
    ledger = Path(folder, LEDGER)
    return ledger.read_text("latin-1") if os.access(ledger, os.R_OK) and ledger.is_file() else ""


def _signature(name: str, digest: str) -> str:
    return f"\n{quote(os.fsencode(name))} {digest} "


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
