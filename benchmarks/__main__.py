"""Time natscene beside its rivals and its floor: ``python -m benchmarks --help``."""

import argparse
import contextlib
import importlib
import pkgutil
import threading
import tracemalloc

import psutil

from benchmarks import cases
from benchmarks.harness import CASES, best_times

HEADER = "Job | Pixels | natscene | Peak memory | Best rival | Its time | Ratio | Goal | Floor"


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


def measure(case, shape):
    race = case.prepare(shape)
    floor = [race.floor[1]] if race.floor else []
    ours, *others = best_times([race.ours, *race.rivals.values(), *floor])
    rivals = dict(zip(race.rivals, others, strict=False))
    best = min(rivals, key=rivals.get, default=None)
    return [
        case.name,
        f"{shape[0]} x {shape[1]}" if shape else "",
        duration(ours),
        f"{peak_megabytes(race.ours):.1f} MB",
        *([best, duration(rivals[best]), f"{rivals[best] / ours:.1f}"] if best else ["", "", ""]),
        f"{case.goal:g}" if case.goal else "",
        f"{race.floor[0]}, {duration(others[-1])}" if race.floor else "",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument("--area", help="run only this module of benchmarks/cases")
    parser.add_argument("--goals", action="store_true", help="run only the headline ratios")
    parser.add_argument("--max-side", type=int, default=10**9, help="leave out larger images")
    options = parser.parse_args()
    for module in pkgutil.iter_modules(cases.__path__):
        if options.area in (None, module.name):
            importlib.import_module(f"{cases.__name__}.{module.name}")
    print(f"| {HEADER} |\n|{'---|' * (HEADER.count('|') + 1)}")
    for case in CASES:
        named = not options.words or any(word in case.name for word in options.words)
        if named and (case.goal is not None or not options.goals):
            for shape in case.shapes:
                if shape is None or min(shape) <= options.max_side:
                    print(f"| {' | '.join(measure(case, shape))} |", flush=True)


if __name__ == "__main__":
    main()
