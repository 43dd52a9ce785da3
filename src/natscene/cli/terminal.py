"""Results go to stdout and messages to stderr, always as plain text."""

import re
import sys
from collections.abc import Iterable, Sequence

import typer

from natscene.core.text import printable

SOME_FAILED = 1
NOTHING_DONE = 2

_KEYWORD = re.compile(
    r"(?<= )(?<!Python, )(channel|dataset|encoding|frame|max_pixels|nodata|spacing|unit)="
    r"(\(dy, dx\))?(?=[ ,:;.)]|$)"
)


def result(line: object = "") -> None:
    """One line of the answer."""
    print(printable(line))


def message(line: object) -> None:
    """One line about the run, with the library's keywords spelled as options."""
    print(_KEYWORD.sub(_as_option, printable(line)), file=sys.stderr, flush=True)


def _as_option(keyword: re.Match[str]) -> str:
    return "--" + keyword[1].replace("_", "-") + " DY,DX" * bool(keyword[2])


def table(rows: Iterable[Sequence[object]]) -> None:
    """Rows of the answer in aligned columns."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        result("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def finish(*, done: int, failed: int) -> None:
    """Exit with the code that says how much of the work was done."""
    if failed or not done:
        raise typer.Exit(SOME_FAILED if done else NOTHING_DONE)
