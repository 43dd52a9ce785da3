"""NumPy's ``.npy``. Nothing is ever unpickled."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from natscene.core.errors import InputError
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame
from natscene.io.readers.arrays import Index, Shape, guess_layout, stack_frames


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb") as stream:
        shape, dtype = header(stream)
    if dtype.hasobject:
        raise InputError("it holds pickled Python objects, which are never loaded")

    def take(index: Index) -> np.ndarray:
        if len(shape) == 2:
            return np.load(path)
        return np.array(np.load(path, mmap_mode="r")[index])  # Mapped anew, to hold one frame.

    yield from stack_frames(shape, guess_layout(shape), take, options)


def header(stream: IO[bytes]) -> tuple[Shape, np.dtype]:
    is_first_version = npy.read_magic(stream) == (1, 0)
    parse = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = parse(stream)
    return shape, dtype
