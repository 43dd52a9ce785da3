import numpy as np
import pytest
from matplotlib.figure import Figure

from natscene.core.plotting import show_plane


@pytest.mark.parametrize(
    ("shape", "spacing", "tallness"),
    [((64, 96), (3, 1), 2), ((64, 4800), (1, 1), 1 / 6), ((64, 64), (50, 1), 6)],
)
def test_only_a_thin_strip_is_drawn_out_of_shape(shape, spacing, tallness):
    ax = Figure(figsize=(5, 5)).subplots()
    picture = show_plane(ax, np.zeros(shape), spacing)
    box = ax.get_position()
    assert box.height / box.width == pytest.approx(tallness)
    assert len(picture.get_array()) == shape[0]
    assert ax.get_xlim() == (-0.5, shape[1] - 0.5)
