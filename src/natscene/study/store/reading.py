"""The readers' side of study.sqlite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from natscene.core.errors import InputError
from natscene.study.store import schema
from natscene.study.store.records import DETAIL_COLUMNS, MEASURED_COLUMNS, Details
from natscene.study.store.writing import read_facts

_LISTED = "FROM listing JOIN images USING (source)"
_ROWS = f"""
SELECT id, path, frame, "group", {", ".join(MEASURED_COLUMNS)} {_LISTED} ORDER BY position, "index"
"""
_DETAILS = f"""
SELECT {", ".join(DETAIL_COLUMNS)} FROM images LEFT JOIN details ON image = id WHERE id = ?
"""
_FACTS = {"settings", "versions", "root", "notes", "metadata", "finished", "id"}
_LOG_POISSON = 4 + MEASURED_COLUMNS.index("log_poisson")


class Stored:
    """A store on disk, opened for each use, or a temporary one that lives as long as this does."""

    def __init__(self, place: Path | sqlite3.Connection) -> None:
        self._place = place
        self.path = place if isinstance(place, Path) else None

    def contents(self) -> tuple[dict[str, Any], list[int], list[tuple[Any, ...]]]:
        """The study's facts, and the id and row of each image, all from one moment."""
        ids, rows = [], []
        with self._opened() as database, database:
            database.execute("BEGIN")
            for row in database.execute(_ROWS):
                ids.append(row[0])
                rows.append(
                    (*row[1:_LOG_POISSON], bool(row[_LOG_POISSON]), *row[_LOG_POISSON + 1 :])
                )
            facts = read_facts(database)
            if facts and (lost := _FACTS - facts.keys()):
                raise sqlite3.DataError(f"it has no {min(lost)}")
            return facts, ids, rows

    def details(self, ids: Sequence[int], study_id: str) -> Iterator[Details | None]:
        with self._opened() as database:
            is_same = read_facts(database).get("id") == study_id
            for image in ids:
                found = database.execute(_DETAILS, (image,)).fetchall()
                if not (found and is_same):
                    raise InputError(f"a later run has changed {self.path}; open the study again")
                try:
                    yield Details.unpacked(found[0]) if any(found[0]) else None
                except ValueError as error:
                    raise sqlite3.DataError(error) from error

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with schema.naming_faults(self.path):
            if isinstance(self._place, Path):
                with closing(schema.open_existing(self._place)) as database:
                    yield database
            else:
                yield self._place

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._place, Path):
            return Stored, (self._place,)
        return _from_bytes, (self._place.serialize(),)

    def __del__(self) -> None:
        if isinstance(self._place, sqlite3.Connection):
            self._place.close()


def _from_bytes(data: bytes) -> Stored:
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.deserialize(data)
    return Stored(database)
