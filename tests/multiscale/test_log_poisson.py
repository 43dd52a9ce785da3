from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from natscene.multiscale.log_poisson import fit_beta, rho_model
from tests.reference.moments import rho_law

ORDERS = np.arange(1, 8)


def test_known_values_and_limits():
    np.testing.assert_allclose(rho_model([3, 4, 5], 0.5), [2.5, 4.25, 6.125])
    np.testing.assert_allclose(rho_model(ORDERS, 0), ORDERS - 1)
    np.testing.assert_allclose(rho_model(ORDERS, 1), ORDERS * (ORDERS - 1) / 2)
    np.testing.assert_allclose(rho_model([2, 4], 0.5, reference=3), [1 / 2.5, 4.25 / 2.5])


@pytest.mark.parametrize("order", [-3, 0.3, 1.5, 7, 40])
def test_the_law_keeps_its_digits_near_one(order):
    betas = 1 + np.outer([-1, 1], np.logspace(-12, -0.5, 30)).ravel()
    with localcontext(prec=60):
        p = Decimal(order)
        exact = [p / (1 - b) - (1 - b**p) / (1 - b) ** 2 for b in map(Decimal, betas)]
    np.testing.assert_allclose(rho_model(order, betas), np.array(exact, float), rtol=1e-11)


@pytest.mark.parametrize("orders", [ORDERS, [0.5, 1.5, 2.5], [-2, -1, 3]])
def test_the_fit_inverts_the_law_over_any_leading_axes(orders):
    betas = np.array([[0.003, 0.31, 0.5], [1, 1.004, 1.97]])
    beta, chi2 = fit_beta(orders, rho_model(orders, betas))
    np.testing.assert_allclose(beta, betas, atol=1e-9)
    np.testing.assert_allclose(chi2, 0, atol=1e-6)


@given(st.lists(st.floats(-5, 40), min_size=7, max_size=7), st.sampled_from([1, 1 / ORDERS**3]))
def test_no_beta_fits_better(rho, weights):
    beta, chi2 = fit_beta(ORDERS, rho, weights=weights)
    trials = np.linspace(0, 2, 4000)[:, None]
    assert chi2 <= np.sum(weights * (rho - rho_law(ORDERS, trials)) ** 2, axis=1).min() + 1e-8
    assert chi2 == pytest.approx(np.sum(weights * (rho - rho_model(ORDERS, beta)) ** 2))


def test_bounds_and_undefined_orders():
    assert fit_beta(ORDERS, ORDERS / 2)[0] == 0
    assert fit_beta(ORDERS, rho_law(ORDERS, 3))[0] == 2
    assert fit_beta([2, 3, 4], [1, 2.5, np.nan])[0] == pytest.approx(0.5)
    assert np.isnan(fit_beta([1, 2, 4], [0, 1, np.nan])).all()
