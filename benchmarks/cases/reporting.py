"""What follows a run: its cost depends on the number of images, not on their pixels."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats

import natscene as ns
from benchmarks.harness import Race, case
from natscene.study.comparison.groups import STATISTICS

SIDE = 96


@cache
def study_of(count):
    scratch, rng = tempfile.TemporaryDirectory(), np.random.default_rng(0)
    groups = {name: (ns.synth.noise(SIDE, rng=rng) for _ in range(count // 2)) for name in "ab"}
    return ns.analyze(groups, out=scratch.name), scratch


def scipy_test(table):
    """Welch's t of every statistic, permuted as often, with no correction over them."""
    a, b = (rows[list(STATISTICS)].dropna().to_numpy().T for _, rows in table.groupby("group"))

    def welch(x, y, axis):
        error = x.var(axis, ddof=1) / x.shape[axis] + y.var(axis, ddof=1) / y.shape[axis]
        return (y.mean(axis) - x.mean(axis)) / np.sqrt(error)

    return stats.permutation_test((a, b), welch, n_resamples=1999, batch=50, axis=-1, rng=0)


def register(count):
    @case(f"Study.compare: {count:,} images", shapes=[None])
    def compare(_):
        study = study_of(count)[0]
        return Race(study.compare, {"SciPy": lambda: scipy_test(study.table)})

    @case(f"open_study: {count:,} images", shapes=[None])
    def open_study(_):
        return Race(lambda: ns.open_study(study_of(count)[1].name).table)

    @case(f"write_report: {count:,} images", shapes=[None])
    def report(_):
        study, scratch = study_of(count)
        return Race(lambda: ns.write_report(study, Path(scratch.name, "report.html")))


for count in (200, 2000, 20_000):
    register(count)
