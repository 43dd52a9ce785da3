"""The accuracy figures and pictures of docs/singularities.md.

``python -m validation.singularities [PART...]`` runs the named parts, or all: edges, spectra,
rejections, photographs (which needs ``NATSCENE_TEST_DATA``), figures.
"""

import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from skimage import data

import natscene as ns
from tests.reference.fields import gaussian_field
from tests.reference.singular import dimension_spectrum, step_edge
from validation.parts import run_parts

FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def edges():
    for side in (128, 256, 512):
        on_edge, near_border, dimensions = [], [], []
        for degrees in range(0, 91, 3):
            image, distance = step_edge(side, degrees)
            result = ns.singularities(image)
            on_edge.extend(result.h[distance < 0.71])
            near_border.extend(ns.singularities(image, partial=True).h[distance < 0.71])
            dimensions.append(result.most_singular_dimension)
        found = {"h": on_edge, "h with partial boxes": near_border, "dimension": dimensions}
        print(side, *(f"{k}: {np.nanmin(v):.2f} to {np.nanmax(v):.2f};" for k, v in found.items()))


def histogram_error(side, beta, d_inf, seed):
    field = ns.synth.multiplicative_cascade(side, beta=beta, d_inf=d_inf, rng=seed)
    spectrum = ns.singularities(field, variable="values").spectrum()
    trusted = spectrum.h >= -(2 - d_inf) * (1 - beta) / 4
    expected = dimension_spectrum(spectrum.h[trusted], beta, d_inf)
    return np.abs(spectrum.histogram[trusted] - expected)[expected > 1].max()


def spectra():
    print("Largest error of the histogram's D(h), for β of 0.2, 0.4, 0.6 and 10 seeds each")
    for side in (256, 512, 1024):
        for d_inf in (1, 1.5):
            errors = [
                histogram_error(side, beta, d_inf, seed)
                for beta in (0.2, 0.4, 0.6)
                for seed in range(10)
            ]
            print(side, f"D∞ = {d_inf}: median {np.median(errors):.2f}, worst {max(errors):.2f}")


def rejections(side=128, draws=500):
    print(f"% of {draws} non-periodic Gaussian fields rejected at 5%, for α from 0 to 4")
    blobs = gaussian_field((side, side), 3, 0)
    forms = {
        "float": lambda field: field,
        "8 bits": lambda field: np.rint(128 * field),
        "20% missing": lambda field: ns.Image(field, mask=blobs > np.quantile(blobs, 0.8)),
    }
    rng, rejected = np.random.default_rng(1), np.zeros((len(forms), 5))
    for alpha, _ in np.ndindex(5, draws):
        field = gaussian_field((side, side), alpha, rng)
        tests = [ns.gaussian_test(form(field), surrogates=19, rng=rng) for form in forms.values()]
        rejected[:, alpha] += [test.p_value <= 0.05 for test in tests]
    for name, counts in zip(forms, rejected, strict=True):
        print(name, (100 * counts / draws).round(1))


def photographs():
    folder = Path(os.environ["NATSCENE_TEST_DATA"]) / "vanhateren"
    p_values, dimensions = [], []
    for image in map(ns.read, sorted(folder.glob("*.iml"))):
        p_values.append(ns.gaussian_test(image, surrogates=19, rng=0).p_value)
        dimensions.append(ns.singularities(image).most_singular_dimension)
    print(f"Rejected as Gaussian: {np.sum(np.array(p_values) <= 0.05)} of {len(p_values)}")
    print("Dimension of the most singular set, quartiles:", np.percentile(dimensions, [25, 50, 75]))
    result = ns.distribution_test(folder)
    print(result, f"better than no change: {np.sum(result.distances < result.no_change_distances)}")
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    result.plot(figure.subplots())
    figure.savefig(FIGURES / "distribution-test.png", dpi=110)


def figures():
    result = ns.singularities(ns.Image.from_array(data.camera(), encoding="srgb"))
    cascade = ns.synth.multiplicative_cascade(1024, beta=0.4, d_inf=1, rng=0)
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    result.plot(left)
    result.plot_edges(middle)
    ns.singularities(cascade, variable="values").spectrum().plot(right)
    right.set_title(r"A cascade with $\beta$ = 0.4, $D_\infty$ = 1")
    figure.savefig(FIGURES / "singularities.png", dpi=76)


if __name__ == "__main__":
    run_parts(edges, spectra, rejections, photographs, figures)
