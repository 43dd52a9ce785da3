"""Thumbnails packed into sheets, so that the page stays small however many images it has."""

import math
from typing import Any

import imagecodecs
import numpy as np

from natscene.core.errors import InputError
from natscene.report.drawing import data_uri
from natscene.study.shrinking import area_means
from natscene.study.thumbnails import SIDE

ACROSS = 8
_BUDGET_BYTES = 8_000_000
_BYTES_PER_PIXEL = 0.25
_QUALITIES = (85, 70, 55, 40, 25, 10)


class Sheets:
    """Square cells, ``ACROSS`` by ``ACROSS`` to a JPEG, in the order of the table's rows."""

    def __init__(self, count: int) -> None:
        side = math.sqrt(_BUDGET_BYTES / (max(count, 1) * _BYTES_PER_PIXEL))
        self.side = min(SIDE, max(16, int(side) // 8 * 8))  # JPEG's blocks stay inside one cell.
        self.uris: list[str] = []
        self._allowance = _BUDGET_BYTES * ACROSS**2 / max(count, 1)
        self._waiting: list[bytes | None] = []

    def add(self, jpeg: bytes | None) -> None:
        self._waiting.append(jpeg)
        if len(self._waiting) == ACROSS**2:
            self.flush()

    def flush(self) -> None:
        """Close the sheet being filled."""
        if not self._waiting:
            return
        sheet = np.full((ACROSS * self.side, ACROSS * self.side), 255, np.uint8)
        for cell, jpeg in enumerate(self._waiting):
            if jpeg is not None:
                greys = self._fitted(jpeg)
                height, width = greys.shape
                left = cell % ACROSS * self.side + (self.side - width) // 2
                top = cell // ACROSS * self.side + (self.side - height) // 2
                sheet[top : top + height, left : left + width] = greys
        self.uris.append(data_uri(self._encoded(sheet), "image/jpeg"))
        self._waiting = []

    def _fitted(self, jpeg: bytes) -> np.ndarray:
        room: Any = bytearray(SIDE**2)  # It refuses any picture that is larger than a thumbnail.
        try:
            greys = imagecodecs.jpeg8_decode(jpeg, outcolorspace="GRAY", out=room)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"a thumbnail of the study is damaged: {error}") from error
        if (scale := self.side / max(greys.shape)) >= 1:
            return greys
        height, width = (max(1, round(side * scale)) for side in greys.shape)
        return area_means(greys, (height, width))

    def _encoded(self, sheet: np.ndarray) -> bytes:
        for quality in _QUALITIES:
            jpeg = bytes(imagecodecs.jpeg8_encode(sheet, level=quality, optimize=True))
            if len(jpeg) <= self._allowance:
                break
        return jpeg
