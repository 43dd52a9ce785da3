"""Keeping large images in parallel within the machine's memory."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

# Decoded colour, luminance, the transform and, most of all, the fill of any gaps.
_BYTES_PER_PIXEL = 64
_PROCESS_BYTES = 150_000_000


class MemoryBudget:
    """Free memory in thirds: the processes, an even share for each, and a queue of large images."""

    def __init__(self, workers: int) -> None:
        free = free_memory()
        self.processes = processes = max(1, min(workers, free // (3 * _PROCESS_BYTES)))
        self._pixels = free // (3 * _BYTES_PER_PIXEL)
        self.share = max(1, self._pixels // processes)
        """The pixels that a worker may decode without asking."""
        self._kept_bytes = 2 * free // (3 * processes) if processes > 1 else free
        self._reserved = 0
        self._changed = threading.Condition()

    def is_exceeded_by(self, process_id: int) -> bool:
        """Whether a worker holds more than it may keep between calls."""
        return psutil.Process(process_id).memory_info().rss > self._kept_bytes

    @contextmanager
    def reserved(self, pixels: int) -> Iterator[None]:
        """Wait until an image fits beside the other large ones, or is the only one."""
        with self._changed:
            self._changed.wait_for(
                lambda: not self._reserved or self._reserved + pixels <= self._pixels
            )
            self._reserved += pixels
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= pixels
                self._changed.notify_all()


def free_memory() -> int:
    """Bytes available, within the limits of a container or a batch job."""
    return min([psutil.virtual_memory().available, *_group_limits(Path("/"))])


def _group_limits(root: Path) -> Iterator[int]:
    """The limits of this process's Linux control group and of those above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, name = line.split(":", 2)
        file = "memory.limit_in_bytes" if controller else "memory.max"
        for group in (Path(name), *Path(name).parents):
            limit = Path(f"{root}/sys/fs/cgroup/{controller}{group}", file)
            if os.access(limit, os.R_OK) and (text := limit.read_text().strip()).isdigit():
                yield int(text)
