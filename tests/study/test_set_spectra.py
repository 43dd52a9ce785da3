import copy
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.figure import Figure

import natscene as ns
from natscene.spectral.information.models import measure_residues
from natscene.spectral.information.sums import GainSums
from natscene.spectral.mean.sums import SpectrumSums
from natscene.spectral.members import Member
from tests.reference.fields import dead_leaves, gaussian_field
from tests.reference.set_spectra import ALPHAS, MEASURES, WIDTHS, information_gains

FIELDS = [
    gaussian_field((64, 64), alpha, seed, contrast=0.02 + 0.01 * seed)
    for seed, alpha in enumerate(np.linspace(1, 3, 14))
]
SET_STATISTICS = [ns.information_gain, ns.mean_spectrum]


def gains(table):
    return table[list(MEASURES)].to_numpy()


def test_every_gain_matches_the_definition():
    images = [dead_leaves((128, 192), seed, leaves=300) + seed / 4 for seed in range(6)]
    gain = ns.information_gain(images, crop=None, cycles=(2, 40))
    expected = information_gains(images, (2, 40))
    for table, keys in [
        (gain.table, gain.table.index),
        (gain.by_alpha, [("alpha", alpha) for alpha in ALPHAS]),
        (gain.by_bandwidth, [("width", width) for width in WIDTHS]),
    ]:
        np.testing.assert_allclose(gains(table), [expected[key] for key in keys], atol=0.008)
    spectra = [ns.spectrum(image, cycles=(2, 40), weighting="coordinate") for image in images]
    np.testing.assert_allclose(gain.alphas, [s.alpha for s in spectra], atol=1e-4)
    assert gain.coordinates == spectra[0].ring_counts[spectra[0].in_band].sum() / 2
    np.testing.assert_allclose(gain.per_image, gain.table * gain.coordinates)


def test_the_true_model_leaves_the_entropy_of_an_exponential():
    images = [gaussian_field((128, 128), 2, seed, periodic=True) for seed in range(30)]
    images = [1 + (image - 1) / np.diff(image).std() / 1e3 for image in images]
    f = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128, 1 / 128)] * 2))
    logs = np.log(np.abs(np.fft.fft2(images)[:, (f > 7.5) & (f < 32.5)]) ** 2)
    density, edges = np.histogram(logs, 300, density=True)
    reference = -np.sum(density * np.log2(density + 1e-300)) * (edges[1] - edges[0])
    gain = ns.information_gain(images, crop=128, window=None)
    assert gain.table.loc["1/f2", "log"] == pytest.approx(reference - 2.2754, abs=0.01)
    assert gain.by_alpha["log"].idxmax() == 2


def test_errors_are_the_jackknife_over_subsets():
    rest = [FIELDS[:at] + FIELDS[at + 1 : 5] for at in range(5)]
    left = [ns.information_gain(images, crop=64).table.loc["1/f2", "log"] for images in rest]
    error = ns.information_gain(FIELDS[:5], crop=64).table.loc["1/f2", "log_error"]
    assert error == pytest.approx(np.std(left) * np.sqrt(4), rel=1e-4)


def test_any_width_of_sector():
    def oriented(width):
        return ns.information_gain(FIELDS, crop=64, width=width).table.loc["oriented", "log"]

    assert oriented(30) == ns.information_gain(FIELDS, crop=64).by_bandwidth.loc[30, "log"]
    assert oriented(180) == pytest.approx(
        ns.information_gain(FIELDS, crop=64).table.loc["1/f2", "log"], abs=1e-3
    )


def test_one_image_has_no_errors_and_no_mean_spectrum():
    gain = ns.information_gain(FIELDS[:1], crop=64)
    assert gain.table.loc["flat", "log"] == pytest.approx(0, abs=1e-9)
    assert gain.table["log_error"].isna().all()
    assert gain.table.loc["mean spectrum"].isna().all()
    mean = ns.mean_spectrum(FIELDS[:1], crop=64)
    assert np.isnan([mean.alpha_spread.sd, mean.correlation, *mean.radial.log_power_sd]).all()
    assert "few_images" in gain.flags & mean.flags


def test_the_published_settings_on_the_calibrated_images(data):
    gain = ns.information_gain(
        data / "vanhateren", crop=508, block=2, window="kaiser", cycles=(1, 127)
    )
    isotropic = [[62, 246, 266], [310, 567, 585], [303, 577, 596], [324, 582, 597]]
    by_width = [[303, 664, 666], [327, 741, 741], [338, 775, 777], [340, 787, 788]]
    np.testing.assert_allclose(1000 * gains(gain.table)[:4], isotropic, atol=5)
    np.testing.assert_allclose(
        1000 * gains(gain.by_bandwidth.loc[[90, 30, 10, 3]]), by_width, atol=5
    )


@pytest.mark.parametrize("statistic", SET_STATISTICS)
def test_results_are_the_same_however_the_work_is_done(statistic):
    def refilled():
        buffer = np.empty((64, 64))
        for field in FIELDS:
            buffer[:] = field
            yield buffer

    expected = statistic(FIELDS, crop=64, workers=1).to_dict()
    with ThreadPoolExecutor(3) as executor:
        pooled = statistic(FIELDS, crop=64, executor=executor)
    for result in (pooled, statistic(refilled(), crop=64, workers=3)):
        np.testing.assert_equal(pickle.loads(pickle.dumps(result)).to_dict(), expected)


def test_the_sums_hold_no_spectra(tmp_path):
    image = ns.Image(gaussian_field((256, 256), 2, 0))
    plane = ns.spectrum(image).statistics
    with (tmp_path / "spool").open("w+b") as spool:
        sums = GainSums(spool)
        tracemalloc.start()
        held = []
        for _ in range(50):
            sums.add("image", measure_residues(Member.of(image, plane), plane, 60))
            held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        assert held[-1] - held[9] < 40 * 1000 < spool.tell() / 10


@pytest.mark.parametrize("statistic", SET_STATISTICS)
def test_unusable_images_are_named_and_left_out(statistic):
    sparse = np.where(np.eye(64), FIELDS[0], np.nan)
    others = [FIELDS[0][:40], ns.Image(FIELDS[0], spacing=2, unit="km"), sparse, FIELDS[0] - 1]
    result = statistic([*FIELDS[:3], *others], crop=64)
    assert [name for name, _ in result.skipped] == [f"array_00000{n}" for n in (3, 4, 5, 6)]
    for (_, cause), word in zip(result.skipped, ["small", "km", "gaps", "signs"], strict=True):
        assert word in cause
    assert result.count == 3
    assert "skipped" in result.flags
    assert "array_000003" in repr(result)
    with pytest.raises(ns.InputError, match=r"array_000000 .*too small"):
        statistic(FIELDS)


def test_a_spectrum_with_empty_cells_has_no_information_gain():
    stripes = np.tile(1 + 0.5 * np.cos(np.arange(64) * np.pi / 4), (64, 1))
    with pytest.raises(ns.InputError, match="no power"):
        ns.information_gain([stripes], crop=64, window=None)


@pytest.mark.parametrize("statistic", SET_STATISTICS)
@pytest.mark.parametrize(
    "option", [{"crop": 8}, {"block": 0}, {"window": "box"}, {"cycles": (1, 300)}, {"width": 7}]
)
def test_bad_options_are_refused_before_any_image_is_read(statistic, option):
    with pytest.raises(ns.InputError, match=f"^{next(iter(option))}"):
        statistic(map(pytest.fail, ["an image was read"]), **option)


def test_blocks_are_averaged_before_the_crop_and_after_the_camera():
    large = gaussian_field((140, 150), 2, 0)
    small = large[6:134, 11:139].reshape(64, 2, 64, 2).mean(axis=(1, 3))
    blocked = ns.mean_spectrum([large], crop=64, block=2, calibration=lambda f: np.exp(-8 * f))
    direct = ns.spectrum(small, calibration=lambda f: np.exp(-4 * f))
    assert blocked.table["band_contrast"].item() == pytest.approx(direct.band_contrast, rel=1e-5)


def test_the_mean_spectrum_is_that_of_each_image():
    images = [ns.Image(field, spacing=0.5, unit="mm") for field in FIELDS]
    mean, spectra = ns.mean_spectrum(images, crop=64, width=30), list(map(ns.spectrum, images))
    window = np.outer(*[np.sin(np.pi * (np.arange(64) + 0.5) / 64) ** 2] * 2)
    means = np.array([np.average(field, weights=window) for field in FIELDS])
    planes = np.array([s.power_2d for s in spectra]) / means[:, None, None] ** 2
    logs = np.log10(np.array([s.power for s in spectra]) / means[:, None] ** 2)
    np.testing.assert_allclose(mean.power_2d, planes.mean(axis=0), atol=1e-15)
    np.testing.assert_allclose(
        mean.plane.log_power_sd[:30], np.log10(planes[:, :30]).std(0, ddof=1)
    )
    np.testing.assert_allclose(mean.power, (10**logs).mean(axis=0))
    np.testing.assert_allclose(mean.radial.log_power, logs.mean(axis=0))
    np.testing.assert_allclose(mean.radial.log_power_sd, logs.std(axis=0, ddof=1))
    for name in ("frequency", "frequency_x", "frequency_y"):
        np.testing.assert_array_equal(getattr(mean, name), getattr(spectra[0], name))
    for column, values in mean.table.items():
        np.testing.assert_allclose(values, [getattr(s, column) for s in spectra])

    alphas, contrasts = mean.table["alpha"], mean.table["band_contrast"]
    sectors = np.array([s.oriented(30).band_contrast for s in spectra])
    np.testing.assert_allclose(mean.oriented_contrast, sectors)
    np.testing.assert_allclose(mean.oriented_alpha, [s.oriented(30).alpha for s in spectra])
    band_area = spectra[0].ring_counts[spectra[0].in_band].sum() / 32**2
    np.testing.assert_allclose(mean.angular.power, (sectors**2).mean(axis=0) / band_area)
    assert mean.alpha == pytest.approx(alphas.mean())
    assert mean.alpha_spread.sd == pytest.approx(alphas.std())
    assert mean.contrast_spread.within_sd == pytest.approx(sectors.var(1, ddof=1).mean() ** 0.5)
    assert mean.correlation == pytest.approx(np.corrcoef(alphas, contrasts)[0, 1])


def test_signed_fields_have_a_mean_spectrum_but_no_contrast():
    mean = ns.mean_spectrum([5 * (field - 1) for field in FIELDS], crop=64)
    assert "signed" in mean.flags
    assert mean.table["band_contrast"].isna().all()
    assert mean.alpha == pytest.approx(ns.mean_spectrum(FIELDS, crop=64).alpha)


def test_sums_merge_in_any_grouping():
    def summed(fields):
        sums = SpectrumSums()
        for field in fields:
            sums.merge(SpectrumSums.of(field))
        return sums

    first, second = summed(FIELDS[:4]), summed(FIELDS[4:])
    before = copy.deepcopy(second).compute().to_dict()
    merged = SpectrumSums().merge(second).merge(SpectrumSums()).merge(first).compute()
    np.testing.assert_equal(second.compute().to_dict(), before)
    whole = summed(FIELDS).compute()
    np.testing.assert_allclose(merged.plane.log_power_sd, whole.plane.log_power_sd)
    assert merged.correlation == pytest.approx(whole.correlation)
    with pytest.raises(ns.InputError, match="width"):
        first.merge(SpectrumSums.of(FIELDS[0], width=30))


def test_every_plot_draws_on_labelled_axes():
    images = [ns.Image(field, spacing=2, unit="$km") for field in FIELDS[:3]]
    gain, mean = (statistic(images, crop=64) for statistic in SET_STATISTICS)
    plots = [gain.plot, gain.plot_by_alpha, gain.plot_by_bandwidth, mean.plot, mean.plot_angular]
    plots += [mean.plot_2d, mean.plot_examples, mean.plot_distribution]
    plots += [lambda ax: mean.plot_distribution(ax, statistic="contrast", oriented=True)]
    for plot, ax in zip(plots, Figure().subplots(3, 3).flat, strict=True):
        assert plot(ax) is ax
        assert ax.has_data()
        assert ax.get_xlabel()
        assert ax.get_ylabel()
    assert r"\$km" in mean.plot().get_xlabel()
    with pytest.raises(ns.InputError, match="statistic"):
        mean.values("beta")


def test_the_mean_spectrum_of_gratings_has_no_exponent():
    grating = np.tile(1 + 0.5 * np.sin(np.arange(64) * np.pi / 4), (64, 1))
    mean = ns.mean_spectrum([grating, grating], crop=64, window=None)
    assert np.isnan(mean.alpha)
    assert "no_power" in mean.flags


@pytest.mark.parametrize(
    ("shape", "alpha", "window", "leaks"),
    [
        ((32, 32), 4, "hann", True),
        ((128, 2048), 5, "hann", True),
        ((128, 128), 4, None, True),
        ((128, 128), 4, "hann", False),
        ((128, 1024), 2, "hann", False),
    ],
)
def test_a_mean_spectrum_is_flagged_where_leakage_moves_alpha(shape, alpha, window, leaks):
    fields = [gaussian_field(shape, alpha, seed) for seed in range(6)]
    assert ("leakage" in ns.mean_spectrum(fields, crop=None, window=window).flags) == leaks


def test_one_tilted_image_flags_a_small_set_and_not_a_large_one():
    fields = [gaussian_field((128, 128), 2, seed) for seed in range(24)]
    fields[0] += np.indices((128, 128)).sum(axis=0)
    assert "leakage" in ns.mean_spectrum(fields[:6], crop=None).flags
    assert "leakage" not in ns.mean_spectrum(fields, crop=None).flags


@pytest.mark.parametrize(("ceiling", "is_clipped"), [(1.05, True), (9, False)])
def test_a_set_is_flagged_if_an_image_is_clipped(ceiling, is_clipped):
    fields = [np.minimum(gaussian_field((64, 64), 2, seed), ceiling) for seed in range(3)]
    for measure in (ns.mean_spectrum, ns.information_gain):
        assert ("saturated" in measure(fields, crop=None).flags) == is_clipped
