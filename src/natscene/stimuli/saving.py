"""Save stimuli, read them back, and check that each is still what its label says."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from natscene.colour import parse_encoding
from natscene.core.errors import InputError
from natscene.core.summary import summarise
from natscene.image import Image
from natscene.io.reading import read
from natscene.io.writing import file_content
from natscene.stimuli.labels import Label, measure, wanted_of
from natscene.study.outputs import Draft, write_draft
from natscene.synth.layers import luminance_with_gaps
from natscene.synth.levels import Levels, Reach, choose_levels

FORMATS = ("png", "tif", "npy")


@dataclass(frozen=True, kw_only=True)
class Saving:
    """How stimuli are saved: as ``"png"``, or as floats in ``"tif"`` or ``"npy"``.

    ``encoding``, ``bits`` and ``clip`` are those of `natscene.write`, and apply to PNG.
    ``overwrite`` allows the folder's earlier set of stimuli to be deleted.
    """

    format: str = "png"
    encoding: str | float = "srgb"
    bits: int = 16
    clip: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        name = str(self.format).lower().lstrip(".").replace("tiff", "tif")
        if name not in FORMATS:
            raise InputError(f"format must be one of {', '.join(FORMATS)}, not {self.format!r}")
        if self.bits not in (8, 16):
            raise InputError(f"bits must be 8 or 16, not {self.bits!r}")
        parse_encoding(self.encoding)
        object.__setattr__(self, "format", name)

    def described(self) -> dict[str, Any]:
        """What holds for the files."""
        if self.format != "png":
            return {"format": self.format, "encoding": "linear", "bits": 64, "clip": False}
        return {"format": "png", "encoding": self.encoding, "bits": self.bits, "clip": self.clip}


@dataclass(frozen=True)
class Stimulus:
    """What is to be saved, and what its entry in the manifest says ``about`` its making."""

    stem: str
    pixels: np.ndarray
    label: Label
    about: dict[str, Any]


class MislabelledError(InputError):
    """Saving would take a stimulus outside its tolerances."""


def save(
    staging: Path, stimuli: Sequence[Stimulus], saving: Saving
) -> list[tuple[Draft, dict[str, Any]]]:
    """Each file, in a folder that no one else sees, with its entry in the manifest.

    Each step is taken for all before the next, which keeps its code in the processor's cache.
    """
    shares = [_clipped_share(stimulus, saving) for stimulus in stimuli]
    wanted = [wanted_of(stimulus.pixels, stimulus.label) for stimulus in stimuli]
    drafts = [_written(staging, stimulus, saving) for stimulus in stimuli]
    images = [_read_back(draft.path, saving) for draft in drafts]
    labels = [stimulus.label for stimulus in stimuli]
    entries: list[dict[str, Any]] = [
        {"file": draft.name, "clipped": share, "wanted": values, "measured": measured}
        for draft, share, values, measured in zip(
            drafts, shares, wanted, measure(images, labels), strict=True
        )
    ]
    for entry, stimulus in zip(entries, stimuli, strict=True):
        if fault := stimulus.label.fault(entry["wanted"], entry["measured"]):
            advice = _advice(saving, entry["clipped"])
            raise MislabelledError(f"as saved, {entry['file']} would measure {fault}. {advice}")
        entry |= stimulus.about
    return list(zip(drafts, entries, strict=True))


def _written(staging: Path, stimulus: Stimulus, saving: Saving) -> Draft:
    pixels = _for_format(stimulus.pixels, saving.format)
    content = file_content(f".{saving.format}", pixels, saving.encoding, saving.bits, saving.clip)
    return write_draft(staging, f"{stimulus.stem}.{saving.format}", content, analysable=True)


def _read_back(path: Path, saving: Saving) -> Image:
    return Image(luminance_with_gaps(np.load(path))) if saving.format == "npy" else read(path)


def _clipped_share(stimulus: Stimulus, saving: Saving) -> float:
    pixels = stimulus.pixels
    if saving.format != "png" or (pixels.min() >= 0 and pixels.max() <= 1):
        return 0.0
    outside = (pixels < 0) | (pixels > 1)
    share = float(np.mean(outside.any(axis=2) if pixels.ndim == 3 else outside))
    if share and not saving.clip:
        raise MislabelledError(
            f"{stimulus.stem}.png spans {np.nanmin(pixels):.3g} to {np.nanmax(pixels):.3g}, so "
            f"{100 * share:.3g}% of its pixels would clip. {_how_to_fit(pixels)}"
        )
    return share


def _how_to_fit(pixels: np.ndarray) -> str:
    summary = summarise(luminance_with_gaps(pixels))
    if summary.mean >= 1:
        return "In a PNG the mean runs from 0 (black) to 1 (white), whatever its bits"
    advice = "Use a lower contrast or mean, leave them to be chosen, or allow clipping with --clip"
    if pixels.ndim == 3 and pixels.shape[2] > 2:  # Colours clip sooner than their luminance.
        return advice
    highest = Levels(summary.mean, math.inf)
    fitting = choose_levels(Reach.of(summary), mean=summary.mean, preferred=highest).rms_contrast
    return f"At this mean it fits up to a contrast of {math.floor(1e3 * fitting) / 1e3}. {advice}"


def _for_format(pixels: np.ndarray, file_format: str) -> np.ndarray:
    """Floats mark the gaps of a grey field with NaN, as they came in."""
    is_grey_with_opacity = pixels.ndim == 3 and pixels.shape[2] == 2
    if file_format != "png" and is_grey_with_opacity and np.isin(pixels[..., 1], (0, 1)).all():
        return luminance_with_gaps(pixels)
    return pixels


def _advice(saving: Saving, clipped: float) -> str:
    if clipped:
        return f"Use a lower contrast: {100 * clipped:.3g}% of its pixels clip"
    if saving.format != "png":
        return "No format can hold it with these settings"
    if saving.bits == 8:
        return "Rounding to 8 bits is the cause: use more bits, with --bits 16"
    return "Rounding is the cause: use more bits, with --format tif, or a higher contrast"
