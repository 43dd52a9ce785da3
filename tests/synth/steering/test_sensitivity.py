import numpy as np
import pytest

import natscene as ns
from natscene.synth.steering.alpha import alpha_gradient
from natscene.synth.steering.canvases import to_waves
from natscene.synth.steering.planes import plane_of
from natscene.synth.steering.sensitivity import ORDERS, SCALES, tau_gradients
from tests.reference.fields import gaussian_field
from tests.reference.moments import log_moments

PIXELS = gaussian_field((48, 84), 2, 0).astype(np.float32)
TABLE = log_moments(PIXELS, "both", SCALES, ORDERS)


def derivative(statistic, direction, step=1e-5):
    ahead, behind = (statistic(PIXELS.astype(float) + h * direction) for h in (step, -step))
    return (ahead - behind) / (2 * step)


@pytest.mark.parametrize("seed", range(2))
def test_gradients_of_moments_equal_finite_differences(seed):
    direction = np.random.default_rng(seed).standard_normal(PIXELS.shape)
    mixes = np.vstack([np.eye(7)[1:], np.linspace(-1, 1, 7)])

    def statistics(pixels):
        table = log_moments(pixels, "both", SCALES, ORDERS)
        tau = np.polyfit(np.log(SCALES), table, 1, w=np.sqrt([1.5, 4.5, 7, 5]))[0]
        return np.append(mixes @ tau, log_moments(pixels, "both", [8], [14]))

    gradients = tau_gradients(PIXELS, TABLE, mixes, with_summit=True)
    found = (gradients * direction).sum(axis=(1, 2))
    np.testing.assert_allclose(found, derivative(statistics, direction), rtol=2e-3)


def test_four_scales_stand_in_for_all_eighteen():
    gradient = tau_gradients(PIXELS, TABLE, np.eye(7)[[1]])[0].astype(float)
    direction = gradient / np.abs(gradient).max()
    true = derivative(lambda pixels: ns.multiscaling(pixels).tau2, direction, step=1e-3)
    assert (gradient * direction).sum() == pytest.approx(true, rel=0.15)


def test_gradient_of_alpha_equals_finite_differences():
    direction = gaussian_field(PIXELS.shape, 2, 1) - 1
    true = derivative(lambda pixels: ns.spectrum(pixels).alpha, direction, step=1e-2)
    waves = alpha_gradient(to_waves(PIXELS), plane_of(PIXELS.shape))
    gradient = np.fft.irfft2(waves, PIXELS.shape, norm="ortho")
    assert (gradient * direction).sum() == pytest.approx(true, rel=0.02)
