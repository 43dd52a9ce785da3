"""BMP files built byte by byte, since what Pillow writes changes with its version."""

import struct

import numpy as np
import pytest

import natscene as ns
from tests.reference import pictures as ref

OPACITY = ref.codes(np.tri(48, 64, 30) / 2)
RUN_LENGTHS, MASKS = 1, 3


def bitmap(header_size, bits, compression, pixels, *, masks=(), palette=b""):
    fields = header_size, 64, 48, 1, bits, compression, len(pixels), 0, 0, len(palette) // 4, 0
    header = struct.pack(f"<IiiHHIIiiII{len(masks)}I", *fields, *masks).ljust(header_size, b"\0")
    start = 14 + len(header + palette)
    return struct.pack("<2s3I", b"BM", start + len(pixels), 0, start) + header + palette + pixels


def stored_as(order):
    """Rows from the bottom. X is padding, and holds what would be misread as opacity."""
    bands = dict(zip("RGBAX", [*np.moveaxis(ref.SRGB8, 2, 0), OPACITY, OPACITY], strict=True))
    return np.dstack([bands[name] for name in order])[::-1].tobytes()


def test_the_padding_of_32_bit_pixels_is_not_opacity(saved):
    path = saved("a.bmp", bitmap(40, 32, 0, stored_as("BGRX")))
    assert ref.error(ns.read(path), ref.GREY) < 0.01


@pytest.mark.parametrize("header_size", [56, 108, 124])
@pytest.mark.parametrize("order", ["BGRX", "XBGR", "BGRA", "ABGR", "RGBA"])
def test_masks_say_where_the_colours_and_opacity_are(saved, header_size, order):
    masks = [255 << 8 * order.index(name) if name in order else 0 for name in "RGBA"]
    content = bitmap(header_size, 32, MASKS, stored_as(order), masks=masks)
    expected = np.where((OPACITY == 0) & ("A" in order), np.nan, ref.GREY)
    assert ref.error(ns.read(saved("a.bmp", content)), expected) < 0.01
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved("cut.bmp", content[:-300]))


@pytest.mark.parametrize("is_inverted", [False, True])
def test_run_lengths_may_end_the_last_row_before_the_picture(saved, is_inverted):
    levels = np.arange(256, dtype=np.uint8)[:: -1 if is_inverted else 1]
    rows = levels[ref.codes(ref.to_srgb(ref.GREY))][::-1]
    runs = b"".join(np.dstack([np.ones_like(row), row]).tobytes() + b"\0\0" for row in rows)
    content = bitmap(40, 8, RUN_LENGTHS, runs + b"\0\1", palette=levels.repeat(4).tobytes())
    assert ref.error(ns.read(saved("a.bmp", content)), ref.GREY) < 0.01
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved("cut.bmp", content[:-300]))
