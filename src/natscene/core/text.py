"""Users' text made safe to show, and counts put into words."""

import unicodedata
from collections.abc import Iterable

# Direction overrides can make one file name read as another.
_REORDERING = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(text: object) -> str:
    """``text`` with control characters and undecodable bytes spelled out, as in ``\\x1b``."""
    whole = str(text)
    if whole.isprintable():
        return whole
    return "".join(ascii(char)[1:-1] if _acts(char) else char for char in whole)


def _acts(char: str) -> bool:
    return char in _REORDERING or unicodedata.category(char) in ("Cc", "Cs")


def counted(count: int, noun: str) -> str:
    """``1 image``, ``2,000 images``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object], *, most: int = 5) -> str:
    """The first few names, and how many more there are."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
