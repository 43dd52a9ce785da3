"""Finding the image files that paths, folders, globs and zips stand for."""

import errno
import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from natscene.core.errors import InputError
from natscene.io.formats import is_image_name
from natscene.study.outputs import AnyPath, results_in
from natscene.study.sources import archives

STORE_NAME = "study.sqlite"
_WILDCARD = re.compile(r"[*?\[]")

Entry = os.DirEntry[str]
Seen = set[str]


@dataclass(frozen=True, slots=True)
class File:
    """A file, or a member of the zip at ``path``. With an ``error``, it cannot be read."""

    path: str
    member: str | None = None
    size: int = 0
    stamp: str = ""
    """Changes whenever the content may have."""
    error: str | None = None

    @property
    def location(self) -> str:
        return self.path if self.member is None else f"{self.path}{os.sep}{self.member}"


@dataclass
class Search:
    """A search over any number of paths, which remembers what it passed over."""

    max_pixels: float
    exclude: str | None = None
    """The real path of a folder that is not entered from above."""
    roots: list[Path] = field(default_factory=list)
    """For each path, the folder or zip that holds all it stands for."""
    others: set[str] = field(default_factory=set)
    """Files that are not images."""

    def find(self, given: str) -> list[File]:
        """The files for one path as a user gave it. A name that exists is never a pattern."""
        path = _absolute(given)
        if path.is_dir():
            self.roots.append(path)
            return list(self._walk(path, set()))
        if not os.path.lexists(path) and _WILDCARD.search(given):
            return self._glob(path)
        self.roots.append(path if archives.is_zip_name(given) and path.exists() else path.parent)
        return list(self._file(str(path)))

    def _glob(self, pattern: Path) -> list[File]:
        base = next(p for p in pattern.parents if p.is_dir() or not _WILDCARD.search(str(p)))
        self.roots.append(base)
        matches = list(self._match(base, pattern.relative_to(base).parts, set()))
        return matches or [File(str(pattern), error="not found: no image matches this pattern")]

    def _match(self, folder: Path, parts: tuple[str, ...], seen: Seen) -> Iterator[File]:
        """Unlike `glob`, this is not led round in circles by links."""
        first, rest = parts[0], parts[1:]
        if parts in (("**",), ("**", "*")):
            yield from self._walk(folder, seen)
        elif first == "**":
            for below, _ in self._folders(str(folder), set()):
                yield from self._match(Path(below), rest, seen)
        else:
            entries = [
                e for e in _entries(folder) or [] if e.name == first or fnmatch(e.name, first)
            ]
            for inside in (Path(entry.path) for entry in entries if self._enters(entry)):
                yield from self._match(inside, rest, seen) if rest else self._walk(inside, seen)
            yield from [] if rest else self._images(folder, entries)

    def _walk(self, top: Path, seen: Seen) -> Iterator[File]:
        for folder, entries in self._folders(str(top), seen):
            if entries is None:
                yield File(folder, error="the folder cannot be read")
            else:
                yield from self._images(folder, entries)

    def _folders(self, top: str, seen: Seen) -> Iterator[tuple[str, list[Entry] | None]]:
        """Each folder once, with its entries, and under its own name rather than a link's."""
        waiting = deque([(top, os.path.realpath(top))])
        while waiting:
            folder, real = waiting.popleft()
            if real in seen:
                continue
            seen.add(real)
            entries = _entries(folder)
            yield folder, entries
            for entry in filter(self._enters, entries or []):
                if entry.is_symlink():
                    waiting.append((entry.path, os.path.realpath(entry)))
                else:
                    waiting.appendleft((entry.path, real.rstrip(os.sep) + os.sep + entry.name))

    def _enters(self, entry: Entry) -> bool:
        if not _is_folder(entry) or (self.exclude and os.path.realpath(entry) == self.exclude):
            return False
        return not (entry.is_symlink() and _leads_back(Path(entry.path)))

    def _images(self, folder: AnyPath, entries: list[Entry]) -> Iterator[File]:
        results = results_in(folder)
        for entry in entries:
            if _is_folder(entry) or _is_loop(entry):
                continue
            if results and entry.is_file() and (entry.name, entry.stat().st_size) in results:
                continue
            if is_image_name(entry.name) or archives.is_zip_name(entry.name):
                yield from self._file(entry.path)
            elif not entry.name.startswith(STORE_NAME):
                self.others.add(entry.path)

    def _file(self, path: str) -> Iterator[File]:
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each file would double the search)
            if not stat.S_ISREG(status.st_mode):
                raise InputError("not a regular file")
            if archives.is_zip_name(path):
                yield from self._members(path)
            else:
                stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
                yield File(path, None, status.st_size, f"{status.st_size} {stamp}")
        except FileNotFoundError:
            yield File(path, error="not found: no such file or folder")
        except (InputError, OSError) as error:
            yield File(path, error=getattr(error, "strerror", None) or str(error))

    def _members(self, path: str) -> Iterator[File]:
        for member in archives.members(path):
            name, size = member.filename, member.file_size
            if any(_is_hidden(part) for part in re.split(r"[/\\]", name) if part.strip(".")):
                continue
            if is_image_name(name):
                refusal = archives.refusal(member, self.max_pixels)
                yield File(path, name, size, f"{size} {member.CRC}", refusal)
            else:
                self.others.add(f"{path}{os.sep}{name}")


def _absolute(given: str) -> Path:
    if not given or "\0" in given:
        raise InputError(f"{given!r} is not a path")
    path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111 (Path's raises on "~x.png")
    # Links keep their names, but ".." after a link means the parent of its target.
    while ".." in path.parts:
        at = path.parts.index("..") + 1
        path = Path(os.path.realpath(Path(*path.parts[:at])), *path.parts[at:])
    return path


def _entries(folder: AnyPath) -> list[Entry] | None:
    try:
        with os.scandir(folder) as entries:
            return sorted((e for e in entries if not _is_hidden(e.name)), key=lambda e: e.name)
    except OSError:
        return None


def _leads_back(link: Path) -> bool:
    target = link.resolve()
    return any(above.resolve().is_relative_to(target) for above in link.parents)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _is_folder(entry: Entry) -> bool:
    return not _is_loop(entry) and entry.is_dir()


def _is_loop(entry: Entry) -> bool:
    """A link that never leads anywhere. One whose target is merely gone is a failed file."""
    try:
        entry.is_dir()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False
