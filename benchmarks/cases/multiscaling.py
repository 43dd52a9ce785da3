"""Moments, their fits and their pooling, against careful NumPy."""

import numpy as np

import natscene as ns
from benchmarks.careful_moments import (
    ORDERS,
    SCALES,
    careful_beta,
    careful_multiscaling,
    multiplications,
)
from benchmarks.harness import Race, case

MEGAPIXEL = [(1024, 1024)]
COLUMNS = "beta beta_ci beta_h beta_v tau2 delta d_inf chi2 log_poisson flags".split()  # noqa: SIM905


def texture(shape, rng=0):
    return np.random.default_rng(rng).lognormal(size=shape).astype(np.float32)


def race(shape, **options):
    image = texture(shape)
    return Race(
        lambda: table_row(ns.multiscaling(image, **options)),
        {"careful NumPy": lambda: careful_multiscaling(image, **options)},
        None if options else ("a product for each window", multiplications(shape)),
    )


def table_row(result):
    return [getattr(result, column) for column in COLUMNS]


def scaleinvariance_beta(image):
    """The structure functions of a running sum of squared differences are the moments of r·ε_r."""
    import scaleinvariance

    moments, precision = 0, scaleinvariance.get_numerical_precision()
    scaleinvariance.set_numerical_precision("float64")  # A running sum needs it.
    for lines in (image.astype(float), image.T.astype(float, order="C")):
        running = np.cumsum(np.diff(lines, axis=0, prepend=lines[:1]) ** 2, axis=0)
        moments += scaleinvariance.structure_function(running, ORDERS, lags=SCALES)[1].T / 2
    scaleinvariance.set_numerical_precision(precision)
    return careful_beta(np.log(moments) - np.outer(np.log(SCALES), ORDERS))


@case("multiscaling")
def default_moments(shape):
    image, against_numpy = texture(shape), race(shape)
    if min(shape) <= 1024:  # Beyond, the peer takes a minute and is far from the fastest.
        against_numpy.rivals["scaleinvariance"] = lambda: scaleinvariance_beta(image)
    return against_numpy


def register(name, settings, **options):
    case(name, **settings)(lambda shape: race(shape, **options))


register("multiscaling, defaults", {"shapes": [(1020, 1532)], "goal": 35})
for variable in ("gradient", "values"):
    register(f"multiscaling, {variable}", {"shapes": MEGAPIXEL, "goal": 25}, variable=variable)
for label, orders in (("half", np.arange(1, 8) / 2), ("uneven", [0.3, 0.7, 1.3, 2, 2.9])):
    register(f"multiscaling, {label} orders", {"shapes": MEGAPIXEL, "goal": 5}, orders=orders)
for variable in ("both", "values"):
    name = f"multiscaling, {variable}, scales 1 to 256"
    register(name, {"shapes": MEGAPIXEL}, variable=variable, scales=2 ** np.arange(9))
register(
    "multiscaling, 1998's settings", {"shapes": MEGAPIXEL}, scales=range(8, 65), orders=range(1, 11)
)


@case("multiscaling, 20% missing", shapes=MEGAPIXEL, goal=0.5)
def gaps(shape):
    whole = texture(shape)
    holes = np.random.default_rng(1).random((shape[0] // 32, shape[1] // 32)) < 0.2
    holed = np.where(np.kron(holes, np.ones((32, 32), bool)), np.nan, whole)
    return Race(lambda: ns.multiscaling(holed), {"with no gaps": lambda: ns.multiscaling(whole)})


@case("pool, 100 results", shapes=[(256, 256)])
def pool(shape):
    results = [ns.multiscaling(texture(shape, seed)) for seed in range(100)]

    def careful_bootstrap():
        stack = np.array([result.log_moments_by_direction for result in results]).mean(axis=1)
        times = np.random.default_rng(0).multinomial(100, np.full(100, 0.01), size=1000)
        tables = np.tensordot(times / 100, stack, 1)
        return np.percentile([careful_beta(table, ORDERS) for table in tables], [2.5, 97.5])

    return Race(lambda: ns.pool(results), {"careful NumPy": careful_bootstrap})


def careful_normalised(results):
    """The best 375 in 400 by χ², and their normalised SS, ESS and ρ curves."""
    best = np.argsort([result.chi2 if result.beta < 1 else np.inf for result in results])
    kept = [results[index] for index in np.sort(best[: round(len(results) * 375 / 400)])]
    moments = np.array([result.log_moments for result in kept])
    betas = np.array([[result.beta] for result in kept] + [[0.5]])
    laws = ORDERS / (1 - betas) - (1 - betas**ORDERS) / (1 - betas) ** 2
    ess_x = moments[..., 1] - moments[..., 1].min(axis=1, keepdims=True)
    ess_x /= ess_x.max(axis=1, keepdims=True)
    centred, curves = moments - moments.mean(axis=1, keepdims=True), []
    with np.errstate(divide="ignore", invalid="ignore"):
        for x in (np.log(SCALES)[None, None], ess_x[:, None]):
            middle = x.mean(axis=-1, keepdims=True)
            slopes = (x - middle) @ centred / np.square(x - middle).sum(axis=-1, keepdims=True)
            curves.append(centred / slopes + middle)
        return *curves, ess_x, np.array([result.rho for result in kept]) / laws[:-1] * laws[-1]


@case("select_by_chi2 and normalised_scaling, 100 results", shapes=[None])
def normalised(_):
    results = [ns.multiscaling(texture((128, 128), seed)) for seed in range(100)]
    return Race(
        lambda: ns.normalised_scaling(ns.select_by_chi2(results)),
        {"careful NumPy": lambda: careful_normalised(results)},
        ("gathering the moments", lambda: b"".join([result.tables for result in results])),
    )
