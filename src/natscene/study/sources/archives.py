"""Members of zip files, unpacked one at a time."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from multiprocessing.util import Finalize
from pathlib import Path

from natscene.core.errors import InputError

# A member may always unpack to one byte per pixel allowed, or to this, or to this many times its
# packed size. So a long video passes, and a small file that swells without end does not.
_ALWAYS_ALLOWED = 1 << 26
_ALLOWED_RATIO = 20

# Python cannot bound what a member packed any other way unpacks to.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def is_zip_name(name: str) -> bool:
    return name.lower().endswith(".zip")


def members(path: str) -> list[zipfile.ZipInfo]:
    """The files in a zip. Of two with one name, the later stands."""
    with _naming_damage(), zipfile.ZipFile(path) as archive:
        return list({m.filename: m for m in archive.infolist() if not m.is_dir()}.values())


def refusal(member: zipfile.ZipInfo, max_pixels: float) -> str | None:
    """Why ``member`` will not be unpacked, from the zip's index alone."""
    limit = max(max_pixels, _ALWAYS_ALLOWED, _ALLOWED_RATIO * member.compress_size)
    if member.file_size > limit:
        return (
            f"the zip member is too large: it unpacks to {member.file_size:,} bytes, past the "
            f"limit of {limit:,.0f}; raise max_pixels, or unpack it yourself"
        )
    if member.flag_bits & 1:
        return "the zip member is encrypted; unpack it first"
    if member.compress_type not in _METHODS:
        return "the zip member is compressed by a method other than deflate; unpack it first"
    return None


@contextmanager
def unpacked(path: str, member: str) -> Iterator[str]:
    """A temporary copy of ``member``, because decoders open only files."""
    status = Path(path).stat()
    suffix = "." + member.rpartition(".")[2]
    descriptor, copy = tempfile.mkstemp(suffix, "natscene-")
    # A pool's process may end with a video half read, and it runs no other kind of exit handler.
    remove = Finalize(None, Path(copy).unlink, kwargs={"missing_ok": True}, exitpriority=0)
    try:
        with os.fdopen(descriptor, "wb") as target, _naming_damage():
            archive = _indexed(path, status.st_size, status.st_ctime_ns, os.getpid())
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, target, 1 << 20)
        yield copy
    finally:
        remove()


@lru_cache(maxsize=4)
def _indexed(path: str, size: int, changed: int, process_id: int) -> zipfile.ZipFile:
    """Kept open, as the index of a large zip takes far longer to read than a member."""
    return zipfile.ZipFile(path)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"the zip is damaged or truncated ({error})") from error
