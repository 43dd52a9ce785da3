"""Kernels that take an image's trend out, and put it under a window, some rows at a time.

They work in the precision of their numbers and of the `axis_window` tables ``wy`` and ``wx``.
"""

import math

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fits import slope_coefficients
from natscene.spectral.windows import Window, taper

UNIT_ENERGY, FOR_MEAN, FOR_SLOPE, POSITION = range(4)

Trend = tuple[float, float, float]
"""What is taken from each pixel besides the plain mean: an offset, and slopes down and across."""


@geometry_cache
def axis_window(window: Window, length: int) -> np.ndarray:
    """The window scaled for each of its uses, and the position from its centre."""
    weights, position = taper(window, length), np.arange(length) - (length - 1) / 2
    for_mean, unit_energy = weights / weights.sum(), weights / math.sqrt((weights * weights).sum())
    return np.array([unit_energy, for_mean, slope_coefficients(position, for_mean), position])


@bare_kernel
def weigh_rows(rows: np.ndarray, top: int, mean: float, wy: np.ndarray, wx: np.ndarray) -> Trend:
    """What the rows from ``top`` on add to the trend that fits best under the window.

    The window's symmetry makes the three terms independent.
    """
    offset, down, across = 0.0, 0.0, 0.0
    for y in range(len(rows)):
        level = slope = wx.dtype.type(0)
        for x in range(rows.shape[1]):
            deviation = rows[y, x] - mean
            level += deviation * wx[FOR_MEAN, x]
            slope += deviation * wx[FOR_SLOPE, x]
        offset += level * wy[FOR_MEAN, top + y]
        down += level * wy[FOR_SLOPE, top + y]
        across += slope * wy[FOR_MEAN, top + y]
    return offset, down, across


@bare_kernel
def window_rows(
    rows: np.ndarray,
    top: int,
    mean: float,
    gain: float,
    trend: Trend,
    wy: np.ndarray,
    wx: np.ndarray,
    windowed: np.ndarray,
) -> None:
    """``gain · window · (rows − mean − trend)``, padded with zeros to fill ``windowed``."""
    offset, down, across = trend
    for y in range(len(windowed)):
        width = rows.shape[1] if y < len(rows) else 0
        if width:
            level = offset + down * wy[POSITION, top + y]
            weight = gain * wy[UNIT_ENERGY, top + y]
            for x in range(width):
                deviation = rows[y, x] - mean - (level + across * wx[POSITION, x])
                windowed[y, x] = deviation * wx[UNIT_ENERGY, x] * weight
        for x in range(width, windowed.shape[1]):
            windowed[y, x] = 0.0
