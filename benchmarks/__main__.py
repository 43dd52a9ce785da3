"""Time natscene beside its rivals and its floor: ``python -m benchmarks --help``."""

import argparse
import contextlib
import importlib
import math
import pkgutil
import threading
import tracemalloc
import warnings

import psutil

from benchmarks import cases
from benchmarks.harness import CASES, best_times

HEADER = "Job | Pixels | natscene | Memory | Best rival | Its time | Ratio | Goal | Floor | Growth"
SMALL, LARGE = (1024, 1024), (4096, 4096)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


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


def growth(times):
    """From SMALL to LARGE, the cost of ten times the pixels: ours, and the floor's in brackets."""
    tenfold = 10 * math.prod(SMALL) / math.prod(LARGE)
    ours, *floor = (tenfold * b / a for a, b in zip(times[SMALL], times[LARGE], strict=True))
    return f"{ours:.0f}" + "".join(f" ({each:.0f})" for each in floor)


def measure(case, shape, times):
    """One row of the table. ``times`` gathers ours and the floor's at each shape."""
    race = case.prepare(shape)
    floor = [race.floor[1]] if race.floor else []
    ours, *others = best_times([race.ours, *race.rivals.values(), *floor])
    rivals = dict(zip(race.rivals, others, strict=False))
    best = min(rivals, key=rivals.get, default=None)
    times[shape] = [ours, *others[len(rivals) :]]
    return [
        case.name,
        f"{shape[0]} x {shape[1]}" if shape else "",
        duration(ours),
        f"{peak_megabytes(race.ours):.1f} MB",
        *([best, duration(rivals[best]), f"{rivals[best] / ours:.1f}"] if best else ["", "", ""]),
        f"{case.goal:g}" if case.goal else "",
        f"{race.floor[0]}, {duration(others[-1])}" if race.floor else "",
        growth(times) if shape == LARGE and SMALL in times else "",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument("--area", help="run only this module of benchmarks/cases")
    parser.add_argument("--goals", action="store_true", help="run only the headline ratios")
    parser.add_argument("--max-side", type=int, default=10**9, help="leave out larger images")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "FIF_ND")  # A peer's remark on its own precision.
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")
    print(f"| {HEADER} |\n|{'---|' * (HEADER.count('|') + 1)}")
    for case in CASES:
        named = not options.words or any(word in case.name for word in options.words)
        if (
            named
            and options.area in (None, case.area)
            and (case.goal is not None or not options.goals)
        ):
            times = {}
            for shape in case.shapes:
                if shape is None or min(shape) <= options.max_side:
                    print(f"| {' | '.join(measure(case, shape, times))} |", flush=True)


if __name__ == "__main__":
    main()
