"""The accuracy and reach of ``intermittent`` and ``like``, as quoted in docs/intermittent.md.

``python -m validation.intermittent PART [PHOTOGRAPH...]`` runs one of: seeds, reach, gallery,
like, full. The last two take photographs.
"""

import itertools
import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from skimage import data

import natscene as ns
from natscene.core.plotting import COLOURS
from natscene.spectral.periodic import periodic_transform
from natscene.synth.steering.reach import RELIABLE
from natscene.synth.steering.targets import Statistics

FIGURES = Path(__file__).parent.parent / "docs" / "figures"
OUTCOMES = {
    "met; log_poisson is true": COLOURS[0],
    "met; one_edge too": COLOURS[5],
    "met; log_poisson is false": COLOURS[4],
    "refused for some seed": "#dddddd",
}


def describe(pixels, wanted):
    """The errors of one image, and the signs of how even a texture it is."""
    scaling, measured = ns.multiscaling(pixels), Statistics.of(pixels)
    names = ("alpha", "beta", "tau2", "d_inf")
    return {
        **{f"{name} error": abs(getattr(measured, name) - getattr(wanted, name)) for name in names},
        "chi2": scaling.chi2,
        "edge_share": scaling.edge_share,
        "peak in SDs": np.abs(pixels - pixels.mean()).max() / pixels.std(),
        "mean": pixels.mean(),
        "|beta_h - beta_v|": abs(scaling.beta_h - scaling.beta_v),
        "log_poisson": scaling.log_poisson,
        "one_edge": "one_edge" in scaling.flags,
        "poor_fit": "poor_fit" in scaling.flags,
    }


def summarise(rows):
    for name in rows[0]:
        values = np.array([row[name] for row in rows])
        if values.dtype == bool:
            print(f"  {name}: {values.sum()} of {len(values)}")
        else:
            print(f"  {name}: median {np.nanmedian(values):.4f}, worst {np.nanmax(values):.4f}")


def seeds():
    targets = list(itertools.product((1.5, 2, 2.8), (0.2, 0.3, 0.4, 0.5)))
    for side in (64, 512):
        rows = []
        for seed, (alpha, beta) in enumerate(25 * targets):
            pixels = ns.synth.intermittent(side, alpha=alpha, beta=beta, rng=seed)
            rows.append(describe(pixels, Statistics.with_dimension(alpha, beta, 1)))
            rows[-1]["alpha error, no window"] = abs(ns.spectrum(pixels, window=None).alpha - alpha)
            wide = ns.multiscaling(pixels, scales=range(8, 65 if side >= 256 else 26))
            rows[-1]["beta error, scales to 64"] = abs(wide.beta - beta)
        print(f"{side} pixels")
        summarise(rows)


def outcome(alpha, beta, d_inf, seed):
    """An index into `OUTCOMES`."""
    try:
        pixels = ns.synth.intermittent(256, alpha=alpha, beta=beta, d_inf=d_inf, rng=seed)
    except ns.synth.OutOfReachError:
        return 3
    scaling = ns.multiscaling(pixels)
    return int("one_edge" in scaling.flags) if scaling.log_poisson else 2


def reach():
    betas, dimensions = np.arange(0.05, 1, 0.1), np.arange(0.1, 2, 0.2)
    figure, axes = pyplot.subplots(1, 3, figsize=(10, 4), sharey=True, layout="constrained")
    for ax, alpha in zip(axes, (1, 2, 3.5), strict=True):
        cells = itertools.product(dimensions, betas, range(2))
        found = np.reshape([outcome(alpha, b, d, seed) for d, b, seed in cells], (10, 10, 2))
        print(
            f"alpha {alpha}:",
            dict(
                zip(OUTCOMES, np.bincount(found.max(-1).ravel(), minlength=4).tolist(), strict=True)
            ),
        )
        colours = ListedColormap(list(OUTCOMES.values()))
        ax.pcolormesh(
            betas, dimensions, found.max(-1), cmap=colours, vmin=0, vmax=3, ec="w", lw=0.3
        )
        fine = np.linspace(0, 0.95, 200)
        line, _ = ax.plot(fine, np.transpose(RELIABLE.dimensions(fine)), "k", lw=1)
        ax.set(title=f"α = {alpha}", xlabel="β", xlim=(0, 1), ylim=(0, 2))
    axes[0].set_ylabel("D∞")
    handles = [*(Patch(color=colour) for colour in OUTCOMES.values()), line]
    labels = [*OUTCOMES, "|τ₂| = 0.04, |τ₇| = 5.7"]
    figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False, fontsize=8)
    figure.savefig(FIGURES / "intermittent-reach.png", dpi=100)


def gallery():
    photograph = ns.Image.from_array(data.camera()[::2, ::2], encoding="srgb")
    pictures = {
        **{
            f"β = {beta}, D∞ = 1": ns.synth.intermittent(256, beta=beta, rms_contrast=0.2, rng=0)
            for beta in (0.6, 0.4, 0.2)
        },
        "photograph": np.asarray(photograph),
        "like": ns.synth.like(photograph, rng=0),
        'like, spectrum="full"': ns.synth.like(photograph, spectrum="full", rng=0),
    }
    figure, axes = pyplot.subplots(2, 3, figsize=(7.9, 5.8), layout="constrained")
    for ax, (title, pixels) in zip(axes.ravel(), pictures.items(), strict=True):
        shown = pixels if "β" in title else (pixels / pixels.mean() / 4) ** (1 / 2.2)
        ax.imshow(shown, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        ax.set_title(title, fontsize=10)
        ax.set_axis_off()
    figure.savefig(FIGURES / "intermittent-gallery.jpg", dpi=100, pil_kwargs={"quality": 88})


def like(*paths, spectrum="alpha"):
    rows = []
    for seed, path in enumerate(paths):
        image = ns.read(path)
        try:
            pixels = ns.synth.like(image, spectrum=spectrum, rng=seed)
        except ns.synth.OutOfReachError as refusal:
            print(f"{path}: {refusal}")
            continue
        rows.append(describe(pixels, Statistics.of(image)))
        rows[-1]["one_edge, photograph"] = "one_edge" in ns.multiscaling(image).flags
        if spectrum == "full":
            original = periodic_transform(image.rows(dtype=np.float64))
            ratios = np.abs(np.fft.rfft2(pixels) / original)
            rows[-1]["amplitude error"] = np.median(np.abs(ratios / np.median(ratios) - 1))
    print(f"matched {len(rows)} of {len(paths)}")
    summarise(rows)


def full(*paths):
    like(*paths, spectrum="full")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (seeds, reach, gallery, like, full)}
    parts[sys.argv[1]](*sys.argv[2:])
