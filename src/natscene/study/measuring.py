"""Every column and curve of one image. Only workers import this, and the kernels with it."""

from typing import TYPE_CHECKING, Any

from natscene.core.errors import InputError
from natscene.core.text import printable
from natscene.image import Image, as_image
from natscene.multiscale.estimate import multiscaling
from natscene.multiscale.options import with_second_order
from natscene.spectral.estimate import spectrum
from natscene.study.prepare import prepared
from natscene.study.records import (
    MULTISCALE_COLUMNS,
    SECTOR_DEGREES,
    SPECTRAL_COLUMNS,
    Details,
    Record,
)
from natscene.study.thumbnails import thumbnail

if TYPE_CHECKING:
    from natscene.study.settings import Settings

Measured = tuple[dict[str, Any], dict[str, Any], frozenset[str]]
"""Columns, details and flags."""


def measure(image: Image, settings: "Settings") -> Record:
    """The record of ``image``. If only one analysis is impossible, the other is kept."""
    image = as_image(prepared(image, crop=settings.crop, resize=settings.resize))
    row, flags = _plain_columns(image), image.flags
    details: dict[str, Any] = {}
    errors = []
    for name, analysis in (("spectrum", _spectral), ("multiscaling", _multiscale)):
        try:
            columns, curves, raised = analysis(image, settings)
        except InputError as error:
            columns, curves, raised = {}, {}, frozenset([f"no_{name}"])
            errors.append(f"{name}: {error}")
        row, details, flags = row | columns, details | curves, flags | raised
    row |= {"error": printable("; ".join(errors)), "flags": " ".join(sorted(flags))}
    return Record.of(row, Details(**details, thumbnail=thumbnail(image)))


def _plain_columns(image: Image) -> dict[str, Any]:
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": printable(image.encoding),
        "dy": image.spacing[0],
        "dx": image.spacing[1],
        "unit": printable(image.unit),
        "valid_fraction": image.valid_fraction,
        "mean": image.summary.mean,
    }


def _spectral(image: Image, settings: "Settings") -> Measured:
    result = spectrum(image, **settings.spectral)
    ends = _ends("alpha", result.alpha_ci) | _ends("band", result.band)
    sectors = result.oriented(SECTOR_DEGREES)
    curves = {
        "frequency": result.frequency,
        "power": result.power,
        "ring_counts": result.ring_counts,
        "sector_angle": sectors.angle,
        "sector_contrast": sectors.whitened_contrast,
        "coarse_power_2d": result.coarse_power_2d,
    }
    return _columns(result, SPECTRAL_COLUMNS, ends), curves, result.flags


def _multiscale(image: Image, settings: "Settings") -> Measured:
    result = multiscaling(image, **settings.multiscale)
    curves = {
        "scales": result.scales,
        "orders": with_second_order(result.orders),  # Pooling needs it.
        "log_moments_by_direction": result.tables[1:],
    }
    return _columns(result, MULTISCALE_COLUMNS, _ends("beta", result.beta_ci)), curves, result.flags


def _ends(name: str, pair: tuple[float, float]) -> dict[str, float]:
    return {f"{name}_low": pair[0], f"{name}_high": pair[1]}


def _columns(result: object, names: tuple[str, ...], ends: dict[str, float]) -> dict[str, float]:
    return {name: float(ends[name] if name in ends else getattr(result, name)) for name in names}
