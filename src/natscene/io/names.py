"""File names for OpenImageIO, which takes only those that are valid Unicode."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def unicode_path(path: Path) -> Iterator[Path]:
    """``path``, or a temporary link to it."""
    if str(path).isprintable():
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, f"image{path.suffix}")
        link.symlink_to(path.absolute())
        yield link
