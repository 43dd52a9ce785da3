"""The chunks that a PNG file is made of. libpng does the pixels, but shows us no other chunk."""

import struct
from collections.abc import Iterator

from imagecodecs import deflate_crc32

UNIT = 100_000
"""Gamma and chromaticities are stored as multiples of its inverse."""
HEADER_END = 33
"""The signature and the IHDR chunk come first, and have fixed lengths."""
_FRAMING = 12


def chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The kind and the body of each chunk before IEND, once its checksum has been checked."""
    start = 8
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        if kind == b"IEND":
            return
        end = start + length + _FRAMING
        if end > len(content):
            break
        if deflate_crc32(content[start + 4 : end - 4]) != int.from_bytes(content[end - 4 : end]):
            raise ValueError(f"bad checksum in {kind!r}")
        yield kind, content[start + 8 : end - 4]
        start = end
    raise ValueError("it ends before its last chunk")


def with_chunks(content: bytes | bytearray, added: dict[bytes, bytes]) -> bytes:
    """A file with more chunks after its header."""
    framed = (
        len(body).to_bytes(4) + kind + body + deflate_crc32(kind + body).to_bytes(4)
        for kind, body in added.items()
    )
    return b"".join([content[:HEADER_END], *framed, memoryview(content)[HEADER_END:]])
