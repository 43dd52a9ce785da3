import numpy as np
import pytest
from numpy.testing import assert_allclose

import natscene as ns
from natscene.spectral.fourier import to_coefficients, to_pixels
from natscene.spectral.periodic import periodic_transform
from natscene.spectral.phase import draw_turns, randomise_phases

SHAPES = [(16, 16), (15, 16), (16, 15), (9, 11), (2, 2)]


@pytest.mark.parametrize("shape", [(5, 257), (3, 4, 514), (301, 263), (6, 8), (90, 100)])
@pytest.mark.parametrize("rows", [slice(None), slice(1, -1)])
def test_the_inverse_transform_at_any_width(shape, rows):
    image = np.random.default_rng(0).random(shape)
    pixels = to_pixels(np.fft.rfft2(image), shape[-1], rows=rows)
    assert_allclose(pixels, image[..., rows, :], atol=1e-12)


@pytest.mark.parametrize("shape", [(5, 257), (4, 514), (301, 263), (6, 8)])
@pytest.mark.parametrize("norm", ["backward", "ortho"])
def test_the_forward_transform_at_any_width(shape, norm):
    image = np.random.default_rng(0).random(shape)
    assert_allclose(to_coefficients(image, norm=norm), np.fft.rfft2(image, norm=norm), atol=1e-10)


@pytest.mark.parametrize("shape", [*SHAPES, (513, 512), (513, 257)])
def test_the_smooth_component_takes_up_the_jumps_across_the_borders(shape):
    image = np.random.default_rng(0).random(shape)
    smooth = image - to_pixels(periodic_transform(image), shape[1])
    jumps = np.zeros(shape)
    jumps[[0, -1]] += image[[-1, 0]] - image[[0, -1]]
    jumps[:, [0, -1]] += image[:, [-1, 0]] - image[:, [0, -1]]
    neighbours = sum(np.roll(smooth, step, axis) for step in (1, -1) for axis in (0, 1))
    assert_allclose(neighbours - 4 * smooth, jumps, atol=1e-12)
    assert abs(smooth.mean()) < 1e-14


def test_a_large_mean_costs_the_periodic_component_no_precision():
    lifted = np.random.default_rng(0).random((40, 50)) + 1e9
    found, expected = (periodic_transform(image).ravel()[1:] for image in (lifted, lifted - 1e9))
    assert_allclose(found, expected, atol=1e-11)


def test_the_zeros_of_a_spectrum_stay_zero():
    square = np.pad(np.full((150, 150), 0.3), 75)
    assert not periodic_transform(square)[:, 2::2].any()


@pytest.mark.parametrize("source", [np.random.PCG64, np.random.MT19937])
def test_every_bit_of_the_turns_is_random(source):
    turns = draw_turns(np.random.Generator(source(0)), 4000)
    assert_allclose(
        np.unpackbits(turns.view(np.uint8)).reshape(-1, 64).mean(axis=0), 0.5, atol=0.07
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("amount", [0, 0.3, 0.8, 1])
def test_random_phases_keep_the_mean_and_every_amplitude(shape, amount):
    rng = np.random.default_rng(1)
    image = rng.random(shape)
    turned = randomise_phases(np.fft.rfft2(image), shape[1], rng, amount=amount, draws=5)
    for scrambled in to_pixels(turned, shape[1]):
        assert_allclose(np.abs(np.fft.fft2(scrambled)), np.abs(np.fft.fft2(image)), rtol=1e-10)
        assert scrambled.mean() == pytest.approx(image.mean())


@pytest.mark.parametrize("amount", [0, 0.25, 1])
def test_turns_are_uniform_within_the_amount(amount):
    turned = randomise_phases(
        np.ones((201, 101), complex), 201, np.random.default_rng(2), amount=amount
    )
    quantiles = np.quantile(np.angle(turned), [0, 0.25, 0.5, 0.75, 1])
    assert_allclose(quantiles, amount * np.pi * np.linspace(-1, 1, 5), atol=0.06 * amount)


def test_no_coefficient_but_the_mean_remembers_its_phase():
    turned = randomise_phases(np.ones((4, 3), complex), 4, np.random.default_rng(3), draws=4000)
    expected = np.zeros((4, 3))
    expected[0, 0] = 1
    assert_allclose(turned.mean(axis=0), expected, atol=0.06)


@pytest.mark.parametrize("amount", [-0.1, 1.5, np.nan])
def test_an_impossible_amount_is_refused(amount):
    with pytest.raises(ns.InputError, match="amount"):
        randomise_phases(np.ones((4, 3), complex), 4, np.random.default_rng(0), amount=amount)


@pytest.mark.parametrize("shape", [*SHAPES, (401, 400), (400, 401)])
def test_turning_in_place_gives_the_same_real_image(shape):
    waves = np.fft.rfft2(np.random.default_rng(0).random(shape))
    apart = randomise_phases(waves, shape[1], np.random.default_rng(1), less=0.3)[0]
    randomise_phases(waves, shape[1], np.random.default_rng(1), less=0.3, overwrite=True)
    assert_allclose(waves, apart, rtol=1e-13)
    assert_allclose(np.fft.rfft2(np.fft.irfft2(waves, shape)), waves, atol=1e-9)


@pytest.mark.parametrize("shape", [(40, 50), (601, 480), (601, 481), (601, 509)])
def test_the_transforms_are_the_same_in_a_spent_array(shape):
    image = np.random.default_rng(0).random(shape)
    expected = np.fft.rfft2(image)
    waves = to_coefficients(image, room=np.full_like(expected, np.nan))
    assert_allclose(waves, expected, atol=1e-9)
    assert_allclose(to_pixels(waves, shape[1], room=np.full(shape, np.nan)), image, atol=1e-12)
