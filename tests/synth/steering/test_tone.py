import numpy as np
import pytest

from natscene.synth.steering.tone import rectify


@pytest.mark.parametrize("contrast", [0.1, 1.5])
def test_the_image_is_positive_and_has_the_contrast_and_the_slope(contrast):
    field = np.linspace(-np.sqrt(3), np.sqrt(3), 1024, dtype=np.float32).reshape(32, 32)
    pixels, slope = rectify(field, contrast)
    assert pixels.min() > 0
    assert pixels.std() / pixels.mean() == pytest.approx(1.01 * contrast, rel=0.005)
    differences = np.gradient(pixels.ravel(), field.ravel())
    np.testing.assert_allclose(slope.ravel(), differences, atol=0.005 * slope.max())
