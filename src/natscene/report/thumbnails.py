"""Thumbnails packed into sheets, so that the page stays small however many images it has."""

import io
import math

from PIL import Image as Picture

from natscene.report.drawing import data_uri

ACROSS = 8
_BUDGET_BYTES = 8_000_000
_BYTES_PER_PIXEL = 0.25
_QUALITIES = (85, 70, 55, 40, 25, 10)


class Sheets:
    """Square cells, ``ACROSS`` by ``ACROSS`` to a JPEG, in the order of the table's rows."""

    def __init__(self, count: int) -> None:
        side = math.sqrt(_BUDGET_BYTES / (max(count, 1) * _BYTES_PER_PIXEL))
        self.side = min(96, max(16, int(side) // 8 * 8))  # JPEG's blocks stay inside one cell.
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
        sheet = Picture.new("L", (ACROSS * self.side, ACROSS * self.side), 255)
        for cell, jpeg in enumerate(self._waiting):
            if jpeg is not None:
                picture = Picture.open(io.BytesIO(jpeg), formats=["JPEG"])
                picture.thumbnail((self.side, self.side), Picture.Resampling.BILINEAR, 1.0)
                left = cell % ACROSS * self.side + (self.side - picture.width) // 2
                top = cell // ACROSS * self.side + (self.side - picture.height) // 2
                sheet.paste(picture, (left, top))
        self.uris.append(data_uri(self._encoded(sheet), "image/jpeg"))
        self._waiting = []

    def _encoded(self, sheet: Picture.Image) -> bytes:
        for quality in _QUALITIES:
            file = io.BytesIO()
            sheet.save(file, "JPEG", quality=quality, optimize=True)
            if file.tell() <= self._allowance:
                break
        return file.getvalue()
