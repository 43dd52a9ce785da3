import numpy as np
import pytest

from natscene.spectral.mean.moments import Moments


@pytest.mark.parametrize(("dtype", "decades"), [(np.float32, 35), (np.float64, 300)])
def test_moments_are_those_of_the_values_and_their_logarithms(dtype, decades):
    exponents = np.random.default_rng(0).uniform(-decades, decades, (3, 400, 400))
    planes, moments = (10**exponents).astype(dtype), Moments()
    for plane in planes:
        moments.add(plane, 0.3)
    values, average = 0.3 * planes.astype(float), moments.average(3)
    logs = np.log10(values)
    np.testing.assert_allclose(average.power, values.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(average.log_power, logs.mean(axis=0), rtol=0, atol=1e-15 * decades)
    np.testing.assert_allclose(average.log_power_sd, logs.std(axis=0, ddof=1), atol=1e-8)


def test_no_power_has_no_logarithm():
    moments = Moments()
    moments.add(np.array([[0, np.nan, 100]]), 1.0)
    np.testing.assert_allclose(moments.average(1).log_power, [[np.nan, np.nan, 2]])
