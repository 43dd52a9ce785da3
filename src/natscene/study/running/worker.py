"""A worker process: it runs the calls that come down its standard input, and dies with its parent.

Messages are pickled pairs of a kind and a value. The parent answers `COMPILING` and `RESERVE`
when the worker may go on, and sends no call before `STARTED`.
"""

import gc
import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any, NoReturn

import cloudpickle

STARTED, RETURNED, RAISED, COMPILING, RESERVE = range(5)
IDLE_SECONDS = 30

_inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
_outbox: IO[bytes]
_asking = threading.Lock()


def send(pipe: IO[bytes], message: object) -> None:
    data = cloudpickle.dumps(message)  # A calibration may be a lambda from a notebook.
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """One message, still pickled."""
    length = int.from_bytes(pipe.read(8))
    data = pipe.read(length)
    if not data or len(data) < length:
        raise EOFError
    return data


def ask(kind: int, value: object = None) -> None:
    """Wait for the parent's leave."""
    with _asking:
        send(_outbox, (kind, value))
        _inbox.get()


def warm_up() -> None:
    """Load what any measurement needs, but no kernel."""
    with suppress(Exception):  # The call that needs it will say what is wrong.
        import scipy.fft  # noqa: F401
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()


def serve() -> NoReturn:  # pragma: no cover (runs in the worker)
    """Run calls until the parent goes or falls silent. Its argument is a temporary folder."""
    global _outbox
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = scratch = sys.argv[1]
    _outbox = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a decoder prints must not get among the messages.
    threading.Thread(target=_listen, args=[scratch], daemon=True).start()
    gc.disable()  # The first call imports and loads, which makes many objects and no garbage.
    _ask_before_compiling()
    warm_up()
    try:
        send(_outbox, (STARTED, None))
        send(_outbox, _outcome(_inbox.get(timeout=IDLE_SECONDS)))
        gc.freeze()
        gc.enable()
        while True:
            send(_outbox, _outcome(_inbox.get(timeout=IDLE_SECONDS)))
    except queue.Empty, BrokenPipeError:
        _leave(scratch)


def _outcome(call: bytes) -> tuple[int, Any]:  # pragma: no cover
    try:
        return RETURNED, pickle.loads(call)()
    except Exception as error:
        return RAISED, error


def _listen(scratch: str) -> None:  # pragma: no cover
    try:
        while True:
            _inbox.put(receive(sys.stdin.buffer))
    finally:
        _leave(scratch)


def _leave(scratch: str) -> NoReturn:  # pragma: no cover
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _ask_before_compiling() -> None:  # pragma: no cover
    from numba.core import event

    class Asker(event.Listener):
        def on_start(self, _: event.Event) -> None:
            ask(COMPILING)

        def on_end(self, _: event.Event) -> None:
            """The parent sees the end of the call."""

    event.register("numba:compile", Asker())
