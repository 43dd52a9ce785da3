"""Nevado, Turiel & Parga (2000), §4: Fig. 1 to 6 and Table 2."""

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from natscene.core.plotting import COLOURS
from natscene.core.text import counted, listed
from natscene.multiscale.flags import GOOD_CHI2
from natscene.multiscale.normalised import normalised_scaling, select_by_chi2
from natscene.multiscale.pooling import pool
from natscene.multiscale.result import Multiscaling
from natscene.papers import generator_2000
from natscene.papers.corpus import DIRECTIONS, Corpus, by_direction
from natscene.papers.ensembles import ENSEMBLE_OF, ensembles, stand_ins
from natscene.papers.exhibits import Check, Exhibit, Paper, Samples
from natscene.papers.generator_2000 import law_check, plot_histogram
from natscene.papers.straightness import ess_error, ss_error

_TABLE_2 = {"A": (0.17, 0.022), "B": (0.27, 0.14), "C": (0.10, 0.10), "D": (0.28, 0.030)}
_ELEMENTS = 400
_POOLED_WITHIN = 0.1
_STRAIGHT = 0.03
_exhibit = partial(Exhibit.of, 2000)


def paper(corpus: Corpus) -> Paper:
    present = ensembles(corpus.scenes)
    pooled = {
        (name, direction): pool([s.as_2000 for s in scenes], how="mean", direction=direction)
        for name, scenes in (present or stand_ins(corpus.scenes)).items()
        for direction in DIRECTIONS
    }
    sets, results = list(pooled.values()), [scene.as_2000 for scene in corpus.scenes]
    elements, whole = by_direction(results), pool(results, how="mean")
    selected = select_by_chi2(elements) or elements
    whole_beta = Check.near("β of the whole set", 0.17, whole.beta, _POOLED_WITHIN)
    exhibits = [
        _scaling("Fig. 1", "SS and ESS of the ensembles", sets),
        _law("Fig. 2", "The log-Poisson law in the ensembles", sets),
        _table_2(pooled),
        _scaling("Fig. 3", "SS and ESS of single images", selected),
        _single_images(elements, selected),
        _scaling("Fig. 5", "SS and ESS of the whole set", [whole]),
        _law("Fig. 6", "The log-Poisson law in the whole set", [whole], whole_beta),
        *generator_2000.exhibits(),
    ]
    counts = listed(f"{name}: {len(scenes)}" for name, scenes in present.items())
    told = (
        f"{sum(map(len, present.values()))} of the {len(ENSEMBLE_OF)} scenes of Table 1 are present"
        + (f" ({counts}). " if present else ", so the images are dealt into sets of their own. ")
        + f"Fig. 3 to 6 use {counted(len(results), 'image')}. Scales 8 to 25, orders up to 7, and "
        "moments averaged in the images' own units. The paper used the deblurred .imc files."
    )
    return Paper(2000, "Scene dependence, and a generative model", told, exhibits)


def _scaling(label: str, title: str, results: list[Multiscaling]) -> Exhibit:
    curves, ss = normalised_scaling(results), ss_error(results, 7)
    return _exhibit(
        label,
        title,
        [
            *((f"I. SS, order {p}.", partial(curves.plot_ss, order=p)) for p in (2, 7)),
            *((f"II. ESS, order {p}.", partial(curves.plot_ess, order=p)) for p in (3, 7)),
        ],
        [
            Check("departure from SS at p = 7", "small", ss, high=_STRAIGHT),
            Check(
                "departure from ESS at p = 7", "less than from SS", ess_error(results, 7), high=ss
            ),
        ],
    )


def _law(label: str, title: str, results: list[Multiscaling], *more: Check) -> Exhibit:
    panel = ("ρ′(p, 2), referred to β = 0.5.", normalised_scaling(results).plot)
    return _exhibit(label, title, [panel], [law_check(results), *more])


def _table_2(pooled: dict[tuple[str, str], Multiscaling]) -> Exhibit:
    published = {
        (name, direction): beta
        for name, betas in _TABLE_2.items()
        for direction, beta in zip(DIRECTIONS, betas, strict=True)
    }
    ours = {key: each.beta for key, each in pooled.items()}
    return _exhibit(
        "Table 2",
        "β of each ensemble and direction",
        [("Ours, with bootstrap intervals.", partial(_plot_table_2, pooled, published))],
        [
            Check.near("β of {}, {}".format(*key), beta, ours.get(key, math.nan), _POOLED_WITHIN)
            for key, beta in published.items()
        ],
    )


def _plot_table_2(
    pooled: dict[tuple[str, str], Multiscaling], published: dict[tuple[str, str], float], ax: Axes
) -> None:
    y = np.arange(len(pooled))
    ax.hlines(y, *np.array([each.beta_ci for each in pooled.values()]).T, color=COLOURS[0])
    ax.plot([each.beta for each in pooled.values()], y, "o", color=COLOURS[0], label="ours")
    if pooled.keys() <= published.keys():
        ax.plot([published[key] for key in pooled], y, "x", color=COLOURS[1], label="published")
        ax.legend(frameon=False, fontsize="small", ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    ax.set_yticks(y, [", ".join(key) for key in pooled])
    ax.set(xlabel="β", ylim=(len(y) - 0.5, -0.5))


def _single_images(elements: list[Multiscaling], selected: list[Multiscaling]) -> Exhibit:
    beta, d_inf, chi2 = np.array([(e.beta, e.d_inf, e.chi2) for e in elements]).T
    kept_beta, kept_d_inf = np.array([(e.beta, e.d_inf) for e in selected]).T
    samples, admissible = Samples(_ELEMENTS, len(elements)), (kept_d_inf >= 0) & (kept_d_inf <= 2)
    return _exhibit(
        "Fig. 4",
        "The log-Poisson law in single images",
        [
            (f"Ia. All {len(elements)} elements.", normalised_scaling(elements).plot),
            (f"Ib. The {len(selected)} that fit best.", normalised_scaling(selected).plot),
            ("IIa. Their β.", partial(plot_histogram, kept_beta, "β", 1)),
            (
                "IIb. Their D∞, from 0 to 2.",
                partial(plot_histogram, kept_d_inf[admissible], "D∞", 2),
            ),
        ],
        [
            samples.share(
                "share that the law fits", 0.938, np.mean((chi2 < GOOD_CHI2) & (beta < 1))
            ),
            samples.share("share with β ≥ 1", 0.015, np.mean(beta >= 1)),
            samples.share("share with D∞ < 0", 0.23, np.mean(d_inf < 0)),
            # A density that falls linearly from 0 to 1 has its median at 1 − √½.
            Check("median β", "0.29, if its density falls linearly", _median(beta), 0.19, 0.39),
            Check.near("median D∞", 1, _median(d_inf), 0.3),
        ],
        "An element is one image in one direction. The limit on χ² was itself set by the paper's "
        "share, so the first check is a weak one. The paper's share with D∞ < 0 is of the "
        "elements that fit; ours is of all.",
    )


def _median(values: np.ndarray) -> float:
    return math.nan if np.isnan(values).all() else float(np.nanmedian(values))
