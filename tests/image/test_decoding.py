import numpy as np
import pytest

import natscene as ns
from natscene.colour import LUMINANCE, SRGB
from natscene.image.decoding import Decoding
from tests.reference import pictures as ref

LAYOUTS = {
    "interleaved": lambda values: values[..., :3].copy(),
    "with opacity": lambda values: values[..., :4].copy(),
    "with more bands": lambda values: values,
    "planar": lambda values: np.asfortranarray(values.swapaxes(0, 1)).swapaxes(0, 1),
    "big-endian": lambda values: values.astype(values.dtype.newbyteorder(">")),
}


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-6), ("f8", 2e-15)])
def test_floats_follow_the_srgb_curve_mirrored_below_zero(dtype, tolerance):
    signal = np.append(np.linspace(-2, 2, 100_000), [np.nan, 0, 1]).astype(dtype)
    light = Decoding(SRGB, 1.0, (1.0,)).plane(signal[None, :, None])[0][0]
    exact = np.sign(signal) * ref.from_srgb(np.abs(signal.astype(float)))
    np.testing.assert_allclose(light, exact, rtol=tolerance)
    assert light[-1] == 1


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 4095), ("f4", 1)])
@pytest.mark.parametrize("weights", [LUMINANCE, (0.0, 1.0, 0.0)])
def test_every_layout_gives_the_light_and_what_is_clipped(layout, dtype, white, weights):
    signal = np.minimum(1.2 * np.random.default_rng(0).random((37, 41, 5)), 1)
    stored = (white * signal).astype(dtype)
    light, clipped, _ = Decoding(SRGB, white, weights).plane(LAYOUTS[layout](stored))
    colours = stored[..., :3].astype(float)
    np.testing.assert_allclose(light, ref.from_srgb(colours / white) @ weights, rtol=1e-6)
    assert np.array_equal(clipped, (colours == white) @ weights > 0)


@pytest.mark.parametrize("channel", [None, "red"])
@pytest.mark.parametrize("stray", [-0.3, 2.1])
def test_one_float_on_another_scale_is_found_in_any_strip_and_band(channel, stray):
    signal = np.full((400, 400, 3), 0.5, "f4")
    signal[-1, -1, 2] = stray
    with pytest.raises(ns.InputError, match="span"):
        ns.Image.from_array(signal, channel_axis=-1, encoding="srgb", channel=channel)
