import numpy as np
import pytest

import natscene as ns
from natscene import colour
from tests.reference import pictures as ref


@pytest.mark.parametrize(
    ("transfer", "encode", "tolerance"),
    [
        (13, ref.to_srgb, 1e-12),
        (1, ref.to_bt709, 2e-4),  # The standard rounds its constants to three decimals.
        (16, ref.to_pq, 1e-10),
        (18, ref.to_hlg, 1e-8),
        (4, lambda light: light ** (1 / 2.2), 1e-12),
        (8, lambda light: light, 1e-15),
    ],
)
def test_curves_invert_the_standards(transfer, encode, tolerance):
    light = np.linspace(0, 1, 1001)[:, None] ** 3
    decoded = colour.from_cicp(1, transfer).decode(encode(light))
    assert np.abs(decoded - light).max() < tolerance


@pytest.mark.parametrize(("primaries", "matrix"), [(12, ref.TO_P3), (9, ref.TO_2020)])
def test_primaries_give_the_published_matrices(primaries, matrix):
    decoded = colour.from_cicp(primaries, 8).decode(matrix.T)
    np.testing.assert_allclose(decoded, np.eye(3), atol=2e-6)


def test_another_white_is_adapted_to_white():
    np.testing.assert_allclose(colour.from_cicp(11, 8).decode(np.ones(3)), 1)


def test_colours_outside_the_gamut_are_not_clipped():
    red = colour.DISPLAY_P3.decode(np.array([1.0, 0, 0]))
    assert red[1] < 0
    assert red @ colour.LUMINANCE == pytest.approx(0.22897, abs=1e-4)


@pytest.mark.parametrize("option", ["srgb", "sRGB", 2.2, "1.8", "gamma 2.4"])
def test_encoding_and_decoding_are_inverses(option):
    encoding, light = colour.parse_encoding(option), np.linspace(0, 1, 99)[:, None]
    np.testing.assert_allclose(encoding.decode(encoding.encode(light)), light, atol=1e-14)


@pytest.mark.parametrize("option", ["log", 0, -2.2, np.nan, True, [2.2]])
def test_unknown_encodings_are_refused(option):
    with pytest.raises(ns.InputError, match="encoding must be"):
        colour.parse_encoding(option)


@pytest.mark.parametrize("option", ["cyan", -1, 1.5, True])
def test_unknown_channels_are_refused(option):
    with pytest.raises(ns.InputError, match="channel must be"):
        colour.parse_channel(option)
