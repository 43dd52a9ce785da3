"""NumPy's ``.npy``. Nothing is ever unpickled."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal

import numpy as np
from numpy.lib import format as npy

from natscene.core.errors import InputError
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame
from natscene.io.readers.arrays import Index, Shape, guess_layout, stack_frames


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb") as stream:
        shape, is_fortran, dtype = header(stream)
        if dtype.hasobject:
            raise InputError("it holds pickled Python objects, which are never loaded")
        start = stream.tell()
        order: Literal["C", "F"] = "F" if is_fortran else "C"

        def take(index: Index) -> np.ndarray:
            if len(shape) > 2:  # Mapped anew, to hold one frame.
                return np.array(np.memmap(stream, dtype, "r", start, shape, order)[index])
            stream.seek(start)
            return np.fromfile(stream, dtype, math.prod(shape)).reshape(shape, order=order)

        yield from stack_frames(shape, guess_layout(shape), take, options)


def header(stream: IO[bytes]) -> tuple[Shape, bool, np.dtype]:
    """The shape, whether the order is Fortran's, and the type."""
    is_first_version = npy.read_magic(stream) == (1, 0)
    return (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(stream)
