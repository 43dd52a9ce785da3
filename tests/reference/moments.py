"""Multiscaling by its definitions, one window at a time, in extended precision."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import minimize_scalar


def edge_variable(image, variable, scale):
    """ε_r at every position where its window fits; NaN where it touches a missing pixel."""
    image = np.asarray(image).astype(np.longdouble)
    if variable in ("horizontal", "vertical"):
        axis = int(variable == "horizontal")
        return sliding_window_view(np.diff(image, axis=axis) ** 2, scale, axis=axis).mean(axis=-1)
    if variable == "gradient":
        image = (np.hypot(*np.gradient(image)) + 0 * image)[1:-1, 1:-1]
    columns = sliding_window_view(image, scale, axis=0).mean(axis=-1)
    return sliding_window_view(columns, scale, axis=1).mean(axis=-1)


def log_moments(image, variable, scales, orders):
    """ln M[scale, order]; NaN for a negative order of a variable that is 0 somewhere."""
    if variable == "both":
        tables = [log_moments(image, name, scales, orders) for name in ("horizontal", "vertical")]
        with np.errstate(invalid="ignore"):
            return np.logaddexp(*tables) - np.log(2)
    table = np.full((len(scales), len(orders)), np.nan)
    for row, scale in enumerate(scales):
        values = edge_variable(image, variable, scale)
        values = values[~np.isnan(values)].astype(float)
        for column, order in enumerate(orders):
            if values.size and not values.any() and order > 0:
                table[row, column] = -np.inf
            elif values.size and (order >= 0 or values.all()):
                unit = (values.max() if order >= 0 else values.min()) or 1
                table[row, column] = np.log(np.mean((values / unit) ** order)) + order * np.log(
                    unit
                )
    return table


def rho_law(orders, beta):
    orders = np.asarray(orders, dtype=float)
    return orders / (1 - beta) - (1 - beta**orders) / (1 - beta) ** 2


def fit(table, scales, orders, weights=1):
    """τ, ρ, β and χ² of a table of log moments."""
    tau = np.polyfit(np.log(scales), table, 1)[0]
    rho = np.polyfit(table[:, list(orders).index(2)], table, 1)[0]

    def chi2(beta):
        return np.sum(weights * (rho - rho_law(orders, beta)) ** 2)

    start = min(np.arange(0.005, 2, 0.01), key=chi2)
    bounds = max(start - 0.01, 0), min(start + 0.01, 2)
    best = minimize_scalar(chi2, bounds=bounds, method="bounded", options={"xatol": 1e-10})
    return tau, rho, best.x, best.fun
