"""A study's findings and its methods, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from natscene.core.text import counted, listed
from natscene.report.html import number
from natscene.study.comparison.findings import name_of
from natscene.study.comparison.profiles import Profile
from natscene.study.comparison.result import Comparison

REFERENCES = (
    "van der Schaaf, A. & van Hateren, J. H. (1996). Modelling the power spectra of natural "
    "images: statistics and information. Vision Research 36, 2759–2770.",
    "Turiel, A., Mato, G., Parga, N. & Nadal, J.-P. (1998). The self-similarity properties of "
    "natural images resemble those of turbulent flows. Physical Review Letters 80, 1098–1101.",
    "Nevado, Á., Turiel, A. & Parga, N. (2000). Scene dependence of the non-gaussian scaling "
    "properties of natural images. Network 11, 131–152.",
)

_WINDOWS = {
    "hann": "a Hann window",
    "kaiser": "a Kaiser window (shape parameter 2π)",
    None: "no window",
}
_WEIGHTINGS = {
    "octave": "ring means, each octave counting alike",
    "ring": "ring means, unweighted",
    "coordinate": "every frequency coordinate",
}
_VARIABLES = {
    "both": "the horizontal and vertical edge variance",
    "horizontal": "the horizontal edge variance",
    "vertical": "the vertical edge variance",
    "gradient": "the mean modulus of the gradient in square boxes",
    "values": "the mean value in square boxes",
}


def overview(table: pd.DataFrame, profiles: Mapping[str, Profile]) -> list[str]:
    """What the analysed images are like."""
    lines = []
    if table["alpha"].notna().any():
        lines.append(
            f"Power falls with spatial frequency as 1/f^α, where α is {_typical(table['alpha'])}. "
            "Natural scenes lie near 2; larger is smoother."
        )
    if table["rms_contrast"].notna().any():
        lines.append(f"The r.m.s. contrast (SD over mean) is {_typical(table['rms_contrast'])}.")
    passed = int(table["log_poisson"].sum())
    noise = int(table["flags"].str.contains(r"\bgaussian\b").sum())
    if fitted := int(table["beta"].count()):
        lines.append(
            f"The log-Poisson law holds in {passed:,} of {counted(fitted, 'fitted image')}"
            + (f"; {noise:,} cannot be told from Gaussian noise." if noise else ".")
        )
    for name, profile in profiles.items():
        if profile.pooled is not None and profile.pooled.beta == profile.pooled.beta:
            lines.append(_pooled(f" in “{name}”" if len(profiles) > 1 else "", profile.pooled))
    return lines


def _typical(values: pd.Series) -> str:
    if values.count() == 1:
        return number(values.median())
    low, median, high = map(number, values.quantile([0.25, 0.5, 0.75]))
    return f"{median} in the median image (middle half {low} to {high})"


def _pooled(where: str, pooled: Any) -> str:
    low, high = pooled.beta_ci
    interval = f" (95% interval {low:.2f} to {high:.2f})" if low == low else ""
    if not pooled.log_poisson:
        return f"Pooled{where}, β = {pooled.beta:.2f}{interval}, but the law is not accepted there."
    return (
        f"Pooled{where}, β = {pooled.beta:.2f}{interval}, and the sharpest edges have dimension "
        f"D∞ = {pooled.d_inf:.2f}."
    )


def methods(
    table: pd.DataFrame,
    settings: Mapping[str, Any],
    versions: Mapping[str, str],
    comparison: Comparison | None,
) -> str:
    """A paragraph for a paper, true to the study's settings."""
    releases = " and ".join(dict.fromkeys([settings["natscene"], versions["natscene"]]))
    return " ".join(
        [
            f"We analysed {counted(len(table), 'image')} with natscene {releases}.",
            *_preparation(table, settings),
            *([_spectra(table, settings)] if table["alpha"].notna().any() else []),
            *([_moments(settings)] if table["beta"].notna().any() else []),
            *(_tests(comparison) if comparison else []),
        ]
    )


def _moments(settings: Mapping[str, Any]) -> str:
    return (
        f"Moments of {_VARIABLES[settings['variable']]}, of orders {_span(settings['orders'])} "
        f"at scales of {_span(settings['scales'])} pixels, gave the extended self-similarity "
        "exponents ρ(p, 2), to which the log-Poisson law was fitted by least squares for β; "
        "D∞ = 2 + τ₂/(1 − β)² (Turiel et al., 1998; Nevado et al., 2000). Sets were pooled by "
        "averaging log moments, and any interval of a pooled value is from a bootstrap."
    )


def _preparation(table: pd.DataFrame, settings: Mapping[str, Any]) -> list[str]:
    subject = "luminance, or the values of a single-channel image,"
    if settings["channel"] is not None:
        subject = f"the channel {settings['channel']}"
    elif settings["dataset"] is not None:
        subject = f"the variable “{settings['dataset']}”"
    assumed = (
        table["flags"].str.contains("assumed_encoding").map({True: " by assumption", False: ""})
    )
    kinds = (table["encoding"].replace({"srgb": "sRGB", "icc": "ICC"}) + assumed).value_counts()
    each = (f"{count:,} {name}" for name, count in kinds.items())
    lines = [f"Statistics were taken on {subject} in linear units (encodings: {listed(each)})."]
    if settings["pixels_per_degree"]:
        lines.append(f"One degree was taken as {settings['pixels_per_degree']:g} pixels.")
    if settings["every"] > 1:
        lines.append(f"One frame in {settings['every']} of each stack or video was used.")
    if settings["crop"]:
        lines.append(f"Images were centre-cropped to {_size(settings['crop'], 'a side of')}.")
    if settings["resize"]:
        size = _size(settings["resize"], "a shorter side of")
        lines.append(f"Images were shrunk by area means to {size}.")
    if gaps := int((table["valid_fraction"] < 1).sum()):
        lines.append(
            f"In {counted(gaps, 'image')} with missing pixels, spectra were corrected for the gaps "
            "and moments used only complete windows."
        )
    return lines


def _spectra(table: pd.DataFrame, settings: Mapping[str, Any]) -> str:
    bands = table[["band_low", "band_high", "unit"]].dropna().drop_duplicates()
    if settings["cycles"]:
        band = "from {:g} to {:g} cycles per shorter side".format(*settings["cycles"])
    elif len(bands) == 1:
        band = "from {:.4g} to {:.4g} cycles per {}".format(*bands.iloc[0])
    elif settings["band"]:
        low, high = settings["band"]
        band = f"from {low:g} to {high:g} cycles per {' or '.join(bands['unit'].unique())}"
    else:
        band = (
            "from 8 cycles per shorter side (fewer under 128 pixels) to half the Nyquist frequency"
        )
    steps = ", after removing a plane" * bool(settings["detrend"])
    steps += ", and divided by a calibration" * bool(settings["calibration"])
    return (
        "Power spectra (van der Schaaf & van Hateren, 1996) were computed with "
        f"{_WINDOWS[settings['window']]}{steps}. "
        "The exponent α of power ∝ 1/f^α was fitted in log–log coordinates to "
        f"{_WEIGHTINGS[settings['weighting']]}, {band}."
    )


def _tests(comparison: Comparison) -> list[str]:
    table = comparison.table[comparison.table["p_value"].notna()]
    if table.empty:
        return []
    unit = "file" if comparison.cluster is None else f"value of “{comparison.cluster}”"
    statistics = listed(map(name_of, table["statistic"].unique()), most=40)
    scope = f"{counted(len(comparison.values), 'image')}, with each {unit} as one unit"
    if table["statistic"].isin(["alpha", "amplitude_slope"]).any():
        low, high = comparison.band
        scope += f" and α over {low:.4g} to {high:.4g} cycles per {comparison.unit}"
    corrected = "corrected over statistics by the step-down maximum method of Westfall and Young"
    if comparison.is_correlation:
        return [
            f"Statistics ({statistics}) were correlated with “{comparison.by}” in {scope}.",
            "Spearman correlations have jackknife intervals, and p-values from "
            f"{comparison.resamples:,} sign flips, {corrected}.",
        ]
    margins = table.groupby("statistic", sort=False)["margin"].agg(["min", "max"])
    each = (
        f"{name_of(name)} {'up to ' * (least < most)}{most:.2g}"
        for name, least, most in margins.itertuples()
    )
    return [
        f"The means of {len(comparison.groups)} groups were compared ({statistics}) in {scope}.",
        *["A unit with images in two groups was treated as a pair."]
        * comparison.members.is_crossed,
        "Differences have Welch intervals, Hedges’ g, and p-values from "
        f"{comparison.resamples:,} permutations, {corrected}"
        + (" and over pairs of groups by Bonferroni’s." if len(comparison.groups) > 2 else "."),
        f"Equivalence was judged by two one-sided tests, with these margins: "
        f"{listed(each, most=40)}.",
    ]


def _span(values: Sequence[float]) -> str:
    first, last = values[0], values[-1]
    if len(values) > 2 and list(values) == [first + step for step in range(len(values))]:
        return f"{first:g} to {last:g}"
    return ", ".join(f"{value:g}" for value in values)


def _size(size: int | Sequence[int], side: str) -> str:
    return f"{side} {size} pixels" if isinstance(size, int) else f"{size[0]} x {size[1]} pixels"
