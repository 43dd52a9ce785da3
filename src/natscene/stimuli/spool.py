"""Arrays and images that wait, so that memory does not grow with their number."""

import copy
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from natscene.image import Image
from natscene.synth.layers import Layers

_HELD_BYTES = 1 << 25


class _Store:
    """The first 32 MB in memory, the rest in files whose paths start ``stem``.

    Someone else removes the files.
    """

    def __init__(self, stem: Path) -> None:
        self._stem = stem
        self._room, self._lock = _HELD_BYTES, Lock()

    def _has_room(self, size: int) -> bool:
        with self._lock:
            self._room -= size
            return self._room >= 0

    def _saved(self, name: object, array: np.ndarray) -> str:
        try:
            np.save(path := f"{self._stem}{name}.npy", array)
        except OSError as error:  # NumPy says only how many bytes it wrote.
            raise OSError(f"{self._stem.parent}: {error}; the disk may be full") from error
        return path


class Spool(_Store):
    """Numbered arrays that may be replaced. What is fetched may be the spool's own array."""

    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        self._places: dict[int, np.ndarray | str] = {}

    def __getitem__(self, index: int) -> np.ndarray:
        place = self._places[index]
        return np.load(place) if isinstance(place, str) else place

    def __setitem__(self, index: int, array: np.ndarray) -> None:
        has_room = self._has_room(0 if index in self._places else array.nbytes)
        # A view would keep a larger array alive.
        self._places[index] = array.copy() if has_room else self._saved(index, array)


class Shelf(_Store):
    """Numbered images, each put once. Fetching one reads no pixel until it is used."""

    def __init__(self, stem: Path) -> None:
        super().__init__(stem)
        self._places: dict[int, Layers | tuple[Image, list[str | None]]] = {}

    def __getitem__(self, index: int) -> Layers:
        if isinstance(place := self._places[index], Layers):
            return place
        image, paths = place
        pixels, *others = (None if p is None else np.asarray(np.load(p, "r")) for p in paths)
        return Layers(_with_values(image, pixels), *others)

    def __setitem__(self, index: int, layers: Layers) -> None:
        parts = (layers.luminance.pixels, layers.colours, layers.opacity)
        if self._has_room(sum(part.nbytes for part in parts if part is not None)):
            self._places[index] = layers
            return
        paths = [p if p is None else self._saved(f"{index}-{k}", p) for k, p in enumerate(parts)]
        self._places[index] = _with_values(layers.luminance, np.empty(0)), paths

    def __contains__(self, index: int) -> bool:
        return index in self._places


def _with_values(image: Image, pixels: Any) -> Image:
    twin = copy.copy(image)
    twin.pixels = pixels
    return twin
