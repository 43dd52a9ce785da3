import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import natscene as ns
from natscene.synth import intermittency
from natscene.synth.steering.reach import RELIABLE, nearest_targets
from natscene.synth.steering.targets import Statistics
from tests.reference.intermittency import slow_statistics


def assert_measures(pixels, alpha, beta, d_inf):
    scaling = ns.multiscaling(pixels)
    assert ns.spectrum(pixels).alpha == pytest.approx(alpha, abs=0.05)
    assert scaling.beta == pytest.approx(beta, abs=0.03)
    assert scaling.d_inf == pytest.approx(d_inf, abs=0.15)


@pytest.mark.parametrize("alpha", [1.5, 2.8])
@pytest.mark.parametrize("beta", [0.2, 0.5])
@pytest.mark.parametrize("seed", range(2))
def test_natural_targets_give_even_log_poisson_textures_that_fit_a_display(alpha, beta, seed):
    pixels = ns.synth.intermittent(512, alpha=alpha, beta=beta, rms_contrast=0.2, rng=seed)
    assert_measures(pixels, alpha, beta, 1)
    scaling = ns.multiscaling(pixels)
    assert scaling.log_poisson
    assert scaling.chi2 < 0.05
    assert scaling.edge_share < 0.3
    assert pixels.mean() == pytest.approx(0.5)
    assert 0 <= pixels.min() < pixels.max() <= 1


@given(
    st.tuples(st.integers(32, 130), st.integers(32, 130)),
    st.floats(0, 4),
    st.floats(0.1, 0.6),
    st.floats(0.9, 1.6),
    st.integers(0, 1 << 32),
)
def test_any_shape_target_and_seed(shape, alpha, beta, d_inf, seed):
    pixels = ns.synth.intermittent(shape, alpha=alpha, beta=beta, d_inf=d_inf, rng=seed)
    assert pixels.shape == shape
    assert_measures(pixels, alpha, beta, d_inf)


def test_the_definitions_agree():
    alpha, beta, _, d_inf = slow_statistics(ns.synth.intermittent((96, 128), beta=0.3, rng=0))
    assert [alpha, beta, d_inf] == pytest.approx([2, 0.3, 1], abs=0.02)


@pytest.mark.parametrize(
    ("beta", "d_inf"), [(0, 1.1), (0.2, 1.9), (0.5, 1.85), (0.8, 0), (0.6, -1)]
)
def test_far_targets_are_met_even_below_the_gaussian_floor(beta, d_inf):
    assert_measures(ns.synth.intermittent(192, beta=beta, d_inf=d_inf, rng=0), 2, beta, d_inf)


def test_images_share_one_exact_ring_spectrum_and_a_seed_keeps_the_layout():
    sparse, dense = (ns.synth.intermittent(256, beta=beta, rng=3) for beta in (0.3, 0.5))
    first, second = (ns.spectrum(pixels, window=None) for pixels in (sparse, dense))
    np.testing.assert_allclose(first.power, second.power, rtol=1e-3)
    assert first.alpha == pytest.approx(2, abs=0.005)
    assert first.fit_rmse < 0.01
    assert np.corrcoef(sparse.ravel(), dense.ravel())[0, 1] > 0.7


def test_levels_are_exact_and_change_nothing_else():
    plain = ns.synth.intermittent(64, rng=0)
    bright = ns.synth.intermittent(64, mean=50, rms_contrast=0.03, rng=0)
    assert [plain.mean(), plain.std()] == pytest.approx([0.5, 0.075], rel=1e-9)
    np.testing.assert_allclose((bright - 50) / 1.5, (plain - 0.5) / 0.075, atol=1e-9)


def test_one_seed_gives_one_image_for_any_number_of_threads():
    def make(threads, seed):
        with ns.limit_threads(threads):
            return ns.synth.intermittent((523, 601), rng=seed)

    alone = make(1, 0)
    np.testing.assert_array_equal(make(3, 0), alone)
    assert not np.array_equal(make(1, 1), alone)


@pytest.mark.parametrize(
    "target", [(2, 0.9, 1.9), (9, 0.4, 1), (2, 0.2, 0), (2, 1.5, 1), (2, -1, 3), (2, 0.4, 2)]
)
def test_a_refusal_names_a_target_that_other_seeds_meet_too(target):
    with pytest.raises(ns.synth.OutOfReachError, match="out of reach") as refusal:
        ns.synth.intermittent(128, alpha=target[0], beta=target[1], d_inf=target[2], rng=0)
    nearest = pickle.loads(pickle.dumps(refusal.value)).nearest
    printed = dict(part.split("=") for part in str(refusal.value).split(" is ")[-1].split(", "))
    options = {name: float(value) for name, value in printed.items()}
    assert options == {"alpha": nearest.alpha, "beta": nearest.beta, "d_inf": nearest.d_inf}
    for seed in (0, 1):
        assert_measures(ns.synth.intermittent(128, **options, rng=seed), **options)


def test_the_nearest_target_changes_only_what_it_must():
    assert next(nearest_targets(Statistics.with_dimension(9, 0.4, 1))) == (
        Statistics.with_dimension(5, 0.4, 1)
    )
    assert RELIABLE.nearest(Statistics.with_dimension(1e300, 1e300, -1e300)) in RELIABLE
    assert RELIABLE.nearest(Statistics.with_dimension(2, 2, 1)).d_inf >= 0


def test_a_target_is_not_named_unless_it_was_made(monkeypatch):
    impossible = Statistics.with_dimension(2, 0.6, -5)
    monkeypatch.setattr(intermittency, "nearest_targets", lambda wanted: [impossible])
    with pytest.raises(ns.InputError, match="so is every target near it"):
        ns.synth.intermittent(48, d_inf=3, rng=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shape": (31, 64)}, "at least 32"),
        ({"shape": 64, "beta": math.nan}, "beta"),
        ({"shape": 64, "alpha": math.inf}, "alpha"),
        ({"shape": 64, "mean": -1}, "mean"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.synth.intermittent(**options)
