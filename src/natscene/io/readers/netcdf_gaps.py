"""The missing values of the CF conventions that xarray lets through."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import xarray as xr

Ends = dict[int, np.ndarray]
"""The ends of a valid range that are declared: -1 for the lower and 1 for the upper."""

_UNWRITTEN = {
    "f4": 9.96921e36,
    "f8": 9.969209968386869e36,
    "i2": -32767,
    "i4": -2147483647,
    "u4": 2**32 - 1,
    "i8": 2 - 2**63,
    "u8": 2**64 - 2,
}
"""What the NetCDF library leaves where nothing was written, if no fill value is declared.

For bytes and unsigned shorts, it is a value that measurements reach.
"""


def is_unsigned_byte(field: xr.DataArray) -> bool:
    """NetCDF 3 has only signed bytes, and its guide marks unsigned ones by their valid range."""
    low, high = _valid_range(field.attrs)
    is_wide = isinstance(high, np.integer) and bool(high > 127)
    return field.dtype == np.int8 and is_wide and not (isinstance(low, np.integer) and low < 0)


def _valid_range(declared: Mapping[Any, Any]) -> Any:
    return declared.get("valid_range", (declared.get("valid_min"), declared.get("valid_max")))


def invalid_in(stored: xr.Variable) -> np.ndarray:
    declared = stored.attrs
    low, high = _valid_range(declared)
    unwritten = None if "_FillValue" in declared else _UNWRITTEN.get(stored.dtype.str[1:])
    invalid = np.zeros(stored.shape, bool)
    absent = np.ravel(declared.get("missing_value", []))
    if low is None and high is None and unwritten is None and not absent.size:
        return invalid
    values = stored.to_numpy()
    is_unsigned = str(declared.get("_Unsigned")).lower() == "true"
    if unwritten is not None and not is_unsigned:
        invalid |= values == unwritten
    packed = np.dtype(f"u{values.itemsize}") if is_unsigned else values.dtype
    for value in absent:  # xarray misses one that is declared in another type than the field's.
        with np.errstate(over="ignore"), suppress(ValueError):
            invalid |= values == _as_stored(value, values.dtype)
    ends = {side: np.asarray(end) for side, end in ((-1, low), (1, high)) if end is not None}
    if packed.kind != "f" and any(end.dtype.kind == "f" for end in ends.values()):
        return invalid | _outside_floats(values.astype(packed), ends, declared)
    if packed.kind == "f" or is_unsigned or any(end.dtype.kind in "SU" for end in ends.values()):
        ends = {side: end.astype(packed) for side, end in ends.items()}
    return invalid | _outside(values.astype(packed, copy=False), ends)


def _outside(values: np.ndarray, ends: Ends) -> np.ndarray:
    outside = np.zeros(values.shape, bool)
    for side, end in ends.items():
        outside |= values < end if side < 0 else values > end
    return outside


def _outside_floats(packed: np.ndarray, ends: Ends, declared: Mapping[Any, Any]) -> np.ndarray:
    """A range of floats for whole numbers is usually unpacked, though CF asks for packed units.

    It is taken as packed only if it fits the field's type that way alone, and keeps more pixels.
    """
    scale, offset = float(declared.get("scale_factor", 1)), float(declared.get("add_offset", 0))
    widened = {side: end + side * abs(scale) / 2 for side, end in ends.items()}
    as_unpacked, as_packed = _outside(packed * scale + offset, widened), _outside(packed, ends)
    held = np.iinfo(packed.dtype)
    lowest, highest = sorted((held.min * scale + offset, held.max * scale + offset))
    fits_unpacked = all(lowest - abs(scale) <= end <= highest + abs(scale) for end in ends.values())
    fits_packed = all(held.min <= end <= held.max and end % 1 == 0 for end in ends.values())
    is_packed = fits_packed and not fits_unpacked and as_packed.sum() < as_unpacked.sum()
    return as_packed if is_packed else as_unpacked


def _as_stored(value: np.generic, dtype: np.dtype) -> np.generic:
    """A double is rounded as a float field's values were. Some writers declare it as text."""
    number = np.float64(value) if value.dtype.kind in "SU" else value
    return number.astype(dtype) if dtype.kind == "f" else number
