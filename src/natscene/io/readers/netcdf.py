"""NetCDF 3 and 4, through xarray."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import h5netcdf  # noqa: F401  # If it is missing, xarray only says that the engine is unknown.
import h5py
import numpy as np
import xarray as xr

from natscene.image.grid import axis_of
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, quietly
from natscene.io.readers.arrays import Index, Layout, choose_dataset, guess_layout, stack_frames

_BAND_NAMES = ("band", "bands", "channel", "channels", "rgb")
_POSITIONS = ("lat", "lon", "latitude", "longitude")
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


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    group, _, name = (options.dataset or "").rpartition("/")
    with quietly():
        stored = _open(path, group)
    with stored:
        for field in stored.data_vars.values():
            if _is_unsigned_byte(field):
                field.attrs.setdefault("_Unsigned", "true")
        with quietly():
            decoded = xr.decode_cf(stored, decode_times=False, decode_timedelta=False)
        fields = {
            str(key): field.shape
            for key, field in decoded.data_vars.items()
            if name or str(key).lower() not in _POSITIONS
        }
        name = choose_dataset(fields, name or None)

        def take(index: Index) -> xr.DataArray:
            part = decoded[name][index].reset_coords(drop=True).compute()
            invalid = _invalid(stored[name].variable[index])
            return part.where(~invalid) if invalid.any() else part

        yield from stack_frames(decoded[name].shape, _layout(decoded[name]), take, options)


def _open(path: Path, group: str) -> xr.Dataset:
    if not h5py.is_hdf5(path):
        return xr.open_dataset(path.absolute(), engine="scipy", decode_cf=False, cache=False)
    return xr.open_dataset(
        path.absolute(),
        engine="h5netcdf",
        group=group or None,
        phony_dims="sort",
        decode_cf=False,
        cache=False,
    )


def _is_unsigned_byte(field: xr.DataArray) -> bool:
    """NetCDF 3 has only signed bytes, and its guide marks unsigned ones by their valid range."""
    high = np.ravel(field.attrs.get("valid_range", field.attrs.get("valid_max", 0)))[-1]
    return field.dtype == np.int8 and isinstance(high, np.integer) and bool(high > 127)


def _layout(field: xr.DataArray) -> Layout:
    names = [str(name) for name in field.dims]
    along = {axis_of(field, name): axis for axis, name in enumerate(names)}
    if "x" not in along or "y" not in along:
        return guess_layout(field.shape)
    bands = [axis for axis, name in enumerate(names) if name.lower() in _BAND_NAMES]
    first, second = sorted((along["x"], along["y"]))
    return Layout((first, second), bands[0] if bands else None)


def _invalid(stored: xr.Variable) -> np.ndarray:
    """The missing values of the CF conventions that xarray lets through."""
    declared = stored.attrs
    low, high = declared.get("valid_range", (declared.get("valid_min"), declared.get("valid_max")))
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
    for limit, is_outside in ((low, np.less), (high, np.greater)):
        if limit is None:
            continue
        if np.asarray(limit).dtype.kind == "f" and values.dtype.kind != "f":  # Given unpacked.
            scale, offset = declared.get("scale_factor", 1.0), declared.get("add_offset", 0.0)
            margin = abs(scale) / 2 * (1 if is_outside is np.greater else -1)
            invalid |= is_outside(values.astype(packed) * float(scale) + offset, limit + margin)
        else:
            is_wider = (
                packed.kind in "iu" and np.asarray(limit).dtype.kind in "iu" and not is_unsigned
            )
            bound = limit if is_wider else np.asarray(limit).astype(packed)
            invalid |= is_outside(values.astype(packed), bound)
    return invalid


def _as_stored(value: np.generic, dtype: np.dtype) -> np.generic:
    """A double is rounded as a float field's values were. Some writers declare it as text."""
    number = np.float64(value) if value.dtype.kind in "SU" else value
    return number.astype(dtype) if dtype.kind == "f" else number
