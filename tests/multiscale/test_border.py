import numpy as np
import pytest

import natscene as ns
from tests.reference.fields import dead_leaves, gaussian_field


@pytest.mark.parametrize("widths", [((32, 32), (0, 0)), ((0, 0), (20, 21)), 2])
@pytest.mark.parametrize(("dtype", "level"), [("u1", 0), ("u1", 255), ("f4", 0)])
def test_bars_do_not_make_noise_pass_for_a_scene(widths, dtype, level):
    noise = (100 * gaussian_field((192, 256), 2, 0, contrast=0.2)).astype(dtype)
    found = ns.multiscaling(np.pad(noise, widths, constant_values=level))
    assert "border" in found.flags
    assert not found.log_poisson


def test_a_pattern_that_is_flat_at_its_rim_has_no_border():
    y, x = np.indices((129, 129)) - 64
    noise = gaussian_field(x.shape, 2, 0)
    patterns = [
        np.cos(x / 4),
        np.pad(np.ones((100, 100)), 15),
        np.where(np.hypot(x, y) < 60, noise, 0),
        noise * np.outer(np.hanning(129), np.hanning(129)),
        np.pad(np.maximum(noise - 1.15, 0), 1),
        np.where(y < -30, 2, noise),
    ]
    assert [each for each in patterns if "border" in ns.multiscaling(each).flags] == []


def test_bars_that_the_variable_never_crosses_are_no_border():
    boxed = np.pad(dead_leaves((128, 128), 0), ((16, 16), (0, 0)))
    assert "border" in ns.multiscaling(boxed, variable="vertical").flags
    assert "border" not in ns.multiscaling(boxed, variable="horizontal").flags


def test_a_set_has_a_border_if_half_of_it_has():
    plain = [dead_leaves((128, 128), seed) for seed in range(3)]
    results = [ns.multiscaling(each) for each in (np.pad(plain[0], 4), *plain[1:])]
    assert "border" not in ns.pool(results).flags
    assert "border" in ns.pool(results[:2]).flags
