"""A run's side of study.sqlite: what is left to do, and saving what is done."""

import itertools
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from natscene.core.errors import InputError
from natscene.core.text import printable
from natscene.study.running.tasks import Answer, Done, Part
from natscene.study.sources import Source
from natscene.study.sources.search import File
from natscene.study.store import schema
from natscene.study.store.records import DETAIL_COLUMNS, MEASURED_COLUMNS, Record

_LOCK_NAME = ".natscene-lock"
_COMMIT_SECONDS = 1.0
_SAMPLE_BYTES = 1 << 14
_ADD_IMAGE = f"INSERT INTO images VALUES (NULL, ?, ?, ?, ?{', ?' * len(MEASURED_COLUMNS)})"
_ADD_DETAILS = f"INSERT INTO details VALUES (?{', ?' * len(DETAIL_COLUMNS)})"
_KNOWN = """
SELECT file, member, id, stamp, sample, coalesce(
    (SELECT min("index") FROM images WHERE source = sources.id AND retry), next_index
) FROM sources
"""
_LISTED_FILES = """
SELECT file, member FROM listing JOIN images USING (source) JOIN sources ON source = sources.id
WHERE file IS NOT NULL
"""

Key = tuple[bytes, bytes | None]


@dataclass(frozen=True, slots=True)
class _Known:
    id: int
    stamp: str
    sample: int | None
    start: int | None


class Store:
    """Every change is part of a transaction, so a kill leaves the last committed state."""

    def __init__(self, database: sqlite3.Connection, path: Path | None) -> None:
        self.database, self._path = database, path
        self._ids: dict[Key, int] = {}
        self._committed = time.monotonic()

    def describe(self, **facts: Any) -> None:
        """Record facts about the whole study."""
        rows = [(key, json.dumps(value)) for key, value in facts.items()]
        self.database.executemany("INSERT OR REPLACE INTO study VALUES (?, ?)", rows)

    def adopt(self, settings: dict[str, Any]) -> list[str]:
        """Take these settings, unless there are results from others. Gives notes on the change."""
        facts = read_facts(self.database)
        earlier, notes = facts.get("settings", settings), []
        if self.database.execute("SELECT 1 FROM images WHERE error = ''").fetchone():
            _check_same(earlier, settings)
            if earlier != settings:  # Only the patch release differs, and it may correct numbers.
                kept = self._copy_into(f"before-{settings['natscene']}")
                self.database.execute("UPDATE images SET retry = 1")
                notes = [
                    f"The files are measured again. The study as natscene {earlier['natscene']} "
                    f"left it is kept in the folder {kept}."
                ]
        elif earlier != settings:
            self.database.execute("DELETE FROM sources")
        self.describe(settings=settings, id=facts.get("id", os.urandom(8).hex()))
        return notes

    def has_arrays(self) -> bool:
        """Whether there are results that no file could give again."""
        query = "SELECT 1 FROM sources JOIN images ON source = sources.id WHERE file IS NULL"
        return bool(self.database.execute(f"{query} AND error = ''").fetchone())

    def count_left_out(self, sources: list[Source]) -> int:
        """How many of the table's images come from files other than ``sources``."""
        kept = {_key(_file_of(source)) for source in sources}
        return sum(key not in kept for key in self.database.execute(_LISTED_FILES))

    def plan(self, sources: list[Source]) -> list[Part]:
        """Make ``sources`` the study's files, and give the parts of them that are not yet done."""
        self.database.execute("DELETE FROM listing")
        self.database.execute("DELETE FROM sources WHERE file IS NULL")
        known = {row[:2]: _Known(*row[2:]) for row in self.database.execute(_KNOWN).fetchall()}
        parts = []
        for source in sources:
            key = _key(file := _file_of(source))
            if key not in self._ids:
                self._ids[key], start = self._enrol(file, known.pop(key, None))
                parts += [] if start is None else [Part(source, start)]
            self._list(self._ids[key], source)
        # A file that is only left out this time keeps its results, unseen, for the next.
        gone = [(entry.id,) for (file, _), entry in known.items() if not os.path.lexists(file)]
        self.database.executemany("DELETE FROM sources WHERE id = ?", gone)
        return parts

    def begin(self, part: Part) -> Part:
        """Sample a file before a worker reads it, so that any later change shows."""
        file = _file_of(part.source)
        values = _sample(file), self._ids[_key(file)]
        self.database.execute("UPDATE sources SET sample = ? WHERE id = ?", values)
        return part

    def save(self, source: Source, done: Done) -> None:
        if isinstance(source.content, File):
            source_id = self._ids[_key(source.content)]
        else:
            source_id = self._insert("INSERT INTO sources (next_index) VALUES (?)", (0,))
            self._list(source_id, source)
        for answer in done.answers:
            self._add(source_id, answer)
        values = done.next_index, source_id
        self.database.execute("UPDATE sources SET next_index = ? WHERE id = ?", values)
        if time.monotonic() > self._committed + _COMMIT_SECONDS:
            self.commit()

    def last_id(self) -> int:
        """Ids only grow, so every image saved from now on has a larger one."""
        return self.database.execute("SELECT coalesce(max(id), 0) FROM images").fetchone()[0]

    def commit(self) -> None:
        self.database.commit()
        self._committed = time.monotonic()

    def _copy_into(self, stem: str) -> str:
        """Copy the study into a new folder beside it, and give that folder's name."""
        assert self._path is not None  # A temporary store has no earlier results.
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(name for name in names if not os.path.lexists(self._path.with_name(name)))
        self._path.with_name(name).mkdir()
        with closing(sqlite3.connect(self._path.with_name(name) / self._path.name)) as copy:
            self.database.backup(copy)
        return name

    def _enrol(self, file: File, known: _Known | None) -> tuple[int, int | None]:
        """The file's id, and the index at which its work starts, if any is left."""
        if known and _is_unchanged(file, known):
            if known.start is not None:
                redone = 'DELETE FROM images WHERE source = ? AND "index" >= ?'
                self.database.execute(redone, (known.id, known.start))
            if known.start is not None or known.stamp != file.stamp:
                noted = "UPDATE sources SET stamp = ?, next_index = ? WHERE id = ?"
                self.database.execute(noted, (file.stamp, known.start, known.id))
            return known.id, known.start
        if known:
            self.database.execute("DELETE FROM sources WHERE id = ?", (known.id,))
        added = "INSERT INTO sources (file, member, stamp, next_index) VALUES (?, ?, ?, 0)"
        return self._insert(added, (*_key(file), file.stamp)), 0

    def _list(self, source_id: int, source: Source) -> None:
        values = source_id, source.name, source.group
        self.database.execute("INSERT INTO listing VALUES (NULL, ?, ?, ?)", values)

    def _add(self, source_id: int, answer: Answer) -> None:
        record = answer.value or Record.of({"error": printable(answer.error)})
        place = source_id, answer.index, answer.unread, answer.frame
        image_id = self._insert(_ADD_IMAGE, (*place, *record.row))
        if record.details:
            self.database.execute(_ADD_DETAILS, (image_id, *record.details))

    def _insert(self, statement: str, values: tuple[Any, ...]) -> int:
        return self.database.execute(statement, values).lastrowid or 0


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """The store for one run, and for no other meanwhile. A temporary store is left open."""
    with schema.naming_faults(path), nullcontext() if path is None else _locked(path.parent):
        database = schema.create(path)
        with nullcontext() if path is None else closing(database):
            yield Store(database, path)


def read_facts(database: sqlite3.Connection) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in database.execute("SELECT * FROM study")}


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """SQLite's lock on an empty file: it works on every system, and ends with its process."""
    with closing(sqlite3.connect(folder / _LOCK_NAME, timeout=0.2)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise InputError(f"another run is using {folder}; wait for it to end") from error
        yield


def _deciding(settings: dict[str, Any]) -> dict[str, Any]:
    """A patch release only corrects, so it may take over the study of another."""
    return settings | {"natscene": settings["natscene"].split(".")[:2]}


def _check_same(earlier: dict[str, Any], now: dict[str, Any]) -> None:
    before, after = _deciding(earlier), _deciding(now)
    if before == after:
        return
    changes = [
        f"{name} was {earlier.get(name)!r} and is now {now.get(name)!r}"
        for name in earlier | now
        if before.get(name) != after.get(name)
    ]
    raise InputError(
        f"the folder holds a study made with other settings ({'; '.join(changes)}); "
        "use those settings, or another folder"
    )


def _file_of(source: Source) -> File:
    assert isinstance(source.content, File)
    return source.content


def _key(file: File) -> Key:
    return os.fsencode(file.path), None if file.member is None else file.member.encode()


def _is_unchanged(file: File, known: _Known) -> bool:
    """A new link or owner changes a stamp too; so does a swap that keeps size and time."""
    if file.stamp == known.stamp:
        return True
    looks_alike = file.stamp.split()[:2] == known.stamp.split()[:2]
    return looks_alike and known.sample is not None and known.sample == _sample(file)


def _sample(file: File) -> int | None:
    """A checksum of a file's start, middle and end."""
    if file.error or file.member is not None:
        return None
    checksum = 0
    try:
        with open(file.path, "rb", buffering=0) as stream:  # noqa: PTH123
            for halves in range(3):
                stream.seek(max(0, file.size - _SAMPLE_BYTES) * halves // 2)
                checksum = zlib.crc32(stream.read(_SAMPLE_BYTES), checksum)
    except OSError:
        return None  # The worker will say why.
    return checksum
