"""van der Schaaf & van Hateren (1996): Fig. 2.1 to 2.8."""

import math
from dataclasses import replace
from functools import partial
from statistics import median_low
from typing import Any

import numpy as np

from natscene.core.text import counted, listed
from natscene.papers.corpus import Corpus
from natscene.papers.exhibits import Check, Exhibit, Paper, Samples
from natscene.papers.illustrations_1996 import contrast_images, worked_example
from natscene.spectral.information import InformationGain
from natscene.spectral.mean import MeanSpectrum, Spread
from natscene.study.set_spectra import information_gain, mean_spectrum

_IMAGES = 276
_exhibit = partial(Exhibit.of, 1996)


def paper(corpus: Corpus) -> Paper:
    settings = _settings(median_low(scene.side for scene in corpus.scenes))
    options = settings | corpus.options
    mean = mean_spectrum(corpus.listing, weighting="coordinate", **options)
    gain = information_gain(corpus.listing, **options)
    side, samples = settings["crop"], Samples(_IMAGES, mean.count)
    skipped = [f"{name} ({cause})" for name, cause in mean.skipped]
    told = (
        f"The central {side * settings['block']}-pixel square of {counted(mean.count, 'image')}"
        + ", averaged 2 x 2" * (settings["block"] > 1)
        + f"; a Kaiser window; 1 to {settings['cycles'][1]} cycles per image; α fitted to every "
        f"coordinate; 3° sectors. The paper had {_IMAGES} 512-pixel images from another camera, "
        "corrected for its blur." + f" Left out here: {listed(skipped, most=3)}." * bool(skipped)
    )
    exhibits = [
        _average(mean, samples),
        _individual(mean, samples),
        _oriented(mean, samples),
        worked_example(),
        _models(gain),
        _fixed_alpha(gain),
        contrast_images(corpus.first_image()),
        _bandwidth(gain),
    ]
    return Paper(1996, "Power spectra", told, exhibits)


def _settings(side: int) -> dict[str, Any]:
    """About 512 pixels up to half of Nyquist. 508 is what half of a van Hateren image holds."""
    crop = min(508, side)
    block = 2 if side >= 2 * crop else 1
    return {"crop": crop, "block": block, "window": "kaiser", "cycles": (1, crop // 4)}


def _average(mean: MeanSpectrum, samples: Samples) -> Exhibit:
    power = dict(zip(mean.angle.round().tolist(), mean.angular.log_power, strict=True))
    excess = min(power[0], power[90]) - max(power[45], power[135])
    alpha = samples.mean("α of the average spectrum", 1.88, 0.43, mean.alpha)
    return _exhibit(
        "Fig. 2.1",
        "The average spectrum",
        [("A. Against frequency.", mean.plot), ("B. Against orientation.", mean.plot_angular)],
        [
            replace(alpha, published="a straight line; 1.88 in single images"),
            Check("log₁₀ power, weaker axis less stronger diagonal", "positive", excess, low=0),
        ],
    )


def _histograms(mean: MeanSpectrum, *, oriented: bool) -> list[Any]:
    distribution = partial(mean.plot_distribution, oriented=oriented)
    return [
        ("A. Examples, with their fits.", partial(mean.plot_examples, oriented=oriented)),
        ("B. The r.m.s. contrast.", partial(distribution, statistic="contrast")),
        ("C. The exponent α.", partial(distribution, statistic="alpha")),
    ]


def _individual(mean: MeanSpectrum, samples: Samples) -> Exhibit:
    alpha, contrast = mean.alpha_spread, mean.contrast_spread
    return _exhibit(
        "Fig. 2.2",
        "Single images",
        _histograms(mean, oriented=False),
        [
            samples.mean("mean α", 1.88, 0.43, alpha.mean),
            samples.sd("SD of α", 0.43, alpha.sd),
            samples.mean("mean r.m.s. contrast", 0.92, 0.44, contrast.mean),
            samples.sd("SD of r.m.s. contrast", 0.44, contrast.sd),
            samples.correlation("correlation of contrast and α", 0.35, mean.correlation),
        ],
    )


def _oriented(mean: MeanSpectrum, samples: Samples) -> Exhibit:
    def checks(name: str, ours: Spread, published: float, sd: float, within: float) -> list[Check]:
        return [
            samples.mean(f"mean oriented {name}", published, sd, ours.oriented_mean),
            samples.sd(f"SD of oriented {name}", sd, ours.oriented_sd),
            samples.sd(f"SD of {name} within an image", within, ours.within_sd),
        ]

    return _exhibit(
        "Fig. 2.3",
        "Single orientations",
        _histograms(mean, oriented=True),
        [
            *checks("α", mean.alpha_spread, 1.88, 0.51, 0.28),
            *checks("contrast", mean.contrast_spread, 0.88, 0.52, 0.28),
            samples.correlation("oriented correlation", 0.23, mean.oriented_correlation),
        ],
    )


def _models(gain: InformationGain) -> Exhibit:
    table = gain.table
    by_model, base = table["log"], table.loc["1/f2"]

    def added(model: str, over: str) -> float:
        return float(by_model[model] - by_model[over])

    exhibit = _exhibit(
        "Fig. 2.5",
        "The information gain of each model",
        [("Bits per coordinate, for the three measures of contrast.", gain.plot)],
        [
            Check(
                "bits of 1/f² with log contrast", "more than flat", base["log"], by_model["flat"]
            ),
            Check("bits of whitened over r.m.s. contrast", "much", base.whitened - base.rms, 0.1),
            Check("bits of log over r.m.s. contrast", "much", base["log"] - base.rms, 0.1),
            Check("bits that a free α adds", "little", added("1/f^alpha", "1/f2"), high=0.05),
            Check(
                "bits that the mean spectrum adds",
                "little",
                added("mean spectrum", "1/f2"),
                high=0.05,
            ),
            Check(
                "bits that oriented contrast adds", "a clear gain", added("oriented", "1/f2"), 0.05
            ),
            Check(
                "bits that an oriented α adds",
                "little",
                added("oriented alpha", "oriented"),
                high=0.05,
            ),
        ],
        "The paper gives these gains only as a figure, so its conclusions are tested.",
    )
    return replace(exhibit, table=table[["rms", "whitened", "log"]])


def _fixed_alpha(gain: InformationGain) -> Exhibit:
    curve = gain.by_alpha["log"]
    best = float(curve.idxmax())
    nearby = np.interp([best - 0.25, best + 0.25], curve.index, curve)
    return _exhibit(
        "Fig. 2.6",
        "The gain against a fixed α",
        [("With the distribution of the images' own α.", gain.plot_by_alpha)],
        [
            Check("α with the largest gain", "near 2", best, 1.7, 2.3),
            Check(
                "bits lost by missing it by 0.25", "little", curve.max() - min(nearby), high=0.05
            ),
        ],
    )


def _bandwidth(gain: InformationGain) -> Exhibit:
    extra = gain.by_bandwidth["log"] - gain.by_bandwidth["log"][180]
    share = extra / (extra[3] if extra[3] > 0 else math.nan)
    return _exhibit(
        "Fig. 2.8",
        "The gain against the bandwidth of orientation",
        [("1/f², with a contrast for each sector.", gain.plot_by_bandwidth)],
        [
            Check(f"share of orientation's gain reached at {width}°", "most", share[width], 0.5)
            for width in (30, 10)
        ],
    )
