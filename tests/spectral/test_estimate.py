import csv
import json
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import natscene as ns
from natscene.spectral.estimate import measure_plane
from natscene.spectral.grid import Grid
from natscene.spectral.rings import ring_numbers
from natscene.spectral.sector_sums import ALPHA
from natscene.spectral.unfolding import unfold
from tests.reference.fields import gaussian_field
from tests.reference.spectra import grating, slow_spectrum, window_2d

NUMBERS = (
    *("alpha", "fit_rmse", "rms_contrast", "band_contrast", "whitened_contrast"),
    *("mean_log_power", "anisotropy", "wavevector_angle"),
)
ARRAYS = ("frequency", "power", "ring_counts", "in_band", "fitted_power")


@pytest.fixture(scope="module")
def field():
    return gaussian_field((64, 96), 2, 0)


@pytest.fixture(scope="module")
def large():
    """Large enough for several strips and for the float32 transform."""
    return gaussian_field((384, 512), 2, 1, periodic=True)


@pytest.mark.parametrize("weighting", ["octave", "ring", "coordinate"])
@pytest.mark.parametrize(
    ("shape", "spacing", "window"),
    [
        ((64, 96), (1, 1), "hann"),
        ((75, 45), (0.1, 0.1), "kaiser"),
        ((61, 53), (1, 1), None),
        ((64, 81), (2.0, 0.7), "hann"),
        ((96, 40), (0.3, 1.1), None),
    ],
)
def test_matches_the_definitions(shape, spacing, window, weighting):
    pixels = gaussian_field(shape, 2.5, 0)
    found = ns.spectrum(ns.Image(pixels, spacing=spacing), window=window, weighting=weighting)
    slow = slow_spectrum(pixels, spacing=spacing, window=window, weighting=weighting)
    for name in NUMBERS + ARRAYS:
        assert_allclose(getattr(found, name), getattr(slow, name), rtol=1e-9, err_msg=name)
    assert_allclose(found.power_2d, np.fft.fftshift(slow.density), rtol=1e-7, atol=1e-20)
    assert_allclose(found.frequency_x, np.fft.fftshift(slow.fx[0]))
    assert_allclose(found.frequency_y, np.fft.fftshift(slow.fy[:, 0]))
    assert found.amplitude_slope == -found.alpha / 2


def test_ring_numbers_match_the_definition():
    grid = Grid.of((45, 64), (1.5, 1.0), pad=False)
    slow = slow_spectrum(np.random.default_rng(0).random(grid.shape), spacing=grid.spacing)
    assert_array_equal(unfold(ring_numbers(grid), grid), np.fft.fftshift(slow.ring))


@pytest.mark.parametrize("shape", [(33, 47), (34, 47), (33, 48), (301, 1000)])
def test_unfolding_gives_the_whole_transform(shape):
    pixels = np.random.default_rng(0).random(shape)
    whole = unfold(np.abs(np.fft.rfft2(pixels)).T, Grid.of(shape, (1.0, 1.0), pad=False), 2.0)
    assert_allclose(whole, 2 * np.abs(np.fft.fftshift(np.fft.fft2(pixels))))


def test_a_strip_may_hold_nothing_but_padding():
    pixels = np.random.default_rng(0).random((1031, 3200))  # Strips of 16 rows.
    w = window_2d(pixels.shape, "hann")
    found = ns.spectrum(pixels).power_2d
    assert len(found) > 16 * -(-len(pixels) // 16)
    transform = np.fft.fft2(w * (pixels - np.average(pixels, weights=w)), found.shape)
    assert_allclose(found, np.fft.fftshift(np.abs(transform) ** 2) / (w * w).sum(), atol=1e-12)


def test_strips_match_the_definitions(large):
    found, slow = ns.spectrum(large), slow_spectrum(large)
    for name in NUMBERS + ARRAYS:
        assert_allclose(getattr(found, name), getattr(slow, name), rtol=1e-9, err_msg=name)


@given(st.integers(32, 90), st.integers(32, 90), st.sampled_from(["hann", "kaiser", None]))
def test_power_integrates_to_the_weighted_variance(height, width, window):
    pixels = np.random.default_rng(0).random((height, width))
    found = ns.spectrum(ns.Image(pixels, spacing=(0.5, 0.75)), window=window)
    w = window_2d(pixels.shape, window)
    variance = np.average((pixels - np.average(pixels, weights=w)) ** 2, weights=w**2)
    cell = np.diff(found.frequency_x)[0] * -np.diff(found.frequency_y)[0]
    assert found.power_2d.sum() * cell == pytest.approx(variance, rel=1e-11)


@given(st.integers(32, 90), st.integers(32, 90), st.sampled_from([1.0, 1.3]))
def test_transposing_and_flipping_keep_the_rings(height, width, dx):
    pixels = np.random.default_rng(0).random((height, width))
    found = ns.spectrum(ns.Image(pixels, spacing=(1, dx)))
    turned = [(pixels.T, (dx, 1)), (pixels[::-1], (1, dx)), (pixels[:, ::-1], (1, dx))]
    angles = [90 - found.wavevector_angle, -found.wavevector_angle, -found.wavevector_angle]
    for (other, spacing), angle in zip(turned, angles, strict=True):
        again = ns.spectrum(ns.Image(other, spacing=spacing))
        assert_allclose(again.power, found.power, rtol=1e-11)
        assert again.alpha == pytest.approx(found.alpha, abs=1e-11)
        assert again.wavevector_angle == pytest.approx(angle % 180, abs=1e-7)


def test_an_impulse_has_equal_rings():
    pixels = np.zeros((48, 70))
    pixels[7, 9] = 1
    assert_allclose(ns.spectrum(pixels, window=None).power, 1 / pixels.size, rtol=1e-12)


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_grating_peaks_at_its_frequency(degrees):
    found = ns.spectrum(grating((256, 512), 1 / 16, degrees))
    assert found.frequency[found.power.argmax()] == pytest.approx(0.0625, abs=2e-4)
    assert found.rms_contrast == pytest.approx(0.3536, abs=1e-4)
    assert found.band_contrast == pytest.approx(0.3536, abs=1e-4)
    assert found.wavevector_angle == pytest.approx(degrees, abs=1e-6)


def test_physical_units():
    wave = ns.Image(grating((128, 128), 1 / 64, 0, spacing=(8, 8)), spacing=8, unit="km")
    found = ns.spectrum(wave)
    assert found.frequency[found.power.argmax()] == pytest.approx(1 / 64, rel=0.005)
    assert (found.unit, found.spacing, found.shape) == ("km", (8, 8), (128, 128))
    assert found.band == pytest.approx((8 / 1024, 32 / 1024))


def test_shell_power_integrates_to_the_variance_and_is_one_power_shallower():
    pixels = gaussian_field((256, 256), 8 / 3, 0, periodic=True)
    found = ns.spectrum(ns.Image(pixels, spacing=2.0), window=None)
    assert found.shell_power.sum() / 512 == pytest.approx(pixels.var(), rel=1e-10)
    f, shells = found.frequency[found.in_band], found.shell_power[found.in_band]
    slope = np.polyfit(np.log(f), np.log(shells), 1, w=f**-0.5)[0]
    assert -slope == pytest.approx(found.alpha - 1, abs=0.03)


@pytest.mark.parametrize("alpha", [0, 3, 5])
def test_alpha_is_unbiased_on_crops(alpha):
    fields = (gaussian_field((512, 1536), alpha, seed, periodic=True) for seed in range(8))
    found = [ns.spectrum(f[:384, x : x + 512]).alpha for f in fields for x in (0, 512, 1024)]
    assert np.mean(found) == pytest.approx(alpha, abs=0.05)


def test_van_hateren_images(data):
    with (data / "vanhateren-expected.csv").open() as table:
        for row in csv.DictReader(table):
            found = ns.spectrum(ns.read(data / "vanhateren" / row["file"]))
            assert found.alpha == pytest.approx(float(row["alpha"]), abs=0.005)
            assert found.mean == pytest.approx(float(row["mean"]), rel=1e-6)
            assert found.rms_contrast == pytest.approx(float(row["rms_contrast"]), rel=1e-6)
            assert ("saturated" in found.flags) or row["file"] != "imk03093.iml"
            assert "jpeg" not in found.flags


class TestPrecision:
    @pytest.mark.parametrize("dtype", ["u2", ">u2", "i4", "f4", ">f8"])
    def test_dtype_and_layout_do_not_matter(self, large, dtype):
        levels = np.rint(large * 20000)
        exact, found = ns.spectrum(levels), ns.spectrum(np.asfortranarray(levels.astype(dtype)))
        assert_allclose(found.power, exact.power, rtol=2e-6)
        for name in NUMBERS:
            assert getattr(found, name) == pytest.approx(getattr(exact, name), rel=1e-5)

    def test_a_steep_float32_field_is_transformed_in_float64(self):
        pixels = (gaussian_field((384, 512), 8, 0, periodic=True) - 1).astype("f4")
        assert_allclose(ns.spectrum(pixels).power, ns.spectrum(pixels.astype("f8")).power, 1e-9)

    @pytest.mark.parametrize(("dtype", "factor"), [("f4", 1e30), ("f4", 1e-30), ("f8", 1e130)])
    def test_scaling_changes_only_the_power(self, large, dtype, factor):
        found, plain = ns.spectrum((large * factor).astype(dtype)), ns.spectrum(large)
        assert_allclose(found.power, plain.power * factor**2, rtol=1e-5)
        assert found.alpha == pytest.approx(plain.alpha, abs=1e-6)
        assert found.mean_log_power == pytest.approx(plain.mean_log_power, abs=1e-6)
        assert found.flags == plain.flags

    @pytest.mark.parametrize("factor", [1e200, 1e-200])
    def test_power_beyond_floats_is_flagged(self, field, factor):
        found, plain = ns.spectrum(field * factor), ns.spectrum(field)
        assert found.flags == {"out_of_range"}
        assert np.isnan(found.power).all()
        assert (found.alpha, found.band_contrast) == pytest.approx(
            (plain.alpha, plain.band_contrast)
        )

    @pytest.mark.parametrize("factor", [1e308, 1e-315])
    def test_values_at_the_limit_of_floats_are_refused(self, field, factor):
        with pytest.raises(ns.InputError, match="rescale"):
            ns.spectrum(field * factor)

    def test_a_huge_offset_is_harmless(self, large):
        levels = np.rint(large * 1000)
        for shifted in ((levels + 2**23).astype("f4"), levels + 2.0**45):
            assert_allclose(ns.spectrum(shifted).power, ns.spectrum(levels).power, rtol=1e-4)

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_threads_do_not_change_a_bit(self, dtype):
        pixels = np.random.default_rng(0).random((700, 900)).astype(dtype)
        with ns.limit_threads(1):
            one = ns.spectrum(pixels).to_dict()
        with ns.limit_threads(3):
            assert ns.spectrum(pixels).to_dict() == one


class TestBand:
    @pytest.mark.parametrize("alpha", [2, 12])
    def test_the_band_alone_can_be_measured(self, alpha):
        image = ns.Image(gaussian_field((90, 131), alpha, 0, periodic=True))
        whole, part = (measure_plane(image, window=None, wanted=w) for w in ("plane", "band"))
        assert_allclose(part.cell_values[0], whole.cell_values[0], rtol=1e-4)
        assert not part.density.plane[-1].any()

    @pytest.mark.parametrize("shape", [(150, 170), (401, 350)])
    @pytest.mark.parametrize("cycles", [None, (2, 75)])
    def test_the_plane_beyond_the_band_is_the_same_whenever_it_is_read(self, shape, cycles):
        pixels = gaussian_field(shape, 2, 0)
        at_once = measure_plane(ns.Image(pixels), cycles=cycles)
        early, late, sent = (ns.spectrum(pixels, cycles=cycles) for _ in range(3))
        pixels[:] = 0
        assert_array_equal(early.statistics.density.plane, at_once.density.plane)
        assert late.oriented().alpha == pytest.approx(at_once.in_sectors(60)[:, ALPHA], nan_ok=True)
        sent = pickle.loads(pickle.dumps(sent))
        assert sent.statistics.density.outer_spectra is None
        assert early.to_dict() == late.to_dict() == sent.to_dict()
        assert_allclose(late.statistics.rings.power.whole(), at_once.rings.power.whole(), 1e-13)

    def test_sectors_do_not_keep_a_large_plane(self):
        spectrum = ns.spectrum(gaussian_field((401, 350), 2, 0))
        sectors, density = spectrum.oriented(), weakref.ref(spectrum.statistics.density)
        del spectrum
        assert density() is None
        assert "noise_floor" not in sectors.flags

    def test_band_and_cycles_agree(self, field):
        image = ns.Image(field, spacing=0.1)
        by_cycles, by_band = ns.spectrum(image, cycles=(3, 32)), ns.spectrum(image, band=(0.46, 5))
        assert (
            by_cycles.alpha
            == by_band.alpha
            == pytest.approx(slow_spectrum(field, rings=(3, 32)).alpha)
        )
        assert by_band.band == (0.46, 5)
        assert ns.spectrum(image, band=by_cycles.band).alpha == by_cycles.alpha

    def test_a_band_starts_no_lower_than_the_first_ring(self, field):
        assert ns.spectrum(field, band=(1e-4, 0.25)).band == (1 / 64, 0.25)

    def test_a_band_up_to_nyquist_keeps_the_symmetries(self, field):
        found, flipped = (ns.spectrum(a, band=(0.4, 0.5)) for a in (field, field[::-1]))
        assert found.wavevector_angle == pytest.approx(180 - flipped.wavevector_angle)
        slow = slow_spectrum(field, rings=(26, 32))
        assert found.whitened_contrast == pytest.approx(slow.whitened_contrast)

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ({"band": (0.1, 0.6)}, "Nyquist frequency of 0.5 cycles per pixel"),
            ({"cycles": (4, 33)}, "Nyquist"),
            ({"cycles": (4, 5)}, "too narrow"),
            ({"band": (0.1, 0.2), "cycles": (4, 8)}, "not both"),
            *(({"band": bad}, "0 < low < high") for bad in [0.2, (0, 0.2), (0.3, 0.2), "12"]),
            ({"band": (0.1, np.nan)}, "0 < low < high"),
            ({"window": "hamming"}, "window must be"),
            ({"window": np.ones(3)}, "window must be"),
            ({"weighting": "log"}, "weighting must be"),
            ({"detrend": "plane"}, "True or False"),
            ({"calibration": np.ones((5, 5))}, "shape"),
            ({"calibration": "lens"}, "real numbers"),
            ({"calibration": [[1.0], [1.0, 2.0]]}, "real numbers"),
            ({"calibration": lambda f: f - 0.1}, "positive and finite"),
            ({"calibration": lambda f: f * np.nan}, "positive and finite"),
            ({"calibration": lambda f: f * 1e-200}, "between"),
            ({"calibration": lambda f: f[0]}, "one value for each"),
        ],
    )
    def test_bad_options_name_their_cause(self, field, options, cause):
        with pytest.raises(ns.InputError, match=cause):
            ns.spectrum(field, **options)

    def test_very_oblong_pixels_leave_no_default_band(self, field):
        with pytest.raises(ns.InputError, match="too small for pixels"):
            ns.spectrum(ns.Image(field, spacing=(1, 100)))


class TestCalibrationAndTrend:
    def test_a_function_gets_physical_frequency(self, field):
        image = ns.Image(field, spacing=2)
        plain, found = ns.spectrum(image), ns.spectrum(image, calibration=lambda f: 1 / f)
        f = np.hypot(plain.frequency_y[:, None], plain.frequency_x)
        assert_allclose(found.power_2d, plain.power_2d * f, atol=1e-20)
        assert (found.calibrated, plain.calibrated) == (True, False)
        assert found.rms_contrast == plain.rms_contrast

    @pytest.mark.parametrize("shape", [(64, 96), (63, 95)])
    def test_an_array_is_laid_out_as_power_2d(self, field, shape):
        pixels = field[: shape[0], : shape[1]]
        gain = ns.spectrum(pixels).power_2d
        kept = gain.copy()
        assert_allclose(ns.spectrum(pixels, calibration=gain).power, 1)
        assert_array_equal(gain, kept)

    def test_an_array_may_have_the_shape_of_an_image_that_would_be_padded(self, field):
        found = ns.spectrum(field[:61, :67], calibration=np.full((61, 67), 4))
        assert_allclose(found.power, slow_spectrum(field[:61, :67]).power / 4)

    @pytest.mark.parametrize("window", ["hann", None])
    def test_detrend_removes_the_best_plane(self, field, window):
        y, x = np.indices(field.shape)
        root = np.sqrt(window_2d(field.shape, window)).ravel()
        terms = np.stack([np.ones(field.size), y.ravel(), x.ravel()], axis=1)
        plane = terms @ np.linalg.lstsq(terms * root[:, None], field.ravel() * root)[0]
        slow = slow_spectrum(1 + field - plane.reshape(field.shape), window=window)
        found = ns.spectrum(field + 0.3 * y - 0.2 * x, window=window, detrend=True)
        assert_allclose(found.power, slow.power, rtol=1e-8)


class TestResult:
    def test_never_reads_the_callers_pixels_later(self, field):
        buffer = field.copy()
        found = ns.spectrum(buffer)
        buffer[:] = np.rint(buffer)
        assert found.to_dict() == ns.spectrum(field).to_dict()

    def test_pickles_prints_and_exports(self, field):
        found = ns.spectrum(field)
        for result in (found, found.oriented(30), found.scale_break()):
            again = pickle.loads(pickle.dumps(result))
            assert json.dumps(again.to_dict()) == json.dumps(result.to_dict())
            assert repr(again).startswith(type(result).__name__)
        assert f"alpha={found.alpha:.4g}" in repr(found)

    def test_changing_an_array_changes_no_other_result(self, field):
        before = ns.spectrum(field).to_dict()
        ns.spectrum(field).frequency[:] = 0
        assert ns.spectrum(field).to_dict() == before

    @pytest.mark.parametrize("shape", [(64, 64), (40, 150), (135, 99), (256, 128)])
    def test_coarse_plane_averages_the_fine_one(self, shape):
        pixels = gaussian_field(shape, 2, 0)
        slow = slow_spectrum(pixels)
        row, column = np.rint(slow.fy * 64) % 64, np.rint(slow.fx * 64) % 64
        expected = np.full((65, 33), np.nan)
        for i, j in np.ndindex(65, 33):
            members = (row == (32 - i) % 64) & (column == j) & ((slow.fx != 0) | (slow.fy != 0))
            if members.any():
                expected[i, j] = np.log10(slow.density[members].mean() / slow.windowed_mean**2)
        found = ns.spectrum(ns.Image(pixels, spacing=3)).coarse_power_2d
        assert found.dtype == np.float32
        assert_allclose(found, expected, atol=1e-5)
        signed = ns.spectrum(pixels - 1).coarse_power_2d
        assert_allclose(signed, found + np.log10(slow.windowed_mean**2 / pixels.var()), atol=1e-5)
