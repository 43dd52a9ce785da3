import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import natscene as ns
from tests.reference.stimuli import amplitudes, contrast, frequencies

sides = st.integers(2, 70)


@given(sides, sides, st.floats(-3, 8), st.booleans(), st.integers(0, 2**32))
def test_levels_are_exact(height, width, alpha, periodic, seed):
    image = ns.synth.noise(
        (height, width), alpha=alpha, mean=40, rms_contrast=0.7, periodic=periodic, rng=seed
    )
    assert image.shape == (height, width)
    assert image.mean() == pytest.approx(40, rel=1e-12)
    assert contrast(image) == pytest.approx(0.7, rel=1e-12)


@pytest.mark.parametrize("shape", [(64, 64), (33, 47), (48, 35), (35, 48), (600, 503)])
def test_every_amplitude_lies_on_the_power_law(shape):
    scaled = (
        amplitudes(ns.synth.noise(shape, alpha=2.6, rng=1)) * np.hypot(*frequencies(shape)) ** 1.3
    )
    np.testing.assert_allclose(scaled.ravel()[1:], scaled[0, 1], rtol=1e-9)


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("alpha", [0, 2, 4])
def test_measured_alpha_is_right_on_average(alpha, periodic):
    rng = np.random.default_rng(0)
    draws = (ns.synth.noise(256, alpha=alpha, periodic=periodic, rng=rng) for _ in range(100))
    assert np.mean([ns.spectrum(draw).alpha for draw in draws]) == pytest.approx(alpha, abs=0.03)


def test_tolerance_picks_a_draw_that_measures_alpha_and_keeps_the_spectrum():
    image = ns.synth.noise(64, alpha=3, alpha_tolerance=0.01, rng=0)
    assert ns.spectrum(image).alpha == pytest.approx(3, abs=0.01)
    np.testing.assert_allclose(
        amplitudes(image), amplitudes(ns.synth.noise(64, alpha=3, rng=5)), atol=1e-8
    )


def test_band_and_orientation_keep_just_their_cells():
    shape = (60, 80)
    image = ns.synth.noise(shape, cycles=(6, 15), orientation=(150, 40), rng=0)
    fy, fx = frequencies(shape)
    cycles, angle = np.hypot(fy, fx).round(12) * 60, np.degrees(np.arctan2(fy, fx)) % 180
    inside = (cycles >= 6) & (cycles <= 15) & ((angle >= 150) | (angle <= 40))
    np.testing.assert_array_equal(amplitudes(image) > 1e-6, inside)
    same = ns.synth.noise(shape, band=(0.1, 0.25), orientation=(-30, 40), rng=0)
    np.testing.assert_array_equal(image, same)


def test_orientation_is_the_one_that_spectrum_reports():
    image = ns.synth.noise(128, orientation=(25, 35), rng=0)
    assert ns.spectrum(image).wavevector_angle == pytest.approx(30, abs=2)


def test_borders_join_only_if_periodic():
    def jump(image):
        return np.std(image[0] - image[-1]) / np.std(image[0] - image[1])

    assert jump(ns.synth.noise(128, alpha=4, rng=0)) < 1.5
    assert jump(ns.synth.noise(128, alpha=4, periodic=False, rng=0)) > 5


def test_rayleigh_amplitudes_have_exponential_power():
    power = amplitudes(ns.synth.noise(128, alpha=0, amplitudes="rayleigh", rng=0)) ** 2
    assert contrast(power) == pytest.approx(1, abs=0.05)


def test_defaults_fit_a_display_and_are_alike_for_all_seeds():
    for seed in range(5):
        image = ns.synth.noise((64, 96), rng=seed)
        assert (image.mean(), contrast(image)) == pytest.approx((0.5, 0.15))
        assert 0 <= image.min() < image.max() <= 1
    assert ns.synth.noise(64, mean=0.9, rng=0).max() <= 1


def test_one_seed_gives_one_image_for_any_threads_and_precision():
    images = []
    for threads in (1, 3):
        with ns.limit_threads(threads):
            images.append(ns.synth.noise((700, 500), rng=3))
    np.testing.assert_array_equal(*images)
    single = ns.synth.noise((700, 500), dtype=np.float32, rng=3)
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, images[0], atol=1e-5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shape": (3, 4, 5)}, "shape"),
        ({"shape": 1}, "at least 2"),
        ({"shape": 100_000}, "limit"),
        ({"alpha": np.nan}, "alpha"),
        ({"mean": 0}, "mean"),
        ({"rms_contrast": -1}, "rms_contrast"),
        ({"band": (0.1, 0.6)}, "Nyquist"),
        ({"band": (0.2, 0.1)}, "low < high"),
        ({"band": (0.1, 0.2), "cycles": (1, 2)}, "not both"),
        ({"cycles": (1.1, 1.2)}, "no frequency"),
        ({"orientation": 30}, "two finite numbers"),
        ({"dtype": np.uint8}, "dtype"),
        ({"amplitudes": "flat"}, "amplitudes"),
        ({"alpha_tolerance": 0}, "positive"),
        ({"alpha_tolerance": 0.1, "cycles": (2, 9)}, "band limits"),
        ({"alpha_tolerance": 0.01, "alpha": 10}, "widen"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.synth.noise(**{"shape": 64, "rng": 0, **options})
