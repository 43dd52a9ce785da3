"""Time natscene beside its rivals and its floor: ``python -m benchmarks --help``."""

import argparse
import importlib
import json
import pkgutil
import warnings
from dataclasses import asdict
from pathlib import Path

from benchmarks import cases, tables
from benchmarks.harness import CASES
from benchmarks.measuring import Row, measure


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument("--area", help="run only this module of benchmarks/cases")
    parser.add_argument("--goals", action="store_true", help="run only the headline ratios")
    parser.add_argument("--max-side", type=int, default=10**9, help="leave out larger images")
    parser.add_argument("--record", type=Path, help="add each row to this file, as JSON")
    parser.add_argument("--tables", type=Path, help="run nothing; tabulate this record")
    return parser.parse_args()


def chosen(options):
    """Each case and shape to run."""
    for module in pkgutil.iter_modules(cases.__path__):
        if options.area in (None, module.name):
            importlib.import_module(f"{cases.__name__}.{module.name}")
    for case in CASES:
        named = not options.words or any(word in case.name for word in options.words)
        wanted = case.goal is not None or not options.goals
        if named and wanted and options.area in (None, case.area):
            small = [shape for shape in case.shapes if not shape or min(shape) <= options.max_side]
            yield from ((case, shape) for shape in small)


def run(options):
    warnings.filterwarnings("ignore", "FIF_ND")  # A peer's remark on its own precision.
    print(tables.header(tables.COLUMNS))
    for case, shape in chosen(options):
        row = measure(case, shape)
        print(tables.line(tables.cells(row)), flush=True)
        if options.record:
            with options.record.open("a") as record:
                print(json.dumps(asdict(row)), file=record)
        yield row


def recorded(path):
    """The latest row of each job and shape."""
    values = map(json.loads, path.read_text().splitlines())
    rows = (Row(**each | {"shape": each["shape"] and tuple(each["shape"])}) for each in values)
    return list({(row.job, row.shape, row.goal): row for row in rows}.values())


def main():
    options = parse_options()
    rows = recorded(options.tables) if options.tables else list(run(options))
    for title, table in tables.gathered(rows).items():
        if table.count("\n") > 1:
            print(f"\n{title}\n\n{table}")


if __name__ == "__main__":
    main()
