"""MATLAB files up to version 7.3, through pymatreader."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pymatreader

from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, quietly
from natscene.io.readers.arrays import check_whole, choose_dataset, guess_layout, stack_frames

_WHOLE_NUMBERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = {"double": "float64", "single": "float32", "logical": "bool"}
_DTYPES |= {name: name for name in _WHOLE_NUMBERS}


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with quietly():
        listed = [entry for entry in pymatreader.whosmat(path) if entry[2] in _DTYPES]
    wanted = choose_dataset({name: shape for name, shape, _ in listed}, options.dataset)
    shape, kind = next((shape, kind) for name, shape, kind in listed if name == wanted)
    check_whole(shape, options)

    @cache
    def whole() -> np.ndarray:
        with quietly():
            stored = np.reshape(pymatreader.read_mat(path, variable_names=[wanted])[wanted], shape)
        # MATLAB packs doubles that are whole numbers into a smaller type.
        return stored if np.iscomplexobj(stored) else stored.astype(_DTYPES[kind], copy=False)

    layout = guess_layout(shape, stack_last=True)
    yield from stack_frames(shape, layout, lambda index: whole()[index], options)
