"""The name, group and place in the table of each file and array."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from natscene.core.errors import InputError
from natscene.core.text import counted, listed, printable
from natscene.io.options import ReadOptions
from natscene.study.outputs import AnyPath
from natscene.study.sources.arrays import Array, Stack, is_array, split_batches
from natscene.study.sources.search import File, Search

Sources = Any
"""A path, folder, glob, zip, array or `Image`; an iterable of those; or a mapping of groups."""

UNGROUPED = "."


@dataclass(slots=True)
class Source:
    """One file or array. ``name`` is the file's path from the inputs' common root."""

    name: str
    group: str
    content: File | Array


@dataclass(slots=True)
class Listing:
    """Files in the order of their names, then arrays as they come; those can be taken only once."""

    files: list[Source]
    arrays: Iterable[Source]
    root: Path | None
    notes: list[str]
    total: int | None
    """How many sources there are, if that is known."""

    def __iter__(self) -> Iterator[Source]:
        return itertools.chain(self.files, self.arrays)

    @property
    def paths(self) -> set[str]:
        """The files on disk, which nothing may overwrite."""
        return {s.content.path for s in self.files if isinstance(s.content, File)}


def list_sources(
    sources: Sources,
    *,
    reading: ReadOptions | None = None,
    channel_axis: int | None = None,
    every: int = 1,
    exclude: AnyPath | None = None,
) -> Listing:
    """Find the files of ``sources``, without entering the folder ``exclude`` from above.

    ``every`` thins the stacks that are in memory; a file's frames are known only to its reader.
    """
    if isinstance(sources, Listing):
        return sources
    if not (
        channel_axis is None or (isinstance(channel_axis, Integral) and -3 <= channel_axis <= 3)
    ):
        raise InputError(f"channel_axis must be an axis, such as -1 or 1, not {channel_axis!r}")
    search = Search((reading or ReadOptions()).max_pixels)
    search.exclude = None if exclude is None else os.path.realpath(exclude)
    found: dict[tuple[str, str | None], File] = {}
    streams: list[tuple[str | None, Iterable[Any]]] = []
    empty: list[str] = []
    for group, given in _groups(sources):
        paths, arrays = _separate(given)
        by_path = {path: search.find(path) for path in paths}
        files = [file for files in by_path.values() for file in files]
        empty += [path for path, files in by_path.items() if not files]
        if not arrays:
            _require_some(by_path, group, search)
        found |= {(file.location, group): file for file in files}
        streams += [(group, arrays)] if arrays else []
    # Paths on different drives have no common root, and keep their whole names.
    is_rooted = len({root.anchor for root in search.roots}) == 1
    root = Path(os.path.commonpath(search.roots)) if is_rooted else None
    named = _named(found, root)
    in_memory: Iterable[Source] = _array_sources(streams, channel_axis, every)
    total = None
    if all(isinstance(stream, list) for _, stream in streams):
        in_memory = list(in_memory)
        total = len(named) + len(in_memory)
    return Listing(named, in_memory, root, _notes(search, empty, root), total)


def _groups(sources: Sources) -> list[tuple[str | None, Any]]:
    if not isinstance(sources, Mapping):
        return [(None, sources)]
    if not sources:
        raise InputError("no images were given: the mapping of groups is empty")
    return [(printable(key), given) for key, given in sources.items()]


def _is_path(item: object) -> bool:
    return isinstance(item, (str, bytes)) or hasattr(item, "__fspath__")


def _separate(given: Any) -> tuple[list[str], Iterable[Any]]:
    """The paths, and the rest: a list, or an iterator if that may be too long to hold."""
    if not isinstance(given, (list, tuple)):
        if _is_path(given):
            return [os.fsdecode(given)], []
        if is_array(given):
            return [], [Stack(given)] if given.shape[0] else []
        if not isinstance(given, Iterable) or isinstance(given, Mapping):
            raise InputError(f"expected paths or arrays, not {type(given).__name__}")
        rest = iter(given)
        head = list(itertools.islice(rest, 1))
        given = itertools.chain(head, rest)
        if head and not _is_path(head[0]):
            return [], given
    paths, others = [], []
    for item in _flattened(given):
        if _is_path(item):
            paths.append(os.fsdecode(item))
        else:
            others.append(item)
    return paths, others


def _flattened(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if isinstance(item, (list, tuple)):
            yield from _flattened(item)
        else:
            yield item


def _require_some(by_path: dict[str, list[File]], group: str | None, search: Search) -> None:
    """Refuse a set in which there is nothing even to try."""
    within = _within(group)
    if not by_path:
        raise InputError(f"no images were given{within}")
    files = [file for files in by_path.values() for file in files]
    if not files:
        others = f", only {counted(len(search.others), 'other file')}" if search.others else ""
        raise InputError(f"no images found{within} in {listed(map(printable, by_path))}{others}")
    if all(file.error and not os.path.lexists(file.path) for file in files):
        given = next(path for path, files in by_path.items() if files)
        raise InputError(f"{printable(given)}: {files[0].error}")


def _within(group: str | None) -> str:
    return "" if group is None else f" for the group {group!r}"


def _named(found: dict[tuple[str, str | None], File], root: Path | None) -> list[Source]:
    sources = []
    for (location, group), file in found.items():
        name = _relative(location, root)
        sources.append(Source(name, group or name.rpartition("/")[0] or UNGROUPED, file))
    return sorted(sources, key=lambda source: source.name)


def _relative(location: str, root: Path | None) -> str:
    below = location.removeprefix(str(root or "")).lstrip(os.sep) or Path(location).name
    return printable(below.replace(os.sep, "/"))


def _array_sources(
    streams: Sequence[tuple[str | None, Iterable[Any]]], channel_axis: int | None, every: int
) -> Iterator[Source]:
    for group, stream in streams:
        prefix = "" if group is None else f"{group}/"
        lent, index = not isinstance(stream, list), None
        items = _flattened(stream) if lent else stream  # A list is flat already.
        arrays = split_batches(items, channel_axis, every, lent=lent)
        for index, array in enumerate(arrays):
            if array:
                yield Source(f"{prefix}array_{index:06}", group or UNGROUPED, array)
        if index is None:
            raise InputError(f"no images were given{_within(group)}: the batches are empty")


def _notes(search: Search, empty: list[str], root: Path | None) -> list[str]:
    notes = [f"No images found in {listed(map(printable, empty))}."] if empty else []
    if search.others:
        count = len(search.others)
        names = listed(sorted(_relative(other, root) for other in search.others))
        kind = "is not an image" if count == 1 else "are not images"
        notes.append(f"Skipped {counted(count, 'file')} that {kind}: {names}.")
    return notes
