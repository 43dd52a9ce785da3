import numpy as np
import pytest

import natscene as ns
from tests.reference import pictures as ref
from tests.reference.fields import gaussian_field

SHAPE = (200, 300)
BANDS = [gaussian_field(SHAPE, 2, seed, contrast=1) - 1 for seed in range(3)]
COLOUR = np.clip(0.15 * np.exp(0.45 * np.dstack(BANDS)), 0, 1)
GREY = COLOUR[..., 1]
Y, X = np.indices(SHAPE)


def true_share(image, unrounded):
    return np.var(np.asarray(image) - unrounded) / np.var(np.asarray(image, dtype=float))


@pytest.mark.parametrize(
    ("stored", "scale"),
    [
        (ref.codes(GREY), 255),
        (ref.codes(GREY, 16), 65535),
        (ref.codes(GREY).astype("u2") * 257, 65535),
        (ref.codes(GREY, 12) << 4, 4095 * 16),
        (ref.codes(GREY, 5) / 31, 1),
        (ref.codes(GREY, 14) / 16383, 1),
        (ref.from_srgb(ref.codes(ref.to_srgb(GREY)) / 255), 1),
        (ref.codes(GREY) * 1e-200, 255e-200),
    ],
)
def test_the_share_of_rounding_is_the_true_one(stored, scale):
    expected = true_share(stored / scale, GREY)
    assert ns.Image(stored).rounding_variance == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize("light", [COLOUR, GREY[..., None], np.dstack([GREY] * 3)])
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("as_floats", [False, True])
def test_it_is_true_of_decoded_images_and_their_crops(light, bits, as_floats):
    stored = ref.codes(ref.to_srgb(light), bits)
    stored = stored / (2**bits - 1) if as_floats else stored
    image = ns.Image.from_array(stored, channel_axis=-1, encoding="srgb")
    exact = light @ ref.WEIGHTS if light.shape[2] == 3 else light[..., 0]
    assert image.rounding_variance == pytest.approx(true_share(image, exact), rel=0.1)
    box = slice(0, 50), slice(200, 260)
    for part in (image.crop(*box), image.derive(image.pixels[box])):
        assert part.rounding_variance == pytest.approx(true_share(part, exact[box]), rel=0.2)


def test_averaging_lowers_it():
    def halved(array):
        return np.reshape(array, (100, 2, 150, 2)).mean(axis=(1, 3))

    image = ns.Image(ref.codes(GREY))
    smaller = image.derive(halved(np.asarray(image)), spacing=2)
    expected = true_share(smaller, halved(255 * GREY))
    assert smaller.rounding_variance == pytest.approx(expected, rel=0.1)


def test_a_flat_background_and_outliers_do_not_pass_for_steps():
    stored = np.where(X < 150, 0, 1000 + np.round(100 * GREY))
    stored[::9, ::9] *= np.random.default_rng(0).integers(1, 30, stored[::9, ::9].shape)
    assert ns.Image(stored).rounding_variance == pytest.approx(1 / 12 / stored.var(), rel=0.1)


@pytest.mark.parametrize(
    "exact",
    [
        GREY,
        1.0 * (X > 150),
        X / 300,
        X + 2.0 * Y,
        np.sin(X * np.pi / 8),
        np.sin(X * np.pi / 50),
        1 + np.sin(Y * np.pi / 4),
        1.0 * ((X // 8 + Y // 8) % 2),
        np.digitize(BANDS[0], [-1, 1]) / 2,
        0.5 ** np.random.default_rng(0).poisson(7, SHAPE),
        0.9 ** np.random.default_rng(0).poisson(10, SHAPE),
    ],
)
def test_exact_images_are_neither_rounded_nor_saturated(exact):
    image = ns.Image(exact)
    assert image.rounding_variance < 1e-9
    assert image.saturated_fraction == 0


def test_whole_numbers_on_two_levels_have_the_step_one():
    edge = np.where(X < 150, 0, 200).astype("u1")
    assert ns.Image(edge).rounding_variance == pytest.approx(1 / 12 / 100**2)
    assert ns.Image(np.ones(SHAPE)).rounding_variance == 0


@pytest.mark.parametrize("stored", [GREY, np.round(GREY * 400)])
def test_a_ceiling_is_found_at_any_value(stored):
    ceiling = np.quantile(stored, 0.95, method="lower")
    image = ns.Image(np.minimum(stored, ceiling))
    assert image.saturated_fraction == np.mean(stored >= ceiling)


def test_any_clipped_colour_counts_where_it_is_seen():
    stored = ref.codes(np.minimum(ref.to_srgb(COLOUR), 0.99))
    stored[:20, :30, 0] = 255
    image = ns.Image.from_array(stored, channel_axis=-1, encoding="srgb")
    assert image.saturated_fraction == 0.01
    assert image.crop(slice(40), slice(60)).saturated_fraction == 0.25
    assert image.derive(image.pixels[::2, ::2]).saturated_fraction == 0.01
    for options in ({"channel": "green"}, {"mask": Y < 20}):
        assert ns.Image.from_array(stored, channel_axis=-1, **options).saturated_fraction == 0
    assert ns.Image(stored[..., 0]).saturated_fraction == 0.01


def test_gaps_do_not_hide_a_few_pixels_at_full_scale():
    stored = np.random.default_rng(0).integers(1, 250, (64, 64), np.uint8)
    stored[0, :2], stored[-1] = 255, 0
    assert ns.Image(stored, nodata=0).saturated_fraction == 2 / (63 * 64)
