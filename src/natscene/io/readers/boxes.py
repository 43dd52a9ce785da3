"""The nested boxes of MP4, AVIF and JPEG 2000 files."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from natscene.core.errors import InputError


@contextmanager
def mapped(path: Path) -> Iterator[mmap.mmap]:
    """The file's bytes, read only where they are looked at."""
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as view:
        yield view


def boxes(content: bytes | mmap.mmap) -> Iterator[tuple[bytes, slice]]:
    """Each box's type, and where its contents lie."""
    at = 0
    while at + 8 <= len(content):
        kind, size, start = content[at + 4 : at + 8], int.from_bytes(content[at : at + 4]), at + 8
        if size == 1:
            size, start = int.from_bytes(content[start : start + 8]), start + 8
        end = at + size if size else len(content)
        if not kind.isascii() or not kind.decode().isprintable():
            return  # Cameras append data of their own.
        if not start <= end <= len(content):
            raise InputError(f"truncated: it has {len(content):,} of at least {end:,} bytes")
        yield kind, slice(start, end)
        at = end
