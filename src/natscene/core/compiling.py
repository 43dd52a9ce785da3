"""The notice that kernels are being compiled: once per command, whichever process compiles."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NOTICE = "Compiling natscene's kernels. This takes a few seconds, once for each kind of job."

# Worker processes inherit the variable. It names a marker that the first to compile creates.
_MARKER = "NATSCENE_COMPILE_MARKER"


@contextmanager
def announced() -> Iterator[None]:
    """Within this block, the first compilation here or in a worker prints the notice."""
    marker = Path(tempfile.gettempdir(), f"natscene-compiling-{os.urandom(8).hex()}")
    os.environ[_MARKER] = str(marker)
    try:
        yield
    finally:
        del os.environ[_MARKER]
        marker.unlink(missing_ok=True)


def announce() -> None:
    """Print the notice if it is wanted and no process has printed it yet."""
    if _MARKER in os.environ:
        with suppress(OSError):
            Path(os.environ[_MARKER]).touch(exist_ok=False)
            print(NOTICE, file=sys.stderr, flush=True)
