"""Rows as Markdown: one by one during a run, and gathered into the tables of the manual."""

from benchmarks.harness import SHAPES
from benchmarks.measuring import Growth

SMALL, LARGE = (1024, 1024), (4096, 4096)
COLUMNS = ("Job", "Pixels", "natscene", "Memory", "Best rival", "Ratio", "Floor", "Verdict")


def line(cells):
    return f"| {' | '.join(cells)} |"


def header(columns):
    return f"{line(columns)}\n|{'---|' * len(columns)}"


def cells(row):
    """One row under `COLUMNS`."""
    return [
        *(row.job, _pixels(row.shape), _duration(row.time), f"{row.megabytes:.1f} MB"),
        *(_named(row.rival, row.rival_time), _ratio(row), _named(row.floor, row.floor_time)),
        row.verdict,
    ]


def gathered(rows):
    """The tables of docs/performance.md, by title."""
    jobs = {}
    for row in rows:
        if row.goal is None:
            jobs.setdefault(row.job, {})[row.shape] = row
    sized = [job for job in jobs.values() if len(job.keys() & SHAPES) > 1]
    shown = [job[shape] for job in sized for shape in SHAPES if shape in job]
    others = [row for row in rows if row.goal is None and row not in shown]
    sides = [f"{height}" if height == width else f"{height} x {width}" for height, width in SHAPES]
    return {
        "Goals": _table(
            ["Job", "Pixels", "natscene", "Rival", "Ratio", "Goal"],
            [_headline(row) for row in rows if row.goal is not None],
        ),
        "By size": _table(["Job", "Rival", *sides, "Memory", "Growth"], map(_by_size, sized)),
        "Other jobs": _table(COLUMNS, map(cells, others)),
        "Floors": _table(["Job", "Floor", *sides], filter(None, map(_floors, sized))),
    }


def _table(columns, rows):
    return "\n".join([header(columns), *map(line, rows)])


def _headline(row):
    named = [row.job, _pixels(row.shape), _duration(row.time), _named(row.rival, row.rival_time)]
    return [*named, _ratio(row), f"{row.goal:g}" if row.goal else ""]


def _by_size(job):
    rows = list(job.values())
    times = {
        shape: _duration(row.time) + f" ({_ratio(row)})" * bool(row.rival)
        for shape, row in job.items()
    }
    return [
        rows[0].job,
        "; ".join(dict.fromkeys(row.rival for row in rows if row.rival)),
        *(times.get(shape, "") for shape in SHAPES),
        f"{[job[shape] for shape in SHAPES if shape in job][-1].megabytes:.0f} MB",
        _growth(Growth.between(job[SMALL], job[LARGE])) if job.keys() >= {SMALL, LARGE} else "",
    ]


def _floors(job):
    """The floor and the rival, at each size where the goal is not met."""
    short = {shape: row for shape, row in job.items() if row.verdict != "met" and row.floor}
    if not short:
        return None
    first = next(iter(short.values()))
    times = {
        shape: " / ".join(map(_duration, filter(None, [row.floor_time, row.rival_time])))
        for shape, row in short.items()
    }
    return [first.job, first.floor, *(times.get(shape, "") for shape in SHAPES)]


def _growth(growth):
    ours = f"{growth.ours:.1f}" if growth.is_met else f"**{growth.ours:.1f}**"
    return ours + (f" ({growth.floor:.1f})" if growth.floor else "")


def _ratio(row):
    if not row.rival:
        return ""
    ratio = f"{int(10 * row.ratio) / 10:.1f}"  # Rounded down, so that a miss never reads as 2.0.
    return {"missed": f"**{ratio}**", "floor": f"{ratio}†"}.get(row.verdict, ratio)


def _pixels(shape):
    return f"{shape[0]} x {shape[1]}" if shape else ""


def _named(name, seconds):
    return f"{name}, {_duration(seconds)}" if name else ""


def _duration(seconds):
    if seconds < 0.9995e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
