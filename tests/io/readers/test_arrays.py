"""NumPy, NetCDF, FITS and MATLAB files."""

import h5py
import numpy as np
import pytest
import scipy.io
import xarray as xr
from astropy.io import fits

import natscene as ns
from natscene.io.options import ReadOptions
from natscene.io.reading import frame_loaders
from tests.reference import pictures as ref

STACK = np.array([ref.GREY * (1 + k) for k in range(5)])
HOLED = np.where(np.tri(48, 64, 30), STACK, np.nan)
BATCH = np.array([ref.SRGB8, ref.SRGB8[::-1]])
BATCH_LIGHT = ref.from_srgb(BATCH / 255) @ ref.WEIGHTS


def frames(path, **options):
    return np.array([load() for _, load in frame_loaders(path, ReadOptions(**options))])


def save_npy(path, array):
    np.save(path := path / "a.npy", array)
    return path


def save_npz(path, array):
    np.savez_compressed(path := path / "a.npz", field=array, labels=np.arange(99))
    return path


def save_mat(path, array):
    scipy.io.savemat(
        path := path / "a.mat", {"field": array, "note": "text", "axis": np.arange(99)}
    )
    return path


def save_mat73(path, array):
    with h5py.File(path := path / "a.mat", "w", userblock_size=512) as file:
        file["field"] = array.T
        kind = {"float64": "double"}.get(array.dtype.name, array.dtype.name)
        file["field"].attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def save_netcdf3(path, array):
    xr.DataArray(array, name="field").to_netcdf(path := path / "a.nc", engine="scipy")
    return path


def save_netcdf4(path, array):
    xr.DataArray(array, name="field").to_netcdf(path := path / "a.nc", engine="h5netcdf")
    return path


def save_fits(path, array):
    fits.writeto(path := path / "a.fits", array[..., ::-1, :], overwrite=True)
    return path


SAVERS = [save_npy, save_npz, save_mat, save_mat73, save_netcdf3, save_netcdf4, save_fits]


@pytest.mark.parametrize("save", SAVERS)
def test_planes_and_stacks_whole_cut_and_oversized(tmp_path, saved, save):
    for plane in (HOLED[0], HOLED[:1]):
        assert ref.error(ns.read(save(tmp_path, plane)), HOLED[0]) == 0
    path = save(tmp_path, HOLED)
    assert ref.error(frames(path), HOLED) == 0
    with pytest.raises(ns.InputError, match="max_pixels"):
        ns.read(path, frame=0, max_pixels=3000)
    content = path.read_bytes()
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved(f"cut{path.suffix}", content[: len(content) * 9 // 10]), frame=0)


@pytest.mark.parametrize("save", [save_npy, save_npz])
def test_any_order_of_bytes_and_axes(tmp_path, save):
    assert np.array_equal(frames(save(tmp_path, np.asfortranarray(STACK).astype(">f8"))), STACK)
    for batch in (BATCH, np.moveaxis(BATCH, 3, 1)):
        assert ref.error(frames(save(tmp_path, batch)), BATCH_LIGHT) < 1e-7


@pytest.mark.parametrize("save", [save_mat, save_mat73])
def test_matlab_stacks_run_along_the_last_axis(tmp_path, save):
    assert np.array_equal(frames(save(tmp_path, np.moveaxis(STACK, 0, -1))), STACK)
    assert ref.error(frames(save(tmp_path, np.moveaxis(BATCH, 0, -1))), BATCH_LIGHT) < 1e-7


def test_grey_bytes_are_data_and_float_bands_need_a_word(tmp_path):
    image = ns.read(save_npy(tmp_path, ref.SRGB8[..., 0]))
    assert np.array_equal(image, ref.SRGB8[..., 0])
    assert image.flags == {"assumed_encoding"}
    path = save_npy(tmp_path, ref.LIGHT)
    with pytest.raises(ns.InputError, match=r"3-D.*channel=.*encoding="):
        ns.read(path)
    assert ref.error(ns.read(path, encoding="linear"), ref.GREY) < 1e-15
    assert np.array_equal(ns.read(path, channel=1), ref.LIGHT[..., 1])


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.full((40, 40), None), "pickled"),
        (np.arange(99), "2 dimensions"),
        (np.zeros((0, 40, 40)), "no image"),
        (ref.GREY * 1j, "complex"),
        (np.full((40, 40), "a"), "numbers"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.read(save_npy(tmp_path, array))


def test_a_dataset_is_chosen_by_name(tmp_path):
    np.savez(path := tmp_path / "a.npz", u=STACK[0], v=STACK[1])
    assert np.array_equal(ns.read(path, dataset="v"), STACK[1])
    for dataset, cause in [(None, "dataset=: u, v"), ("w", "no dataset 'w', only: u, v")]:
        with pytest.raises(ns.InputError, match=cause):
            ns.read(path, dataset=dataset)
    with pytest.raises(ns.InputError, match="no 2-D array"):
        ns.read(save_npz(tmp_path, np.arange(5)))


@pytest.mark.parametrize("engine", ["scipy", "h5netcdf"])
@pytest.mark.parametrize("order", [("time", "y", "x"), ("x", "y", "time")])
def test_netcdf_is_unpacked_upright_with_its_spacing(tmp_path, engine, order):
    axes = [
        ("time", np.arange(5), {"units": "months since the flood"}),
        ("y", 2.0 * np.arange(48), {"units": "km"}),
        ("x", 3.0 * np.arange(64), {"units": "km"}),
    ]
    field = xr.DataArray(HOLED[:, ::-1], axes).transpose(*order)
    packing = {"dtype": "i2", "scale_factor": 1e-4, "add_offset": 2.0, "_FillValue": -32768}
    dataset = xr.Dataset({"rain": field, "lat": field.isel(time=0, drop=True)})
    dataset.to_netcdf(path := tmp_path / "a.nc", engine=engine, encoding={"rain": packing})
    assert ref.error(frames(path), HOLED) < 1e-4
    image = ns.read(path, frame=4)
    assert (image.spacing, image.unit) == ((2, 3), "km")


@pytest.mark.parametrize(
    ("stored", "attributes", "expected"),
    [
        (np.float32([1, 2, 9.96921e36]), {}, [1, 2, np.nan]),
        (
            np.int16([1, 2, 3]),
            {"missing_value": np.int16(2), "_FillValue": np.int16(1)},
            [np.nan, np.nan, 3],
        ),
        (
            np.int16([1, 2, 3]),
            {"valid_range": np.int16([2, 2]), "scale_factor": 5.0},
            [np.nan, 10, np.nan],
        ),
        (np.int16([1, 2, 3]), {"valid_max": 10.0, "scale_factor": 5.0}, [5, 10, np.nan]),
        (
            np.int8([1, -3, -1]),
            {"valid_range": np.int8([0, -2]), "_Unsigned": "true"},
            [1, 253, np.nan],
        ),
        (np.int8([1, -3, -1]), {"valid_range": np.int16([0, 254])}, [1, 253, np.nan]),
        (np.int8([1, -3, -1]), {"valid_range": np.int16([-2, 200])}, [1, np.nan, -1]),
        (np.int16([-1, 2, 31_000]), {"valid_range": np.int32([0, 65535])}, [np.nan, 2, 31_000]),
        (np.float32([1, 2, 1e20]), {"missing_value": 1e20}, [1, 2, np.nan]),
        (np.float32([1, 2, -999.9]), {"missing_value": "-999.9"}, [1, 2, np.nan]),
        (np.float32([1, 2, 3]), {"missing_value": "none"}, [1, 2, 3]),
        (
            np.int16([1, 2, -1]),
            {"missing_value": np.int16(-1), "_Unsigned": "true"},
            [1, 2, np.nan],
        ),
        (
            np.int16([4, 8, 20_000]),
            {"valid_range": [0.0, 10_000.0], "scale_factor": 0.25, "add_offset": -50.0},
            [-49, -48, np.nan],
        ),
        (
            np.int16([-4, 8, 20_000]),
            {"valid_range": [0.0, 10_000.0], "scale_factor": 0.25},
            [np.nan, 2, 5000],
        ),
        (
            np.uint8([0, 2, 100]),
            {"valid_range": [0.0, 80.0], "scale_factor": 0.5, "add_offset": -32.0},
            [np.nan, np.nan, 18],
        ),
        (np.uint32([1, 2, 2**32 - 1]), {}, [1, 2, np.nan]),
        (np.int64([1, 2, 2 - 2**63]), {}, [1, 2, np.nan]),
    ],
)
def test_netcdf_s_other_missing_values(tmp_path, stored, attributes, expected):
    with h5py.File(path := tmp_path / "a.nc", "w") as file:
        file["inner/field"] = np.tile(stored, (2, 1))
        file["inner/field"].attrs.update(attributes)
    assert ref.error(ns.read(path, dataset="inner/field"), np.tile(expected, (2, 1))) == 0


@pytest.mark.parametrize("names", [("south_north", "west_east_stag"), ("yc", "xc")])
def test_netcdf_sides_are_known_by_name_in_any_order(tmp_path, names):
    field = xr.DataArray(STACK[:, ::-1], dims=("time", *names), name="field")
    field = field.assign_coords(yc=np.arange(48)) if "yc" in names else field
    field.T.to_netcdf(path := tmp_path / "a.nc", engine="scipy")
    assert np.array_equal(ns.read(path, frame=3, spacing=1), STACK[3])


def test_netcdf_bands_and_latitudes(tmp_path, saved):
    axes = [("band", [1, 2, 3, 4, 5]), ("lat", np.arange(48)), ("lon", np.arange(64))]
    xr.DataArray(STACK, axes, name="field").to_netcdf(path := tmp_path / "a.nc", engine="h5netcdf")
    assert np.array_equal(ns.read(path, channel=3, spacing=111), STACK[3, ::-1])
    with pytest.raises(ns.InputError, match=r"latitude.*spacing="):
        ns.read(path, channel=3)
    with pytest.raises(ns.InputError, match="no 2-D array"):
        ns.read(saved("b.nc", b"CDF\5" + bytes(40)))


def test_fits_extensions_scaling_and_blanks(tmp_path):
    counts = ref.codes(ref.GREY, 16)
    scaled = fits.ImageHDU(np.int16([[1, 2], [3, -1]]))
    scaled.header.update(BSCALE=0.5, BZERO=10, BLANK=-1)
    units = [
        fits.PrimaryHDU(),
        fits.ImageHDU(counts, name="SCI"),
        scaled,
        fits.CompImageHDU(counts, name="TILES"),
    ]
    fits.HDUList(units).writeto(path := tmp_path / "a.fits")
    for name in ("sci", "TILES"):
        assert np.array_equal(ns.read(path, dataset=name), counts[::-1])
    assert ref.error(ns.read(path, dataset="2"), [[11.5, np.nan], [10.5, 11]]) == 0
    with pytest.raises(ns.InputError, match="dataset=: SCI, TILES"):
        ns.read(path)


def test_fits_keeps_unsigned_64_bit_counts(tmp_path):
    counts = ref.codes(ref.GREY).astype(np.uint64)
    fits.writeto(path := tmp_path / "a.fits", counts)
    assert np.array_equal(ns.read(path), counts[::-1])


def test_fits_from_a_colour_camera(tmp_path):
    header = fits.Header({"ROWORDER": "TOP-DOWN", "BAYERPAT": "RGGB"})
    fits.writeto(path := tmp_path / "a.fits", ref.GREY, header)
    with pytest.raises(ns.InputError, match="Bayer"):
        ns.read(path)
    assert np.array_equal(ns.read(path, encoding="linear"), ref.GREY)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_the_header_of_an_npy_file_may_span_lines(tmp_path, version):
    values = np.arange(12.0).reshape(3, 4)
    with (path := tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array(file, values, version)
    path.write_bytes(path.read_bytes().replace(b", 'shape'", b",\n'shape'"))
    assert np.array_equal(ns.read(path), values)
