import numpy as np
import pytest

import natscene as ns
from tests.reference.fields import dead_leaves, gaussian_field
from tests.reference.stimuli import contrast, cross_strength, luminance


def correlation(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("amount", [0.3, 1])
@pytest.mark.parametrize("shape", [(64, 64), (33, 47), (48, 35)])
def test_periodic_borders_keep_every_amplitude(shape, amount):
    image = dead_leaves(shape, 0, leaves=100).astype(np.float32)
    scrambled = ns.synth.scramble(image, amount=amount, periodic=True, rng=0)
    before, after = (np.abs(np.fft.fft2(a.astype(float))) for a in (image, scrambled))
    np.testing.assert_allclose(after, before, rtol=1e-10)


@pytest.mark.parametrize("alpha", [0, 2, 4])
def test_borders_that_join_are_recognised(alpha):
    image = gaussian_field((96, 96), alpha, 0, periodic=True)
    before, after = (np.abs(np.fft.fft2(a)) for a in (image, ns.synth.scramble(image, rng=0)))
    np.testing.assert_allclose(after, before, atol=1e-10)


def test_small_periodic_fields_with_bright_specks_are_recognised():
    def is_kept(seed):
        field = gaussian_field((64, 64), 2, seed, periodic=True)
        image = np.exp((field - field.mean()) / field.std())
        return ns.synth.scramble(image, rng=0).std() == pytest.approx(image.std(), rel=1e-12)

    assert sum(map(is_kept, range(100))) >= 98


@pytest.mark.parametrize("amount", [0, 1])
@pytest.mark.parametrize("darkest", [0, -1])
def test_light_in_other_units_becomes_a_stimulus(darkest, amount):
    counts = (4000 * np.clip(dead_leaves((96, 96), 0, leaves=300), 0, 1)).astype(np.int16)
    counts[40, 40] = darkest
    scrambled = ns.synth.scramble(counts, amount=amount, rng=0)
    assert 0 <= scrambled.min() < scrambled.max() <= 1


def test_the_cross_is_gone_and_a_signed_field_keeps_its_levels():
    image = 1000 * (gaussian_field((128, 128), 3.5, 0) - 1)
    scrambled = ns.synth.scramble(image, rng=0)
    assert cross_strength(ns.synth.scramble(image, periodic=True, rng=0)) > 10
    assert cross_strength(scrambled) < 2
    assert (scrambled.mean(), scrambled.std()) == pytest.approx((image.mean(), image.std()))


def test_amount_leads_smoothly_away_from_the_image():
    image = dead_leaves((96, 96), 0, leaves=300)
    intact = ns.synth.scramble(image, amount=0)
    np.testing.assert_array_equal(intact, image)
    assert not np.shares_memory(intact, image)
    # The mean of cos θ for θ uniform in ±aπ is sinc a.
    for amount in (0.25, 0.5, 1):
        draws = (ns.synth.scramble(image, amount=amount, rng=seed) for seed in range(40))
        likeness = np.mean([correlation(image, draw) for draw in draws])
        assert likeness == pytest.approx(np.sinc(amount), abs=0.08)


def test_a_stimulus_stays_in_range_unless_levels_are_given():
    image = np.clip(dead_leaves((96, 96), 0, leaves=300), 0, 1) ** 3
    fitted = ns.synth.scramble(image, periodic=False, rng=0)
    assert 0 <= fitted.min() < fitted.max() <= 1
    given = ns.synth.scramble(image, mean=0.3, rms_contrast=0.9, rng=0)
    assert (given.mean(), contrast(given)) == pytest.approx((0.3, 0.9))


def test_colour_has_the_scrambled_luminance_and_stays_in_gamut():
    red, green = (np.clip(dead_leaves((64, 64), seed, leaves=200), 0, 1) for seed in (0, 1))
    colour = np.dstack([red, green**4, np.zeros_like(red)])
    scrambled = ns.synth.scramble(colour, periodic=False, rng=0)
    grey = ns.synth.scramble(luminance(colour), periodic=False, rng=0)
    np.testing.assert_allclose(luminance(scrambled), grey, atol=1e-12)
    assert 0 <= scrambled.min() < scrambled.max() <= 1


def test_what_is_transparent_stays_so_and_has_no_effect():
    image = 0.4 * gaussian_field((64, 64), 2, 0)
    opacity = np.ones_like(image)
    opacity[:20, :30], opacity[40] = 0, 0.5
    first, second = (
        ns.synth.scramble(np.dstack([np.where(opacity > 0, image, behind), opacity]), rng=0)
        for behind in (0, 1)
    )
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(first[..., 1], opacity)
    with_gaps = ns.synth.scramble(np.where(opacity > 0, image, np.nan), rng=0)
    np.testing.assert_array_equal(with_gaps, np.where(opacity > 0, first[..., 0], np.nan))
    assert contrast(with_gaps) == pytest.approx(contrast(image[opacity > 0]))


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.eye(40), {"amount": 2}, "amount"),
        (np.ones((40, 40)), {}, "constant"),
        (np.ones((40, 40, 3), np.uint8), {}, "linear floats"),
        (np.full((40, 40, 4), 255.0), {}, "opacity"),
    ],
)
def test_refusals(image, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.synth.scramble(image, **options)
