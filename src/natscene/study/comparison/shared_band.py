"""α over a band that all the compared images have, refitted from their stored rings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from natscene.core.errors import InputError
from natscene.core.text import counted
from natscene.spectral.bands import Band, check_limits, choose_band
from natscene.spectral.fits import fit_power_law
from natscene.spectral.grid import Grid

if TYPE_CHECKING:
    from natscene.study.result import Study

Limits = tuple[float, float]

_WITH_UNITS = frozenset({"whitened_contrast", "mean_log_power"})
_OF_THE_BAND = _WITH_UNITS | {"band_contrast", "anisotropy", "curvature", "fit_rmse"}
"""Columns that move with the band, and that rings alone cannot give again."""


@dataclass(frozen=True)
class SharedAlpha:
    """Each row's α over ``band``, in cycles per ``unit``."""

    alpha: pd.Series
    band: Limits
    unit: str
    incomparable: frozenset[str]
    """Columns whose band or unit is not the same in every row."""
    notes: list[str]


def frequency_unit(table: pd.DataFrame) -> tuple[str, pd.Series]:
    """The unit that the rows share, else the pixel; and each row's pixel size in the former."""
    if table["unit"].nunique() == 1:
        return table["unit"].iloc[0], pd.Series(1.0, index=table.index)
    return "pixel", table[["dy", "dx"]].max(axis=1)


def shared_alpha(
    study: "Study", table: pd.DataFrame, *, band: Limits | None, cycles: Limits | None
) -> SharedAlpha:
    """α as stored if every row has the same band, and otherwise over what the bands share."""
    unit, pixel = frequency_unit(table)
    asked = check_limits(band=band, cycles=cycles)
    if cycles is not None or (band is None and study.settings.get("cycles") is not None):
        unit = "shorter side"
        pixel = np.minimum(table["height"] * table["dy"], table["width"] * table["dx"])
    fitted = table["alpha"].notna()
    low, high = (table[name][fitted] * pixel[fitted] for name in ("band_low", "band_high"))
    limits = asked or (float(low.max()), float(high.min()))
    differed = not (np.allclose(low, low.max(), 1e-6, 0) and np.allclose(high, high.min(), 1e-6, 0))
    rescaled = not np.allclose(pixel[fitted], pixel[fitted].max(), 1e-6, 0)
    incomparable = _OF_THE_BAND if differed else _WITH_UNITS if rescaled else frozenset()
    if asked is None and not differed:
        return SharedAlpha(table["alpha"], limits, unit, incomparable, [])
    alpha = _refit(study, table[fitted], pixel, limits).reindex(table.index)
    lacking = int((fitted & alpha.isna()).sum())
    notes = _notes(limits, unit, lacking, asked is None)
    return SharedAlpha(alpha, limits, unit, incomparable, notes)


def _refit(study: "Study", table: pd.DataFrame, pixel: pd.Series, limits: Limits) -> pd.Series:
    geometry = table[["height", "width", "dy", "dx"]].assign(pixel=pixel)
    rows = dict(zip(table.index, geometry.itertuples(index=False, name=None), strict=True))
    bands = {shape: _band_of(shape, limits) for shape in set(rows.values())}
    weighting = study.settings.get("weighting", "octave")
    alpha = {}
    for position, details in enumerate(study.details()):
        if details is not None and position in rows and (band := bands[rows[position]]):
            rings = np.array([details.frequency, details.power, details.ring_counts])
            frequency, power, counts = rings[:, band.rings]
            alpha[position] = fit_power_law(
                frequency, power, weighting=weighting, counts=counts
            ).alpha
    return pd.Series(alpha, dtype=float)


def _band_of(geometry: tuple[float, ...], limits: Limits) -> Band | None:
    """None if the image does not span the limits."""
    height, width, dy, dx, pixel = geometry
    grid = Grid.of((int(height), int(width)), (dy, dx), pad=False)
    try:
        band = choose_band(grid, band=(limits[0] / pixel, limits[1] / pixel))
    except InputError:
        return None
    return band if np.isclose(band.low * pixel, limits[0], 1e-6, 0) else None


def _notes(limits: Limits, unit: str, lacking: int, automatic: bool) -> list[str]:
    if limits[0] >= limits[1]:
        return ["α is not compared, because the images have no band of frequencies in common."]
    span = f"{limits[0]:.4g} to {limits[1]:.4g} cycles per {unit}"
    notes = [f"α is refitted from the stored rings over {span}."]
    if automatic:
        notes = [
            f"The images' bands differ, so α is refitted over the one that they share: {span}. "
            "For the same scenes at different resolutions, set cycles instead."
        ]
    if lacking:
        notes.append(f"That band is out of reach of {counted(lacking, 'image')}, left out of α.")
    return notes
