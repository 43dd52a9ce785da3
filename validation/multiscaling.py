"""The accuracy figures and pictures of docs/multiscaling.md.

``python -m validation.multiscaling [PART...]`` runs the named parts, or all: cascades, noise,
coverage, sizes, photographs (which needs ``NATSCENE_TEST_DATA``), figures.
"""

import os
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter
from skimage import data

import natscene as ns
from tests.reference.fields import dead_leaves, gaussian_field
from validation.parts import run_parts

FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def cascade_results(side, beta, draws):
    rng = np.random.default_rng(0)
    fields = (
        ns.synth.multiplicative_cascade(side, beta=beta, d_inf=1.5, rng=rng) for _ in range(draws)
    )
    return [ns.multiscaling(field, variable="values") for field in fields]


def cascades():
    for beta in (0.2, 0.3, 0.4, 0.5, 0.6):
        results = cascade_results(1024, beta, 50)
        betas, tau2 = [r.beta for r in results], np.mean([r.tau2 for r in results])
        print(
            f"β {beta}: {np.mean(betas):.3f} ± {np.std(betas):.3f};",
            f"τ₂ {-0.5 * (1 - beta) ** 2:.3f}: {tau2:.3f};",
            f"log_poisson in {np.mean([r.log_poisson for r in results]):.0%}",
        )


def stored_forms(field):
    """A field as floats, and in 8 bits at four contrasts, read as linear and as sRGB."""
    yield field
    for contrast in (0.02, 0.1, 0.3, 1):
        levels = np.clip(np.round(128 + 1280 * contrast * (field - 1)), 0, 255).astype(np.uint8)
        yield levels
        yield ns.Image.from_array(levels, encoding="srgb")


def noise():
    for side, draws in ((256, 20), (512, 5), (1024, 2)):
        fields = (gaussian_field((side, side), *job) for job in product(range(5), range(draws)))
        results = [ns.multiscaling(image) for field in fields for image in stored_forms(field)]
        passed, fitted = sum(r.log_poisson for r in results), sum(r.chi2 < 1.3 for r in results)
        print(f"{side} pixels: of {len(results)} fields, {fitted} fit well and {passed} pass")


def coverage():
    rng = np.random.default_rng(0)
    processes = {
        "white Gaussian": lambda shape: rng.standard_normal(shape, np.float32),
        "smoothed Gaussian": lambda shape: gaussian_filter(rng.standard_normal(shape), 1.5),
        "white exponential": lambda shape: rng.standard_exponential(shape, np.float32),
        "dead leaves": lambda shape: dead_leaves(shape, rng, leaves=shape[0] ** 2 // 100),
    }
    for (name, draw), (side, draws) in product(processes.items(), ((256, 200), (1024, 100))):
        if (name, side) != ("dead leaves", 1024):
            results = [ns.multiscaling(draw((side, side))) for _ in range(draws)]
            print(name, side, *(covered(results, s) for s in ("beta", "tau2", "d_inf")))


def covered(results, name):
    """D∞ has no mean, because β can reach 1, so its median is the target."""
    values = [getattr(result, name) for result in results]
    truth = np.nanmedian(values) if name == "d_inf" else np.mean(values)
    low, high = np.array([getattr(result, f"{name}_ci") for result in results]).T
    return f"{name} {np.mean((low <= truth) & (truth <= high)):.0%}"


def sizes():
    """The exponents of tiles cut from one cascade."""
    field = ns.synth.multiplicative_cascade(2048, beta=0.4, d_inf=1.5, rng=0)
    for side in (32, 64, 128, 256, 512):
        corners = product(range(0, 2048 - side + 1, max(side, 128)), repeat=2)
        tiles = [field[y : y + side, x : x + side] for y, x in corners]
        betas = [ns.multiscaling(tile, variable="values").beta for tile in tiles]
        print(f"{side} pixels: median β {np.median(betas):.2f}, SD {np.std(betas):.2f}")


def photographs():
    paths = sorted(Path(os.environ["NATSCENE_TEST_DATA"], "vanhateren").glob("*.iml"))
    results, agree, inside = [], [], []
    for path in paths:
        image = ns.read(path)
        results.append(ns.multiscaling(image))
        left, right = (ns.multiscaling(half) for half in np.split(np.asarray(image), 2, axis=1))
        reaches = [max(r.beta - r.beta_ci[0], r.beta_ci[1] - r.beta) for r in (left, right)]
        agree.append(abs(left.beta - right.beta) <= np.hypot(*reaches))
        inside += [
            a.beta_ci[0] <= b.beta <= a.beta_ci[1] for a, b in ((left, right), (right, left))
        ]
    print(f"{sum(r.log_poisson for r in results)} of {len(results)} pass;", end=" ")
    print(dict(Counter(flag for r in results for flag in r.flags)))
    print(f"least kurtosis {min(r.kurtosis for r in results):.1f};", end=" ")
    print(f"median width of β's interval {np.median([np.ptp(r.beta_ci) for r in results]):.2f}")
    print(f"halves agree in {np.mean(agree):.0%}; one covers the other in {np.mean(inside):.0%}")
    for how in ("log", "mean"):
        pooled = ns.pool(results, how=how)
        print(how, pooled, f"largest share {pooled.largest_share:.3f}")


def figures():
    result = ns.multiscaling(ns.Image.from_array(data.camera(), encoding="srgb"))
    save("multiscaling.png", result.plot_ss, result.plot_ess, result.plot)
    betas = np.linspace(0.2, 0.7, 12)
    curves = ns.normalised_scaling([cascade_results(512, beta, 1)[0] for beta in betas])
    save("normalised-scaling.png", curves.plot_ss, curves.plot_ess, curves.plot)


def save(name, *plots):
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for plot, ax in zip(plots, figure.subplots(1, len(plots)), strict=True):
        plot(ax)
    figure.savefig(FIGURES / name, dpi=100)


if __name__ == "__main__":
    run_parts(cascades, noise, coverage, sizes, photographs, figures)
