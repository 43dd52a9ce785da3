"""Nevado, Turiel & Parga (2000), §5: Fig. 7 to 9 and Table 3, which need no photographs."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from natscene.core.plotting import COLOURS, GREY
from natscene.multiscale.estimate import multiscaling
from natscene.multiscale.normalised import normalised_scaling
from natscene.multiscale.pooling import pool
from natscene.multiscale.result import Multiscaling
from natscene.papers.corpus import by_direction
from natscene.papers.exhibits import Check, Exhibit, Samples, file_stem
from natscene.papers.straightness import law_error
from natscene.report.drawing import Picture, encode, styled_figure
from natscene.spectral.estimate import spectrum
from natscene.spectral.result import Spectrum
from natscene.synth.wavelet import wavelet_catalogue, wavelet_contrast

_BETA, _D_INF, _POOLED_BETA = 0.4, 1.0, 0.38
_IMAGES, _SIDE = 32, 256
_SETS = 10
_AVERAGED = (
    f"The figure shows one set. Ours is the mean of {_SETS} sets, so that no seed decides it."
)
_CATALOGUE_BETAS = (0.0, 0.2, 0.4, 0.6, 0.8)
_CATALOGUE_D_INFS = (2.0, 1.5, 1.0, 0.5, 0.0)
_exhibit = partial(Exhibit.of, 2000)


def exhibits() -> list[Exhibit]:
    results = [multiscaling(_cascade(_SIDE, seed)) for seed in range(_SETS * _IMAGES)]
    sets = [results[start : start + _IMAGES] for start in range(0, len(results), _IMAGES)]
    return [_spectra(), _catalogue(), _betas(sets), _law(sets)]


def _cascade(side: int, seed: int, H: float = 1) -> np.ndarray:
    """Eq. 25 in its own units, which decide each image's weight when moments are averaged."""
    return wavelet_contrast((side, side), np.random.default_rng(seed), _BETA, _D_INF, H)


def law_check(results: list[Multiscaling]) -> Check:
    return Check("relative departure of ρ from the law", "small", law_error(results), high=0.05)


def plot_histogram(values: np.ndarray, label: str, highest: float, ax: Axes) -> None:
    ax.hist(values, 10, range=(0, highest), color=COLOURS[0], edgecolor="white")
    ax.set(xlabel=label, ylabel="elements")
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))


def _spectra() -> Exhibit:
    spectra = {H: spectrum(_cascade(2 * _SIDE, 0, H)) for H in (1, 0)}
    return _exhibit(
        "Fig. 7",
        "The power spectrum of a generated image",
        [
            ("a. Along the horizontal axis.", partial(_plot_axis, spectra, False)),
            ("b. Along the vertical axis.", partial(_plot_axis, spectra, True)),
        ],
        [
            Check.near("α of the generator as written", 2, spectra[1].alpha, 0.3),
            Check.near("α without the factor ½ of eq. 26 (H = 0)", 2, spectra[0].alpha, 0.3),
        ],
        "Theory gives α = 2 + 2H + τ₂, where eq. 26 has H = 1.",
    )


def _plot_axis(spectra: dict[int, Spectrum], vertical: bool, ax: Axes) -> None:
    cycles = np.arange(1, _SIDE)
    for (H, result), colour in zip(spectra.items(), COLOURS, strict=False):
        power = (result.power_2d.T if vertical else result.power_2d)[_SIDE, _SIDE + 1 :]
        ax.loglog(cycles, power / power[:4].mean(), color=colour, linewidth=0.8, label=f"H = {H}")
    ax.loglog(cycles, 3.0 * cycles**-2.0, "--", color=GREY, label="1/f²")
    ax.set(xlabel="frequency (cycles per image)", ylabel="relative power")
    ax.legend(frameon=False, fontsize="small")


def _catalogue() -> Exhibit:
    images = wavelet_catalogue(_SIDE, betas=_CATALOGUE_BETAS, d_infs=_CATALOGUE_D_INFS, rng=1)
    with styled_figure((9, 9)) as figure:
        _plot_catalogue(images, figure.subplots())
        caption = "One set of random numbers. Each image is stretched over the greys."
        picture = Picture(file_stem(2000, "Table 3"), caption, encode(figure, "svg"), wide=True)
    spread = float(np.ptp(images[:, 0], axis=0).max() / images[0, 0].std())
    tau2 = [multiscaling(image, variable="gradient").tau2 for image in images[1:, 2]]
    checks = [
        Check("largest difference between images of D∞ = 2", "none", spread, high=1e-9),
        Check("rise of τ₂ from β = 0.2 to 0.8, at D∞ = 1", "positive", tau2[-1] - tau2[0], low=0),
    ]
    return Exhibit(2000, "Table 3", "A catalogue of generated images", [picture], checks)


def _plot_catalogue(images: np.ndarray, ax: Axes) -> None:
    """The images as one mosaic, with white between them."""
    low, high = np.quantile(images, [0.005, 0.995], axis=(2, 3), keepdims=True)
    greys = np.rint(255 * np.clip((images - low) / (high - low), 0, 1)).astype(np.uint8)
    tiles = np.pad(greys, [(0, 0), (0, 0), (6, 6), (6, 6)], constant_values=255)
    rows, columns = images.shape[:2]
    extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
    ax.imshow(np.block([list(row) for row in tiles]), "gray", extent=extent, interpolation="none")
    ax.set_xticks(range(columns), [f"D∞ = {d_inf:g}" for d_inf in _CATALOGUE_D_INFS])
    ax.set_yticks(range(rows), [f"β = {beta:g}" for beta in _CATALOGUE_BETAS])
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set_frame_on(False)


def _betas(sets: list[list[Multiscaling]]) -> Exhibit:
    # The two directions of an image are alike, so the images are the independent draws.
    samples = Samples(_IMAGES, _SETS * _IMAGES)
    beta = np.array([[(m.beta_h, m.beta_v) for m in each] for each in sets]).reshape(_SETS, -1)
    return _exhibit(
        "Fig. 8",
        f"β of {_IMAGES} images generated with β = {_BETA}",
        [("Each image in each direction.", partial(plot_histogram, beta[0], "β", 1))],
        [
            samples.mean("mean β", 0.31, 0.13, beta.mean()),
            samples.sd("SD of β", 0.13, beta.std(axis=1, ddof=1).mean()),
        ],
        _AVERAGED,
    )


def _law(sets: list[list[Multiscaling]]) -> Exhibit:
    pooled, elements = [pool(each, how="mean", resamples=0) for each in sets], by_direction(sets[0])
    beta = float(np.mean([each.beta for each in pooled]))
    normalised = normalised_scaling(elements, beta0=_POOLED_BETA)
    return _exhibit(
        "Fig. 9",
        "The log-Poisson law in generated images",
        [("a. Moments averaged over all.", pooled[0].plot), ("b. Single images.", normalised.plot)],
        [
            Check.near("β of the averaged moments", _POOLED_BETA, beta, 0.1),
            law_check(elements),
        ],
        _AVERAGED,
    )
