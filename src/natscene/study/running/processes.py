"""Local worker processes, and those of them that have no call.

They are plain child processes on pipes, because `multiprocessing` offers neither of two things: a
crash that costs only the call that caused it, and a start that never runs the user's script again.
Idle ones are kept for a short while, so that a second job starts at once.
"""

import atexit
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from typing import IO, Any, cast

from natscene.study.running import worker

_START = f"import sys; sys.path[:] = sys.argv[2:]; import {worker.__name__} as w; w.serve()"
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # glibc would hand each large array back to the system, and the next image would pay a page
    # fault for every 4 kB of it.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 27),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 29),
}


class WorkerCrashed(Exception):
    """The process died during a call."""


class Process:
    """One worker. It notifies ``changed`` when it has done its imports, or died trying."""

    def __init__(self, changed: threading.Condition) -> None:
        self.is_starting, self._failed_to_start = True, False
        self._setting = _setting()
        self._scratch = tempfile.mkdtemp(prefix="natscene-")
        self.child = subprocess.Popen(
            [sys.executable, "-c", _START, self._scratch, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            process_group=0,  # Ctrl-C is for the parent.
        )
        self._calls, self._answers = cast(list[IO[bytes]], [self.child.stdin, self.child.stdout])
        threading.Thread(target=self._await_start, args=[changed], daemon=True).start()

    def exchange(self, message: object) -> tuple[int, Any]:
        try:
            worker.send(self._calls, message)
            return pickle.loads(worker.receive(self._answers))
        except (EOFError, OSError) as error:
            raise WorkerCrashed from error

    def is_stale(self, setting: tuple[object, ...]) -> bool:
        """One that could not start is not: its call must fail, or we would start them for ever."""
        has_left = not (self.is_starting or self._failed_to_start or self.child.poll() is None)
        return has_left or self._setting != setting

    def end(self) -> None:
        with suppress(BrokenPipeError), self.child:
            self.child.kill()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _await_start(self, changed: threading.Condition) -> None:
        try:
            worker.receive(self._answers)
        except EOFError, OSError, ValueError:  # The last if it was ended first.
            self._failed_to_start = True
        with changed:
            self.is_starting = False
            changed.notify_all()


class Idle:
    """The processes that no job is using. Hold ``changed`` to use them."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.processes: list[Process] = []

    def start_one(self) -> None:
        self.processes.append(Process(self.changed))

    def ready(self) -> list[Process]:
        """Those that could take a call now. Stale ones are ended."""
        setting = _setting()
        for process in [each for each in self.processes if each.is_stale(setting)]:
            self.processes.remove(process)
            process.end()
        return [process for process in self.processes if not process.is_starting]


def idle() -> Idle:
    return _idle_of(os.getpid())


@cache
def _idle_of(process_id: int) -> Idle:
    """A forked process must not share its parent's."""
    return Idle()


def _setting() -> tuple[object, ...]:
    """What decides which code a worker runs."""
    variables = [(k, os.environ[k]) for k in os.environ if k.startswith(("PYTHON", "NUMBA"))]
    return *sys.path, *variables


@atexit.register
def end_idle_workers() -> None:
    processes = idle().processes
    while processes:
        processes.pop().end()
