import numpy as np
import pytest
from skimage.transform import resize_local_mean

import natscene as ns
from natscene.study.prepare import block_mean, centre_crop, check_size, prepared, resized
from tests.study.samples import field, grey


def test_the_crop_is_central():
    pixels = field(0, (41, 70))
    np.testing.assert_array_equal(centre_crop(ns.Image(pixels), 32), pixels[4:36, 19:51])
    np.testing.assert_array_equal(centre_crop(ns.Image(pixels), (41, 40)), pixels[:, 15:55])


@pytest.mark.parametrize("shape", [(33, 47), (101, 50), (100, 149), (2, 3)])
@pytest.mark.parametrize("make", [field, grey])
def test_resizing_takes_means_over_areas(shape, make):
    pixels = make(1, (101, 150))
    expected = resize_local_mean(pixels.astype(float), shape, preserve_range=True)
    np.testing.assert_allclose(resized(ns.Image(pixels), shape), expected, rtol=1e-12)


def test_one_number_sets_the_shorter_side_and_physical_spacing_follows():
    small = resized(ns.Image(field(2, (128, 192)), spacing=(2, 3), unit="km"), 32)
    assert (small.shape, small.spacing, small.unit) == ((32, 48), (8, 12), "km")
    assert resized(ns.Image(field(2, (128, 192))), 32).spacing == (1, 1)


def test_a_new_pixel_is_missing_only_if_most_of_its_area_is():
    pixels = field(3, (64, 64))
    pixels[0, 0] = pixels[2, 2] = pixels[2, 3] = pixels[3, 2] = np.nan
    small = np.asarray(block_mean(ns.Image(pixels), 2))
    assert small[0, 0] == pytest.approx(np.nanmean(pixels[:2, :2]))
    assert np.argwhere(np.isnan(small)).tolist() == [[1, 1]]


def test_blocks_tile_the_centre():
    pixels = field(4, (98, 101))
    expected = pixels[1:97, 1:100].reshape(32, 3, 33, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(block_mean(ns.Image(pixels), 3), expected, rtol=1e-12)


@pytest.mark.parametrize("option", ["crop", "resize"])
def test_nothing_is_enlarged(option):
    image = ns.Image(field(5))
    assert prepared(image, **{option: (48, 64)}) == (image, set())
    with pytest.raises(ns.InputError, match=f"too small to {option}"):
        prepared(image, **{option: 49})


@pytest.mark.parametrize("size", [0, -4, 2.5, "64", (1, 2, 3), True])
def test_an_impossible_size_is_refused(size):
    with pytest.raises(ns.InputError, match="crop must be"):
        check_size("crop", size)
