"""``natscene analyze``: a table, a store and a report for any number of images."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from natscene.cli import options, terminal
from natscene.core.text import counted, listed

if TYPE_CHECKING:
    from natscene.study.result import Study

REPORT_NAME = "report.html"
REPORT_MODULE = "natscene.report.page"
_FAILURES_SHOWN = 10

Paths = Annotated[
    list[str] | None,
    Argument(metavar="PATH", help="Files, folders, globs or zips.", show_default=False),
]
Group = Annotated[
    list[str] | None,
    Option(metavar="NAME=PATH", help="In place of PATH...: a named group. Repeat it for others."),
]
Metadata = Annotated[
    str | None, Option(metavar="FILE", help="A CSV or xlsx to join by file name or path.")
]
Every = Annotated[
    int | None, Option(metavar="N", min=1, help="Take every N-th frame of stacks and videos.")
]
Report = Annotated[bool, options.switch("Also write report.html.")]


def analyze(
    paths: Paths = None,
    *,
    out: options.Out,
    group: Group = None,
    metadata: Metadata = None,
    crop: options.Crop = None,
    resize: options.Resize = None,
    every: Every = None,
    report: Report = True,
    encoding: options.Encoding = None,
    channel: options.Channel = None,
    dataset: options.Dataset = None,
    nodata: options.Nodata = None,
    spacing: options.Spacing = None,
    unit: options.Unit = None,
    pixels_per_degree: options.PixelsPerDegree = None,
    max_pixels: options.MaxPixels = None,
    band: options.Band = None,
    cycles: options.Cycles = None,
    window: options.Window = None,
    weighting: options.Weighting = None,
    detrend: options.Detrend = None,
    variable: options.Variable = None,
    scales: options.Scales = None,
    orders: options.Orders = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure many images: table.csv, report.html and study.sqlite. Run it again to resume."""
    arguments = dict(locals())
    given = options.given(**arguments | dict.fromkeys(["paths", "group", "report", "scheduler"]))
    sources = _sources(paths, group)
    start_workers(*[REPORT_MODULE] * report, scheduler=scheduler)
    from natscene.study import analysis
    from natscene.study.outputs import check_writable
    from natscene.study.running.cluster import connect

    check_writable([out / REPORT_NAME] if report else [])
    try:
        with connect(scheduler) as executor:
            study = analysis.analyze(sources, executor=executor, progress=True, **given)
    except KeyboardInterrupt:
        terminal.message("Stopped. What was measured is saved, and the same command resumes.")
        raise
    summarise(study)
    terminal.result(f"Table: {out / analysis.TABLE_NAME}")
    if report and study.failed < study.images:
        from natscene.report.page import write_report

        write_report(study, out / REPORT_NAME)
        terminal.result(f"Report: {out / REPORT_NAME}")
    elif (out / REPORT_NAME).exists():
        terminal.message(f"{out / REPORT_NAME} is from an earlier run, and was not updated.")
    terminal.finish(done=study.images - study.failed, failed=study.failed)


def start_workers(*later: str, scheduler: str | None = None) -> None:
    """Call this before the library is imported, so that a worker's imports overlap ours.

    The modules needed ``later`` are imported while the workers run.
    """
    if scheduler is None:
        from natscene.study.running.workers import start_early

        start_early(*later)


def _sources(paths: list[str] | None, groups: list[str] | None) -> list[str] | dict[str, list[str]]:
    if bool(paths) == bool(groups):
        raise BadParameter("give either PATH... or --group NAME=PATH")
    named: dict[str, list[str]] = {}
    for group in groups or []:
        name, _, path = group.partition("=")
        if not (name and path):
            raise BadParameter(f"--group takes NAME=PATH, not {group!r}")
        named.setdefault(name, []).append(path)
    return paths or named


def summarise(study: "Study") -> None:
    """Say what failed and what was assumed, then the typical numbers."""
    from statistics import median

    _name_failures(study)
    for note in study.notes:
        terminal.message(note)
    counts = {"failed": study.failed, "kept from an earlier run": study.reused}
    told = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
    terminal.result(f"{counted(study.images, 'image')}{told}.")
    for symbol, name in (("α", "alpha"), ("β", "beta")):
        if values := [value for value in study.column(name) if value is not None]:
            terminal.result(f"Median {symbol}: {median(values):.2f}")


def _name_failures(study: "Study") -> None:
    """A line for each cause."""
    causes: dict[str, list[str]] = {}
    for path, frame, error in zip(*map(study.column, ("path", "frame", "error")), strict=True):
        if error:
            name = path if frame is None else f"{path} (frame {frame})"
            causes.setdefault(error, []).append(name)
    for error, names in list(causes.items())[:_FAILURES_SHOWN]:
        terminal.message(f"{listed(names, most=_FAILURES_SHOWN)}: {error}")
    if len(causes) > _FAILURES_SHOWN:
        others = counted(len(causes) - _FAILURES_SHOWN, "other cause")
        terminal.message(f"The table's error column has {others}.")
