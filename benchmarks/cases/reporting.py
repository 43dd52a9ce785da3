"""What follows a run: its cost depends on the number of images, not on their pixels."""

import sqlite3
import tempfile
from contextlib import closing
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import natscene as ns
from benchmarks.careful_comparison import scipy_test
from benchmarks.careful_pages import figures_of, page, redraw
from benchmarks.harness import Race, case

SIDE = 96
ROWS = 'SELECT path, "group", images.* FROM listing JOIN images USING (source)'


@cache
def study_of(count):
    scratch, rng = tempfile.TemporaryDirectory(), np.random.default_rng(0)
    groups = {name: (ns.synth.noise(SIDE, rng=rng) for _ in range(count // 2)) for name in "ab"}
    return ns.analyze(groups, out=scratch.name), scratch


def with_store(study, job):
    with closing(sqlite3.connect(study.directory / "study.sqlite")) as database:
        return job(database)


def plain_report(study, figures):
    scipy_test(study.table)
    thumbnails = [details.thumbnail for details in study.details()]
    Path(study.directory, "plain.html").write_text(page(study.table, figures, thumbnails))


def register(count):
    @case(f"Study.compare: {count:,} images", shapes=[None])
    def compare(_):
        study, rng, labels = study_of(count)[0], np.random.default_rng(0), np.zeros(count)
        return Race(
            study.compare,
            {"SciPy": lambda: scipy_test(study.table)},
            ("the shuffles", lambda: [rng.shuffle(labels) for _ in range(1999)]),
        )

    @case(f"open_study: {count:,} images", shapes=[None])
    def open_study(_):
        study = study_of(count)[0]
        return Race(
            lambda: ns.open_study(study.directory).table,
            {"pandas": lambda: with_store(study, lambda store: pd.read_sql(ROWS, store))},
            ("the query", lambda: with_store(study, lambda store: store.execute(ROWS).fetchall())),
        )

    @case(f"write_report: {count:,} images", shapes=[None])
    def report(_):
        study = study_of(count)[0]
        ours = partial(ns.write_report, study, study.directory / "report.html")
        figures = figures_of(ours)
        return Race(
            ours,
            {"SciPy, Matplotlib and pandas": lambda: plain_report(study, figures)},
            ("drawing", lambda: redraw(figures, layout=None)),
        )


for count in (200, 2000, 20_000):
    register(count)
