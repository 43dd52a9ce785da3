"""The accuracy figures and the picture of docs/cascades.md: ``python -m validation.cascades``."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import natscene as ns
from natscene.synth.wavelet.cascade import wavelet_contrast
from natscene.synth.wavelet.summation import wavelet_sum
from tests.reference.singular import cascade_levels, separable_wavelet_sum

FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def summation_error():
    errors = []
    for side, H, seed in np.ndindex(3, 2, 3):
        levels = cascade_levels((64 << 2 * side,) * 2, 0.4, 1, seed, gain=2.0**-H)
        direct = separable_wavelet_sum(levels)
        errors.append(np.abs(wavelet_sum(levels) - direct).max() / direct.std())
    print(f"Largest difference from a direct sum, 64 to 1024 pixels: {max(errors):.1e} SD")


def measured_parameters(H, sets=10):
    fits, gradient, alphas = [], [], []
    for seed in range(32 * sets):
        image = wavelet_contrast((256, 256), np.random.default_rng(seed), 0.4, 1, H)
        fits.append(ns.multiscaling(image))
        gradient.append(ns.multiscaling(image, variable="gradient").beta)
        alphas.append(ns.spectrum(image).alpha)
    betas = np.reshape([(fit.beta_h, fit.beta_v) for fit in fits], (sets, -1))
    pooled = [ns.pool(fits[at : at + 32], how="mean").beta for at in range(0, len(fits), 32)]
    print(
        f"H = {H}: β = {betas.mean():.2f} ± {betas.std():.2f};",
        f"mean of 32 from {betas.mean(axis=1).min():.2f} to {betas.mean(axis=1).max():.2f};",
        f"32 pooled by mean from {min(pooled):.2f} to {max(pooled):.2f};",
        f"of the gradient {np.mean(gradient):.2f};",
        f"α = {np.mean(alphas):.2f}, predicted {ns.synth.wavelet_exponents(H=H).alpha:.2f}",
    )


def catalogue():
    betas, d_infs = (0.25, 0.5, 0.75), (2, 1.5, 1, 0.5)
    images = ns.synth.wavelet_catalogue(256, betas=betas, d_infs=d_infs, H=0, rng=2)
    figure = Figure(figsize=(7, 5.4), layout="constrained")
    for (row, column), ax in np.ndenumerate(figure.subplots(len(betas), len(d_infs))):
        low, high = np.quantile(images[row, column], [0.005, 0.995])
        ax.imshow(images[row, column], cmap="gray", vmin=low, vmax=high)
        ax.set(xticks=[], yticks=[], ylabel="" if column else rf"$\beta$ = {betas[row]}")
        ax.set_title("" if row else rf"$D_\infty$ = {d_infs[column]}", fontsize="medium")
    figure.savefig(FIGURES / "wavelet-catalogue.png", dpi=72)


if __name__ == "__main__":
    summation_error()
    measured_parameters(H=1)
    measured_parameters(H=0)
    catalogue()
