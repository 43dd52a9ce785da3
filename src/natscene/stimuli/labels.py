"""What a stimulus must measure, and what it does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from natscene.core.errors import InputError
from natscene.image import Image
from natscene.image.linear import from_raster
from natscene.image.raster import array_raster
from natscene.multiscale.estimate import multiscaling
from natscene.spectral.estimate import spectrum
from natscene.synth.layers import luminance_with_gaps

_RELATIVE = ("mean", "rms_contrast")


@dataclass(frozen=True)
class Label:
    """What a file must measure, within ``tolerances`` (relative for mean and contrast).

    A statistic that has a tolerance and is not ``wanted`` must stay as it was before saving.
    """

    tolerances: Mapping[str, float]
    wanted: Mapping[str, float] = field(default_factory=dict)
    band: tuple[float, float] | None = None
    variable: Any = "both"

    def fault(self, wanted: Mapping[str, float], measured: Mapping[str, float]) -> str | None:
        """The first statistic that is out of tolerance, in words."""
        for name, tolerance in self.tolerances.items():
            allowed = tolerance * (abs(wanted[name]) if name in _RELATIVE else 1)
            if math.isfinite(wanted[name]) and not abs(measured[name] - wanted[name]) <= allowed:
                return (
                    f"{name} = {measured[name]:.4g} in place of {wanted[name]:.4g} ± {allowed:.2g}"
                )
        return None


_ANALYSES = {
    ("alpha",): lambda image, label: spectrum(image, band=label.band),
    ("beta", "tau2", "d_inf"): lambda image, label: multiscaling(image, variable=label.variable),
}


def measure(images: Sequence[Image], labels: Sequence[Label]) -> list[dict[str, Any]]:
    """Each image's statistics and flags, one analysis at a time."""
    found: list[dict[str, Any]] = [_levels(image) for image in images]
    flags = [set(image.flags) for image in images]
    for names in _ANALYSES:
        for image, label, values, raised in zip(images, labels, found, flags, strict=True):
            result = _analysed(names, image, label)
            values |= _values(names, result)
            raised.update(result.flags if result else ())
    return [values | {"flags": sorted(raised)} for values, raised in zip(found, flags, strict=True)]


def wanted_of(pixels: np.ndarray, label: Label) -> dict[str, float]:
    """What the label states, and for the rest of its tolerances what ``pixels`` measure."""
    unstated = [name for name in label.tolerances if name not in label.wanted]
    if not unstated:
        return dict(label.wanted)
    image = from_raster(array_raster(luminance_with_gaps(pixels)), lent=True)
    before = _levels(image)
    for names in _ANALYSES:
        if any(name in unstated for name in names):
            before |= _values(names, _analysed(names, image, label))
    return {**label.wanted, **{name: before[name] for name in unstated}}


def _levels(image: Image) -> dict[str, float]:
    mean, sd = image.summary.mean, image.summary.sd
    return {"mean": mean, "rms_contrast": sd / mean if mean > 0 else math.nan}


def _analysed(names: tuple[str, ...], image: Image, label: Label) -> Any:
    """None if the analysis refuses the image."""
    try:
        return _ANALYSES[names](image, label)
    except InputError:
        return None


def _values(names: tuple[str, ...], result: Any) -> dict[str, float]:
    return {name: getattr(result, name) if result else math.nan for name in names}
