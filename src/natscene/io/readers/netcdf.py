"""NetCDF 3 and 4, through xarray."""

from collections.abc import Iterator
from pathlib import Path

import h5netcdf  # noqa: F401  # If it is missing, xarray only says that the engine is unknown.
import h5py
import xarray as xr

from natscene.image.coordinates import axes_of
from natscene.io.options import ReadOptions
from natscene.io.readers import Frame, quietly
from natscene.io.readers.arrays import Index, Layout, choose_dataset, guess_layout, stack_frames
from natscene.io.readers.netcdf_gaps import invalid_in, is_unsigned_byte

_BAND_NAMES = ("band", "bands", "channel", "channels", "rgb")
_POSITIONS = ("lat", "lon", "latitude", "longitude")


def frames(path: Path, options: ReadOptions) -> Iterator[Frame]:
    group, _, name = (options.dataset or "").rpartition("/")
    with quietly():
        stored = _open(path, group)
    with stored:
        for field in stored.data_vars.values():
            if is_unsigned_byte(field):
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
            invalid = invalid_in(stored[name].variable[index])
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
    along = {label: field.dims.index(name) for name, label in axes_of(field).items()}
    if "x" not in along or "y" not in along:
        return guess_layout(field.shape)
    bands = [axis for axis, name in enumerate(names) if name.lower() in _BAND_NAMES]
    first, second = sorted((along["x"], along["y"]))
    return Layout((first, second), bands[0] if bands else None)
