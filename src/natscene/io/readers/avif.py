"""AVIF. imagecodecs gives only the pixels, so their properties are read from the boxes."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np

from natscene.core.errors import InputError
from natscene.core.threads import thread_count
from natscene.image.raster import Raster
from natscene.io.limits import check_size
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, picture_raster, with_declared_encoding
from natscene.io.readers.boxes import boxes

Properties = dict[bytes, bytes]

_ORIENTATIONS = {None: (1, 8, 3, 6), 0: (4, 5, 2, 7), 1: (2, 7, 4, 5)}
"""By the axis of the mirror, then by the quarter turns anticlockwise that come before it."""


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    content = path.read_bytes()
    top = dict(boxes(content))
    if b"moov" in top:
        raise InputError("animated AVIF is not supported; save its frames, or a video")
    properties = _primary_properties(content[top[b"meta"]][4:])
    width, height = struct.unpack_from(">4xII", properties[b"ispe"])
    check_size(options.max_pixels, height, width)
    yield None, lambda: _load(content, properties, options)


def _primary_properties(meta: bytes) -> Properties:
    """The main image's properties by type; a ``colr`` goes by its own kind, such as ``nclx``."""
    parts = dict(boxes(meta))
    items = meta[parts[b"iprp"]]
    tables = dict(boxes(items))
    pool = items[tables[b"ipco"]]
    listed = [(kind, pool[place]) for kind, place in boxes(pool)]
    indices = _associations(items[tables[b"ipma"]])[int.from_bytes(meta[parts[b"pitm"]][4:])]
    own = (listed[index - 1] for index in indices if index)
    return dict((data[:4], data[4:]) if kind == b"colr" else (kind, data) for kind, data in own)


def _associations(table: bytes) -> dict[int, list[int]]:
    """The indices of each item's properties (ISO/IEC 23008-12, §9.3)."""
    id_bytes, index_bytes = 4 if table[0] else 2, 1 + (table[3] & 1)
    found, at = {}, 8
    while at < len(table):
        first = at + id_bytes + 1
        end = first + table[first - 1] * index_bytes
        marked = np.frombuffer(table[first:end], f">u{index_bytes}")
        found[int.from_bytes(table[at : first - 1])] = (
            marked % 2 ** (8 * index_bytes - 1)
        ).tolist()
        at = end
    return found


def _load(content: bytes, properties: Properties, options: ReadOptions) -> Raster:
    values = np.atleast_3d(imagecodecs.avif_decode(content, numthreads=thread_count()))
    white = 2 ** properties[b"pixi"][5] - 1
    cicp = struct.unpack_from(">HH", properties[b"nclx"]) if b"nclx" in properties else None
    if b"clap" in properties:
        values = values[_clean_aperture(properties[b"clap"], values.shape)]
    mirror = properties[b"imir"][0] & 1 if b"imir" in properties else None
    orientation = _ORIENTATIONS[mirror][properties.get(b"irot", b"\0")[0] & 3]
    raster = replace(picture_raster(values, white), orientation=orientation)
    profile = properties.get(b"prof") or properties.get(b"rICC")
    return with_declared_encoding(
        raster, options, profile=profile, cicp=cicp, is_coded_for_display=True
    )


def _clean_aperture(box: bytes, shape: tuple[int, ...]) -> tuple[slice, slice]:
    fractions = struct.unpack(">4IiIiI", box)
    width, height, right, down = (fractions[at] / fractions[at + 1] for at in range(0, 8, 2))
    top, left = round((shape[0] - height) / 2 + down), round((shape[1] - width) / 2 + right)
    return slice(top, top + round(height)), slice(left, left + round(width))
