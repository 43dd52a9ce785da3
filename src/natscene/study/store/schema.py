"""The format of study.sqlite, as docs/store.md describes it, and opening such a file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from natscene.core.errors import InputError
from natscene.study.store.records import (
    DETAIL_COLUMNS,
    MEASURED_COLUMNS,
    TEXT_COLUMNS,
    WHOLE_COLUMNS,
)

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"NScn")
_WAIT_SECONDS = 60


def _declared(column: str) -> str:
    is_whole = column in (*WHOLE_COLUMNS, "log_poisson")
    return f"{column} {'TEXT' if column in TEXT_COLUMNS else 'INTEGER' if is_whole else 'REAL'}"


_TABLES = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE study (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE sources (
    id INTEGER PRIMARY KEY, file BLOB, member BLOB, stamp TEXT, sample INTEGER, next_index INTEGER
);
CREATE TABLE listing (
    position INTEGER PRIMARY KEY,
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    path TEXT NOT NULL,
    "group" TEXT NOT NULL
);
CREATE INDEX listing_by_source ON listing (source);
CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    "index" INTEGER NOT NULL,
    retry INTEGER NOT NULL,
    {", ".join(map(_declared, ("frame", *MEASURED_COLUMNS)))},
    UNIQUE (source, "index")
);
CREATE TABLE details (
    image INTEGER PRIMARY KEY REFERENCES images ON DELETE CASCADE,
    {", ".join(f"{column} BLOB" for column in DETAIL_COLUMNS)}
);
COMMIT;
"""


def create(path: Path | None) -> sqlite3.Connection:
    """The store at ``path``, made if need be; for None, one that vanishes when it is closed."""
    # SQLite moves a nameless database out of memory as it grows, into a file that has no name.
    database = sqlite3.connect(path or "", timeout=_WAIT_SECONDS, check_same_thread=False)
    with _closed_on_error(database):
        if _is_blank(database):
            database.executescript(_TABLES)
        _check_format(database, path)
        database.execute("PRAGMA foreign_keys = ON")
    return database


def open_existing(path: Path) -> sqlite3.Connection:
    # Not read-only: after a kill, whoever comes first rolls back the unfinished transaction.
    database = sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=_WAIT_SECONDS, uri=True)
    with _closed_on_error(database):
        _check_format(database, path)
    return database


@contextmanager
def naming_faults(path: Path | None) -> Iterator[None]:
    """Turn SQLite's errors into those of a bad file or a failing disk."""
    name = path or "the study's temporary store"
    try:
        yield
    except sqlite3.OperationalError as error:
        is_full = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR"))
        advice = "; if the disk is full, make room and run again to resume" if is_full else ""
        raise OSError(f"{name}: {error}{advice}") from error
    except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
        raise InputError(f"{name} is damaged, or is not a natscene study: {error}") from error


@contextmanager
def _closed_on_error(database: sqlite3.Connection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        database.close()
        raise


def _is_blank(database: sqlite3.Connection) -> bool:
    return not database.execute("PRAGMA page_count").fetchone()[0]


def _check_format(database: sqlite3.Connection, path: Path | None) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} is not a natscene study")
    version = database.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, which is newer than the version "
            f"{FORMAT_VERSION} that this natscene knows; upgrade natscene"
        )
    if version < 1:
        raise InputError(f"{path} is damaged: there is no format version {version}")
