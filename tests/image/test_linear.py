import pickle

import numpy as np
import pytest
from PIL import Image as Pillow

import natscene as ns
from natscene.image import FLAG_MEANINGS, as_image
from tests.reference import pictures as ref

NOISE = np.random.default_rng(0).integers(0, 100, (40, 50))


@pytest.mark.parametrize("dtype", ["u1", ">u2", "i2", "u4", "i8", "f2", ">f4", "f8"])
def test_arrays_are_taken_as_they_are(dtype):
    array = NOISE.astype(dtype)[::-1].T
    image = ns.Image(array)
    assert np.asarray(image).dtype in (np.float32, np.float64)
    assert np.array_equal(image, NOISE[::-1].T)
    assert image.flags == ({"assumed_encoding"} if dtype == "u1" else set())
    assert array.flags.writeable
    assert image.flags <= FLAG_MEANINGS.keys()


def test_an_image_keeps_its_own_pixels_and_a_borrowed_one_can():
    array = NOISE.astype(float)
    borrowed = as_image(array)
    kept = [ns.Image(array), ns.Image.from_array(array), borrowed.snapshot()]
    kept.append(borrowed.crop(slice(None), slice(None)).snapshot())
    assert np.shares_memory(borrowed.pixels, array)
    array[:] = 0
    for image in kept:
        assert np.array_equal(image, NOISE)
        assert image.snapshot() is image
        assert not image.pixels.flags.writeable


def test_every_kind_of_gap_is_nan_and_the_input_is_untouched():
    array = np.ma.masked_array(NOISE.astype(np.float32), mask=False)
    array[0, :5] = [np.nan, np.inf, -np.inf, -999.9, 7]
    array[0, 4] = np.ma.masked
    before, mask = array.copy(), np.zeros(NOISE.shape, bool)
    mask[0, 5] = True
    image = ns.Image(array, mask=mask, nodata=np.float64(-999.9))
    assert np.flatnonzero(np.isnan(image)).tolist() == list(range(6))
    assert (image.flags, image.valid_fraction) == ({"gaps"}, 1 - 6 / 2000)
    assert np.array_equal(array.data, before.data, equal_nan=True)


@pytest.mark.parametrize(
    ("dtype", "stored", "nodata", "found"),
    [
        ("f4", np.finfo("f4").min, -3.40282e38, 1),
        ("f4", 1, 1e300, 0),
        ("u1", 255, -1, 0),
        ("i2", -9999, -9999.0, 1),
    ],
)
def test_nodata_is_compared_as_the_array_stores_it(dtype, stored, nodata, found):
    array = NOISE.astype(dtype)
    array[3, 3] = stored
    assert np.isnan(ns.Image(array, nodata=nodata)).sum() == found


def test_pickling_keeps_everything():
    image = ns.Image.from_array(ref.SRGB8, channel_axis=-1, encoding=2.2, spacing=2, unit="km")
    copy = pickle.loads(pickle.dumps(image, protocol=4))
    assert (repr(copy), copy.rounding_variance) == (repr(image), image.rounding_variance)
    assert np.array_equal(copy, image)
    assert not copy.pixels.flags.writeable


def test_an_image_of_an_image_keeps_what_is_known():
    first = ns.Image.from_array(ref.SRGB8, channel_axis=-1, encoding="srgb", spacing=500, unit="m")
    second = ns.Image(first, unit="km")
    assert (second.spacing, second.encoding) == ((0.5, 0.5), "srgb")
    assert second.rounding_variance == first.rounding_variance
    assert ns.Image(ns.Image(NOISE), unit="dot").spacing == (1, 1)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.ones((40, 40)), "constant"),
        (np.full((40, 40), np.nan), "every pixel is missing"),
        (NOISE[:31], "too small"),
        (NOISE * 1j, "complex"),
        (ref.LIGHT, r'Image.from_array\(a, channel_axis=-1, encoding="srgb"\)'),
        (NOISE[0], "2-D"),
        (NOISE[:0], "2-D"),
        ("photo.png", "ns.read"),
        ([[1, 2], [3]], "array of numbers"),
        (Pillow.fromarray(ref.SRGB8).quantize(), "mode P"),
    ],
)
def test_what_cannot_be_analysed_is_refused(array, cause):
    with pytest.raises(ns.InputError, match=cause):
        as_image(array)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"spacing": 0}, "spacing"),
        ({"spacing": (1, 2, 3)}, "spacing"),
        ({"spacing": "2 km"}, "spacing"),
        ({"spacing": 1, "pixels_per_degree": 60}, "pixels_per_degree"),
        ({"mask": np.ones((2, 2))}, "mask"),
        ({"nodata": "none"}, "nodata"),
        ({"channel_axis": 0}, "channel_axis"),
        ({"channel": 1}, "no channel 1"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.Image.from_array(NOISE, **options)


@pytest.mark.parametrize(
    "array",
    [
        ref.SRGB8,
        (257 * ref.SRGB8.astype("u2")).astype(">u2"),
        ref.SRGB8.astype(int),
        ref.SRGB8 / 255,
    ],
)
@pytest.mark.parametrize("axis", [0, -1])
def test_colour_arrays_give_luminance_or_a_channel(array, axis):
    light, moved = ref.from_srgb(ref.SRGB8 / 255), np.moveaxis(array, -1, axis)
    for channel, weights in [(None, ref.WEIGHTS), ("red", [1, 0, 0]), (2, [0, 0, 1])]:
        image = ns.Image.from_array(moved, channel_axis=axis, encoding="srgb", channel=channel)
        np.testing.assert_allclose(image, light @ weights, rtol=2e-7)
        assert (image.encoding, image.flags) == ("srgb", set())


def test_without_an_encoding_values_are_linear_and_bytes_are_flagged():
    image = ns.Image.from_array(ref.SRGB8, channel_axis=-1)
    np.testing.assert_allclose(image, ref.SRGB8 @ ref.WEIGHTS, rtol=2e-7)
    assert image.flags == {"assumed_encoding"}
    assert ns.Image.from_array(ref.SRGB8, channel_axis=-1, encoding="linear").flags == set()


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_white_is_exactly_one(dtype):
    white = np.full((2, 2, 3), 255 if dtype == "u1" else 1, dtype)
    assert np.all(np.asarray(ns.Image.from_array(white, channel_axis=2, encoding="srgb")) == 1)


def test_a_fourth_band_is_opacity_unless_bands_are_chosen_by_index():
    array = np.dstack([ref.LIGHT, np.tri(48, 64) / 2])
    expected = np.where(np.tri(48, 64), ref.GREY, np.nan)
    assert ref.error(ns.Image.from_array(array, channel_axis=-1), expected) < 1e-15
    assert np.array_equal(ns.Image.from_array(array, channel_axis=-1, channel=3), array[..., 3])
    with pytest.raises(ns.InputError, match=r"2 bands.*channel="):
        ns.Image.from_array(array[..., :2], channel_axis=-1)


@pytest.mark.parametrize("array", [ref.GREY * 255, ref.GREY * 2 - 1, NOISE * 40])
def test_values_on_another_scale_are_not_put_through_a_curve(array):
    with pytest.raises(ns.InputError, match="run from 0 to"):
        ns.Image.from_array(array, encoding="srgb")


def test_a_model_s_stray_values_and_gaps_survive_a_curve():
    array = np.array([[-0.1, 1.1, np.inf, np.nan, -9999]])
    image = ns.Image.from_array(array, encoding=2, nodata=-9999)
    np.testing.assert_allclose(image, [[-0.01, 1.21, np.nan, np.nan, np.nan]])


def test_decoding_is_the_same_on_any_number_of_threads():
    array = np.random.default_rng(0).integers(0, 256, (700, 600, 3), np.uint8)
    for threads in (1, 3):
        with ns.limit_threads(threads):
            image = ns.Image.from_array(array, channel_axis=-1, encoding="srgb")
        assert np.array_equal(image, (ref.from_srgb(array / 255) @ ref.WEIGHTS).astype("f4"))


def test_derived_images_share_pixels_and_keep_the_rest():
    image = ns.Image(NOISE.astype("u1"), pixels_per_degree=50)
    smaller = image.derive(pixels := NOISE[::2, ::2] / 1, spacing=0.04)
    assert np.shares_memory(smaller.pixels, pixels)
    assert (smaller.spacing, smaller.unit, smaller.flags) == ((0.04, 0.04), "deg", image.flags)
    assert smaller.summary.mean == pytest.approx(pixels.mean())
    with pytest.raises(ns.InputError, match="step"):
        image.crop(slice(None, None, 2), slice(None))
