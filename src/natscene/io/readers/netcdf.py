"""NetCDF 3 and 4, through xarray."""

from collections.abc import Iterator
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
_UNWRITTEN = {"f4": 9.96921e36, "f8": 9.969209968386869e36, "i2": -32767, "i4": -2147483647}
"""What the NetCDF library leaves where nothing was written, if no fill value is declared."""


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    group, _, name = (options.dataset or "").rpartition("/")
    with quietly():
        stored = _open(path, group)
    with stored:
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
    if low is None and high is None and unwritten is None:
        return invalid
    values = stored.to_numpy()
    is_unsigned = str(declared.get("_Unsigned")).lower() == "true"
    if unwritten is not None and not is_unsigned:
        invalid |= values == unwritten
    packed = np.dtype(f"u{values.itemsize}") if is_unsigned else values.dtype
    for limit, is_outside in ((low, np.less), (high, np.greater)):
        if limit is None:
            continue
        if np.asarray(limit).dtype.kind == "f" and values.dtype.kind != "f":  # Given unpacked.
            scale, offset = declared.get("scale_factor", 1.0), declared.get("add_offset", 0.0)
            margin = abs(scale) / 2 * (1 if is_outside is np.greater else -1)
            invalid |= is_outside(values.astype(packed) * float(scale) + offset, limit + margin)
        else:
            invalid |= is_outside(values.astype(packed), np.asarray(limit).astype(packed))
    return invalid
