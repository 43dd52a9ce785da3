"""NumPy's ``.npz``. Nothing is ever unpickled."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from numpy.lib.npyio import NpzFile

from natscene.io.options import ReadOptions
from natscene.io.readers import Frame
from natscene.io.readers.arrays import check_whole, choose_dataset, guess_layout, stack_frames
from natscene.io.readers.npy import header


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb") as stream, NpzFile(stream, allow_pickle=False) as archive:
        shapes = {}
        for member in archive.zip.namelist():
            if member.endswith(".npy"):
                with archive.zip.open(member) as content:
                    shapes[member.removesuffix(".npy")] = header(content)[0]
        name = choose_dataset(shapes, options.dataset)
        shape, whole = shapes[name], cache(lambda: archive[name])
        check_whole(shape, options)
        yield from stack_frames(shape, guess_layout(shape), lambda index: whole()[index], options)
