"""The table and each row's curves, as the compact JSON that the page's script draws from."""

import math
from typing import Any

import numpy as np
import pandas as pd

from natscene.core.results import plain
from natscene.core.text import printable
from natscene.multiscale.exponents import fit_exponents, mean_of_directions
from natscene.multiscale.log_poisson import rho_model
from natscene.report.glossary import COLUMN_LABELS
from natscene.report.thumbnails import ACROSS, Sheets
from natscene.study.result import Study
from natscene.study.store.records import COLUMNS, Details

_SHOWN = ("path", "frame", "group", "alpha", "rms_contrast", "anisotropy", "beta", "tau2", "d_inf")
_SHOWN_LAST = ("log_poisson", "flags", "error")
_DERIVED = ("amplitude_slope", "delta")
_SPECTRUM_POINTS = 20
_LEVEL_POINTS = 32
_MANY_ROWS = 5000


def table_data(study: Study) -> dict[str, Any]:
    """Columns, curves and thumbnails, each in the order of the table's rows."""
    table = study.table
    sheets, spectra, moments = Sheets(len(table)), [], {}
    points = _SPECTRUM_POINTS * (1 if len(table) > _MANY_ROWS else 3)
    bands = np.log10(table[["band_low", "band_high"]].to_numpy())
    axes: Any = None
    for row, details in enumerate(study.details()):
        details = details or Details()
        sheets.add(details.thumbnail)
        spectra.append(_spectrum(details, bands[row], points))
        if details.log_moments_by_direction is not None:
            moments[row], axes = details.log_moments_by_direction, (details.scales, details.orders)
    sheets.flush()
    own = [name for name in COLUMNS if name not in _DERIVED]
    extra = [name for name in table.columns if name not in COLUMNS]
    filled = [name for name in own + extra if (table[name].notna() & table[name].ne("")).any()]
    if table["group"].nunique() == 1 and "group" in filled:
        filled.remove("group")
    return {
        "count": len(table),
        "columns": {printable(name): _column(table[name]) for name in filled},
        "shown": [printable(name) for name in (*_SHOWN, *extra, *_SHOWN_LAST) if name in filled],
        "labels": COLUMN_LABELS,
        "spectra": spectra,
        "scaling": _scaling(moments, table["beta"], *axes) if moments else None,
        "thumbnails": {"sheets": sheets.uris, "across": ACROSS},
    }


def _column(column: pd.Series) -> list[Any]:
    if column.dtype.kind == "f" and column.name in COLUMNS:
        return [float(f"{v:.4g}") if math.isfinite(v) else None for v in column.tolist()]
    values = column.astype(object).where(column.notna(), None).tolist()
    return plain([printable(v) if isinstance(v, str) else v for v in values], nan=None)


def _spectrum(details: Details, log_band: np.ndarray, points: int) -> list[int] | None:
    """Hundredths of log10: the first and last frequency, the band's mean level, then the powers.

    The mean level is that of the band's middle, through which the page draws the fitted line.
    """
    if details.frequency is None or details.power is None or not (details.power > 0).any():
        return None
    usable = details.power > 0
    x, y = np.log10(details.frequency[usable]), np.log10(details.power[usable])
    level = np.interp(_spaced(log_band, _LEVEL_POINTS), x, y).sum() / _LEVEL_POINTS
    powers = np.interp(_spaced(x, points), x, y) - level
    return np.rint(100 * np.concatenate([(x[0], x[-1], level), powers])).astype(int).tolist()


def _spaced(span: np.ndarray, count: int) -> np.ndarray:
    """From the first value to the last, in a quarter of the time that ``linspace`` takes."""
    return span[0] + np.arange(count) * ((span[-1] - span[0]) / (count - 1))


def _scaling(
    moments: dict[int, np.ndarray], beta: pd.Series, scales: np.ndarray, orders: np.ndarray
) -> dict[str, Any]:
    """Hundredths of each row's measured ρ(p, 2), and then of its fitted law."""
    stack = mean_of_directions(np.array(list(moments.values())))
    rho = fit_exponents(stack, scales, orders).rho
    law = rho_model(orders, beta.to_numpy()[list(moments)])
    curves: list[Any] = [None] * len(beta)
    for row, values in zip(moments, np.rint(100 * np.hstack([rho, law])).tolist(), strict=True):
        curves[row] = [int(value) if abs(value) < 1e9 else None for value in values]
    return {"orders": orders.tolist(), "curves": curves}
