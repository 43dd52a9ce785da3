"""Time natscene beside its rivals and its floor: ``python -m benchmarks --help``."""

import argparse
import importlib
import pkgutil
import tracemalloc

from benchmarks import cases
from benchmarks.harness import CASES, best_times

HEADER = "Job | Pixels | natscene | Peak memory | Best rival | Its time | Ratio | Goal | Floor"


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def peak_megabytes(job):
    """The most that one call holds at once, in this process, beyond its input."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(case, shape):
    race = case.prepare(shape)
    if shape == case.shapes[0]:
        race.ours()  # Load the compiled kernels.
    floor = [race.floor[1]] if race.floor else []
    ours, *others = best_times([race.ours, *race.rivals.values(), *floor])
    rivals = dict(zip(race.rivals, others, strict=False))
    best = min(rivals, key=rivals.get, default=None)
    return [
        case.name,
        f"{shape[0]} x {shape[1]}",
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
        if named and (case.goal or not options.goals):
            for shape in case.shapes:
                if min(shape) <= options.max_side:
                    print(f"| {' | '.join(measure(case, shape))} |", flush=True)


if __name__ == "__main__":
    main()
