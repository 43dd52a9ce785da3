"""What a benchmark is, and how it is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

Job = Callable[[], object]
SHAPES = [(64, 64), (256, 256), (1024, 1024), (1021, 1531), (4096, 4096)]


@dataclass(frozen=True)
class Race:
    """One job done by natscene, by its rivals (peers, or careful NumPy), and its bare floor.

    ``images`` counts those of a set, so that growth is by the pixel.
    """

    ours: Job
    rivals: dict[str, Job] = field(default_factory=dict)
    floor: tuple[str, Job] | None = None
    images: int = 1


@dataclass(frozen=True)
class Case:
    """A race at each of ``shapes``. A shape of None is a job that has no size in pixels.

    With a ``goal`` it is a headline: the ratio to the best rival to reach, or 0 for a bare time.
    """

    name: str
    prepare: Callable[[tuple[int, int]], Race]
    shapes: list[tuple[int, int] | None]
    goal: float | None

    @property
    def area(self) -> str:
        """The module of ``cases`` that defines it."""
        return getattr(self.prepare, "func", self.prepare).__module__.rpartition(".")[2]


CASES: list[Case] = []


def case(name, *, shapes=SHAPES, goal=None):
    """Register ``prepare(shape) -> Race``. Set-up inside it is not timed."""

    def register(prepare):
        CASES.append(Case(name, prepare, list(shapes), goal))
        return prepare

    return register


def best_times(jobs, *, budget=0.4):
    """The best time of each job, in turns so that all see the same machine.

    After a first call, each runs for about ``budget`` seconds more, and ours at least twice
    unless it is slow. A slow rival runs only once.
    """
    best = [_time(job) for job in jobs]
    spent = [budget if index and first > 3 else 0.0 for index, first in enumerate(best)]
    for share in (1 / 3, 2 / 3, 1):
        for index, job in enumerate(jobs):
            while spent[index] < share * budget:
                seconds = _time(job)
                best[index] = min(best[index], seconds)
                spent[index] += seconds
    if budget < best[0] < 2:
        best[0] = min(best[0], _time(jobs[0]), _time(jobs[0]))
    return best


def _time(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start
