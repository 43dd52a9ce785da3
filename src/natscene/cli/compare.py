"""``natscene compare``: the groups of a stored study side by side."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from natscene.cli import options, terminal

if TYPE_CHECKING:
    from natscene.study.comparison.result import Comparison

_PRINTED = (
    *("statistic", "group_a", "group_b", "difference", "correlation"),
    *("low", "high", "effect_size", "p_value"),
)


def compare(
    directory: Annotated[Path, Argument(metavar="DIR", help="The folder that analyze wrote.")],
    by: Annotated[
        str, Option(metavar="COLUMN", help="Names to compare, or numbers to correlate with.")
    ] = "group",
    groups: Annotated[str | None, Option(metavar="A,B", help="Only these, in this order.")] = None,
    cluster: Annotated[
        str | None, Option(metavar="COLUMN", help="Images that share a value count as one unit.")
    ] = None,
    statistics: Annotated[
        str | None, Option(metavar="LIST", help="The table's columns to compare, as alpha,beta.")
    ] = None,
    margins: Annotated[
        str | None, Option(metavar="LIST", help="Margins of equivalence, as alpha=0.1,beta=0.05.")
    ] = None,
    band: options.Band = None,
    cycles: options.Cycles = None,
    resamples: Annotated[int | None, Option(metavar="N", help="Permutations to draw.")] = None,
    rng: Annotated[int, Option("--rng", "--seed", metavar="N", min=0, help="Their seed.")] = 0,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="DIR", help="Write here, not in the study.")
    ] = None,
    report: Annotated[bool, options.switch("Also write a page.")] = True,
) -> None:
    """Compare the groups of a study, or correlate its statistics with a column of numbers."""
    from natscene.study.outputs import frame_rows, write_csv
    from natscene.study.result import open_study

    study = open_study(directory)
    for note in study.notes:
        terminal.message(note)
    comparison = study.compare(
        by=by,
        groups=_names(groups),
        cluster=cluster,
        statistics=_names(statistics),
        margins=_margins(margins),
        band=band,
        cycles=cycles,
        resamples=resamples,
        rng=rng,
    )
    _print(comparison)
    stem = "compare-" + re.sub(r"\W+", "-", comparison.by)[:60]
    folder, table = out or (directory if directory.is_dir() else directory.parent), comparison.table
    written = write_csv(folder / f"{stem}.csv", list(table.columns), frame_rows(table))
    terminal.result(f"Table: {written}")
    if report:
        from natscene.report.page import write_report

        page = write_report(study, folder / f"{stem}.html", comparison=comparison)
        terminal.result(f"Report: {page}")


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def _margins(text: str | None) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in (n.split("=") for n in _names(text) or [])}
    except ValueError:
        raise BadParameter(f"margins look like alpha=0.1,beta=0.05, not {text!r}") from None


def _print(comparison: "Comparison") -> None:
    for line in (*comparison.findings, *comparison.notes, ""):
        terminal.result(line)
    table = comparison.table.filter(_PRINTED)
    cells = table.map(lambda value: f"{value:.3g}" if isinstance(value, float) else value)
    terminal.table([list(table.columns), *cells.to_numpy().tolist()])
    terminal.result()
