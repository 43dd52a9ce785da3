import pickle

import numpy as np
import pytest

import natscene as ns
from natscene.spectral.gaps import fill_gaps, restore_spectrum
from natscene.spectral.gaps.fill import Filler
from natscene.spectral.gaps.probes import Prober
from natscene.spectral.grid import Grid
from tests.reference.fields import gaussian_field
from tests.reference.fill import cascadic_fill
from tests.reference.masks import missing_pixels

SHAPE = (192, 192)


def holed(field, kind="small blobs", share=0.3, rng=100):
    return np.where(missing_pixels(kind, field.shape, share, rng), np.nan, field)


def band_power(spectrum):
    return (spectrum.power * spectrum.ring_counts)[spectrum.in_band].sum()


def mean_errors(pairs, **options):
    """Of α and of band power, for pairs of a complete image and one with gaps."""
    spectra = [[ns.spectrum(image, **options) for image in pair] for pair in pairs]
    errors = [(b.alpha - a.alpha, band_power(b) / band_power(a) - 1) for a, b in spectra]
    return np.abs(np.mean(errors, axis=0))


@pytest.mark.parametrize("kind", ["scattered", "small blobs", "coast"])
@pytest.mark.parametrize("alpha", [1, 4])
@pytest.mark.parametrize(("share", "tolerance"), [(0.2, 0.05), (0.5, 0.15)])
def test_gaps_leave_alpha_and_power(kind, alpha, share, tolerance):
    fields = [gaussian_field(SHAPE, alpha, seed) for seed in range(6)]
    pairs = [(field, holed(field, kind, share, 10 + i)) for i, field in enumerate(fields)]
    alpha_error, power_error = mean_errors(pairs)
    assert alpha_error < tolerance
    assert power_error < 0.1


@pytest.mark.parametrize("window", ["kaiser", None])
def test_other_windows_on_an_odd_rectangle(window):
    fields = [gaussian_field((131, 203), 4, seed, periodic=True) for seed in range(12)]
    pairs = [(field, holed(field, rng=10 + i)) for i, field in enumerate(fields)]
    assert mean_errors(pairs, window=window).max() < 0.06


def test_unequal_spacing():
    fields = [gaussian_field((256, 128), 2.5, seed) for seed in range(3)]
    pairs = [[ns.Image(a, spacing=(1, 2), unit="km") for a in (f, holed(f))] for f in fields]
    assert mean_errors(pairs).max() < 0.06


@pytest.mark.parametrize("missing", [np.indices(SHAPE).sum(axis=0) % 2, np.indices(SHAPE)[0] % 2])
def test_a_lattice_does_not_fold_power_into_the_band(missing):
    fields = [gaussian_field(SHAPE, 1, seed) for seed in range(3)]
    assert mean_errors([(f, np.where(missing, np.nan, f)) for f in fields]).max() < 0.08


def test_the_mask_fakes_no_orientation():
    gappy = holed(gaussian_field((256, 256), 2, 0), "lines", 0.5)
    assert ns.spectrum(np.nan_to_num(gappy, nan=1)).anisotropy > 0.3
    assert ns.spectrum(gappy).anisotropy < 0.06


def test_a_grating_keeps_its_angle_and_contrast():
    y, x = np.indices((160, 224))
    grating = 1 + 0.5 * np.cos(2 * np.pi * (x * np.sqrt(3) - y) / 32)
    spectrum = ns.spectrum(holed(grating, "scattered"))
    assert spectrum.wavevector_angle == pytest.approx(30, abs=1)
    assert spectrum.band_contrast == pytest.approx(0.3536, rel=0.03)
    assert np.isnan(spectrum.alpha)
    assert "too_few_pixels" in spectrum.flags


def test_the_interval_widens_by_what_is_lost():
    field = gaussian_field((256, 256), 2, 0)
    half = np.where(np.arange(256) < 128, np.nan, field)
    whole, coast, scattered = (
        np.ptp(ns.spectrum(image).alpha_ci) for image in (field, half, holed(field, "scattered"))
    )
    assert coast / whole == pytest.approx(np.sqrt(2), rel=0.2)
    assert scattered / whole == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("kind", ["scattered", "small blobs", "coast"])
@pytest.mark.parametrize("share", [0.98, 0.999])
def test_too_little_is_nan_with_a_flag(kind, share):
    spectrum = ns.spectrum(holed(gaussian_field(SHAPE, 2, 0), kind, share))
    assert np.isnan([spectrum.alpha, *spectrum.alpha_ci]).all()
    assert {"gaps", "too_few_pixels"} <= spectrum.flags
    assert spectrum.rms_contrast > 0


@pytest.mark.parametrize(
    ("shape", "alpha", "options"),
    [
        ((64, 1024), 5, {}),
        ((1024, 64), 5, {"detrend": True}),
        ((64, 1024), 5, {"window": None}),
        ((40, 3000), 4, {}),
    ],
)
def test_a_steep_strip_keeps_its_alpha(shape, alpha, options):
    for seed, kind in enumerate(["scattered", "small blobs", "coast"]):
        field = gaussian_field(shape, alpha, seed, periodic=True)
        assert mean_errors([(field, holed(field, kind, 0.2, 10 + seed))], **options).max() < 0.1


@pytest.mark.parametrize("kind", ["scattered", "small blobs", "coast"])
def test_a_long_strip_gets_the_right_numbers_or_none(kind):
    measured = 0
    for seed in range(4):
        field = ns.synth.noise((40, 3000), alpha=4, amplitudes="rayleigh", rng=seed)
        whole, seen = ns.spectrum(field), ns.spectrum(holed(field, kind, 0.2, seed))
        assert not abs(seen.alpha - whole.alpha) > 0.1
        assert not abs(seen.whitened_contrast / whole.whitened_contrast - 1) > 0.1
        measured += "too_few_pixels" not in seen.flags
    assert measured >= (4 if kind == "scattered" else 1)


def test_a_steep_strip_is_filled_and_restored_with_its_long_waves():
    field = gaussian_field((64, 1024), 5, 0)
    gappy = ns.Image(holed(field))
    assert np.std(fill_gaps(gappy) - field) < 1e-3 * field.std()
    assert mean_errors([(field, restore_spectrum(gappy))]).max() < 0.08


def test_a_dead_pixel_changes_next_to_nothing():
    field = gaussian_field(SHAPE, 3, 0)
    gappy = field.copy()
    gappy[90, 100] = np.nan
    assert mean_errors([(field, gappy)]).max() < 1e-3


def test_results_repeat_for_any_threads_and_scale():
    gappy = holed(gaussian_field((96, 96), 2, 0))
    with ns.limit_threads(1):
        first = ns.spectrum(gappy)
    with ns.limit_threads(3):
        np.testing.assert_array_equal(ns.spectrum(gappy).power_2d, first.power_2d)
    for factor in (1e-30, 1e30):
        scaled = pickle.loads(pickle.dumps(ns.spectrum(gappy * factor)))
        assert scaled.alpha == pytest.approx(first.alpha, abs=1e-4)
        assert scaled.band_contrast == pytest.approx(first.band_contrast, rel=1e-4)


def test_alpha_is_continuous_in_the_pixels():
    rough, smooth = (holed(gaussian_field((96, 96), alpha, 0), "coast", 0.6) for alpha in (2, 3.5))
    alphas = [
        ns.spectrum(rough + share * (smooth - rough)).alpha for share in np.linspace(0.4, 0.6, 9)
    ]
    assert np.abs(np.diff(alphas, 2)).max() < 0.01


def test_detrending_ignores_any_tilt():
    gappy, (y, x) = holed(gaussian_field((96, 128), 3, 0), "coast"), np.indices((96, 128))
    level, tilted = (ns.spectrum(gappy + k * (x + 2 * y), detrend=True) for k in (0, 1e3))
    np.testing.assert_allclose(tilted.power, level.power, rtol=1e-3)
    plane = ns.spectrum(0 * gappy + x + 2 * y, detrend=True)
    assert np.isnan(plane.alpha)
    assert "no_power" in plane.flags


def test_the_fill_keeps_valid_pixels_and_follows_a_smooth_field():
    field = gaussian_field((101, 150), 5, 0)
    gappy = holed(field)
    filled, valid = fill_gaps(ns.Image(gappy)), ~np.isnan(gappy)
    np.testing.assert_array_equal(filled[valid], field[valid])
    assert np.std((filled - field)[~valid]) < 0.05 * field.std()
    np.testing.assert_array_equal(restore_spectrum(ns.Image(field)), field)


@pytest.mark.parametrize("stiffness", [0, 0.5, 1])
@pytest.mark.parametrize("periodic", [False, True])
def test_the_fill_is_linear_and_keeps_a_constant(stiffness, periodic):
    filler = Filler(
        missing_pixels("coast", (45, 70), 0.6, 0), stiffness=stiffness, periodic=periodic
    )
    a, b = np.random.default_rng(0).standard_normal((2, 45, 70))
    fields = np.array([a, b, a - 2 * b + 3], np.float32)
    filler.fill(fields)
    np.testing.assert_allclose(fields[2], fields[0] - 2 * fields[1] + 3, atol=1e-3)


@pytest.mark.parametrize("stiffness", [0, 0.6])
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("shape", [(5, 45, 70), (1, 2301, 65)], ids=["stacked", "in strips"])
def test_the_fill_matches_its_twin(shape, stiffness, periodic):
    missing = missing_pixels("small blobs", shape[1:], 0.5, 0)
    fields = np.random.default_rng(0).standard_normal(shape, np.float32)
    expected = [cascadic_fill(field, missing, stiffness, periodic) for field in fields]
    Filler(missing, stiffness=stiffness, periodic=periodic).fill(fields)
    np.testing.assert_allclose(fields, expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(48, 67), (150, 160), (400, 420)])
def test_probes_without_gaps_hold_the_power_asked_for(shape):
    grid, filler = (
        Grid.of(shape, (1, 1), pad=True),
        Filler(np.zeros(shape, bool), stiffness=0, periodic=False),
    )
    image = np.random.default_rng(0).standard_normal(shape, np.float32)
    prober = Prober(image, grid, "hann", filler)
    powers = 3 * prober.bins.bands[[0, 1, 2], :, None] * np.ones_like(prober.bins.counts)
    complete, filled, cross = prober.respond(powers, range(6)).swapaxes(0, 1)
    np.testing.assert_allclose([filled, cross], [complete, complete], rtol=1e-5)
    expected = 2 * image.size * (powers * prober.bins.counts).sum(axis=(1, 2))
    np.testing.assert_allclose(complete.sum(axis=(1, 2)), expected, rtol=0.15)


def test_strips_repeat_for_any_threads():
    gappy = holed(gaussian_field((700, 760), 3, 0, periodic=True), "scattered")
    with ns.limit_threads(1):
        first = ns.spectrum(gappy)
    with ns.limit_threads(3):
        np.testing.assert_array_equal(ns.spectrum(gappy).power_2d, first.power_2d)


@pytest.mark.parametrize("alpha", [1, 4])
def test_the_restored_image_has_the_complete_spectrum(alpha):
    fields = [gaussian_field(SHAPE, alpha, seed) for seed in range(6)]
    pairs = [(f, restore_spectrum(ns.Image(holed(f, rng=10 + i)))) for i, f in enumerate(fields)]
    assert mean_errors(pairs).max() < 0.1
    with pytest.raises(ns.InputError, match="too few"):
        restore_spectrum(ns.Image(holed(fields[0], share=0.999)))


def test_the_satellite_field_has_a_slope(data):
    pytest.importorskip("xarray")
    spectrum = ns.spectrum(ns.read(data / "fields/toa_brightness_stereographic.nc"))
    assert "gaps" in spectrum.flags
    assert 2 < spectrum.alpha < 3.5
