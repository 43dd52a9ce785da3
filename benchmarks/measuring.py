"""One race, run: its times, its memory, and whether it meets the goals."""

import contextlib
import math
import threading
import tracemalloc
from dataclasses import dataclass

import psutil

from benchmarks.harness import best_times

GOAL = 2
GROWTH, GROWTH_OVER_FLOOR = 13, 1.2


@dataclass(frozen=True)
class Row:
    """Times are in seconds. ``goal`` is None unless the job is a headline."""

    job: str
    shape: tuple[int, int] | None
    images: int
    goal: float | None
    time: float
    megabytes: float
    rival: str | None
    rival_time: float | None
    floor: str | None
    floor_time: float | None

    @property
    def ratio(self):
        return self.rival_time and self.rival_time / self.time

    @property
    def verdict(self):
        """``floor`` is a miss that nothing could avoid: the floor itself is too slow."""
        goal = GOAL if self.goal is None else self.goal
        if not (goal and self.rival):
            return ""
        if self.ratio >= goal:
            return "met"
        return "floor" if goal * (self.floor_time or 0) > self.rival_time else "missed"


@dataclass(frozen=True)
class Growth:
    """What ten times the pixels cost us and the floor, between two rows of one job."""

    ours: float
    floor: float | None

    @classmethod
    def between(cls, small, large):
        tenfold = 10 * small.images * math.prod(small.shape) / large.images / math.prod(large.shape)
        floor = large.floor_time and tenfold * large.floor_time / small.floor_time
        return cls(tenfold * large.time / small.time, floor)

    @property
    def is_met(self):
        return self.ours <= max(GROWTH, GROWTH_OVER_FLOOR * (self.floor or 0))


def measure(case, shape):
    race = case.prepare(shape)
    floor, floor_job = race.floor or (None, None)
    ours, *others = best_times([race.ours, *race.rivals.values(), *filter(None, [floor_job])])
    rivals = dict(zip(race.rivals, others, strict=False))
    rival = min(rivals, key=rivals.get, default=None)
    return Row(
        *(case.name, shape, race.images, case.goal, ours, peak_megabytes(race.ours)),
        *(rival, rivals.get(rival), floor, floor and others[-1]),
    )


def peak_megabytes(job):
    """The most that one call allocates here, plus the resident memory of processes it starts."""
    here, done, peaks = psutil.Process(), threading.Event(), [0]
    earlier = set(here.children(recursive=True))

    def watch():
        while not done.wait(0.05):
            with contextlib.suppress(psutil.Error):
                started = set(here.children(recursive=True)) - earlier
                peaks.append(sum(process.memory_info().rss for process in started))

    watcher = threading.Thread(target=watch)
    watcher.start()
    tracemalloc.start()
    try:
        job()
        return (tracemalloc.get_traced_memory()[1] + max(peaks)) / 1e6
    finally:
        tracemalloc.stop()
        done.set()
