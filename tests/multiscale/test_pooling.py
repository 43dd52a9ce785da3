import numpy as np
import pytest
from scipy.special import logsumexp

import natscene as ns
from natscene.multiscale.pooling import pool_log_moments
from tests.reference import moments as twin
from tests.reference.fields import dead_leaves, gaussian_field

SCALES, ORDERS = np.arange(8, 26), np.arange(1, 8)


@pytest.fixture(scope="module")
def images():
    return [dead_leaves((112, 112), seed, leaves=200) for seed in range(12)]


@pytest.fixture(scope="module")
def results(images):
    return [ns.multiscaling(image) for image in images]


def stack_of(results):
    return np.array([result.log_moments_by_direction for result in results])


def average(stack, how):
    tables = stack.reshape(-1, *stack.shape[-2:])
    return tables.mean(axis=0) if how == "log" else logsumexp(tables, axis=0, b=1 / len(tables))


@pytest.mark.parametrize("how", ["log", "mean"])
def test_pooling_follows_its_definition(results, how):
    pooled, stack = ns.pool(iter(results), how=how), stack_of(results)
    np.testing.assert_allclose(pooled.log_moments, average(stack, how), atol=1e-10)
    assert pooled.beta == pytest.approx(twin.fit(average(stack, how), SCALES, ORDERS)[2], abs=1e-6)
    vertical = ns.pool(results, how=how, direction="vertical")
    np.testing.assert_allclose(vertical.log_moments, average(stack[:, 1], how), atol=1e-10)
    assert (vertical.variable, vertical.beta) == ("vertical", pytest.approx(pooled.beta_v))
    assert (pooled.n_images, pooled.how, pooled.encoding) == (12, how, "linear")
    assert type(pooled) is type(results[0])
    assert pooled.log_poisson


@pytest.mark.parametrize("gain", [1e3, 1e40])
def test_one_bright_image_decides_only_the_mean(images, results, gain):
    brighter = [*results[:5], ns.multiscaling(gain * images[5]), *results[6:]]
    before, after = ns.pool(results), ns.pool(brighter)
    assert (after.beta, *after.beta_ci) == pytest.approx((before.beta, *before.beta_ci), abs=1e-9)
    assert after.largest_share == pytest.approx(1 / 12)
    by_mean = ns.pool(brighter, how="mean", resamples=200)
    assert by_mean.beta == pytest.approx(results[5].beta, abs=1e-4)
    assert (by_mean.largest_image, by_mean.largest_share) == (5, pytest.approx(1))
    assert "one_image" in by_mean.flags
    assert by_mean.beta_ci[0] < by_mean.beta_ci[1]


@pytest.mark.parametrize("how", ["log", "mean"])
def test_intervals_match_a_plain_bootstrap(results, how):
    stack, rng = stack_of(results), np.random.default_rng(5)
    tables = [average(stack[rng.integers(12, size=12)], how) for _ in range(500)]
    expected = np.percentile(
        [np.polyfit(np.log(SCALES), t[:, 1], 1)[0] for t in tables], [2.5, 97.5]
    )
    pooled, stretch = ns.pool(results, how=how), np.sqrt(12 / 11) * 2.201 / 1.96
    expected = pooled.tau2 + stretch * (expected - pooled.tau2)
    assert pooled.tau2_ci == pytest.approx(expected, abs=0.15 * np.ptp(expected))
    assert pooled.beta_ci[0] < pooled.beta < pooled.beta_ci[1]
    assert pooled.d_inf_ci[0] < pooled.d_inf < pooled.d_inf_ci[1]
    assert ns.pool(results, how=how).beta_ci == pooled.beta_ci
    assert ns.pool(results, how=how, rng=1).beta_ci != pooled.beta_ci


def test_copies_narrow_the_interval_unless_they_are_clustered(results):
    once, copies = ns.pool(results), results * 100
    clustered = ns.pool(copies, clusters=list("abcdefghijkl") * 100)
    assert clustered.beta_ci == pytest.approx(once.beta_ci)
    error = np.std([ns.pool([result], resamples=0).tau2 for result in results]) / np.sqrt(1200)
    assert np.ptp(ns.pool(copies).tau2_ci) == pytest.approx(2 * 1.96 * error, rel=0.2)


@pytest.mark.parametrize("count", [2, 3, 6])
def test_the_interval_of_a_few_images_covers_the_truth(count):
    rng = np.random.default_rng(0)
    law = np.outer(np.log(SCALES), twin.rho_law(ORDERS, 0.5))
    draws = rng.normal(-0.3, 0.05, (200, count, 1, 1, 1)) * law
    sets = (pool_log_moments(d, SCALES, ORDERS, variable="values", resamples=200) for d in draws)
    assert np.mean([s.tau2_ci[0] < -0.3 < s.tau2_ci[1] for s in sets]) > 0.88


def test_a_handful_of_resamples_give_no_interval(results):
    assert "no_interval" in ns.pool(results, resamples=3).flags


def test_groups_that_do_not_differ_give_no_weights(results):
    with pytest.raises(ns.InputError, match="same exponents"):
        ns.pool(results[:1] * 3, dispersion_groups=3)


def test_the_fit_weighted_by_dispersion(results):
    stack = stack_of(results)
    groups = [twin.fit(average(part, "mean"), SCALES, ORDERS)[1] for part in np.split(stack, 4)]
    dispersion = np.std(groups, axis=0, ddof=1)
    weights = np.where(ORDERS == 2, 0, 1 / np.maximum(dispersion, 1e-9))
    _, rho, beta, _ = twin.fit(average(stack, "mean"), SCALES, ORDERS, weights)
    for labels in (4, np.repeat(list("wxyz"), 3)):
        pooled = ns.pool(results, how="mean", dispersion_groups=labels)
        np.testing.assert_allclose(pooled.rho_dispersion, dispersion, atol=1e-9)
        assert pooled.beta == pytest.approx(beta, abs=1e-6)
        assert pooled.chi2 == pytest.approx(
            np.sum((rho - twin.rho_law(ORDERS, beta)) ** 2), abs=1e-6
        )


def test_one_image_has_no_bootstrap(results):
    pooled = ns.pool(results[:1], how="mean")
    assert pooled.beta == pytest.approx(results[0].beta)
    assert np.isnan(pooled.beta_ci).all()
    assert "no_interval" in pooled.flags
    assert "one_image" not in pooled.flags


@pytest.mark.parametrize("how", ["log", "mean"])
def test_undefined_moments_are_left_out_and_flagged(images, results, how):
    holed = images[0].copy()
    holed[::20] = holed[:, ::20] = np.nan
    undefined = ns.multiscaling(holed)
    pooled = ns.pool([undefined, *results], how=how)
    assert (pooled.beta, pooled.n_images) == (pytest.approx(ns.pool(results, how=how).beta), 12)
    assert {"left_out", "gaps"} <= pooled.flags
    with pytest.raises(ns.InputError, match="no image"):
        ns.pool([undefined], how=how)


@pytest.mark.parametrize("how", ["log", "mean"])
def test_an_order_undefined_in_one_image_is_undefined_in_the_set(images, how):
    flat = images[0].copy()
    flat[:40, :40] = 0.5
    members = [ns.multiscaling(image, orders=[-1, 3, 4]) for image in (flat, *images[1:4])]
    pooled = ns.pool(members, how=how, dispersion_groups=2)
    assert np.isnan(pooled.tau).tolist() == [True, False, False]
    assert np.isfinite(pooled.beta)
    assert "zero_windows" in pooled.flags


def test_a_set_of_noise_does_not_pass(results):
    noise = [ns.multiscaling(gaussian_field((112, 112), 4, seed)) for seed in range(4)]
    assert "gaussian" in ns.pool([*noise, results[0]]).flags
    assert "gaussian" not in ns.pool([*results, noise[0]]).flags


def test_stored_moments_give_the_same_result_but_need_their_flags(results):
    stack, flags = stack_of(results), [result.flags for result in results]
    stored, direct = pool_log_moments(stack, SCALES, ORDERS, flags=flags), ns.pool(results)
    assert (stored.beta, stored.beta_ci, stored.flags) == (
        direct.beta,
        direct.beta_ci,
        direct.flags,
    )
    assert pool_log_moments(stack, SCALES, ORDERS).flags == {"unscreened"}
    with pytest.raises(ns.InputError, match="shape"):
        pool_log_moments(stack[:, 0], SCALES, ORDERS)
    with pytest.raises(ns.InputError, match="flags of each"):
        pool_log_moments(stack, SCALES, ORDERS, flags=flags[1:])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"how": "median"}, "how must be"),
        ({"direction": "up"}, "horizontal or vertical"),
        ({"clusters": [1, 2]}, "one label for each"),
        ({"clusters": [[1]] * 12}, "one label for each"),
        ({"dispersion_groups": 13}, "cannot be divided"),
        ({"dispersion_groups": [0] * 12}, "needs two groups"),
        ({"resamples": -1}, "resamples"),
    ],
)
def test_bad_options_name_their_cause(results, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.pool(results, **options)


def test_only_like_results_are_pooled(images, results):
    for options in ({"scales": [8, 9]}, {"orders": [2, 3]}, {"variable": "gradient"}):
        with pytest.raises(ns.InputError, match=f"differ in their {next(iter(options))}"):
            ns.pool([results[0], ns.multiscaling(images[0], **options)])
    for wrong in ([], images, results[0]):
        with pytest.raises(ns.InputError, match="results of multiscaling"):
            ns.pool(wrong)
    with pytest.raises(ns.InputError, match="single images"):
        ns.pool([ns.pool(results)])
