"""The readers' side of study.sqlite."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from natscene.core.errors import InputError
from natscene.core.threads import strips
from natscene.study.store import schema
from natscene.study.store.records import DETAIL_COLUMNS, MEASURED_COLUMNS, Details
from natscene.study.store.writing import read_facts

_LISTED = "FROM listing JOIN images USING (source)"
_ROWS = f"""
SELECT id, path, frame, "group", {", ".join(MEASURED_COLUMNS)} {_LISTED} ORDER BY position, "index"
"""
_DETAILS = "SELECT id, {} FROM images LEFT JOIN details ON image = id WHERE id IN ({})"
_BATCH = 128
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
        for _, batch in self.packed(ids, study_id, DETAIL_COLUMNS):
            with self._naming_damage():
                for row in batch:
                    packed = dict(zip(DETAIL_COLUMNS, row, strict=True))
                    yield Details.unpacked(packed) if any(row) else None

    def stacks(
        self, ids: Sequence[int], study_id: str, names: Sequence[str]
    ) -> Iterator[tuple[np.ndarray, Details]]:
        for start, batch in self.packed(ids, study_id, names):
            alike = defaultdict(list)
            for at, row in enumerate(batch):
                alike[tuple([data and len(data) for data in row])].append(at)
            for rows in alike.values():
                columns = zip(names, zip(*(batch[at] for at in rows), strict=True), strict=True)
                with self._naming_damage():
                    joined = {name: each[0] and b"".join(each) for name, each in columns}
                    yield start + np.array(rows), Details.unpacked(joined, (len(rows),))

    def packed(
        self, ids: Sequence[int], study_id: str, names: Sequence[str]
    ) -> Iterator[tuple[int, list[tuple[Any, ...]]]]:
        """The stored bytes in batches, each with the position of its first row."""
        with self._opened() as database:
            is_same = read_facts(database).get("id") == study_id
            for strip in strips(len(ids), _BATCH):
                wanted = ids[strip]
                query = _DETAILS.format(", ".join(names), ", ".join("?" * len(wanted)))
                found = {row[0]: row[1:] for row in database.execute(query, wanted)}
                if not is_same or len(found) < len(set(wanted)):
                    raise InputError(f"a later run has changed {self.path}; open the study again")
                yield strip.start, [found[image] for image in wanted]

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        with schema.naming_faults(self.path):
            try:
                yield
            except (ValueError, TypeError, IndexError) as error:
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
