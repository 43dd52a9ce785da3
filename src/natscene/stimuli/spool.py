"""Arrays that wait on disk, so that memory does not grow with their number."""

from pathlib import Path

import numpy as np


class Spool:
    """Numbered arrays in a folder that someone else removes."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder

    def __getitem__(self, index: int) -> np.ndarray:
        return np.load(self._path(index))

    def __setitem__(self, index: int, array: np.ndarray) -> None:
        np.save(self._path(index), array)

    def __contains__(self, index: int) -> bool:
        return self._path(index).exists()

    def _path(self, index: int) -> Path:
        return self._folder / f"{index}.npy"
