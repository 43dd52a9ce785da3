import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import natscene as ns
from tests.reference.singular import cascade_levels


@pytest.mark.parametrize("shape", [(64, 64), (37, 130), (2, 2)])
@pytest.mark.parametrize(("beta", "d_inf"), [(0.4, 1), (0, 1.5), (0.7, 0)])
def test_it_is_the_product_of_log_poisson_multipliers(shape, beta, d_inf):
    field = ns.synth.multiplicative_cascade(shape, beta=beta, d_inf=d_inf, rng=3)
    assert_allclose(field, cascade_levels(shape, beta, d_inf, 3)[-1], rtol=1e-12)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_its_moments_are_those_of_eq_12(order):
    beta, rate, rng = 0.5, 0.5, np.random.default_rng(0)
    fields = [
        ns.synth.multiplicative_cascade(16, beta=beta, d_inf=2 - rate, rng=rng) for _ in range(1500)
    ]
    tau = -rate * (order * (1 - beta) - (1 - beta**order))
    assert np.mean(np.power(fields, order)) == pytest.approx(16**-tau, rel=0.02 * order)


@pytest.mark.parametrize(("beta", "d_inf"), [(1, 1), (0.3, 2), (0, 2)])
def test_without_modulations_it_is_uniform(beta, d_inf):
    assert_array_equal(ns.synth.multiplicative_cascade(8, beta=beta, d_inf=d_inf), np.ones((8, 8)))


def test_a_lower_dimension_only_adds_modulations():
    def modulations(d_inf):
        field = ns.synth.multiplicative_cascade(32, beta=0.5, d_inf=d_inf, rng=1)
        return np.rint(5 * (2 - d_inf) / 2 - np.log2(field))

    added = modulations(0.5) - modulations(1.5)
    assert added.min() >= 0
    assert added.mean() > 1


@pytest.mark.parametrize(
    "options", [{"beta": -0.1}, {"beta": 1.1}, {"beta": np.nan}, {"d_inf": 2.1}, {"d_inf": -1}]
)
def test_inadmissible_parameters_are_refused(options):
    with pytest.raises(ns.InputError, match=next(iter(options))):
        ns.synth.multiplicative_cascade(8, **options)
