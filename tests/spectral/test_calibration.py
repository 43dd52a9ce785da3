import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import natscene as ns
from tests.reference.fields import gaussian_field


def point(blur=(1.0, 1.0), *, rng=0, noise=0.0, at=(40, 50)):
    """A Gaussian spot somewhere within a pixel, on a dark level."""
    rng = np.random.default_rng(rng)
    y, x = ((np.arange(96) - c - rng.random()) / s for c, s in zip(at, blur, strict=True))
    return 20 + 1000 * np.exp(-(y[:, None] ** 2 + x**2) / 2) + noise * rng.standard_normal((96, 96))


def test_gamma_of_a_gaussian_spot_in_noise():
    points = [point(rng=seed, noise=0.5) for seed in range(20)]
    gamma = pickle.loads(pickle.dumps(ns.estimate_calibration(points, spacing=2, unit="mm")))
    frequency = np.linspace(0, 0.15, 7)
    np.testing.assert_allclose(gamma(frequency), np.exp(-((4 * np.pi * frequency) ** 2)), rtol=0.02)
    assert gamma.power.min() == gamma.floor > 0
    assert "cycles/mm" in gamma.plot().get_xlabel()
    with pytest.raises(ns.InputError, match="same spacing"):
        ns.spectrum(gaussian_field((64, 64), 2, 0), calibration=gamma)


def test_the_plane_is_the_spots_own_spectrum():
    spot = np.zeros((45, 64))
    spot[20:23, 30:33] = [[0, 1, 3], [1, 5, 1], [2, 0, 0]]
    expected = np.fft.fftshift(np.abs(np.fft.fft2(spot / spot.sum())) ** 2)
    np.testing.assert_allclose(
        ns.estimate_calibration([spot]).power_2d((45, 64)), expected, atol=1e-11
    )


def test_it_undoes_the_blur():
    field = gaussian_field((128, 128), 2, 0)
    blurred, gamma = gaussian_filter(field, 1.2), ns.estimate_calibration([point((1.2, 1.2))])
    assert ns.spectrum(blurred).alpha > 3
    for calibration in (gamma, gamma.power_2d(field.shape)):
        alpha = ns.spectrum(blurred, calibration=calibration).alpha
        assert alpha == pytest.approx(ns.spectrum(field).alpha, abs=0.02)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.minimum(point((2, 2)), 500), "saturated"),
        (np.minimum(point() / 3, 255).astype(np.uint8), "saturated"),
        (gaussian_field((96, 96), 0, 1), "no point source|border"),
        (point(at=(3, 50)), "border"),
        (point((5.5, 5.5)), "larger radius"),
        (np.where(np.eye(96, k=5), np.nan, point()), "missing"),
        (ns.Image(point(), spacing=3), "spacing"),
    ],
)
def test_what_is_no_clean_point_is_left_out(image, cause):
    gamma = ns.estimate_calibration([point(), image])
    assert gamma.count == 1
    assert any(word in gamma.skipped[0][1] for word in cause.split("|"))


def test_nothing_usable_is_an_error():
    with pytest.raises(ns.InputError, match="no image could be used"):
        ns.estimate_calibration([point()], radius=60)


def test_gamma_is_the_mean_over_a_set_of_several_batches():
    spots = np.zeros((30, 40, 40))
    spots[:, 19:22, 19:22] = np.random.default_rng(0).random((30, 3, 3))
    expected = np.abs(np.fft.fft2(spots / spots.sum(axis=(1, 2), keepdims=True))) ** 2
    gamma = ns.estimate_calibration(spots)
    assert gamma.count == 30
    np.testing.assert_allclose(gamma.power_2d((40, 40)), np.fft.fftshift(expected.mean(axis=0)))


@pytest.mark.parametrize("row", [470, 511, 512, 513, 560, 1000, 1024])
def test_a_point_is_measured_alike_anywhere_in_a_tall_image(row):
    spot, tall = point(noise=0.5, at=(47, 48)), np.zeros((1100, 96))
    spot[48, 48] += 500
    tall[row - 48 : row + 48] = spot
    found, expected = (ns.estimate_calibration([image]) for image in (tall, spot))
    np.testing.assert_array_equal(found.power, expected.power)
