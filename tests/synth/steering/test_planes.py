import numpy as np
import pytest

from natscene.synth.steering.canvases import to_waves
from natscene.synth.steering.planes import plane_of


@pytest.mark.parametrize("shape", [(32, 32), (33, 47)])
def test_the_rings_add_up_to_the_mean_product(shape):
    left, other = np.random.default_rng(0).standard_normal((2, *shape), np.float32)
    right = left + other
    products = plane_of(shape).ring_products(to_waves(left), to_waves(right))
    assert products.sum() == pytest.approx(np.mean(left * right), rel=1e-5)


def test_a_ring_is_scaled_by_its_ratio_or_else_emptied():
    plane, waves = plane_of((32, 32)), np.full((32, 17), 1 + 2j, np.complex64)
    numbers = np.arange(plane.rings, dtype=float)
    plane.scale_rings(waves, numbers, np.where(numbers == 7, 0.0, 2.0))
    assert [waves[3, 4], waves[-6, 8], waves[7, 0]] == [2.5 + 5j, 5 + 10j, 0]
