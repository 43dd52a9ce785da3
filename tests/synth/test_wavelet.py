import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import natscene as ns
from tests.reference.singular import cascade_levels, separable_wavelet_sum, wavelet_sum


def standardised(image):
    return (image - image.mean()) / image.std()


@pytest.mark.parametrize(
    ("shape", "beta", "H", "direct"),
    [
        ((32, 32), 0.4, 1, wavelet_sum),
        ((19, 27), 0, 0, wavelet_sum),
        ((2, 2), 0.4, 1, wavelet_sum),
        ((256, 256), 0.4, 1, separable_wavelet_sum),
        ((256, 256), 1, -1, separable_wavelet_sum),
        ((401, 333), 0.4, 2, separable_wavelet_sum),
    ],
)
def test_it_equals_a_direct_sum_of_eq_25(shape, beta, H, direct):
    image = ns.synth.wavelet_cascade(shape, beta=beta, d_inf=1, H=H, rng=4)
    expected = direct(cascade_levels(shape, beta, 1, 4, gain=2.0**-H))
    assert_allclose(standardised(image), standardised(expected), atol=1e-4)


def test_it_measures_the_beta_of_the_papers_fig_8():
    results = [ns.multiscaling(ns.synth.wavelet_cascade(256, rng=seed)) for seed in range(32)]
    betas = [(result.beta_h, result.beta_v) for result in results]
    assert np.mean(betas) == pytest.approx(0.30, abs=0.06)
    assert 0.05 < np.std(betas) < 0.2


def test_it_is_a_stimulus():
    image = ns.synth.wavelet_cascade(64, beta=0.1, H=0, rng=0)
    assert 0 <= image.min() < image.max() <= 1
    image = ns.synth.wavelet_cascade(64, mean=0.3, rms_contrast=0.1, rng=0)
    assert (image.mean(), image.std()) == pytest.approx((0.3, 0.03), rel=1e-9)


def test_threads_do_not_change_it():
    with ns.limit_threads(1):
        alone = ns.synth.wavelet_cascade(400, rng=1)
    with ns.limit_threads(3):
        assert_array_equal(ns.synth.wavelet_cascade(400, rng=1), alone)


def test_the_catalogue_is_one_seed_at_common_levels():
    betas, d_infs = (0.2, 1), (2, 1, 0.5)
    images = ns.synth.wavelet_catalogue(32, betas=betas, d_infs=d_infs, rng=5)
    assert images.shape == (2, 3, 32, 32)
    assert 0 <= images.min() < images.max() <= 1
    assert np.ptp(images.std(axis=(2, 3))) < 1e-12
    single = ns.synth.wavelet_cascade(32, beta=0.2, d_inf=0.5, rng=5)
    assert_allclose(standardised(images[0, 2]), standardised(single), atol=1e-12)
    assert_allclose(images[0, 0], images[1, 2], atol=1e-12)


@pytest.mark.parametrize(("beta", "d_inf", "H"), [(0.4, 1, 1), (0, 1.5, 0), (1, 1, 0.5)])
def test_predicted_exponents_are_those_of_the_multipliers_moments(beta, d_inf, H):
    predicted = ns.synth.wavelet_exponents(beta=beta, d_inf=d_inf, H=H, orders=[0.5, 2, 5])
    counts, rate = np.arange(60), 2 - d_inf
    multipliers = 2 ** (rate * (1 - beta)) * float(beta) ** counts
    moments = stats.poisson.pmf(counts, rate * np.log(2)) @ multipliers[:, None] ** predicted.orders
    assert_allclose(predicted.tau_contrast, predicted.orders * H - np.log2(moments), atol=1e-12)
    assert_allclose(predicted.tau, predicted.tau_contrast - predicted.orders)
    assert predicted.alpha == pytest.approx(2 + predicted.tau_contrast[1])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ns.synth.wavelet_cascade(32, H=np.nan), "H must"),
        (lambda: ns.synth.wavelet_cascade(32, beta=2), "beta"),
        (lambda: ns.synth.wavelet_cascade(32.5), "shape"),
        (lambda: ns.synth.wavelet_catalogue(32, betas=[]), "at least one"),
        (lambda: ns.synth.wavelet_catalogue(8192), "limit"),
        (lambda: ns.synth.wavelet_exponents(orders=[np.nan]), "orders"),
    ],
)
def test_bad_options_are_refused(make, cause):
    with pytest.raises(ns.InputError, match=cause):
        make()
