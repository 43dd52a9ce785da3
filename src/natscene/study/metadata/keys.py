"""Which column of a sheet names the files."""

import re
from collections import defaultdict
from collections.abc import Iterable

from natscene.core.errors import InputError
from natscene.core.text import listed
from natscene.io.formats import is_image_name
from natscene.study.metadata.matching import FileIndex, Match
from natscene.study.metadata.numbers import is_number
from natscene.study.metadata.sheet import Metadata, heads_file_names


def key_columns(paths: Iterable[str], metadata: Metadata, root: str) -> dict[str, list[Match]]:
    """The column that names the most files, and then its equals that name other files in a row.

    A rating of 3 is never taken for ``3.png``.
    """
    index = FileIndex(paths, root)
    by_score: dict[tuple[int, bool, int], dict[str, list[Match]]] = defaultdict(dict)
    for name, texts in metadata.texts.items():
        if not heads_file_names(name) and all(not text or is_number(text) for text in texts):
            continue
        found = index.find_all(texts)
        if matched := {match.files[0] for match in found if match.files}:
            with_suffix = any(map(is_image_name, texts))
            numbered = not with_suffix and all(map(is_number, texts))
            by_score[1 if numbered else len(matched), with_suffix, _rank(name)][name] = found
    if not by_score:
        return {}
    (key, found), *equals = by_score[max(by_score)].items()
    return {key: found} | {name: other for name, other in equals if _disagree(found, other)}


def check_one_key(paths: Iterable[str], metadata: Metadata, root: str) -> None:
    """Refuse a sheet whose rows could describe either of two files."""
    if len(keys := key_columns(paths, metadata, root)) > 1:
        raise InputError(
            f"several columns of the metadata ({listed(keys)}) name the files, in different "
            "orders; head the one that the rows describe 'file'"
        )


def _rank(heading: str) -> int:
    """``file`` is surer than ``filename``, that than ``image``, and that than ``id``."""
    if not heads_file_names(heading):
        return 0
    surer = (r"^file$", r"file|path", r"^(?!(id|name)s?$)")
    return 1 + sum(bool(re.search(pattern, heading, re.IGNORECASE)) for pattern in surer)


def _disagree(first: list[Match], second: list[Match]) -> bool:
    pairs = zip(first, second, strict=True)
    return any(len(a.files) == len(b.files) == 1 and a.files != b.files for a, b in pairs)
