import numpy as np
import pytest
import xarray as xr

import natscene as ns
from natscene.image import as_image
from tests.reference.pictures import GREY

Y, X = -2000.0 * np.arange(48), 500.0 * np.arange(64)


def field(y=Y, x=X, names=("y", "x"), units=("m", "metres")):
    axes = zip(names, (y, x), units, strict=True)
    return xr.DataArray(GREY, [(name, at, {"units": unit}) for name, at, unit in axes])


@pytest.mark.parametrize("rows", [1, -1])
@pytest.mark.parametrize("columns", [1, -1])
@pytest.mark.parametrize("order", [("y", "x"), ("x", "y")])
def test_a_data_array_is_upright_however_it_is_stored(rows, columns, order):
    stored = field()[::rows, ::columns].transpose(*order)
    image = as_image(stored)
    assert np.array_equal(image, GREY)
    assert (image.spacing, image.unit) == ((2000, 500), "m")
    masked = ns.Image(stored, mask=stored.T > 0.5)
    assert np.array_equal(np.isnan(masked), GREY > 0.5)


def test_a_unit_converts_and_a_spacing_overrides():
    assert ns.Image(field(), unit="km").spacing == (2, 0.5)
    assert ns.Image(field(y=Y / 1000, units=("km", "m"))).spacing == (2000, 500)
    assert ns.Image(field(), spacing=3, unit="mile").spacing == (3, 3)
    with pytest.raises(ns.InputError, match="is in m"):
        ns.Image(field(), unit="mile")


def test_without_coordinates_the_unit_is_the_pixel():
    for plain in (xr.DataArray(GREY), field(-np.arange(48), np.arange(64), units=("", ""))):
        image = ns.Image(plain)
        assert (image.spacing, image.unit) == ((1, 1), "pixel")
        assert np.array_equal(image, GREY)


@pytest.mark.parametrize(
    "grid",
    [
        {"names": ("lat", "lon")},
        {"names": ("j", "i"), "units": ("degrees_north", "degrees_east")},
        {"names": ("j", "i"), "units": ("degrees_N", "degreesE")},
        {"x": X**1.1},
        {"x": np.arange(64).astype("M8[D]")},
        {"units": ("hPa", "m")},
    ],
)
def test_other_grids_need_a_spacing(grid):
    with pytest.raises(ns.InputError, match="spacing="):
        ns.Image(field(**grid))
    assert np.array_equal(ns.Image(field(**grid), spacing=1), GREY)


def test_a_labelled_colour_array_brings_its_grid():
    stored = field()[::-1].expand_dims(band=3)
    image = ns.Image.from_array(stored, channel_axis=0)
    np.testing.assert_allclose(image, GREY)
    assert image.spacing == (2000, 500)


@pytest.mark.parametrize("attribute", ["_FillValue", "missing_value", "nodata"])
def test_a_data_array_s_declared_no_data_value_is_missing(attribute):
    values = np.arange(12, dtype=np.int16).reshape(3, 4)
    values[0, 1] = -9999
    field = xr.DataArray(values, dims=("y", "x"), attrs={attribute: np.int16(-9999)})
    np.testing.assert_array_equal(ns.Image(field), np.where(values < 0, np.nan, values))


@pytest.mark.parametrize("options", [{"pixels_per_degree": "60"}, {"spacing": 2, "unit": 3}])
def test_geometry_of_the_wrong_type_is_refused(options):
    with pytest.raises(ns.InputError, match="must be"):
        ns.Image(np.eye(4), **options)


@pytest.mark.parametrize("names", [("yc", "xc"), ("ny", "nx"), ("YDim", "XDim"), ("y_px", "x_px")])
def test_names_that_differ_only_in_x_and_y_say_which_is_which(names):
    for stored in (field(names=names), field(names=names).T):
        image = ns.Image(stored)
        assert np.array_equal(image, GREY)
        assert image.spacing == (2000, 500)


def test_other_names_keep_their_order():
    assert np.array_equal(ns.Image(field(names=("index", "day"))), GREY)


def test_wrf_s_rows_run_northwards_unless_coordinates_say_otherwise():
    names = ("south_north", "west_east")
    assert np.array_equal(ns.Image(xr.DataArray(GREY[::-1], dims=names)), GREY)
    assert np.array_equal(ns.Image(field(names=names)), GREY)


@pytest.mark.parametrize(("unit", "symbol"), [("US_survey_foot", "ft"), ("deg", "deg")])
def test_feet_and_visual_angle_are_units(unit, symbol):
    assert ns.Image(field(units=(unit, unit))).unit == symbol
