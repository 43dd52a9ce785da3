"""The separable windows, and how much each correlates neighbouring frequency coordinates."""

from functools import lru_cache
from typing import Literal

import numpy as np

from natscene.core.errors import InputError

Window = Literal["hann", "kaiser"] | None
WINDOWS = ("hann", "kaiser", None)

_KAISER_BETA = 2 * np.pi  # Harris's parameter 2, as in the 1996 paper.


def check_window(window: object) -> None:
    """Refuse anything but the three windows."""
    if not isinstance(window, str | None) or window not in WINDOWS:
        raise InputError(f'window must be "hann", "kaiser" or None, not {window!r}')


@lru_cache(maxsize=64)
def taper(window: Window, length: int) -> np.ndarray:
    """The window along one axis, read-only."""
    check_window(window)
    if window == "hann":
        weights = np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2
    else:
        weights = np.ones(length) if window is None else np.kaiser(length, _KAISER_BETA)
    weights.flags.writeable = False
    return weights


@lru_cache(maxsize=64)
def power_correlation(window: Window, length: int, padded: int) -> np.ndarray:
    """Correlation of a smooth Gaussian spectrum's power between cells −3 to 3 apart on one axis.

    It is ``|DFT(w²)|² / (Σw²)²``, and negligible further out.
    """
    transform = np.abs(np.fft.rfft(taper(window, length) ** 2, padded))
    return (transform[np.abs(np.arange(-3, 4))] / transform[0]) ** 2
