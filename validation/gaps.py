"""The accuracy of spectra with gaps, as quoted in docs/gaps.md.

``python -m validation.gaps [PART...]`` runs the named parts, or all: fields, photographs, strips,
limits, figure. The photographs are the van Hateren images in ``$NATSCENE_TEST_DATA/vanhateren``.
"""

import os
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import natscene as ns
from natscene.core.plotting import COLOURS
from natscene.spectral.gaps import fill_gaps
from tests.reference.fields import gaussian_field
from tests.reference.masks import missing_pixels
from validation.parts import run_parts
from validation.spectrum import print_row

KINDS = ("scattered", "small blobs", "large blobs", "coast", "lines")
ALPHAS = (1, 2, 3, 4)
SHAPE = (256, 256)
STRIPS = ((64, 256), (64, 1024), (1024, 64), (128, 2048), (32, 3200))
CENTRE = np.s_[126:894, 382:1150]


def direction(spectrum):
    return spectrum.anisotropy * np.exp(2j * np.radians(spectrum.wavevector_angle))


def band_power(spectrum):
    return (spectrum.power * spectrum.ring_counts)[spectrum.in_band].sum()


def compare(image, missing, alpha=np.nan):
    """The errors of α, band power and direction, and whether the interval holds ``alpha``."""
    whole, gappy = ns.spectrum(image), ns.spectrum(np.where(missing, np.nan, image))
    return (
        gappy.alpha - whole.alpha,
        band_power(gappy) / band_power(whole) - 1,
        direction(gappy) - direction(whole),
        gappy.alpha_ci[0] <= alpha <= gappy.alpha_ci[1],
    )


def trials(kind, share, draws):
    """``[α, draw, quantity]``, each with a field and a mask of its own."""
    rng = np.random.default_rng([KINDS.index(kind), round(100 * share)])
    return np.array(
        [
            [
                compare(gaussian_field(SHAPE, a, rng), missing_pixels(kind, SHAPE, share, rng), a)
                for _ in range(draws)
            ]
            for a in ALPHAS
        ]
    )


def fields(shares=(0.2, 0.5)):
    print("Mean error of α ± SD; the worst mean errors of power and direction; coverage. 40 draws")
    print_row("missing", "mask", *ALPHAS, "band power", "anisotropy", "coverage")
    for share in shares:
        for kind in KINDS:
            alpha, power, turn, covered = np.moveaxis(trials(kind, share, 40), -1, 0)
            print_row(
                f"{share:.0%}",
                kind,
                *(f"{errors.mean():+.3f} ± {errors.std():.2f}" for errors in alpha.real),
                f"{max(power.real.mean(axis=1), key=abs):+.1%}",
                f"{np.abs(turn.mean(axis=1)).max():.3f}",
                f"{covered.real.mean():.0%}",
            )


def photographs(shares=(0.2, 0.5)):
    print("Mean error of α ± SD on the central 768 pixels of the calibrated photographs")
    paths = sorted(Path(os.environ["NATSCENE_TEST_DATA"], "vanhateren").glob("*.iml"))
    images, rng = [np.asarray(ns.read(path))[CENTRE] for path in paths], np.random.default_rng(0)
    print_row("missing", *KINDS[:4])
    for share in shares:
        errors = (
            [compare(image, missing_pixels(kind, image.shape, share, rng))[0] for image in images]
            for kind in KINDS[:4]
        )
        print_row(f"{share:.0%}", *(f"{np.mean(e):+.3f} ± {np.std(e):.2f}" for e in errors))


def strips(shares=(0.02, 0.2, 0.5), draws=4):
    print("Mean error of α ± SD, and coverage, over every mask and share; the share with no α")
    alphas, masks = (0, 2, 3, 4, 5), list(product(KINDS, shares, range(draws)))
    print_row("pixels", *alphas, "no α")
    for shape in STRIPS:
        rng, cells, unknown = np.random.default_rng(shape), [], []
        for a in alphas:
            pairs = (
                (
                    gaussian_field(shape, a, rng, periodic=draw % 2),
                    missing_pixels(kind, shape, share, rng),
                )
                for kind, share, draw in masks
            )
            errors, _, _, covered = np.real([compare(*pair, a) for pair in pairs]).T
            known = ~np.isnan(errors)
            spread = f"{errors[known].mean():+.2f} ± {errors[known].std():.2f}"
            cells.append(f"{spread} ({covered[known].mean():.0%})")
            unknown.append(~known)
        print_row(f"{shape[0]} x {shape[1]}", *cells, f"{np.mean(unknown):.1%}")


def limits():
    print("Share of fields, α from 1 to 4, with an α; in brackets, the coverage of those. 40 draws")
    shares = (0.7, 0.8, 0.9, 0.97)
    print_row("mask", *(f"{share:.0%} missing" for share in shares))
    for kind in KINDS[:4]:
        cells = []
        for share in shares:
            results = trials(kind, share, 10).real.reshape(-1, 4)
            covered = results[~np.isnan(results[:, 0]), 3]
            coverage = f" ({covered.mean():.0%})" if covered.size else ""
            cells.append(f"{covered.size / len(results):.0%}{coverage}")
        print_row(kind, *cells)


def figure():
    field = gaussian_field((384, 384), 3, 0)
    missing = missing_pixels("small blobs", field.shape, 0.3, 1)
    missing |= missing_pixels("coast", field.shape, 0.25, 4)
    gappy = np.where(missing, np.nan, field)
    drawing = Figure(figsize=(9, 4), layout="constrained")
    picture, graph = drawing.subplots(1, 2, width_ratios=(1, 1.3))
    picture.imshow(gappy, cmap="cividis")
    picture.set(xlabel="x (pixels)", ylabel="y (pixels)", title=f"{missing.mean():.0%} missing")
    versions = {
        "complete": (field, "black"),
        "natscene": (gappy, COLOURS[0]),
        "filled smoothly": (fill_gaps(ns.Image(gappy)), COLOURS[2]),
        "filled with the mean": (np.where(missing, np.nanmean(gappy), field), COLOURS[1]),
    }
    for name, (image, colour) in versions.items():
        s = ns.spectrum(image)
        flattened = (s.power * s.frequency**3)[s.in_band]
        label = f"{name}: α = {s.alpha:.2f}"
        graph.loglog(s.frequency[s.in_band], flattened, colour, linewidth=1, label=label)
    graph.set(xlabel="frequency (cycles/pixel)", ylabel="power × frequency³ (value² / pixel)")
    graph.set_xticks([0.02, 0.05, 0.1, 0.2], ["0.02", "0.05", "0.1", "0.2"])
    graph.set_xticks([], minor=True)
    graph.legend(frameon=False, loc="center right", bbox_to_anchor=(1, 0.6))
    drawing.savefig("docs/figures/gaps.png", dpi=80)


if __name__ == "__main__":
    run_parts(fields, photographs, strips, limits, figure)
