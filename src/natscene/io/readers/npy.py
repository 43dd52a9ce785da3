"""NumPy's ``.npy``. Nothing is ever unpickled."""

import io
import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.lib import format as npy

from natscene.core.errors import InputError
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame
from natscene.io.readers.arrays import Index, Shape, guess_layout, stack_frames


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with io.BufferedReader(io.FileIO(path), 512) as stream:
        shape, is_fortran, dtype, start = header(stream)
        if dtype.hasobject:
            raise InputError("it holds pickled Python objects, which are never loaded")
        order: Literal["C", "F"] = "F" if is_fortran else "C"

        def take(index: Index) -> np.ndarray:
            if len(shape) > 2:  # Mapped anew, to hold one frame.
                return np.array(np.memmap(stream, dtype, "r", start, shape, order)[index])
            stream.seek(start)
            values: Any = np.empty(math.prod(shape), dtype)
            if stream.readinto(values) < values.nbytes:
                raise InputError("truncated: the NumPy file ends before its values do")
            return values.reshape(shape, order=order)

        yield from stack_frames(shape, guess_layout(shape), take, options)


def header(stream: IO[bytes]) -> tuple[Shape, bool, np.dtype, int]:
    """The shape, whether the order is Fortran's, the type, and where the values start."""
    lead = stream.read(10)  # It ends with the text's length, which later versions give in 4 bytes.
    rest = int.from_bytes(lead[8:], "little") + 2 * (lead[6:7] != b"\1")
    return _parsed(lead + stream.read(rest))


@lru_cache(maxsize=16)
def _parsed(head: bytes) -> tuple[Shape, bool, np.dtype, int]:
    """NumPy takes longer over this than over a small image's values, and a set's files share it."""
    stream = io.BytesIO(head)
    is_first_version = npy.read_magic(stream) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    return (*read(stream), stream.tell())
