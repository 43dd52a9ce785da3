"""Moments, their fits and their pooling, against careful NumPy."""

import numpy as np

import natscene as ns
from benchmarks.careful_moments import ORDERS, careful_beta, careful_multiscaling
from benchmarks.harness import Race, case

MEGAPIXEL = [(1024, 1024)]


def texture(shape, rng=0):
    return np.random.default_rng(rng).lognormal(size=shape).astype(np.float32)


def race(shape, **options):
    image = texture(shape)
    return Race(
        lambda: ns.multiscaling(image, **options).beta,
        {"careful NumPy": lambda: careful_multiscaling(image, **options)},
    )


def register(name, settings, **options):
    case(name, **settings)(lambda shape: race(shape, **options))


register("multiscaling, defaults", {"shapes": [(1020, 1532)], "goal": 35})
register("multiscaling", {})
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


@case("select_by_chi2 and normalised_scaling, 100 results", shapes=[None])
def normalised(_):
    results = [ns.multiscaling(texture((128, 128), seed)) for seed in range(100)]
    return Race(lambda: ns.normalised_scaling(ns.select_by_chi2(results)))
