"""Arrays that wait, so that memory does not grow with their number."""

from pathlib import Path
from threading import Lock

import numpy as np

_HELD_BYTES = 1 << 25


class Spool:
    """Numbered arrays: the first 32 MB in memory, the rest in files whose paths start ``stem``.

    What is fetched may be the spool's own array. Someone else removes the files.
    """

    def __init__(self, stem: Path) -> None:
        self._stem = stem
        self._room, self._lock = _HELD_BYTES, Lock()
        self._places: dict[int, np.ndarray | str] = {}

    def __getitem__(self, index: int) -> np.ndarray:
        place = self._places[index]
        return np.load(place) if isinstance(place, str) else place

    def __setitem__(self, index: int, array: np.ndarray) -> None:
        with self._lock:
            if index not in self._places:
                self._room -= array.nbytes
            has_room = self._room >= 0
        if has_room:
            self._places[index] = array.copy()  # A view would keep a larger array alive.
        else:
            path = f"{self._stem}{index}.npy"
            try:
                np.save(path, array)
            except OSError as error:  # NumPy says only how many bytes it wrote.
                raise OSError(f"{self._stem.parent}: {error}; the disk may be full") from error
            self._places[index] = path

    def __contains__(self, index: int) -> bool:
        return index in self._places
