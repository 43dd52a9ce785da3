"""What the stored spectra and moments of each group average to."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from natscene.core.errors import InputError
from natscene.core.randomness import as_generator
from natscene.multiscale.pooling import pool_log_moments
from natscene.multiscale.result import Multiscaling
from natscene.study.comparison.membership import Membership
from natscene.study.comparison.resampling import batches
from natscene.study.comparison.shared_band import frequency_unit
from natscene.study.result import Study, stacked_details
from natscene.study.store.records import MOMENT_DETAILS

_POINTS_PER_OCTAVE = 16
_DRAWS = 1000
_FEW_UNITS = 10
_FEWEST_TO_BOOTSTRAP = 5
_EXAMPLES = 40
_DETAILS = (
    *("frequency", "power", "sector_angle", "sector_contrast", "coarse_power_2d"),
    *MOMENT_DETAILS,
)


@dataclass(frozen=True)
class MeanCurve:
    """A mean over clusters, and a band that holds the whole true curve with 95% confidence."""

    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    examples: np.ndarray
    """A few of the clusters' own curves, evenly spaced through the group."""


@dataclass(frozen=True)
class Profile:
    """One group's means. Each is None if no image of the group has that analysis."""

    spectrum: MeanCurve | None
    """log10 of ring power against cycles per ``unit``; of ``P/μ²`` if ``is_relative``."""
    orientation: MeanCurve | None
    """Whitened contrast against sector angle, relative to each image's own."""
    plane: np.ndarray | None
    """The mean of ``Spectrum.coarse_power_2d``."""
    pooled: Multiscaling | None
    unit: str
    is_relative: bool


@dataclass
class _Stack:
    """An array for each of some rows of the table."""

    rows: list[np.ndarray] = field(default_factory=list)
    arrays: list[np.ndarray] = field(default_factory=list)

    def add(self, rows: np.ndarray, arrays: np.ndarray) -> None:
        self.rows.append(rows)
        self.arrays.append(arrays)

    def whole(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows in the table's order, and their arrays."""
        rows = np.concatenate(self.rows or [np.empty(0, int)])
        order = rows.argsort()
        return rows[order], np.concatenate(self.arrays or [np.empty((0, 0))])[order]


@dataclass
class _Gathered:
    log_grid: np.ndarray
    rings: _Stack = field(default_factory=_Stack)
    sectors: _Stack = field(default_factory=_Stack)
    moments: _Stack = field(default_factory=_Stack)
    plane_sum: Any = 0.0
    plane_weight: Any = 0.0
    angle: Any = None
    axes: Any = None

    def add(self, rows: np.ndarray, stack: Any, chosen: np.ndarray, facts: np.ndarray) -> None:
        """The ``chosen`` part of a stack. Each row has a weight, pixel, level and shift."""
        rows = rows[chosen]
        weight, pixel, level, shift = facts[:, rows]
        if stack.power is not None:
            x = np.log2(stack.frequency[chosen] * pixel[:, None])
            y = np.log10(stack.power[chosen] / level[:, None])
            on_grid = map(partial(np.interp, self.log_grid), x, y, strict=True)
            self.rings.add(rows, np.array([*on_grid]))
        if stack.sector_contrast is not None:
            self.angle, contrast = stack.sector_angle[0], stack.sector_contrast[chosen]
            self.sectors.add(rows, contrast / np.sqrt(np.mean(contrast**2, 1, keepdims=True)))
        if stack.coarse_power_2d is not None:
            planes = stack.coarse_power_2d[chosen]
            known = np.isfinite(planes)
            planes[~known] = 0
            total = partial(np.einsum, "r,ryx->yx")
            self.plane_sum += total(weight, planes)
            self.plane_sum += total(weight * shift, known) if shift.any() else 0
            self.plane_weight += total(weight, known)
        if stack.log_moments_by_direction is not None:
            self.moments.add(rows, stack.log_moments_by_direction[chosen])
            self.axes = stack.scales[0], stack.orders[0]


@np.errstate(divide="ignore", invalid="ignore")
def group_profiles(study: Study, members: Membership, *, rng: Any = 0) -> dict[str, Profile]:
    """Each group's profile, from one pass over the store. In a mean, a cluster counts once."""
    table, rng = members.table, as_generator(rng)
    unit, pixel = frequency_unit(table)
    is_relative = bool(table["rms_contrast"][table["alpha"].notna()].notna().all())
    level = (table["mean"] ** 2 if is_relative else 1) * pixel**2
    log_grid = _shared_log_frequencies(table[table["band_low"].notna()], pixel)
    # Beside a signed field, whose plane is over its variance, every plane must be.
    shift = -2 * np.log10(table["rms_contrast"].fillna(1)) * (not is_relative)
    facts, groups = np.empty((4, study.images)), np.full(study.images, None)
    facts[:, table.index] = members.weights, pixel, level, shift
    groups[table.index] = members.groups
    gathered = {name: _Gathered(log_grid) for name in members.names}
    for rows, stack in stacked_details(study, *_DETAILS):
        for name in set(groups[rows]) - {None}:
            gathered[name].add(rows, stack, groups[rows] == name, facts)
    return {
        name: Profile(
            _mean_curve(2**log_grid, each.rings, members.clusters, rng),
            _mean_curve(each.angle, each.sectors, members.clusters, rng),
            each.plane_sum / each.plane_weight if np.ndim(each.plane_sum) else None,
            _pooled(each, members, study.settings["variable"], rng),
            unit,
            is_relative,
        )
        for name, each in gathered.items()
    }


def _shared_log_frequencies(table: pd.DataFrame, pixel: pd.Series) -> np.ndarray:
    """From the second ring of the smallest image, clear of the window, to the nearest corner."""
    extent = np.minimum(table["height"] * table["dy"], table["width"] * table["dx"])
    low = np.log2((2.2 / extent * pixel).max())
    corner = np.hypot(0.5 / table["dy"], 0.5 / table["dx"]) - 0.5 / extent
    high = np.log2((corner * pixel).min())
    return np.linspace(low, high, round((high - low) * _POINTS_PER_OCTAVE) if high > low else 0)


def _mean_curve(
    x: np.ndarray, stack: _Stack, clusters: pd.Series, rng: np.random.Generator
) -> MeanCurve | None:
    rows, curves = stack.whole()
    whole = np.isfinite(curves).all(1)
    if not whole.any() or not len(x):
        return None
    units = pd.DataFrame(curves[whole]).groupby(clusters[rows[whole]].to_numpy()).mean().to_numpy()
    mean = units.mean(0)
    reach = simultaneous_reach(units - mean, rng)
    return MeanCurve(
        x, mean, mean - reach, mean + reach, units[:: -(-len(units) // _EXAMPLES)].copy()
    )


def simultaneous_reach(residuals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half the width of a 95% band for the mean of curves, from ``residuals[curve, point]``.

    It is the 95th percentile of the largest |t| under random signs; with too few curves for
    that, Bonferroni's bound.
    """
    count, points = residuals.shape
    squares = (residuals**2).sum(0)
    error = np.sqrt(squares / (count * (count - 1)))
    if count < _FEW_UNITS:
        return stdtrit(count - 1, 1 - 0.025 / points) * error
    largest = []
    for draws in batches(_DRAWS, count):
        totals = (rng.choice([-1.0, 1.0], (draws, count)) @ residuals) ** 2
        largest.append(np.nan_to_num(totals * (count - 1) / (count * squares - totals)).max(1))
    return np.sqrt(np.quantile(np.concatenate(largest), 0.95)) * error


def _pooled(
    gathered: _Gathered, members: Membership, variable: str, rng: np.random.Generator
) -> Multiscaling | None:
    rows, stack = gathered.moments.whole()
    usable = np.isfinite(stack).any(tuple(range(1, stack.ndim)))
    if not usable.any():
        return None
    rows, stack = rows[usable], stack[usable]
    flags = [words.split() for words in members.table["flags"][rows]]
    clusters = members.clusters[rows].to_numpy()
    resamples = _DRAWS if len(set(clusters)) >= _FEWEST_TO_BOOTSTRAP else 0
    try:
        return pool_log_moments(
            stack,
            *gathered.axes,
            variable=variable,
            flags=flags,
            clusters=clusters,
            clusters_alike=True,
            resamples=resamples,
            rng=rng,
        )
    except InputError:  # No image has a second moment.
        return None
