"""Save a stimulus, read it back, and check that it is still what its label says."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from natscene.colour import parse_encoding
from natscene.core.errors import InputError
from natscene.core.summary import summarise
from natscene.image import Image
from natscene.image.linear import from_raster
from natscene.image.raster import array_raster
from natscene.io.reading import read
from natscene.io.writing import file_content
from natscene.multiscale.estimate import multiscaling
from natscene.spectral.estimate import spectrum
from natscene.synth.layers import luminance_with_gaps
from natscene.synth.levels import Levels, Reach, choose_levels

FORMATS = ("png", "tif", "npy")
_SCALING = ("beta", "tau2", "d_inf")
_RELATIVE = ("mean", "rms_contrast")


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
class Label:
    """What a file must measure, within ``tolerances`` (relative for mean and contrast).

    A statistic that has a tolerance and is not ``wanted`` must stay as it was before saving.
    """

    tolerances: Mapping[str, float]
    wanted: Mapping[str, float] = field(default_factory=dict)
    band: tuple[float, float] | None = None
    variable: Any = "both"


class MislabelledError(InputError):
    """Saving would take a stimulus outside its tolerances."""


def save(path: Path, pixels: np.ndarray, label: Label, saving: Saving) -> dict[str, Any]:
    """Write ``path``, in a folder that no one else sees, and return its entry in the manifest."""
    clipped = _clipped_share(pixels) if saving.format == "png" else 0.0
    if clipped and not saving.clip:
        raise MislabelledError(
            f"{path.name} spans {np.nanmin(pixels):.3g} to {np.nanmax(pixels):.3g}, so "
            f"{100 * clipped:.3g}% of its pixels would clip. {_how_to_fit(pixels)}"
        )
    pixels = _for_format(pixels, saving.format)
    path.write_bytes(file_content(path.suffix, pixels, saving.encoding, saving.bits, saving.clip))
    saved = Image(luminance_with_gaps(np.load(path))) if saving.format == "npy" else read(path)
    measured, results = _measure(saved, label, {"alpha", *_SCALING})
    measured["flags"] = sorted(saved.flags.union(*(result.flags for result in results)))
    wanted = dict(label.wanted)
    if unstated := label.tolerances.keys() - wanted.keys():
        unsaved = from_raster(array_raster(luminance_with_gaps(pixels)), lent=True)
        before = _measure(unsaved, label, unstated)[0]
        wanted |= {name: before[name] for name in label.tolerances if name in unstated}
    for name, tolerance in label.tolerances.items():
        allowed = tolerance * (abs(wanted[name]) if name in _RELATIVE else 1)
        if math.isfinite(wanted[name]) and not abs(measured[name] - wanted[name]) <= allowed:
            raise MislabelledError(
                f"as saved, {path.name} would measure {name} = {measured[name]:.4g} in place of "
                f"{wanted[name]:.4g} ± {allowed:.2g}. {_advice(saving, clipped)}"
            )
    return {"file": path.name, "clipped": clipped, "wanted": wanted, "measured": measured}


def _clipped_share(pixels: np.ndarray) -> float:
    outside = (pixels < 0) | (pixels > 1)
    if not outside.any():
        return 0.0
    return float(np.mean(outside.any(axis=2) if pixels.ndim == 3 else outside))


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


def _measure(image: Image, label: Label, names: set[str]) -> tuple[dict[str, Any], list[Any]]:
    """Statistics, and the results behind them. They are NaN where an analysis refuses the image."""
    summary, results = image.summary, list[Any]()
    measured: dict[str, Any] = dict.fromkeys(("mean", "rms_contrast", "alpha", *_SCALING), math.nan)
    measured["mean"] = summary.mean
    if summary.mean > 0:
        measured["rms_contrast"] = summary.sd / summary.mean
    if "alpha" in names:
        with suppress(InputError):
            results.append(power := spectrum(image, band=label.band))
            measured["alpha"] = power.alpha
    if names.intersection(_SCALING):
        with suppress(InputError):
            results.append(scaling := multiscaling(image, variable=label.variable))
            measured |= {name: getattr(scaling, name) for name in _SCALING}
    return measured, results


def _advice(saving: Saving, clipped: float) -> str:
    if clipped:
        return f"Use a lower contrast: {100 * clipped:.3g}% of its pixels clip"
    if saving.format != "png":
        return "No format can hold it with these settings"
    if saving.bits == 8:
        return "Rounding to 8 bits is the cause: use more bits, with --bits 16"
    return "Rounding is the cause: use more bits, with --format tif, or a higher contrast"
