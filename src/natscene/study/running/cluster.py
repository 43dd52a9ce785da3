"""Joining a Dask cluster by its address."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any

from natscene.core.errors import InputError

_CONNECT_SECONDS = 10


def connect(scheduler: str | None) -> AbstractContextManager[Any]:
    """The ``executor`` for a command's ``--scheduler``: a Dask client, or None to stay local."""
    if scheduler is None:
        return nullcontext()
    if find_spec("distributed") is None:
        raise InputError('a cluster needs Dask: pip install "natscene[cluster]"')
    from distributed import Client

    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
