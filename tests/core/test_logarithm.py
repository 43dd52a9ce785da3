import numpy as np
from numpy.testing import assert_allclose

from natscene.core.logarithm import LEAST_NORMAL, log_above, quick_log

VALUES = np.concatenate([np.geomspace(2 * LEAST_NORMAL, 1e308, 500), np.linspace(0.5, 2, 500)])


def test_the_logarithms_are_as_accurate_as_they_say():
    assert_allclose([log_above(x, 0.0) for x in VALUES], np.log(VALUES), rtol=1e-15)
    assert_allclose([quick_log(x) for x in VALUES], np.log(VALUES), rtol=0, atol=1e-12)


def test_what_is_not_above_the_floor_has_no_logarithm():
    assert np.isnan([log_above(x, 1.0) for x in (1.0, 0.0, -2.0, np.nan)]).all()
    assert np.isnan(log_above(LEAST_NORMAL / 2, 0.0))
