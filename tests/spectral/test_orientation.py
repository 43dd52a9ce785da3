import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import natscene as ns
from natscene.spectral.bands import choose_band
from natscene.spectral.cells import band_cells
from natscene.spectral.grid import Grid
from natscene.spectral.sectors import sector_shares
from tests.reference.fields import gaussian_field
from tests.reference.spectra import clipped_shares, grating, slow_spectrum


@pytest.mark.parametrize("count", [1, 2, 3, 4, 18, 60, 1800])
@pytest.mark.parametrize(
    ("shape", "spacing"), [((32, 32), (1, 1)), ((33, 70), (1, 1)), ((40, 32), (4, 1))]
)
def test_shares_are_the_areas_cut_by_the_edges(shape, spacing, count):
    grid = Grid.of(shape, spacing, pad=False)
    band = choose_band(grid, cycles=(1, 4))
    cells, shares = band_cells(grid, band), sector_shares(grid, band, count)
    found = np.zeros((len(cells.index), count))
    np.add.at(found, (shares.cell, shares.sector), shares.share)
    width, height = (grid.extent / (shape[axis] * spacing[axis]) for axis in (1, 0))
    assert_allclose(found.sum(axis=1), 1, atol=1e-12)
    assert_allclose(found, clipped_shares(cells.fx, cells.fy, width, height, count), atol=1e-10)


def test_sectors_match_the_definitions():
    pixels, spacing = gaussian_field((48, 64), 2, 0), (1.5, 1.0)
    slow = slow_spectrum(pixels, spacing=spacing)
    fx, fy, ring, power = (a[slow.inside] for a in (slow.fx, slow.fy, slow.ring, slow.density))
    shares, f = clipped_shares(fx, fy, 1 / 64, 1 / 72, 6).T, np.hypot(fx, fy)
    power = power / slow.windowed_mean**2
    found = ns.spectrum(ns.Image(pixels, spacing=spacing)).oriented(30)
    assert_allclose(found.angle, [0, 30, 60, 90, 120, 150])
    assert_allclose(found.band_contrast**2, 6 * shares @ power / (64 * 72), rtol=1e-10)
    assert_allclose(found.whitened_contrast**2, 6 * shares @ (f**2 * power) / (64 * 72), rtol=1e-10)
    assert_allclose(found.mean_log_power, shares @ np.log10(power) / shares.sum(axis=1), atol=1e-10)
    for share, alpha in zip(shares, found.alpha, strict=True):
        x, y = (
            np.array([np.average(values, weights=share * (ring == k)) for k in np.unique(ring)])
            for values in (f, power)
        )
        assert alpha == pytest.approx(-np.polyfit(np.log(x), np.log(y), 1, w=x**-0.5)[0], abs=1e-10)


@given(
    st.integers(32, 80),
    st.integers(32, 80),
    st.sampled_from([0.5, 3, 22.5, 90, 180]),
    st.sampled_from([None, (0.01, 0.5)]),
)
def test_sectors_add_up_to_the_whole(height, width, degrees, band):
    whole = ns.spectrum(np.random.default_rng(0).random((height, width)), band=band)
    found = whole.oriented(degrees)
    assert np.mean(found.band_contrast**2) == pytest.approx(whole.band_contrast**2, rel=1e-10)
    assert np.mean(found.whitened_contrast**2) == pytest.approx(
        whole.whitened_contrast**2, rel=1e-10
    )
    assert np.mean(found.relative_contrast**2) == pytest.approx(1)
    assert np.isfinite(found.alpha).all()
    if degrees == 180:
        assert (*found.alpha, *found.mean_log_power) == pytest.approx(
            (whole.alpha, whole.mean_log_power)
        )


@given(st.floats(0, 180), st.floats(0.07, 0.16), st.sampled_from([(1, 1), (1.4, 0.8), (0.9, 1.3)]))
def test_a_grating_gives_its_angle(degrees, frequency, spacing):
    pixels = grating((150, 221), frequency, degrees, spacing=spacing)
    found = ns.spectrum(ns.Image(pixels, spacing=spacing))
    sectors = found.oriented(10)
    peak = sectors.angle[sectors.whitened_contrast.argmax()]
    # The window spreads a peak further along the shorter side, by 1/(6k²) radians at ring k.
    assert abs((found.wavevector_angle - degrees + 90) % 180 - 90) < np.degrees(1 / (6 * 9**2))
    assert abs((peak - degrees + 90) % 180 - 90) < 6.5
    assert 0 <= found.wavevector_angle < 180
    assert 0.98 < found.anisotropy <= 1


def test_isotropic_noise_has_equal_sectors():
    fields = (gaussian_field((192, 256), 2, seed, periodic=True) for seed in range(100))
    sectors = [ns.spectrum(field).oriented() for field in fields]
    for name in ("band_contrast", "whitened_contrast"):
        mean = np.mean([getattr(one, name) for one in sectors], axis=0)
        assert_allclose(mean, np.full(60, mean.mean()), rtol=0.05)


def test_transposing_swaps_horizontal_and_vertical():
    pixels = gaussian_field((64, 90), 2, 0)
    found, turned = (ns.spectrum(a).oriented(10) for a in (pixels, pixels.T))
    mirrored = (9 - np.arange(18)) % 18
    assert_allclose(turned.whitened_contrast, found.whitened_contrast[mirrored], rtol=1e-10)
    assert_allclose(turned.alpha, found.alpha[mirrored], rtol=1e-9)


@pytest.mark.parametrize("width", [0, -3, 7, 181, 0.01, np.nan, "3", None])
def test_a_bad_width_is_refused(width):
    with pytest.raises(ns.InputError, match="width must"):
        ns.spectrum(gaussian_field((32, 32), 2, 0)).oriented(width)
