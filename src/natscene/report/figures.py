"""The figures of a study's report."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from natscene.core.plotting import COLOURS, shortened
from natscene.report.drawing import Picture
from natscene.study.comparison.findings import LEVEL, name_of
from natscene.study.comparison.plots import (
    FEWEST_SHADED,
    add_legend,
    plot_orientations,
    plot_spectra,
)
from natscene.study.comparison.profiles import Profile
from natscene.study.comparison.result import Comparison

_MOST_POINTS = 3000


def comparison_pictures(comparison: Comparison) -> list[Picture]:
    """The effects, and then the strongest correlations or the differences of mean planes."""
    caption = "Each statistic with its 95% interval; filled where the corrected p is under 0.05."
    pictures = [Picture.of("effects", caption, comparison.plot)]
    if comparison.is_correlation:
        ranked = comparison.table.sort_values(["p_value", "p_uncorrected"])
        shown = ranked["statistic"][: np.clip((ranked["p_value"] < LEVEL).sum(), 2, 5)]
        return pictures + [
            Picture.of(
                f"scatter-{index}",
                f"Each image's {name_of(name)} against its “{comparison.by}”.",
                partial(_scatter, comparison, name),
            )
            for index, name in enumerate(shown, 1)
        ]
    names = [name for name, each in comparison.profiles.items() if each.plane is not None]
    return pictures + [
        Picture.of(
            f"spectrum-difference-{index}",
            f"Mean 2-D spectrum of “{name}” less that of “{names[0]}”. Red is more power. "
            "This is no test: chance also makes patterns.",
            partial(comparison.plot_spectrum_difference, a=names[0], b=name),
        )
        for index, name in enumerate(names[1:], 1)
    ]


def overview_pictures(
    profiles: Mapping[str, Profile], values: pd.DataFrame, groups: pd.Series
) -> list[Picture]:
    """Spectra, orientation, and the histograms of α and β."""
    curves = [curve for p in profiles.values() if (curve := p.spectrum or p.orientation)]
    most = max((len(curve.examples) for curve in curves), default=0)
    band = "Shading is a 95% band for the whole curve." * (most >= FEWEST_SHADED)
    band += " Grey lines are single files." * (len(profiles) == 1 and most > 1)
    pictures = []
    if any(profile.spectrum for profile in profiles.values()):
        caption = f"Mean power spectrum. {band}"
        pictures.append(Picture.of("spectra", caption, partial(plot_spectra, profiles)))
    if any(profile.orientation for profile in profiles.values()):
        caption = f"Contrast by orientation, where 1 is isotropic. {band}"
        pictures.append(Picture.of("orientation", caption, partial(plot_orientations, profiles)))
    captions = {
        "alpha": "The spectral exponent α: larger is smoother, and natural scenes lie near 2.",
        "beta": "The log-Poisson β: near 0 a few sharp edges dominate, and near 1 none do.",
    }
    return pictures + [
        Picture.of(name, caption, partial(_histogram, values[name], groups, list(profiles)))
        for name, caption in captions.items()
        if values[name].notna().any()
    ]


def scaling_pictures(profile: Profile, suffix: str) -> list[Picture]:
    """SS, ESS and the fit of ρ(p, 2), for the pooled moments of one group."""
    if profile.pooled is None:
        return []
    plots = {
        "ss": ("Self-similarity (SS): moments against scale.", profile.pooled.plot_ss),
        "ess": ("Extended self-similarity (ESS): against the second.", profile.pooled.plot_ess),
        "rho": ("The exponents ρ(p, 2) and the log-Poisson law.", profile.pooled.plot),
    }
    return [Picture.of(name + suffix, caption, plot) for name, (caption, plot) in plots.items()]


def _histogram(values: pd.Series, groups: pd.Series, names: list[str], ax: Axes) -> None:
    values = values.dropna()
    edges = np.histogram_bin_edges(values.round(9), int(np.clip(2 * len(values) ** 0.4, 5, 50)))
    handles = []
    for name, colour in zip(names, cycle(COLOURS)):
        counts, _ = np.histogram(values[groups == name].round(9), edges)
        ax.stairs(counts, edges, color=colour, fill=True, alpha=0.25)
        handles.append(ax.stairs(counts, edges, color=colour, linewidth=1.4))
    ax.set(xlabel=name_of(str(values.name)), ylabel="images")
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    if len(names) > 1:
        add_legend(ax, handles, names)


def _scatter(comparison: Comparison, statistic: str, ax: Axes) -> None:
    x, y = comparison.members.table[comparison.by], comparison.values[statistic]
    many = len(x) > _MOST_POINTS
    ax.scatter(x, y, s=3 if many else 14, color=COLOURS[0], alpha=0.6, lw=0, rasterized=many)
    ax.set(xlabel=shortened(comparison.by), ylabel=shortened(name_of(statistic), 36))
