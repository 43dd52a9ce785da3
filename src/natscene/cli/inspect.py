"""``natscene inspect``: one image's numbers in words, and one figure."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from natscene.cli import options, terminal
from natscene.core.errors import InputError

if TYPE_CHECKING:
    from natscene.image import Image

_SPECTRAL = ("band", "cycles", "window", "weighting", "detrend")
_MULTISCALE = ("variable", "scales", "orders")
_READING = (
    *("frame", "encoding", "channel", "dataset", "nodata"),
    *("spacing", "unit", "pixels_per_degree", "max_pixels"),
)
_FIGURE_KINDS = ("png", "pdf", "svg")


def inspect(
    file: Annotated[Path, Argument(metavar="FILE", help="One image file.")],
    as_json: Annotated[
        bool, options.switch("Print the table's columns as JSON.", "--json")
    ] = False,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FIG", help="Save a png, pdf or svg figure.")
    ] = None,
    frame: Annotated[
        int | None, Option(metavar="N", min=0, help="The frame of a stack or video, from 0.")
    ] = None,
    encoding: options.Encoding = None,
    channel: options.Channel = None,
    dataset: options.Dataset = None,
    nodata: options.Nodata = None,
    spacing: options.Spacing = None,
    unit: options.Unit = None,
    pixels_per_degree: options.PixelsPerDegree = None,
    max_pixels: options.MaxPixels = None,
    crop: options.Crop = None,
    resize: options.Resize = None,
    band: options.Band = None,
    cycles: options.Cycles = None,
    window: options.Window = None,
    weighting: options.Weighting = None,
    detrend: options.Detrend = None,
    variable: options.Variable = None,
    scales: options.Scales = None,
    orders: options.Orders = None,
) -> None:
    """Measure one image: its numbers in words, and one figure."""
    given = options.given(**locals())
    if out is not None and out.suffix[1:].lower() not in _FIGURE_KINDS:
        raise BadParameter("the figure's name must end in .png, .pdf or .svg")
    from natscene.core.results import plain
    from natscene.io.reading import read
    from natscene.study.analysis import analyze
    from natscene.study.outputs import check_writable
    from natscene.study.prepare import prepared
    from natscene.study.store.records import COLUMNS

    check_writable([out] if out else [], inputs=[file])
    image = read(file, **_among(given, _READING))
    image, resizing_flags = prepared(image, **_among(given, ("crop", "resize")))
    study = analyze([image], **_among(given, _SPECTRAL + _MULTISCALE))
    row: dict[str, Any] = {name: study.column(name)[0] for name in COLUMNS}
    row |= {"path": str(file), "frame": frame}
    flags = sorted(resizing_flags.union(row["flags"].split()))
    row |= {"flags": flags, "log_poisson": bool(row["log_poisson"])}
    if row["error"] and row["band_low"] is None and row["tau2"] is None:
        raise InputError(f"{file}: {row['error']}")
    for note in filter(None, [row["error"], *study.notes]):
        terminal.message(note)
    if as_json:
        print(json.dumps(plain(row | {"settings": study.settings}, nan=None), indent=1))
    else:
        _describe(row)
    if out is not None and row["error"]:
        terminal.message("No figure was drawn, because it needs both analyses.")
    elif out is not None:
        _draw(image, file.name, out, given)
    terminal.finish(done=1, failed=bool(row["error"]))


def _among(given: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _describe(row: dict[str, Any]) -> None:
    from natscene.report.description import description

    for line in description(row):
        terminal.result(line)


def _draw(image: "Image", name: str, out: Path, given: dict[str, Any]) -> None:
    from natscene.report.portrait import portrait
    from natscene.study.outputs import write_file

    settings = {"spectral": _among(given, _SPECTRAL), "multiscale": _among(given, _MULTISCALE)}
    write_file(out, portrait(image, name, out.suffix[1:].lower(), **settings))
    terminal.message(f"Figure: {out}")
