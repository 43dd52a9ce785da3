import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import natscene as ns
from natscene.multiscale.singular.spectrum import legendre_spectrum, log_poisson_spectrum
from tests.reference.fields import dead_leaves
from tests.reference.singular import dimension_spectrum, step_edge


def test_eq_15_and_eq_16_give_the_known_values():
    orders = np.linspace(-3, 12, 15001)
    tau = -(0.6 * orders - (1 - 0.4**orders))
    expected = [1.35089, 1.93206]
    assert_allclose(legendre_spectrum([-0.5, 0], orders, tau), expected, atol=1e-5)
    assert_allclose(log_poisson_spectrum([-0.5, 0], beta=0.4, d_inf=1), expected, atol=1e-5)


@pytest.mark.parametrize("beta", [0, 0.4])
def test_the_closed_form_starts_at_the_most_singular_set(beta):
    values = log_poisson_spectrum([beta - 1.01, beta - 1], beta=beta, d_inf=1)
    assert_allclose(values, [np.nan, 1])


def test_the_transform_does_not_reach_beyond_its_orders():
    orders = np.array([2, -1, 0, 1, 3])
    tau = np.where(orders < 0, np.nan, -(orders**2) / 2)
    assert_allclose(legendre_spectrum([-4, -1, 1], orders, tau), [np.nan, 1.5, np.nan])


@pytest.mark.parametrize(("beta", "d_inf"), [(0.2, 1.5), (0.4, 1), (0.6, 1.5)])
def test_all_three_spectra_of_a_cascade_follow_eq_16(beta, d_inf):
    field = ns.synth.multiplicative_cascade(1024, beta=beta, d_inf=d_inf, rng=0)
    spectrum = ns.singularities(field, variable="values").spectrum()
    trusted = spectrum.h >= -(2 - d_inf) * (1 - beta) / 4
    expected = dimension_spectrum(spectrum.h[trusted], beta, d_inf)
    assert np.count_nonzero(expected > 1) > 8
    assert_allclose(spectrum.histogram[trusted][expected > 1], expected[expected > 1], atol=0.2)
    for estimate in (spectrum.legendre, spectrum.closed_form):
        assert_allclose(estimate[trusted][expected > 1.5], expected[expected > 1.5], atol=0.2)


def test_the_fit_is_that_of_multiscaling():
    image = dead_leaves((160, 160), 0)
    spectrum = ns.singularities(image).spectrum()
    expected = ns.multiscaling(image, variable="gradient", scales=spectrum.scales)
    for name in ("beta", "d_inf", "delta"):
        assert spectrum.to_dict()[name] == pytest.approx(getattr(expected, name), abs=1e-4)
    assert len(spectrum.plot(Figure().subplots()).lines) == 3


def test_a_lone_edge_does_not_fill_the_plane():
    spectrum = ns.singularities(step_edge(128, 0)[0]).spectrum()
    assert np.nanmax(spectrum.histogram) < 1
    assert {"flat", "zero_windows"} <= spectrum.flags


def test_a_ramp_has_one_component_and_no_law():
    spectrum = ns.singularities(np.add.outer(np.arange(64.0), np.arange(64))).spectrum()
    assert_allclose([spectrum.h, spectrum.histogram, spectrum.legendre], [[0], [2], [2]], atol=1e-5)
    assert np.isnan(spectrum.closed_form).all()
    assert spectrum.flags == {"no_scaling"}


def test_an_empty_map_has_an_empty_spectrum():
    image = dead_leaves((64, 64), 0)
    image[::4, ::4] = np.nan
    spectrum = ns.singularities(image).spectrum()
    assert spectrum.h.size == spectrum.legendre.size == 0
    assert {"no_exponents", "no_windows"} <= spectrum.flags
    assert spectrum.plot(Figure().subplots()).lines[0].get_xdata().size == 0


def test_bad_arguments_are_refused():
    with pytest.raises(ns.InputError, match="beta"):
        log_poisson_spectrum(0, beta=1, d_inf=1)
    with pytest.raises(ns.InputError, match="one length"):
        legendre_spectrum(0, [1, 2, 3], [0, 1])
