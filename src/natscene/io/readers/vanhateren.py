"""The ``.iml`` and ``.imc`` files of van Hateren & van der Schaaf (1998)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from natscene.core.errors import InputError
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame

_HEIGHT, _WIDTH = 1024, 1536
_BYTES = 2 * _HEIGHT * _WIDTH
_RIM = 2
"""The outermost pixels are not valid."""


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    if (size := path.stat().st_size) != _BYTES:
        cause = "truncated" if size < _BYTES else "too long"
        raise InputError(f"{cause}: a van Hateren file has {_BYTES:,} bytes, not {size:,}")
    check_size(options.max_pixels, _HEIGHT - 2 * _RIM, _WIDTH - 2 * _RIM)
    yield None, lambda: _load(path)


def _load(path: Path) -> Raster:
    stored = np.fromfile(path, ">u2").reshape(_HEIGHT, _WIDTH, 1)
    return Raster(stored[_RIM:-_RIM, _RIM:-_RIM].astype(np.uint16))
