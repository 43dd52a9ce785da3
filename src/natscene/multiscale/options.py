"""Defaults and checks for scales and orders."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.errors import InputError

DEFAULT_SCALES = range(8, 26)
DEFAULT_ORDERS = range(1, 8)
MOST_ORDERS = 1000
HIGHEST_ORDER = 1000


def check_scales(scales: ArrayLike | None, *, limit: float = np.inf) -> np.ndarray:
    """``scales`` as distinct whole numbers of pixels from 1 to ``limit``, in the order given."""
    if scales is None:
        return _shared(DEFAULT_SCALES, np.int64)
    values = _distinct_numbers("scales", scales, most=min(limit, 1e6))
    if min(values) < 1 or not all(map(float.is_integer, values)):
        raise InputError("scales must be whole numbers of pixels, at least 1")
    if max(values) > limit:
        raise InputError(
            f"the scale {max(values):g} is too large for this image: scales go up to a quarter "
            f"of its side (or {DEFAULT_SCALES[-1]} on a small image), here {limit} pixels"
        )
    return _shared(tuple(values), np.int64)


def check_orders(orders: ArrayLike | None) -> np.ndarray:
    """``orders`` as distinct floats, in the order given."""
    if orders is None:
        return _shared(DEFAULT_ORDERS, np.float64)
    values = _distinct_numbers("orders", orders, most=MOST_ORDERS)
    if max(map(abs, values)) > HIGHEST_ORDER:
        raise InputError(f"orders must lie between −{HIGHEST_ORDER} and {HIGHEST_ORDER}")
    return _shared(tuple(values), np.float64)


def with_second_order(orders: np.ndarray) -> np.ndarray:
    """Every exponent refers to order 2, so it is measured last where it was not asked for."""
    return orders if 2 in orders.tolist() else np.append(orders, 2.0)


def column_of(orders: np.ndarray, order: float) -> int:
    """The place of one order among those that were measured."""
    matches = np.flatnonzero(np.abs(orders - order) < 1e-9)
    if matches.size == 0:
        raise InputError(f"order {order} was not measured; add it to orders")
    return int(matches[0])


@lru_cache(maxsize=32)
def _shared(values: Sequence[float], dtype: type) -> np.ndarray:
    """One read-only array for all the results that have a setting, so they compare at once."""
    array: np.ndarray = np.array(values, dtype)
    array.flags.writeable = False
    return array


def _distinct_numbers(name: str, given: ArrayLike, *, most: float) -> list[float]:
    too_many = f"too many {name}, or too large: at most {most:.0f} can be measured here"
    if isinstance(given, range) and given[int(most) :]:
        raise InputError(too_many)
    try:
        array = np.atleast_1d(given).astype(np.float64, casting="same_kind")
    except TypeError, ValueError:
        raise InputError(f"{name} must be a sequence of numbers, not {given!r:.60}") from None
    values = array.tolist() if array.ndim == 1 else []
    if not values or not all(map(math.isfinite, values)):
        raise InputError(f"{name} must be a flat sequence of finite numbers, and not empty")
    if len(set(values)) < len(values):
        raise InputError(f"{name} must not repeat a value")
    if len(values) > most:
        raise InputError(too_many)
    return values
