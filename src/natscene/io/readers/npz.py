"""NumPy's ``.npz``. Nothing is ever unpickled."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from natscene.io.options import ReadOptions
from natscene.io.readers import Frame
from natscene.io.readers.arrays import check_whole, choose_dataset, guess_layout, stack_frames
from natscene.io.readers.npy import header


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with ZipFile(path) as archive:
        shapes = {}
        for member in archive.namelist():
            if member.endswith(".npy"):
                with archive.open(member) as stream:
                    shapes[member.removesuffix(".npy")] = header(stream)[0]
    name = choose_dataset(shapes, options.dataset)
    check_whole(shape := shapes[name], options)

    @cache
    def whole() -> np.ndarray:
        with np.load(path) as arrays:
            return arrays[name]

    yield from stack_frames(shape, guess_layout(shape), lambda index: whole()[index], options)
