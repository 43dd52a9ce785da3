"""Finding the image files that paths, folders, globs and zips stand for."""

import errno
import fnmatch
import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from natscene.core.errors import InputError
from natscene.io.formats import is_image_name
from natscene.study import archives
from natscene.study.outputs import result_filter

STORE_NAME = "study.sqlite"
_WILDCARD = re.compile(r"[*?\[]")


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
    exclude: Path | None = None
    """A folder that is not entered from above."""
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
        seen: set[Path] = set()
        matches = list(self._match(base, pattern.relative_to(base).parts, seen))
        return matches or [File(str(pattern), error="not found: no image matches this pattern")]

    def _match(self, folder: Path, parts: tuple[str, ...], seen: set[Path]) -> Iterator[File]:
        """Unlike `glob`, this is not led round in circles by links."""
        first, rest = parts[0], parts[1:]
        if parts in (("**",), ("**", "*")):
            yield from self._walk(folder, seen)
            return
        if first == "**":
            for below in self._folders(folder, set()):
                yield from self._match(below, rest, seen)
            return
        entries = [e for e in _entries(folder) if e.name == first or fnmatch.fnmatch(e.name, first)]
        for entry in filter(self._enters, entries):
            inside = Path(entry.path)
            yield from self._match(inside, rest, seen) if rest else self._walk(inside, seen)
        if not rest:
            yield from self._images(folder, entries)

    def _walk(self, top: Path, seen: set[Path]) -> Iterator[File]:
        for folder in self._folders(top, seen):
            if os.access(folder, os.R_OK | os.X_OK):
                yield from self._images(folder, _entries(folder))
            else:
                yield File(str(folder), error="the folder cannot be read: permission denied")

    def _folders(self, top: Path, seen: set[Path]) -> Iterator[Path]:
        """Each folder once, and under its own name rather than a link's."""
        waiting = deque([top])
        while waiting:
            folder = waiting.popleft()
            if (real := folder.resolve()) in seen:
                continue
            seen.add(real)
            yield folder
            for entry in filter(self._enters, _entries(folder)):
                (waiting.append if entry.is_symlink() else waiting.appendleft)(Path(entry.path))

    def _enters(self, entry: os.DirEntry[str]) -> bool:
        if not _is_folder(entry):
            return False
        path = Path(entry.path)
        real = path.resolve()
        leads_back = any(above.resolve().is_relative_to(real) for above in path.parents)
        return not leads_back and real != self.exclude

    def _images(self, folder: Path, entries: list[os.DirEntry[str]]) -> Iterator[File]:
        is_result = result_filter(folder) if entries else None
        for entry in entries:
            if _is_folder(entry) or entry.name.startswith(STORE_NAME) or _is_loop(entry):
                continue
            if is_result and entry.is_file() and is_result(entry.name, entry.stat().st_size):
                continue
            if is_image_name(entry.name) or archives.is_zip_name(entry.name):
                yield from self._file(entry.path)
            else:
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


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((e for e in entries if not _is_hidden(e.name)), key=lambda e: e.name)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return not _is_loop(entry) and entry.is_dir()


def _is_loop(entry: os.DirEntry[str]) -> bool:
    """A link that never leads anywhere. One whose target is merely gone is a failed file."""
    try:
        entry.is_dir()
    except OSError as error:
        return error.errno == errno.ELOOP
    return False
