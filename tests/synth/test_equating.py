import numpy as np
import pytest

import natscene as ns
from tests.reference.fields import dead_leaves, gaussian_field
from tests.reference.stimuli import amplitudes, contrast, luminance, ring_amplitudes

SHAPE = (72, 96)
RESHAPING = ["histogram", "radial_spectrum", "spectrum", ("spectrum", "histogram")]


@pytest.fixture(scope="module")
def images():
    leaves = [np.clip(dead_leaves(SHAPE, seed, leaves=200), 0.01, 1) for seed in (0, 1)]
    made = [leaves[0], leaves[1] ** 2, 0.3 * gaussian_field(SHAPE, 1.5, 0)]
    for image in made:
        image.flags.writeable = False
    return made


def spread(statistic, images):
    return np.ptp([statistic(image) for image in images])


def alpha(image):
    return ns.spectrum(image).alpha


@pytest.mark.parametrize("match", [("mean", "contrast"), *RESHAPING])
def test_levels_agree_and_nothing_clips_for_any_threads(images, match):
    equated = ns.synth.equate(images, match=match)
    assert spread(np.mean, equated) < 1e-12
    assert spread(contrast, equated) < 1e-12
    assert 0 <= np.min(equated) < np.max(equated) <= 1
    with ns.limit_threads(1):
        np.testing.assert_array_equal(ns.synth.equate(images, match=match), equated)


def test_targets_are_the_averages_where_those_fit():
    pair = [0.2 * gaussian_field(SHAPE, 2, 0), 0.4 * gaussian_field((40, 50), 2, 1, contrast=0.2)]
    for before, after in zip(pair, ns.synth.equate(pair), strict=True):
        standard = (before - before.mean()) / before.std()
        np.testing.assert_allclose(after, 0.3 * (1 + 0.15 * standard))


def test_mean_or_contrast_alone_leaves_the_other(images):
    by_mean = ns.synth.equate(images, match="mean")
    assert spread(np.mean, by_mean) < 1e-12
    np.testing.assert_allclose([*map(contrast, by_mean)], [*map(contrast, images)])
    by_contrast = ns.synth.equate(images, match="contrast")
    assert spread(contrast, by_contrast) < 1e-12
    assert np.ptp(np.mean(by_contrast, axis=(1, 2)) / np.mean(images, axis=(1, 2))) < 1e-12


def test_given_levels_are_kept(images):
    for image in ns.synth.equate(images, mean=50, rms_contrast=0.9):
        assert (image.mean(), contrast(image)) == pytest.approx((50, 0.9))
    bright = ns.synth.equate(images, mean=0.8)
    assert np.mean(bright) == pytest.approx(0.8)
    assert 0.99 < np.max(bright) <= 1


def test_histogram_is_the_average_in_each_images_own_order(images):
    target = np.mean([np.sort((a - a.mean()) / a.std(), axis=None) for a in images], axis=0)
    for before, after in zip(images, ns.synth.equate(images, match="histogram"), strict=True):
        in_order = after.ravel()[np.argsort(before, axis=None)]
        np.testing.assert_allclose((in_order - after.mean()) / after.std(), target / target.std())


def test_equal_pixels_get_no_gradient_across_the_image(images):
    halves = np.tile(np.arange(SHAPE[1]) >= 48, (SHAPE[0], 1)).astype(np.uint8)
    flat = ns.synth.equate([halves, images[2]], match="histogram")[0][:, :47]
    assert abs(flat[:36].mean() - flat[36:].mean()) < 0.1 * flat.std()


def test_histograms_of_different_sizes_agree(images):
    equated = ns.synth.equate([images[0], images[1][:40, :50]], match="histogram")
    np.testing.assert_allclose(*(np.quantile(a, [0.1, 0.5, 0.9]) for a in equated), rtol=2e-3)


@pytest.mark.parametrize(
    ("match", "measure"), [("spectrum", amplitudes), ("radial-spectrum", ring_amplitudes)]
)
def test_spectra_are_the_average_and_measure_one_alpha(images, match, measure):
    target = np.mean([measure(image) for image in images], axis=0)
    equated = ns.synth.equate(images, match=match)
    for image in equated:
        own = measure(image)
        np.testing.assert_allclose(own, target * own.sum() / target.sum(), atol=1e-8)
    assert spread(alpha, equated) <= 0.01 < 0.3 < spread(alpha, images)
    assert np.corrcoef(equated[0].ravel(), images[0].ravel())[0, 1] > 0.8


def test_histogram_and_spectrum_together(images):
    equated = ns.synth.equate(images, match=["histogram", "radial_spectrum"])
    np.testing.assert_allclose(np.sort(equated[0], axis=None), np.sort(equated[2], axis=None))
    np.testing.assert_allclose(ring_amplitudes(equated[0]), ring_amplitudes(equated[2]), rtol=0.15)
    assert spread(alpha, equated) <= 0.01


def test_radial_spectra_of_portrait_and_landscape(images):
    equated = ns.synth.equate([images[0], images[2].T], match="radial_spectrum")
    np.testing.assert_allclose(*map(ring_amplitudes, equated))


def test_an_image_with_empty_coefficients_gets_the_spectrum_too(images):
    edge = np.tile(np.arange(SHAPE[1]) > 30, (SHAPE[0], 1))
    equated = ns.synth.equate([edge, images[0]], match="spectrum")
    np.testing.assert_allclose(*map(amplitudes, equated), atol=1e-8)


@pytest.mark.parametrize("match", ["mean", *RESHAPING])
def test_transparent_backgrounds_have_no_effect_and_stay(images, match):
    y, x = np.indices(SHAPE)
    masks = [np.clip(radius - np.hypot(y - 36, x - 48), 0, 1) for radius in (34, 30)]

    def equated(behind):
        pairs = zip(images, masks, strict=False)
        layered = [np.dstack([np.where(mask > 0, a, behind), mask]) for a, mask in pairs]
        return ns.synth.equate(layered, match=match)

    results = equated(0)
    np.testing.assert_array_equal(results, equated(np.nan))
    np.testing.assert_array_equal([result[..., 1] for result in results], masks)
    visible = [np.where(a[..., 1] > 0, a[..., 0], np.nan) for a in results]
    assert spread(np.nanmean, visible) < 1e-12
    assert "spectrum" not in str(match) or spread(alpha, visible) < 0.015


@pytest.mark.parametrize("options", [{}, {"match": "spectrum"}, {"mean": 0.2}])
def test_colour_keeps_its_chromaticity(images, options):
    colour = np.dstack(images)
    colour[0, 0], colour[0, 1] = 0, (0.3, 0.2, -0.01)
    coloured, grey = ns.synth.equate([colour, images[2]], **options)
    assert luminance(coloured).mean() == pytest.approx(grey.mean())
    assert contrast(luminance(coloured)) == pytest.approx(contrast(grey))
    assert 0 <= coloured.min() < coloured.max() <= 1
    np.testing.assert_allclose(*(a[1:] / a[1:].sum(2, keepdims=True) for a in (coloured, colour)))
    assert np.ptp(coloured[0, 0]) == 0


def test_signed_fields_and_other_units_come_out_in_range(images):
    for pair in ([a - 0.9 for a in images], [(a * 60000).astype(">u2") for a in images]):
        equated = ns.synth.equate(pair)
        assert 0 <= np.min(equated) < 0.6 < np.max(equated) <= 1


def test_a_generator_may_refill_its_buffer(images):
    def refilled(buffer):
        for image in images:
            buffer[:] = image
            yield buffer

    np.testing.assert_array_equal(
        ns.synth.equate(refilled(np.empty(SHAPE))), ns.synth.equate(images)
    )


def test_refusals(images):
    blue = np.dstack([0 * images[0], 0 * images[0], images[0]])
    for given, options, cause in [
        ([], {}, "no images"),
        (images[0], {}, "list of images"),
        (images, {"match": "colour"}, "match must be"),
        ([images[0], np.ones(SHAPE)], {}, "image 1: .*constant"),
        ([images[0], images[1][:50]], {"match": "spectrum"}, "one size"),
        ([images[0] - 0.5], {"match": "mean"}, "negative"),
        ([blue], {"mean": 0.5}, "they do at 0.0"),
    ]:
        with pytest.raises(ns.InputError, match=cause):
            ns.synth.equate(given, **options)


def test_an_alpha_that_cannot_be_measured_or_reached_is_refused(images, monkeypatch):
    speck = np.full(SHAPE, np.nan)
    speck[30:40, 40:50] = images[0][30:40, 40:50]
    with pytest.raises(ns.InputError, match="too few opaque pixels"):
        ns.synth.equate([speck, images[1]], match="spectrum")
    monkeypatch.setattr("natscene.synth.equating.reshaping._TRIALS", 0)
    with pytest.raises(ns.InputError, match="could not be given the set's α"):
        ns.synth.equate(images, match="spectrum")
