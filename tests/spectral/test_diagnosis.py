import numpy as np
import pytest
from PIL import Image
from skimage import data as photographs

import natscene as ns
from natscene.spectral.flags import FLAG_MEANINGS
from tests.reference.fields import dead_leaves, gaussian_field
from tests.reference.spectra import grating, slow_spectrum, through_jpeg


def flags(pixels, **options):
    found = ns.spectrum(pixels, **options).flags - {"assumed_encoding"}
    assert found <= FLAG_MEANINGS.keys() | {"jpeg"}
    return found


def eight_bit(field):
    return np.rint(128 * field).astype(np.uint8)


@pytest.mark.parametrize("alpha", [0, 1, 2, 3, 4, 5])
def test_clean_noise_has_no_flag(alpha):
    assert flags(gaussian_field((256, 256), alpha, 0)) == set()


def test_a_signed_field_keeps_its_exponent_and_orientation():
    pixels = gaussian_field((64, 64), 2, 0)
    found, plain = ns.spectrum(pixels - 1), ns.spectrum(pixels)
    assert found.flags == {"signed"}
    assert (found.alpha, found.anisotropy) == pytest.approx((plain.alpha, plain.anisotropy))
    for name in ("rms_contrast", "band_contrast", "whitened_contrast", "mean_log_power"):
        assert np.isnan(getattr(found, name))
    assert np.isnan(found.oriented().band_contrast).all()
    assert found.oriented().relative_contrast == pytest.approx(plain.oriented().relative_contrast)


class TestNoPower:
    @pytest.mark.parametrize("weighting", ["octave", "coordinate"])
    def test_a_periodic_grating_has_contrast_but_no_exponent(self, weighting):
        found = ns.spectrum(grating((128, 128), 1 / 8, 0), weighting=weighting)
        assert found.flags == found.scale_break().flags == found.oriented().flags == {"no_power"}
        undefined = [found.alpha, *found.alpha_ci, found.curvature, found.mean_log_power]
        assert np.isnan([*undefined, found.scale_break().alpha_below]).all()
        assert found.band_contrast == pytest.approx(0.5 / np.sqrt(2))

    @pytest.mark.parametrize("offset", [0, 1e9])
    def test_a_detrended_ramp_has_nothing_left(self, offset):
        found = ns.spectrum(
            offset + np.add.outer(np.arange(64) / 3, np.arange(64) / 7), detrend=True
        )
        assert "no_power" in found.flags
        assert np.isnan([found.alpha, found.anisotropy, found.wavevector_angle]).all()

    def test_stripes_have_an_exponent_only_across_them(self):
        stripes = np.tile(np.random.default_rng(0).random(512, "f4"), (384, 1))
        found = ns.spectrum(stripes)
        assert found.alpha == pytest.approx(slow_spectrum(stripes + 1e-9 * np.eye(384, 512)).alpha)
        assert np.isnan(found.mean_log_power)
        assert "no_power" in found.flags
        assert np.isnan(found.oriented(90).alpha).tolist() == [False, True]


@pytest.mark.parametrize(("share", "is_flagged"), [(0.002, False), (0.05, True)])
def test_saturation(share, is_flagged):
    pixels = gaussian_field((128, 128), 2, 0)
    clipped = np.minimum(pixels, np.quantile(pixels, 1 - share))
    assert ("saturated" in flags(clipped)) == is_flagged


class TestNoiseFloor:
    @pytest.mark.parametrize(("alpha", "is_flagged"), [(2, False), (5, True)])
    def test_rounding_to_eight_bits(self, alpha, is_flagged):
        levels = eight_bit(gaussian_field((1536, 1536), alpha, 0, periodic=True)[:1024, :1024])
        assert ("noise_floor" in flags(levels)) == is_flagged
        assert "noise_floor" not in flags(levels, cycles=(4, 16))

    @pytest.mark.parametrize("alpha", [2, 3, 4])
    @pytest.mark.parametrize(("ratio", "is_flagged"), [(0.03, False), (2, True), (20, True)])
    def test_added_noise(self, alpha, ratio, is_flagged):
        pixels = gaussian_field((256, 256), alpha, 0)
        clean = ns.spectrum(pixels)
        sd = np.sqrt(ratio * clean.fitted_power[clean.in_band][-1])
        noisy = pixels + np.random.default_rng(1).normal(0, sd, pixels.shape)
        assert ("noise_floor" in flags(noisy)) == is_flagged
        assert ("noise_floor" in flags(noisy, calibration=lambda f: f**2)) == is_flagged


class TestLeakage:
    @pytest.mark.parametrize(
        ("window", "alpha", "is_flagged"),
        [(None, 1, False), (None, 4, True), ("kaiser", 3, False), ("kaiser", 5, True)],
    )
    def test_flagged_where_the_rim_hides_the_spectrum(self, window, alpha, is_flagged):
        pixels = gaussian_field((200, 301), alpha, 0)
        assert ("leakage" in flags(pixels, window=window)) == is_flagged
        assert "leakage" not in flags(pixels)
        assert "leakage" not in flags(
            gaussian_field((200, 301), alpha, 0, periodic=True), window=None
        )

    def test_the_interval_reaches_towards_the_truth(self):
        periodic = gaussian_field((256, 256), 4, 0, periodic=True)
        level = ns.spectrum(periodic, window=None)
        tilted = ns.spectrum(periodic + np.linspace(0, 0.025, 256), window=None)
        lost = level.alpha - tilted.alpha
        assert lost > 0.05
        assert sum(tilted.alpha_ci) - 2 * tilted.alpha == pytest.approx(lost, rel=0.3)

    def test_a_removed_plane_does_not_leak(self):
        tilted = gaussian_field((64, 64), 1, 0) + np.add.outer(np.arange(64), np.arange(64))
        assert "leakage" in flags(tilted, window=None)
        assert "leakage" not in flags(tilted, window=None, detrend=True)


class TestJpeg:
    @pytest.mark.parametrize("quality", [10, 50, 75])
    def test_found_after_a_crop_and_a_turn(self, quality):
        compressed = through_jpeg(photographs.camera(), quality)
        assert "jpeg" in flags(compressed)
        assert "jpeg" in flags(np.rot90(compressed[3:400, 5:]) / 255)

    def test_found_in_a_png_that_was_a_jpeg(self, tmp_path):
        original = photographs.astronaut()
        Image.fromarray(original).save(tmp_path / "original.png")
        Image.fromarray(through_jpeg(original, 85)).save(tmp_path / "once.png")
        assert "jpeg" not in flags(ns.read(tmp_path / "original.png"))
        assert "jpeg" in flags(ns.read(tmp_path / "once.png"))

    def test_found_in_a_small_image(self):
        assert "jpeg" in flags(through_jpeg(eight_bit(gaussian_field((96, 96), 2, 0)), 50))

    def test_not_found_in_other_patterns(self):
        noise = gaussian_field((128, 128), 2, 0)
        patterns = [
            photographs.camera(),
            dead_leaves((256, 256), 0),
            np.kron(noise, np.ones((2, 2))),
            np.kron(noise, np.ones((4, 4))),
            *(grating((256, 256), np.sqrt(2) / period, 45) for period in (4, 8, 16)),
            np.eye(64),
            np.tile(np.arange(64) > 30, (64, 1)),
            np.pad(np.ones((50, 70)), 45),
        ]
        assert not any("jpeg" in flags(pattern) for pattern in patterns)


@pytest.mark.parametrize(
    "valid", [np.s_[125:131, 125:131], np.s_[0], np.s_[:, -1], np.s_[:18, :18]]
)
def test_too_few_pixels_leave_every_spectral_number_undefined(valid):
    pixels = np.full((256, 256), np.nan)
    pixels[valid] = gaussian_field(pixels.shape, 3, 0)[valid]
    found = ns.spectrum(pixels)
    assert found.flags - {"saturated"} == {"gaps", "too_few_pixels"}
    numbers = [found.alpha, *found.alpha_ci, found.band_contrast, found.anisotropy, found.fit_rmse]
    assert np.isnan([*numbers, found.wavevector_angle, found.scale_break().alpha_above]).all()
    assert np.isnan(found.coarse_power_2d).all()
    assert np.isnan(found.oriented().alpha).all()
