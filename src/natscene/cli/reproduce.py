"""``natscene reproduce``: the three papers' figures and tables, from the user's images."""

from typing import Annotated

from typer import Argument

from natscene.cli import options, terminal
from natscene.cli.analyze import start_workers


def reproduce(
    out: options.Out,
    paths: Annotated[
        list[str] | None,
        Argument(metavar="PATH", help="Your images; else the sample photographs."),
    ] = None,
    encoding: options.Encoding = None,
    workers: options.Workers = None,
) -> None:
    """Draw the three papers' figures and tables, with the published values beside ours."""
    start_workers()
    from natscene.papers import reproduction

    given = options.given(encoding=encoding, workers=workers)
    result = reproduction.reproduce(paths or None, out=out, progress=True, **given)
    for name, cause in result.failures:
        terminal.message(f"{name}: {cause}")
    for year, settings in result.settings.items():
        terminal.message(f"{year}: {settings}")
    table = result.table.drop(columns="accepted").assign(
        ours=result.table.ours.map("{:.3g}".format)
    )
    terminal.table([list(table.columns), *table.to_numpy().tolist()])
    terminal.result(f"Report: {result.page}")
    terminal.finish(done=result.images, failed=len(result.failures))
