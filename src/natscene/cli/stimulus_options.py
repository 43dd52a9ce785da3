"""Options and closing words that ``synth`` and ``equate`` share."""

import math
import sys
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from natscene.cli import options, terminal
from natscene.core.text import counted

if TYPE_CHECKING:
    from natscene.io.options import ReadOptions
    from natscene.stimuli import Manifest, Saving

_LEVELS, _SAVING, _READING = "Levels", "Saving", "Reading"
_CHOSEN = "else chosen for the whole set, so that nothing clips."


def _option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, **more)


Mean = Annotated[float | None, _option(_LEVELS, f"Mean luminance, where 1 is white; {_CHOSEN}")]
RmsContrast = Annotated[float | None, _option(_LEVELS, f"SD / mean; {_CHOSEN}")]
Format = Annotated[str, _option(_SAVING, "png, or floats in tif or npy.", metavar="NAME")]
Bits = Annotated[int, _option(_SAVING, "8 or 16, for PNG.", metavar="N")]
Encoding = Annotated[
    str,
    _option(_SAVING, "The display, for PNG: srgb, linear or a gamma such as 2.2.", metavar="NAME"),
]
Clip = Annotated[
    bool,
    options.switch(
        "Clip to 0..1, if the statistics stay within tolerance.", "--clip", panel=_SAVING
    ),
]
Overwrite = Annotated[
    bool,
    options.switch(
        "Delete the set of stimuli that the folder holds.", "--overwrite", panel=_SAVING
    ),
]
InputEncoding = Annotated[
    str | None,
    _option(_READING, "srgb, linear or a gamma, whatever the inputs declare.", metavar="NAME"),
]


def _saving(
    format: Format = "png",
    bits: Bits = 16,
    encoding: Encoding = "srgb",
    clip: Clip = False,
    overwrite: Overwrite = False,
) -> "Saving":
    from natscene.stimuli import Saving

    display = options.given(encoding=encoding)
    return Saving(format=format, bits=bits, clip=clip, overwrite=overwrite, **display)


def _reading(
    input_encoding: InputEncoding = None,
    channel: options.Channel = None,
    dataset: options.Dataset = None,
    nodata: options.Nodata = None,
    max_pixels: options.MaxPixels = None,
) -> "ReadOptions":
    from natscene.io.options import ReadOptions

    decoding = options.given(encoding=input_encoding, channel=channel)
    return ReadOptions(
        **decoding, **options.given(dataset=dataset, nodata=nodata, max_pixels=max_pixels)
    )


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's ``saving`` and ``reading`` parameters as the options that make them."""
    own = signature(command).parameters
    builders: dict[str, Callable[..., object]] = {"saving": _saving, "reading": _reading}
    groups = {name: signature(builders[name]).parameters for name in own if name in builders}

    @wraps(command)
    def expanded(**values: Any) -> None:
        for name, members in groups.items():
            values[name] = builders[name](**{member: values.pop(member) for member in members})
        command(**values)

    parameters = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (groups[name].values() if name in groups else [own[name]])
    ]
    expanded.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def shows_progress() -> bool:
    return sys.stderr.isatty()


def conclude(manifest: "Manifest") -> None:
    """Say what the files measure as saved, and exit."""
    for note in manifest.notes:
        terminal.message(note)
    for failure in manifest.failures:
        terminal.message(f"{failure['source']}: {failure['error']}")
    seed = "" if manifest.seed is None else f", from seed {manifest.seed}"
    files = counted(len(manifest.files), "file")
    terminal.result(f"Wrote {files} and manifest.json to {manifest.directory}{seed}. As saved:")
    names = ("mean", "rms_contrast", "alpha", "beta", "tau2", "d_inf")
    rows = [(name, _span([entry["measured"][name] for entry in manifest.files])) for name in names]
    rows.append(
        ("clipped", f"at most {100 * manifest.clipped:.3g}%" if manifest.clipped else "none")
    )
    terminal.table((f"  {name}", span) for name, span in rows)
    terminal.finish(done=len(manifest.files), failed=len(manifest.failures))


def _span(values: list[float]) -> str:
    defined = [value for value in values if math.isfinite(value)]
    if not defined:
        return "undefined"
    low, high = f"{min(defined):.4g}", f"{max(defined):.4g}"
    return low if low == high else f"{low} to {high}"
