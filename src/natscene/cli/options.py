"""Options that several commands share, under the library's names. Each defaults to None."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

_READING = "Reading"
_SPECTRUM = "Spectrum"
_MULTISCALING = "Multiscaling"
_RUNNING = "Running"

Paths = Annotated[list[str], Argument(metavar="PATH", help="Files, folders, globs or zips.")]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="Folder for the results.")]


def _option(panel: str, metavar: str, text: str, **limits: Any) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel=panel, show_default=False, **limits)


def switch(text: str, *names: str, panel: str | None = None, **more: Any) -> Any:
    """An option that takes no value. Unless told so, the help would show ``<bool>`` after it."""
    return Option(*names, help=text, metavar="", rich_help_panel=panel, **more)


Encoding = Annotated[
    str | None,
    _option(_READING, "NAME", "srgb, linear or a gamma such as 2.2, whatever the file declares."),
]
Channel = Annotated[
    str | None, _option(_READING, "NAME", "red, green, blue or a band's index; else luminance.")
]
Dataset = Annotated[str | None, _option(_READING, "NAME", "Which of a file's arrays to read.")]
Nodata = Annotated[float | None, _option(_READING, "VALUE", "The value of a missing pixel.")]
Spacing = Annotated[str | None, _option(_READING, "DY,DX", "Size of a pixel: one number or two.")]
Unit = Annotated[str | None, _option(_READING, "NAME", "Unit of --spacing, such as km.")]
PixelsPerDegree = Annotated[
    float | None, _option(_READING, "N", "Work in degrees of visual angle.")
]
MaxPixels = Annotated[
    int | None, _option(_READING, "N", "Largest image to accept; else 300 megapixels.", min=1)
]
Crop = Annotated[
    str | None, _option(_READING, "SIZE", "Keep each image's centre: 256, or HEIGHTxWIDTH.")
]
Resize = Annotated[
    str | None, _option(_READING, "SIZE", "Then shrink it: the shorter side, or HEIGHTxWIDTH.")
]

Band = Annotated[
    tuple[float, float] | None, _option(_SPECTRUM, "LOW HIGH", "The band, in cycles per unit.")
]
Cycles = Annotated[
    tuple[float, float] | None,
    _option(_SPECTRUM, "LOW HIGH", "The band, in cycles per shorter side."),
]
Window = Annotated[
    str | None, _option(_SPECTRUM, "NAME", "hann (default), kaiser, or none for periodic fields.")
]
Weighting = Annotated[
    str | None, _option(_SPECTRUM, "NAME", "How α is fitted: octave (default), ring or coordinate.")
]
Detrend = Annotated[bool | None, switch("Remove a plane first.", "--detrend", panel=_SPECTRUM)]

Variable = Annotated[
    str | None,
    _option(_MULTISCALING, "NAME", "both (default), horizontal, vertical, gradient or values."),
]
Scales = Annotated[
    str | None, _option(_MULTISCALING, "LIST", "In pixels: 8..25 (default), or 4,8,16,32.")
]
Orders = Annotated[str | None, _option(_MULTISCALING, "LIST", "1..7 (default), or 0.5,1,2,3.")]

Workers = Annotated[
    int | None, _option(_RUNNING, "N", "Images at a time; else one per core.", min=1)
]
Scheduler = Annotated[
    str | None, _option(_RUNNING, "ADDRESS", "Run on the Dask cluster at this address.")
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, as the library's keywords; the rest keep its defaults."""
    return {
        name: _PARSERS[name](value) if name in _PARSERS else value
        for name, value in options.items()
        if value is not None
    }


def parse_size(text: str | None) -> Any:
    """``512``, or ``480x640`` as ``(height, width)``."""
    if text is None:
        return None
    if not re.fullmatch(r"\d{1,9}([x,]\d{1,9})?", text.lower()):
        raise typer.BadParameter(f"{text!r} is neither a side like 512 nor HEIGHTxWIDTH")
    sides = tuple(map(int, re.split("[x,]", text.lower())))
    return sides if len(sides) == 2 else sides[0]


def _name_or_number(text: str) -> str | int | float:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text.lower()


def _numbers(text: str) -> list[int | float]:
    """``8..25`` or ``1,2,4``."""
    first, is_range, last = text.partition("..")
    parts = [_name_or_number(part) for part in ((first, last) if is_range else text.split(","))]
    numbers = [part for part in parts if not isinstance(part, str)]
    if numbers == parts and not is_range:
        return numbers
    if is_range and isinstance(parts[0], int) and isinstance(parts[1], int):
        return list(range(parts[0], min(parts[1], parts[0] + 100_000) + 1))
    raise typer.BadParameter(f"{text!r} is neither numbers like 1,2,4 nor a range like 8..25")


def _spacing(text: str) -> float | tuple[float, ...]:
    steps = _numbers(text)
    return steps[0] if len(steps) == 1 else tuple(steps)


_PARSERS: dict[str, Any] = {
    "encoding": _name_or_number,
    "channel": _name_or_number,
    "spacing": _spacing,
    "crop": parse_size,
    "resize": parse_size,
    "window": lambda name: None if name.lower() == "none" else name.lower(),
    "weighting": str.lower,
    "variable": str.lower,
    "scales": _numbers,
    "orders": _numbers,
}
