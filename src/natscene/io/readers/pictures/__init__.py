"""Pictures, which are known by their first bytes, even in a misnamed file.

`openimageio` gets the pixels of all but PNG and TIFF. Each other module adds what its format
declares, and refuses what would be misread.
"""

import importlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

from natscene.core.errors import InputError
from natscene.io.formats import format_of
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame

_SIGNATURES = re.compile(
    rb"""
      (?P<png> \x89PNG )
    | (?P<jpeg> \xff\xd8 )
    | (?P<tiff> II[*+]\0 | MM\0[*+] )
    | (?P<webp> RIFF....WEBP )
    | (?P<gif> GIF8 )
    | (?P<bmp> BM )
    | (?P<pnm> P[1-6Ff] )
    | (?P<jpeg2000> \0\0\0\x0cjP | \xff\x4f\xff\x51 )
    | (?P<hdr> v/1\x01 | \#\? )
    """,
    re.VERBOSE | re.DOTALL,
)
"""By the module that reads the format."""


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    with path.open("rb", buffering=0) as file:
        signature = _SIGNATURES.match(file.read(12))
    if signature is None:
        raise InputError(f"not a valid {format_of(path).name} file: truncated, or misnamed")
    return _module(signature.lastgroup).frames(path, options)


@cache
def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
