"""The interval of α, curvature, the scale break, and fits to stored rings."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import natscene as ns
from natscene.spectral.fits import fit_power_law
from tests.reference.fields import gaussian_field
from tests.reference.spectra import broken_law, filtered_noise


@pytest.fixture(scope="module")
def fields():
    return [gaussian_field((128, 128), 2, seed, periodic=True) for seed in range(500)]


@pytest.mark.parametrize(
    ("window", "weighting"),
    [("hann", "octave"), ("kaiser", "ring"), (None, "octave"), ("hann", "coordinate")],
)
def test_the_interval_covers_the_truth(fields, window, weighting):
    low, high = np.transpose(
        [ns.spectrum(field, window=window, weighting=weighting).alpha_ci for field in fields]
    )
    assert 0.92 <= np.mean((low < 2) & (high > 2)) <= 0.98


def test_the_interval_widens_where_the_law_fits_badly():
    straight, bent = (
        ns.spectrum(filtered_noise(512, broken_law(1, above, 1 / 16), 0)) for above in (1, 4)
    )
    assert np.ptp(bent.alpha_ci) > 2 * np.ptp(straight.alpha_ci)


def test_curvature_is_the_growth_of_the_exponent_per_octave():
    def power(f):
        return 2 ** (-2 * np.log2(16 * f) - 0.4 / 2 * np.log2(16 * f) ** 2)

    found = [ns.spectrum(filtered_noise(512, power, seed), window=None) for seed in range(6)]
    assert np.mean([one.curvature for one in found]) == pytest.approx(0.4, abs=0.04)
    assert all("curved" in one.flags for one in found)


def test_one_law_has_no_break_and_no_curve(fields):
    spectra = [ns.spectrum(field) for field in fields[:200]]
    assert sum("curved" in one.flags for one in spectra) <= 3
    assert sum("no_break" not in one.scale_break().flags for one in spectra) <= 1
    found = spectra[0].scale_break()
    assert np.isnan(found.frequency)
    assert found.alpha_below == found.alpha_above == spectra[0].alpha


def test_a_break_is_found():
    fields = (filtered_noise(1024, broken_law(2, 3.5, 1 / 32), seed) for seed in range(8))
    found = [ns.spectrum(ns.Image(field, spacing=2, unit="km")).scale_break() for field in fields]
    assert np.mean([one.alpha_below for one in found]) == pytest.approx(2, abs=0.15)
    assert np.mean([one.alpha_above for one in found]) == pytest.approx(3.5, abs=0.05)
    assert np.mean([one.wavelength for one in found]) == pytest.approx(64, rel=0.1)
    assert found[0].flags == {"curved"}
    slopes = -np.diff(np.log(found[0].fitted_power)) / np.diff(np.log(found[0].ring_frequency))
    assert (slopes[0], slopes[-1]) == pytest.approx((found[0].alpha_below, found[0].alpha_above))


def test_a_narrow_band_has_no_room_for_a_break(fields):
    assert "no_break" in ns.spectrum(fields[0], cycles=(10, 12)).scale_break().flags


@pytest.mark.parametrize("weighting", ["octave", "ring"])
def test_stored_rings_give_the_same_fit(fields, weighting):
    found = ns.spectrum(fields[0], weighting=weighting)
    law = fit_power_law(
        *(a[found.in_band] for a in (found.frequency, found.power)), weighting=weighting
    )
    assert (law.alpha, law.rmse) == pytest.approx((found.alpha, found.fit_rmse))
    assert_allclose(law.power(found.frequency), found.fitted_power)


def test_many_fits_at_once_and_undefined_ones():
    f = np.array([1.0, 2, 4, 8])
    law = fit_power_law(f, [100 * f**-2, f - 1], weighting="coordinate", counts=[1, 2, 3, 4])
    assert_allclose([law.alpha, law.intercept], [[2, np.nan], [2, np.nan]])
    assert np.isnan(fit_power_law([1], [1], weighting="ring").alpha)


@pytest.mark.parametrize("alpha", [-2, 0, 1, 2, 4])
def test_power_that_may_not_spoil_a_fit_does_not_at_any_lower_level(alpha):
    rings = ns.spectrum(gaussian_field((96, 96), alpha, 0)).statistics.rings
    levels = np.geomspace(1e-3 * rings.resolved_power.min(), 10 * rings.resolved_power.max(), 200)
    spoilt_so_far = np.logical_or.accumulate([rings.is_spoilt_by(level) for level in levels])
    possible = np.array([rings.may_be_spoilt_by(level) for level in levels])
    assert spoilt_so_far[-1]
    assert possible[spoilt_so_far].all()
    assert not possible[0]


@pytest.mark.parametrize(
    ("shape", "alpha"), [((32, 32), 5), ((32, 1600), 3), ((61, 1024), 5), ((1024, 61), 5)]
)
def test_the_interval_allows_for_what_the_window_spreads(shape, alpha):
    found = [ns.spectrum(gaussian_field(shape, alpha, seed)) for seed in range(6)]
    error, below = np.mean([(s.alpha - alpha, s.alpha - s.alpha_ci[0]) for s in found], axis=0)
    above = np.mean([s.alpha_ci[1] - s.alpha for s in found])
    assert error > above  # An even interval would miss.
    assert 1 / 2 < (below - above) / error < 2
    assert all("leakage" in s.flags for s in found)


@pytest.mark.parametrize("shape", [(128, 128), (101, 101), (101, 303)])
def test_the_interval_allows_for_the_tilt_of_a_tile_of_a_steep_field(shape):
    fields = [gaussian_field((2048, 2048), 5, seed, periodic=True) for seed in range(2)]
    corners = [(field, 450 * y, 450 * x) for field in fields for y, x in np.ndindex(4, 4)]
    found = [ns.spectrum(field[y:, x:][: shape[0], : shape[1]]) for field, y, x in corners]
    assert np.mean([s.alpha for s in found]) > 5.15
    assert np.mean([s.alpha_ci[0] < 5 < s.alpha_ci[1] for s in found]) > 0.9
    assert all("leakage" in s.flags for s in found if s.alpha > 5.5)


@pytest.mark.parametrize("shape", [(128, 160), (101, 131)])
@pytest.mark.parametrize("dx", [1, 2])
def test_the_rim_predicts_the_rings_of_a_plane(shape, dx):
    y, x = np.indices(shape)
    rings = ns.spectrum(ns.Image(3.0 * y - x, spacing=(1, dx)), cycles=(4, 12)).statistics.rings
    predicted = rings.rim.side_lobe_power(rings.grid, "hann", rings.band)
    assert predicted.sum() == pytest.approx(rings.resolved_power.sum(), rel=0.1)
    assert rings.rim.may_matter(50 * predicted, rings.grid, "hann", rings.band)


@pytest.mark.parametrize("shape", [(125, 1000), (1000, 125), (128, 128)])
def test_an_image_leaks_its_tilt_unless_that_is_removed(shape):
    field, (y, x) = gaussian_field(shape, 2, 0), np.indices(shape)
    level = ns.spectrum(field)
    assert "leakage" not in level.flags
    assert sum(level.alpha_ci) == pytest.approx(2 * level.alpha)
    assert "leakage" in ns.spectrum(field + x + y).flags
    assert "leakage" not in ns.spectrum(field + x + y, detrend=True).flags


@pytest.mark.parametrize("turns", [0, 1])
def test_a_narrow_strip_of_prime_width_reads_as_one_of_smooth_width(turns):
    fields = [gaussian_field((512, 2048), 5, seed)[:64, :1024] for seed in range(6)]
    prime, smooth = (
        np.mean(
            [ns.spectrum(np.rot90(field[:rows], turns), cycles=(4, 15)).alpha for field in fields]
        )
        for rows in (61, 64)
    )
    assert prime == pytest.approx(smooth, abs=0.1)
