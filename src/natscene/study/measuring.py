"""Every column and curve of one image, in steps.

The kernels are imported inside the steps, so that a batch's parent process never loads them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from natscene.core.errors import InputError
from natscene.core.text import printable
from natscene.multiscale.options import with_second_order
from natscene.study.prepare import prepared
from natscene.study.settings import Settings
from natscene.study.store.records import (
    MULTISCALE_COLUMNS,
    SECTOR_DEGREES,
    SPECTRAL_COLUMNS,
    Details,
    Record,
)

if TYPE_CHECKING:
    from natscene.image import Image

Measured = tuple[dict[str, Any], dict[str, Any], frozenset[str]]
"""Columns, details and flags."""


@dataclass
class _Draft:
    image: "Image"
    row: dict[str, Any]
    flags: frozenset[str]
    details: dict[str, Any] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)


def steps(settings: Settings) -> tuple[Callable[[Any], Any], ...]:
    """The functions that, one after another, turn an image into its `Record`."""
    return (
        partial(_begin, settings),
        partial(_add, "spectrum", _spectral, settings.spectral),
        partial(_add, "multiscaling", _multiscale, settings.multiscale),
        _finish,
    )


def _begin(settings: Settings, image: "Image") -> _Draft:
    from natscene.image import as_image

    image, flags = prepared(image, crop=settings.crop, resize=settings.resize)
    image = as_image(image)
    return _Draft(image, _plain_columns(image), image.flags | flags)


def _add(
    name: str, analysis: Callable[..., Measured], options: dict[str, Any], draft: _Draft
) -> _Draft:
    """If only this analysis is impossible, the other is kept."""
    try:
        columns, curves, flags = analysis(draft.image, options)
    except InputError as error:
        columns, curves, flags = {}, {}, frozenset([f"no_{name}"])
        draft.errors.append(f"{name}: {error}")
    draft.row |= columns
    draft.details |= curves
    draft.flags |= flags
    return draft


def _finish(draft: _Draft) -> Record:
    from natscene.study.thumbnails import thumbnail

    texts = {"error": printable("; ".join(draft.errors)), "flags": " ".join(sorted(draft.flags))}
    return Record.of(draft.row | texts, Details(**draft.details, thumbnail=thumbnail(draft.image)))


def _plain_columns(image: "Image") -> dict[str, Any]:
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


def _spectral(image: "Image", options: dict[str, Any]) -> Measured:
    from natscene.spectral.estimate import spectrum

    result = spectrum(image, **options)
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


def _multiscale(image: "Image", options: dict[str, Any]) -> Measured:
    from natscene.multiscale.estimate import multiscaling

    result = multiscaling(image, **options)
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
