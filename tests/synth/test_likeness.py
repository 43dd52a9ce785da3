import numpy as np
import pytest
from skimage import data as samples

import natscene as ns
from natscene.spectral.periodic import periodic_transform
from tests.reference.fields import dead_leaves, gaussian_field
from tests.reference.intermittency import slow_statistics

LEAVES = dead_leaves((128, 161), 0)
HARSH = LEAVES**3
SPECTRA = pytest.mark.parametrize("spectrum", ["alpha", "full"])


def assert_same_exponents(pixels, image):
    made, wanted = ns.multiscaling(pixels), ns.multiscaling(image)
    assert ns.spectrum(pixels).alpha == pytest.approx(ns.spectrum(image).alpha, abs=0.05)
    assert made.beta == pytest.approx(wanted.beta, abs=0.05)
    assert made.tau2 == pytest.approx(wanted.tau2, abs=0.03)
    assert 0 <= pixels.min() < pixels.max() <= 1


def assert_alike(pixels, image):
    assert_same_exponents(pixels, image)
    assert pixels.std() / pixels.mean() == pytest.approx(ns.spectrum(image).rms_contrast, rel=1e-6)


@SPECTRA
@pytest.mark.parametrize("image", [LEAVES, HARSH, 1e30 * LEAVES, 1e4 + LEAVES], ids=range(4))
def test_any_contrast_is_matched_without_a_negative_pixel(image, spectrum):
    pixels = ns.synth.like(image, spectrum=spectrum, rng=0)
    assert_alike(pixels, image)
    assert abs(np.corrcoef(np.diff(pixels).ravel(), np.diff(image).ravel())[0, 1]) < 0.05


def test_the_definitions_agree():
    assert HARSH.std() > HARSH.mean()
    made, wanted = slow_statistics(ns.synth.like(HARSH, rng=0)), slow_statistics(HARSH)
    assert made[:3] == pytest.approx(wanted[:3], abs=0.02)


@pytest.mark.parametrize("name", ["camera", "grass", "coffee"])
def test_ordinary_photographs(name):
    stored = getattr(samples, name)()
    axis = -1 if stored.ndim == 3 else None
    image = ns.Image.from_array(stored, channel_axis=axis, encoding="srgb")
    assert_alike(ns.synth.like(image, rng=0), image)


@pytest.mark.parametrize("name", ["imk01769", "imk03093", "imk04123"])
def test_calibrated_photographs_at_the_extremes(data, name):
    image = ns.read(data / "vanhateren" / f"{name}.iml")
    assert_alike(ns.synth.like(image, shape=384, rng=0), image)


@pytest.mark.parametrize(("image", "error"), [(LEAVES + 5, 1e-4), (HARSH, 0.02)], ids=range(2))
def test_the_full_spectrum_is_kept_up_to_one_factor(image, error):
    pixels = ns.synth.like(image, spectrum="full", rng=0)
    ratios = np.abs(np.fft.rfft2(pixels) / periodic_transform(image)).ravel()[1:]
    assert np.median(np.abs(ratios / np.median(ratios) - 1)) < error


@SPECTRA
def test_gaps_and_both_signs(spectrum):
    image = LEAVES - 0.5
    image[40:50, 60:75] = np.nan
    pixels = ns.synth.like(image, spectrum=spectrum, rng=0)
    assert_same_exponents(pixels, image)
    assert pixels.std() / pixels.mean() <= 0.1501


def test_shape_and_levels_can_be_chosen():
    pixels = ns.synth.like(LEAVES, shape=(90, 200), mean=40, rms_contrast=2, rng=0)
    assert pixels.shape == (90, 200)
    assert [pixels.mean(), pixels.std()] == pytest.approx([40, 80], rel=1e-9)
    assert_same_exponents(pixels / pixels.max(), LEAVES)


@SPECTRA
def test_one_seed_gives_one_image_for_any_number_of_threads(spectrum):
    image = gaussian_field((523, 601), 2, 0, contrast=0.15) ** 3

    def make(threads):
        with ns.limit_threads(threads):
            return ns.synth.like(image, spectrum=spectrum, rng=0)

    np.testing.assert_array_equal(make(3), make(1))


def test_a_miss_is_refused_with_what_the_nearest_image_measures():
    y, x = np.indices((96, 96))
    grating = 1 + 0.5 * np.sin(0.4 * x + 0.2 * y)
    with pytest.raises(ns.synth.OutOfReachError, match="nearest") as refusal:
        ns.synth.like(grating, rng=0)
    nearest = ns.synth.like(grating, strict=False, rng=0)
    assert refusal.value.wanted.alpha == ns.spectrum(grating).alpha
    assert refusal.value.nearest.beta == pytest.approx(ns.multiscaling(nearest).beta, abs=1e-3)


def test_amplitudes_that_cannot_have_the_contrast_are_refused():
    options = {"spectrum": "full", "rms_contrast": 8, "rng": 0}
    with pytest.raises(ns.synth.OutOfReachError, match="not the amplitudes"):
        ns.synth.like(LEAVES, **options)
    assert ns.synth.like(LEAVES, **options, strict=False).min() >= 0


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.indices((64, 64))[1] * 1.0, {}, "no beta"),
        (LEAVES, {"spectrum": "radial"}, "spectrum must be"),
        (LEAVES, {"spectrum": "full", "shape": 64}, "shape of the image"),
        (LEAVES, {"rms_contrast": 500}, "lower rms_contrast"),
    ],
    ids=range(4),
)
def test_bad_input_is_named(image, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.synth.like(image, **options, rng=0)
