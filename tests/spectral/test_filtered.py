import numpy as np
import pytest

import natscene as ns
from tests.reference.fields import gaussian_field

FIELD = gaussian_field((64, 90), 2, 0, periodic=True)
FILTERS = [ns.whitened_image, ns.log_spectrum_image]


def test_whitening_multiplies_amplitude_by_frequency():
    frequency = np.hypot(np.fft.fftfreq(64, 2)[:, None], np.fft.fftfreq(90, 3))
    expected = np.fft.ifft2(np.fft.fft2(FIELD) * frequency).real
    whitened = ns.whitened_image(ns.Image(7 * FIELD, spacing=(2, 3)), periodic=True)
    np.testing.assert_allclose(whitened, expected, atol=1e-12)


def test_its_rms_is_the_whitened_contrast():
    whitened = ns.whitened_image(FIELD, cycles=(3, 12), periodic=True)
    spectrum = ns.spectrum(FIELD, cycles=(3, 12), window=None)
    assert whitened.std() == pytest.approx(spectrum.whitened_contrast)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_the_log_image_has_the_log_spectrum_and_the_same_phases(noise):
    transform = np.fft.fft2(FIELD, norm="ortho").ravel()[1:]
    power = np.abs(transform) ** 2
    logs = np.log10(np.maximum(power / (2 * noise**2 or power.min()), 1))
    result = np.fft.fft2(ns.log_spectrum_image(FIELD, noise=noise, periodic=True), norm="ortho")
    np.testing.assert_allclose(result.ravel()[1:], transform * np.sqrt(logs / power), atol=1e-6)


def test_borders_do_not_glow():
    field = gaussian_field((96, 96), 4, 0)
    whitened = ns.whitened_image(field)
    assert whitened[[0, -1]].std() < 2 * whitened.std()
    assert ns.whitened_image(field, periodic=True)[[0, -1]].std() > 5 * whitened.std()


@pytest.mark.parametrize("filtered", FILTERS)
def test_gaps_stay_and_scale_is_irrelevant(filtered):
    gappy = np.where(np.eye(64, 90), np.nan, FIELD - 1)
    result = filtered(gappy)
    np.testing.assert_array_equal(np.isnan(result), np.isnan(gappy))
    np.testing.assert_allclose(filtered(gappy * 1e200), result, atol=1e-5)


@pytest.mark.parametrize("filtered", FILTERS)
def test_noise_drowns_everything_or_is_refused(filtered):
    assert not filtered(FIELD, noise=1e3).any()
    with pytest.raises(ns.InputError, match="noise"):
        filtered(FIELD, noise=-1)
