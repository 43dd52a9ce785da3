"""The table and each row's curves, as the compact JSON that the page's script draws from."""

from typing import Any

import numpy as np
import pandas as pd

from natscene.core.results import plain
from natscene.core.text import printable
from natscene.multiscale.exponents import fit_exponents, mean_of_directions
from natscene.multiscale.log_poisson import rho_model
from natscene.report.glossary import COLUMN_LABELS
from natscene.report.thumbnails import sheets
from natscene.study.result import Study, stacked_details, thumbnails_of
from natscene.study.store.records import COLUMNS, MOMENT_DETAILS

_SHOWN = ("path", "frame", "group", "alpha", "rms_contrast", "anisotropy", "beta", "tau2", "d_inf")
_SHOWN_LAST = ("log_poisson", "flags", "error")
_DERIVED = ("amplitude_slope", "delta")
_SPECTRUM_POINTS = 20
_LEVEL_POINTS = 32
_MANY_ROWS = 5000


def table_data(study: Study) -> dict[str, Any]:
    """Columns, curves and thumbnails, each in the order of the table's rows."""
    table = study.table
    own = [name for name in COLUMNS if name not in _DERIVED]
    extra = [name for name in table.columns if name not in COLUMNS]
    filled = [name for name in own + extra if (table[name].notna() & table[name].ne("")).any()]
    is_tested = table["error"].eq("") | table["beta"].notna()
    table = table.assign(log_poisson=table["log_poisson"].where(is_tested))
    if table["group"].nunique() == 1 and "group" in filled:
        filled.remove("group")
    return {
        "count": len(table),
        "columns": {printable(name): _column(table[name]) for name in filled},
        "shown": [printable(name) for name in (*_SHOWN, *extra, *_SHOWN_LAST) if name in filled],
        "labels": COLUMN_LABELS,
        **_curves(study),
        "thumbnails": sheets(thumbnails_of(study), len(table)),
    }


def _column(column: pd.Series) -> str | list[Any]:
    """A list, or for our own measurements one text of them all, which is far quicker to make."""
    if column.dtype.kind == "f" and column.name in COLUMNS:
        return _numbers(column.to_numpy(), "%.4g")
    values = column.astype(object).where(column.notna(), None).tolist()
    return [printable(v) if isinstance(v, str) else plain(v, nan=None) for v in values]


def _numbers(values: np.ndarray, form: str) -> str:
    return (",".join([form] * len(values)) % tuple(values.tolist())).replace("nan", "")


def _curves(study: Study) -> dict[str, Any]:
    table, orders = study.table, []
    spectra, scaling = np.full((2, len(table)), None)
    points = _SPECTRUM_POINTS * (1 if len(table) > _MANY_ROWS else 3)
    bands, beta = np.log10(table[["band_low", "band_high"]].to_numpy()), table["beta"].to_numpy()
    for rows, stack in stacked_details(study, "frequency", "power", *MOMENT_DETAILS):
        if stack.power is not None:
            spectra[rows] = _hundredths(_spectra(stack, bands[rows], points))
        if stack.orders is not None:
            orders = stack.orders[0].tolist()
            scaling[rows] = _hundredths(_scaling(stack, beta[rows]))
    return {"spectra": spectra.tolist(), "scaling": scaling.tolist(), "orders": orders}


def _hundredths(curves: np.ndarray) -> list[str]:
    return [_numbers(curve, "%.0f") for curve in 100 * curves]


def _spectra(stack: Any, log_bands: np.ndarray, points: int) -> np.ndarray:
    """In log10: the first and last frequency, the band's mean level, then the powers.

    The mean level is that of the band's middle, through which the page draws the fitted line.
    """
    usable = stack.power > 0
    x, y = np.log10(stack.frequency), np.log10(np.where(usable, stack.power, 1))
    ends = np.column_stack(
        [x.min(1, initial=999, where=usable), x.max(1, initial=-999, where=usable)]
    )
    spans = (log_bands, _LEVEL_POINTS), (ends, points)
    places = np.hstack([np.linspace(span[:, 0], span[:, 1], n, axis=1) for span, n in spans])
    values = np.full(places.shape, np.nan)
    for row in np.flatnonzero(usable.any(1)):
        values[row] = np.interp(places[row], x[row][usable[row]], y[row][usable[row]])
    level = values[:, :_LEVEL_POINTS].mean(1, keepdims=True)
    return np.hstack([ends, level, values[:, _LEVEL_POINTS:] - level])


def _scaling(stack: Any, beta: np.ndarray) -> np.ndarray:
    """Each row's measured ρ(p, 2), and then its fitted law."""
    scales, orders = stack.scales[0], stack.orders[0]
    rho = fit_exponents(mean_of_directions(stack.log_moments_by_direction), scales, orders).rho
    return np.hstack([rho, rho_model(orders, beta)])
