import math

import numpy as np
import pytest

from natscene.synth.steering.discs import cascade_noise, count_discs
from tests.reference.intermittency import covering_discs


@pytest.mark.parametrize("shape", [(32, 32), (40, 71)])
def test_counts_equal_a_test_of_every_pixel_against_every_disc(shape):
    span = 1 - (min(shape) / 4) ** -2
    uniforms = np.random.default_rng(0).random((round(math.prod(shape) * span / math.pi), 3))
    discs = [(y * shape[0], x * shape[1], (1 - span + u * span) ** -0.5) for y, x, u in uniforms]
    found = count_discs(shape, 2.0, np.random.default_rng(0))
    np.testing.assert_array_equal(found, covering_discs(shape, discs))


def test_counts_are_poisson_with_the_rate_per_e_fold():
    counts = count_discs((768, 768), 1.5, np.random.default_rng(0))
    assert [counts.mean(), counts.var()] == pytest.approx([1.5 * math.log(32)] * 2, rel=0.05)


def test_a_higher_rate_only_adds_discs():
    fewer, more = (count_discs((64, 64), rate, np.random.default_rng(0)) for rate in (1, 2))
    assert (more >= fewer).all()
    assert (more > fewer).any()


def test_the_noise_is_white_and_its_squares_are_powers_of_beta():
    noise = cascade_noise((128, 128), 0.5, 1.0, np.random.default_rng(0))
    powers = np.log2(noise**2)
    np.testing.assert_allclose(powers, np.rint(powers), atol=1e-5)
    assert abs(np.mean(noise[1:] * noise[:-1])) < 0.05 * noise.var()
