"""Which file a name in a spreadsheet means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Parts = tuple[str, ...]

_MOST_SPELLINGS = 8


class Match(NamedTuple):
    """The files that a name fits best (two if it is ambiguous), and how many parts agree."""

    files: list[str]
    depth: int = 0
    unexplained: int = 0
    """Leading folders of the name that the file's path does not have."""


class FileIndex:
    """Files by every ending of their paths, with and without the suffix, in any letter case."""

    def __init__(self, paths: Iterable[str], root: str) -> None:
        self._root = _folded(_split(root))
        self._parts = {path: _split(path) for path in paths}
        self._by_ending: dict[Parts, list[str]] = defaultdict(list)
        self._by_path: dict[Parts, list[str]] = defaultdict(list)
        for path, parts in self._parts.items():
            *folders, name = _folded(parts)
            for last in {name, name.rpartition(".")[0] or name}:
                for start in range(len(parts)):
                    self._by_ending[(*folders[start:], last)].append(path)
                self._by_path[(*folders, last)].append(path)

    def find_all(self, names: Sequence[str]) -> list[Match]:
        """A name may start with other folders than the root, as on another computer.

        But once some names do start with the root, the rest mean files outside the study.
        """
        matches = [self._find(_split(name)) for name in names]
        in_root = [bool(m.files) and m.depth > len(self._parts[m.files[0]]) for m in matches]
        if not any(in_root):
            return matches
        return [
            match if inside or not match.unexplained else Match([])
            for match, inside in zip(matches, in_root, strict=True)
        ]

    def _find(self, parts: Parts) -> Match:
        folded = _folded(parts)
        for depth in range(len(parts), 0, -1):
            as_ending = self._by_ending.get(folded) if depth == len(parts) else None
            if fitting := self._by_path.get(folded[-depth:], as_ending):
                if len(fitting) > _MOST_SPELLINGS:
                    return Match(fitting[:2])
                exact = [path for path in fitting if self._parts[path][-depth:] == parts[-depth:]]
                depth += self._shared_with_root(folded[:-depth])
                return Match((exact or fitting)[:2], depth, len(parts) - depth)
        return Match([])

    def _shared_with_root(self, folders: Parts) -> int:
        agreeing = [a == b for a, b in zip(folders[::-1], self._root[::-1], strict=False)]
        return [*agreeing, False].index(False)


def _split(path: str) -> Parts:
    """A zip counts as the folder that it unpacks to."""
    parts = re.split(r"[\\/]+", unicodedata.normalize("NFC", path))
    return tuple(re.sub(r"(?i)\.zip$", "", part) for part in parts if part not in ("", "."))


def _folded(parts: Parts) -> Parts:
    return tuple(part.casefold() for part in parts)
