"""``natscene information-gain``: how much each model of the spectrum explains."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from natscene.cli import options, terminal
from natscene.cli.analyze import Every, start_workers
from natscene.core.text import counted

if TYPE_CHECKING:
    from natscene.spectral.information import InformationGain

_TABLES = {
    "information_gain.csv": "table",
    "by_alpha.csv": "by_alpha",
    "by_bandwidth.csv": "by_bandwidth",
}
_FIGURE = "information_gain.png"
_RECORD = "information_gain.json"
_SKIPPED_SHOWN = 10

Crop = Annotated[str | None, Option(metavar="SIZE", help="Keep each image's centre; else 512.")]
Block = Annotated[
    int | None, Option(metavar="N", min=1, help="First average the pixels in N x N blocks.")
]
Width = Annotated[
    float | None, Option(metavar="DEGREES", help="Sectors of the oriented models; else 3.")
]


def information_gain(
    paths: options.Paths,
    out: options.Out,
    crop: Crop = None,
    block: Block = None,
    width: Width = None,
    every: Every = None,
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
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """How many bits each model of the power spectrum explains in a set of images."""
    arguments = dict(locals())
    given = options.given(**arguments | dict.fromkeys(["paths", "out", "scheduler"]))
    start_workers("pandas", "natscene.report.drawing", scheduler=scheduler)
    from natscene.io.options import ReadOptions
    from natscene.study import set_spectra
    from natscene.study.outputs import check_writable, make_folder
    from natscene.study.running.cluster import connect
    from natscene.study.sources import list_sources

    limit = ReadOptions(**options.given(max_pixels=max_pixels))
    listing = list_sources(paths, reading=limit, exclude=out)
    check_writable([out / name for name in (*_TABLES, _FIGURE, _RECORD)], inputs=listing.paths)
    make_folder(out)
    with connect(scheduler) as executor:
        gain = set_spectra.information_gain(listing, executor=executor, progress=True, **given)
    for note in (*listing.notes, *_notes(gain)):
        terminal.message(note)
    _show(gain)
    _save(gain, out, given)
    terminal.result(f"Tables and figure: {out}")
    terminal.finish(done=gain.count, failed=len(gain.skipped))


def _notes(gain: "InformationGain") -> list[str]:
    notes = [f"Left out {name}: {cause}" for name, cause in gain.skipped[:_SKIPPED_SHOWN]]
    if len(gain.skipped) > _SKIPPED_SHOWN:
        notes.append(f"{_RECORD} names {len(gain.skipped) - _SKIPPED_SHOWN:,} more.")
    if "assumed_encoding" in gain.flags:
        notes.append(
            f"Some files declare no encoding; the set was read as {gain.encoding}. "
            "--encoding changes that."
        )
    if "few_images" in gain.flags:
        notes.append("With so few images, their own mean spectrum fits them too well.")
    return notes


def _show(gain: "InformationGain") -> None:
    from natscene.spectral.information.models import MEASURES

    terminal.result(
        f"Bits per coordinate, over {counted(gain.count, 'image')} "
        f"of {counted(gain.coordinates, 'coordinate')} each:"
    )
    rows = [
        [model, *(f"{row[name]:.3f} ± {row[f'{name}_error']:.3f}" for name in MEASURES)]
        for model, row in gain.table.iterrows()
    ]
    terminal.table([["model", *MEASURES], *rows])


def _save(gain: "InformationGain", out: Path, given: dict[str, object]) -> None:
    import natscene
    from natscene.core.results import plain
    from natscene.report.drawing import encode, styled_figure
    from natscene.study.outputs import frame_rows, write_csv, write_file

    for name, attribute in _TABLES.items():
        table = getattr(gain, attribute).reset_index()
        write_csv(out / name, list(table.columns), frame_rows(table))
    record = gain.to_dict() | {"options": given, "natscene": natscene.__version__}
    write_file(out / _RECORD, json.dumps(plain(record, nan=None), indent=1) + "\n")
    plots = gain.plot, gain.plot_by_alpha, gain.plot_by_bandwidth
    with styled_figure((14, 4)) as figure:
        for plot, ax in zip(plots, figure.subplots(1, 3), strict=True):
            plot(ax)
        write_file(out / _FIGURE, encode(figure, "png"))
