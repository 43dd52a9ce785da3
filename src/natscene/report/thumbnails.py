"""Thumbnails packed into sheets, so that the page stays small however many images it has."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any

import imagecodecs
import numpy as np

from natscene.core.errors import InputError
from natscene.core.threads import map_threads, strips
from natscene.report.drawing import data_uri
from natscene.study.shrinking import area_means
from natscene.study.thumbnails import SIDE

_ACROSS = 8
_CELLS = _ACROSS**2
_HELD = 64 * _CELLS
_BUDGET_BYTES = 8_000_000
_BYTES_PER_PIXEL = 0.25
_QUALITIES = (85, 70, 55, 40, 25, 10)


def sheets(thumbnails: Iterable[bytes | None], count: int) -> dict[str, Any]:
    """JPEGs of ``across`` by ``across`` square cells, for so many rows in order."""
    thumbnails, uris = iter(thumbnails), []
    held = list(islice(thumbnails, _HELD))
    stored = [jpeg for jpeg in held if jpeg is not None]
    fits = len(held) == count and sum(map(len, stored)) <= _BUDGET_BYTES
    if fits and all(map(imagecodecs.jpeg8_check, stored)):  # Else decoding names the damage.
        return {"across": 1, "sheets": [jpeg and data_uri(jpeg, "image/jpeg") for jpeg in held]}
    while held:
        cells = [held[strip] for strip in strips(len(held), _CELLS)]
        uris += map_threads(partial(_sheet, _BUDGET_BYTES / count), cells)
        held = list(islice(thumbnails, _HELD))
    return {"across": _ACROSS, "sheets": uris}


def _sheet(bytes_each: float, thumbnails: list[bytes | None]) -> str:
    sheet = _mosaic(thumbnails)
    # JPEG's blocks stay inside one cell.
    side = max(16, int(math.sqrt(bytes_each / _BYTES_PER_PIXEL)) // 8 * 8)
    if side < SIDE:
        sheet = area_means(sheet, (_ACROSS * side, _ACROSS * side)).astype(np.uint8)
    for quality in _QUALITIES:
        jpeg = bytes(imagecodecs.jpeg8_encode(sheet, level=quality))
        if len(jpeg) <= _CELLS * bytes_each:
            break
    return data_uri(jpeg, "image/jpeg")


def _mosaic(thumbnails: list[bytes | None]) -> np.ndarray:
    sheet = np.full((_ACROSS * SIDE, _ACROSS * SIDE), 255, np.uint8)
    room: Any = bytearray(SIDE**2)  # It refuses any picture that is larger than a thumbnail.
    for cell, jpeg in enumerate(thumbnails):
        if jpeg is not None:
            try:
                greys = imagecodecs.jpeg8_decode(jpeg, outcolorspace="GRAY", out=room)
                height, width = greys.shape
                left = cell % _ACROSS * SIDE + (SIDE - width) // 2
                top = cell // _ACROSS * SIDE + (SIDE - height) // 2
                sheet[top : top + height, left : left + width] = greys
            except (RuntimeError, ValueError) as error:
                raise InputError(f"a thumbnail of the study is damaged: {error}") from error
    return sheet
