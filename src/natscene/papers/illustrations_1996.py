"""The 1996 paper's two illustrations: the worked example (Fig. 2.4) and contrast images (2.7)."""

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from natscene.core.plotting import COLOURS, GREY
from natscene.image import Image
from natscene.papers.exhibits import Check, Exhibit
from natscene.report.portrait import plot_picture
from natscene.spectral.estimate import spectrum
from natscene.spectral.filtered import log_spectrum_image, whitened_image
from natscene.study.prepare import centre_crop
from natscene.synth.gaussian import noise

_SIDE = 256
_EXAMPLES = {"low contrast, α = 1": (1, 0.05), "high contrast, α = 3": (3, 0.5)}
_BIN = 0.05
_GAUSSIAN_ENTROPY = (1 + np.euler_gamma) / math.log(2)
_NOISE_SHARE = 0.2


def worked_example() -> Exhibit:
    """Two Gaussian images, each split into a model M and a residue ε."""
    cycles = np.fft.fftshift(np.fft.fftfreq(_SIDE, 1 / _SIDE))
    frequency = np.hypot(cycles[:, None], cycles)
    band, along_x = (frequency >= 1) & (frequency < _SIDE / 2), np.s_[_SIDE // 2, _SIDE // 2 + 1 :]
    traces: dict[str, list[np.ndarray]] = {"power S": [], "model M": [], "residue ε = S/M": []}
    residues = []
    for seed, (alpha, contrast) in enumerate(_EXAMPLES.values()):
        image = noise(
            _SIDE, alpha=alpha, mean=1, rms_contrast=contrast, amplitudes="rayleigh", rng=seed
        )
        measured = spectrum(image, window=None, weighting="coordinate", cycles=(1, _SIDE / 2 - 1))
        power, shape = measured.power_2d, np.maximum(frequency, 1) ** -measured.alpha
        model = shape * np.mean(power[band] / shape[band])
        residues.append(np.log(power[band] / model[band]))
        for trace, plane in zip(traces.values(), (power, model, power / model), strict=True):
            trace.append(plane[along_x])
    counts, edges = np.histogram(np.concatenate(residues), np.arange(-15, 4, _BIN), density=True)
    entropy = -_BIN * float((counts[counts > 0] * np.log2(counts[counts > 0])).sum())
    panels = [
        (f"{letter}. The {name}, along one axis.", partial(_plot_traces, name, lines))
        for letter, (name, lines) in zip("ABC", traces.items(), strict=True)
    ]
    return Exhibit.of(
        1996,
        "Fig. 2.4",
        "How a model leaves a residue",
        [*panels, ("D. The residue's distribution.", partial(_plot_residue, counts, edges))],
        [
            Check.near(
                "entropy of ln ε, in bits (theory)", round(_GAUSSIAN_ENTROPY, 4), entropy, 0.03
            )
        ],
        "Two made-up images, as in the paper.",
    )


def _plot_traces(label: str, lines: list[np.ndarray], ax: Axes) -> None:
    for name, line, colour in zip(_EXAMPLES, lines, COLOURS, strict=False):
        ax.loglog(np.arange(1, len(line) + 1), line, color=colour, linewidth=1, label=name)
    ax.set(xlabel="frequency (cycles per image)", ylabel=label)
    ax.legend(frameon=False, fontsize="small")


def _plot_residue(density: np.ndarray, edges: np.ndarray, ax: Axes) -> None:
    ax.stairs(density, edges, color=COLOURS[0], fill=True, label="both images")
    ax.plot(edges, np.exp(edges - np.exp(edges)), "--", color=GREY, label="Gaussian noise")
    ax.set(xlabel="ln ε", ylabel="probability density", xlim=(-8, 3))
    ax.legend(frameon=False, fontsize="small", loc="upper left")


def contrast_images(image: Image) -> Exhibit:
    """A noisy photograph, whitened and with the logarithm of its spectrum."""
    clean = centre_crop(image, min(512, *image.shape))
    sd = _NOISE_SHARE * clean.summary.sd
    pixels = np.asarray(clean) + np.random.default_rng(0).normal(0, sd, clean.shape)
    noisy = clean.derive(np.maximum(pixels, 0) if clean.summary.low >= 0 else pixels)
    filters = (whitened_image, log_spectrum_image)
    filtered = [function(noisy, noise=sd) for function in filters]
    whitened, logarithmic = (
        float(np.ma.corrcoef(np.ma.masked_invalid(np.reshape(pair, (2, -1))))[0, 1])
        for pair in zip(filtered, (function(clean, noise=sd) for function in filters), strict=True)
    )
    return Exhibit.of(
        1996,
        "Fig. 2.7",
        "What the measures of contrast see",
        [
            ("A. The first image, with noise added.", partial(plot_picture, noisy)),
            ("B. Whitened: its power times f².", partial(plot_picture, Image(filtered[0]))),
            ("C. With the logarithm of its power.", partial(plot_picture, Image(filtered[1]))),
        ],
        [Check("correlation of C with its noise-free self", "above B's", logarithmic, whitened)],
    )
