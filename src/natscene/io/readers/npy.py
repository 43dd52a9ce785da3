"""NumPy's ``.npy`` and ``.npz``. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from natscene.core.errors import InputError
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame
from natscene.io.readers.arrays import (
    Index,
    Shape,
    check_whole,
    choose_dataset,
    guess_layout,
    stack_frames,
)


@dataclass(frozen=True)
class _Header:
    shape: Shape
    is_fortran: bool
    dtype: np.dtype
    length: int


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    if path.suffix.lower() != ".npz":
        with path.open("rb") as stream:
            yield from _stream_frames(stream, path.stat().st_size, options)
        return
    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        shapes = {name: _member_shape(archive, f"{name}.npy") for name in names}
        member = archive.getinfo(f"{choose_dataset(shapes, options.dataset)}.npy")
        with archive.open(member) as stream:
            yield from _stream_frames(stream, member.file_size, options)


def _member_shape(archive: zipfile.ZipFile, name: str) -> Shape:
    with archive.open(name) as stream:
        return _header(stream).shape


def _header(stream: IO[bytes]) -> _Header:
    is_first_version = npy.read_magic(stream) == (1, 0)
    parse = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    return _Header(*parse(stream), stream.tell())


def _stream_frames(stream: IO[bytes], size: int, options: ReadOptions) -> Iterator[Frame]:
    header = _header(stream)
    if header.dtype.hasobject:
        raise InputError("it holds pickled Python objects, which are never loaded")
    whole = cache(partial(_read_whole, stream, header, options))

    def take(index: Index) -> np.ndarray:
        leading = [at for at in index if isinstance(at, int)]
        if header.is_fortran or list(index[: len(leading)]) != leading:
            return whole()[index]
        shape = header.shape[len(leading) :]
        number = int(np.ravel_multi_index(leading, header.shape[: len(leading)])) if leading else 0
        return _read_block(stream, header, shape, number)

    found = stack_frames(header.shape, guess_layout(header.shape), take, options)
    if size < (needed := header.length + math.prod(header.shape) * header.dtype.itemsize):
        raise InputError(f"truncated: it has {size:,} of {needed:,} bytes")
    return found


def _read_whole(stream: IO[bytes], header: _Header, options: ReadOptions) -> np.ndarray:
    check_whole(header.shape, options)
    if header.is_fortran:
        return _read_block(stream, header, header.shape[::-1], 0).T
    return _read_block(stream, header, header.shape, 0)


def _read_block(stream: IO[bytes], header: _Header, shape: Shape, number: int) -> np.ndarray:
    block = np.empty(shape, header.dtype)
    stream.seek(header.length + number * block.nbytes)
    if stream.readinto(block.reshape(-1).view(np.uint8)) != block.nbytes:  # type: ignore[attr-defined]
        raise InputError("truncated: the array ends early")
    return block
