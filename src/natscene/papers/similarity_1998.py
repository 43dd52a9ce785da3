"""Turiel, Mato, Parga & Nadal (1998): Fig. 1 to 4."""

from functools import partial

import numpy as np

from natscene.core.text import counted
from natscene.multiscale.pooling import pool
from natscene.multiscale.result import Multiscaling
from natscene.papers.corpus import DIRECTIONS, SMALLEST_SIDE, Corpus, multiscaling_1998
from natscene.papers.exhibits import Check, Exhibit, Paper
from natscene.papers.straightness import ess_error, ss_error
from natscene.study.set_distribution import distribution_test
from natscene.synth.gaussian import noise

_IMAGES, _GROUPS = 45, 9
_TAU = {
    "horizontal": {2: (-0.20, 0.01), 3: (-0.51, 0.02), 5: (-1.19, 0.06)},
    "vertical": {2: (-0.26, 0.04), 3: (-0.62, 0.03), 5: (-1.47, 0.06)},
}
_DELTA = {"horizontal": (0.4, 0.2), "vertical": (0.5, 0.2)}
_D_INF = {"horizontal": (1.3, 0.3), "vertical": (1.1, 0.3)}
_BETA = (0.5, 0.03)
_exhibit = partial(Exhibit.of, 1998)

Pooled = dict[str, Multiscaling]


def paper(corpus: Corpus) -> Paper:
    results = [scene.as_1998 for scene in corpus.scenes]
    pooled = {direction: _pooled(results, direction) for direction in DIRECTIONS}
    share = max(each.largest_share or 0 for each in pooled.values())
    groups = min(_GROUPS, len(results))
    weighted = f"; the fit weighted by the dispersion between {groups} groups"
    told = (
        f"Moments of {counted(len(results), 'image')}, averaged in their units; scales 8 to 64; "
        f"orders up to 10{weighted * (groups > 1)}. One image carries {share:.0%} of the tenth "
        f"moment. The paper had {_IMAGES} images of a wood."
    )
    exhibits = [_ss(pooled), _ess(pooled), _rho(pooled, corpus), _distribution(corpus)]
    return Paper(1998, "Self-similarity of edge variance", told, exhibits)


def _pooled(results: list[Multiscaling], direction: str) -> Multiscaling:
    groups = min(_GROUPS, len(results)) if len(results) > 1 else None
    return pool(results, how="mean", direction=direction, dispersion_groups=groups)


def _ss(pooled: Pooled) -> Exhibit:
    return _exhibit(
        "Fig. 1",
        "Self-similarity",
        [(name.title(), partial(each.plot_ss, orders=(2, 3, 5))) for name, each in pooled.items()],
        [
            Check.quoted(f"τ at p = {order}, {name}", *published, pooled[name].tau[order - 1])
            for name in DIRECTIONS
            for order, published in _TAU[name].items()
        ],
        "The paper fitted τ to its larger scales, without saying which; ours is fitted to all.",
    )


def _ess(pooled: Pooled) -> Exhibit:
    return _exhibit(
        "Fig. 2",
        "Extended self-similarity",
        [
            (name.title(), partial(each.plot_ess, orders=(3, 5, 10)))
            for name, each in pooled.items()
        ],
        [
            Check(
                f"departure from a line at p = 5, {name}",
                "less than for SS",
                ess_error([each], 5),
                high=ss_error([each], 5),
            )
            for name, each in pooled.items()
        ],
    )


def _rho(pooled: Pooled, corpus: Corpus) -> Exhibit:
    by_log = pool([scene.as_2000 for scene in corpus.scenes])
    fields = (
        noise(SMALLEST_SIDE, alpha=2, amplitudes="rayleigh", rng=seed) for seed in range(_IMAGES)
    )
    gaussian = _pooled([multiscaling_1998(field) for field in fields], "horizontal")
    checks = [
        Check.quoted(f"{symbol}, {name}", *published, ours)
        for name, each in pooled.items()
        for symbol, published, ours in (
            ("β", _BETA, each.beta),
            ("Δ", _DELTA[name], each.delta),
            ("D∞", _D_INF[name], each.d_inf),
        )
    ]
    worst = float(np.fmax.reduce([each.chi2 for each in pooled.values()]))
    return _exhibit(
        "Fig. 3",
        "The ESS exponents and the log-Poisson law",
        [
            *((name.title(), each.plot) for name, each in pooled.items()),
            ("Not in the paper: natscene's defaults, pooled by logarithms.", by_log.plot),
            ("Not in the paper: Gaussian noise, with the paper's settings.", gaussian.plot),
        ],
        [
            *checks,
            Check.quoted("β, pooled by logarithms", *_BETA, by_log.beta),
            Check("D∞, pooled by logarithms", "1.3 and 1.1, each ± 0.3", by_log.d_inf, 0.7, 1.7),
            Check("χ² of Gaussian noise", "worse than the images'", gaussian.chi2, low=worst),
        ],
        "Averaging moments lets the set's brightest edge decide β; averaging their logarithms, "
        "natscene's default, does not.",
    )


def _distribution(corpus: Corpus) -> Exhibit:
    test = partial(distribution_test, corpus.listing, small=16, large=64, **corpus.options)
    as_published, own = test(beta=_BETA[0], variable="horizontal", groups=_GROUPS), test()
    return _exhibit(
        "Fig. 4",
        "The distribution at scale 16, predicted from scale 64",
        [
            ("Horizontal, β = 0.5", as_published.plot),
            ("Both directions, the set's own β", own.plot),
        ],
        [
            Check(
                f"median Kolmogorov distance, {name}",
                "less than with no change",
                each.distance,
                high=each.no_change_distance,
            )
            for name, each in (("horizontal, β = 0.5", as_published), ("both directions", own))
        ],
    )
