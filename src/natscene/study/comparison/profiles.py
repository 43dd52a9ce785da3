"""What the stored spectra and moments of each group average to."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from natscene.study.result import Study

_POINTS_PER_OCTAVE = 16
_DRAWS = 1000
_FEW_UNITS = 10
_FEWEST_TO_BOOTSTRAP = 5
_EXAMPLES = 40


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
class _Gathered:
    rings: dict[int, np.ndarray] = field(default_factory=dict)
    sectors: dict[int, np.ndarray] = field(default_factory=dict)
    moments: dict[int, np.ndarray] = field(default_factory=dict)
    plane_sum: Any = 0.0
    plane_weight: Any = 0.0
    angle: Any = None
    axes: Any = None

    def add(self, position: int, details: Any, weight: float, shift: float) -> None:
        if details.sector_contrast is not None:
            self.angle, self.sectors[position] = details.sector_angle, details.sector_contrast
        if details.coarse_power_2d is not None:
            known = np.isfinite(details.coarse_power_2d)
            self.plane_sum += weight * np.where(
                known, details.coarse_power_2d + np.float64(shift), 0
            )
            self.plane_weight += weight * known
        if details.log_moments_by_direction is not None:
            self.moments[position] = details.log_moments_by_direction
            self.axes = details.scales, details.orders


@np.errstate(divide="ignore", invalid="ignore")
def group_profiles(study: "Study", members: Membership, *, rng: Any = 0) -> dict[str, Profile]:
    """Each group's profile, from one pass over the store. In a mean, a cluster counts once."""
    table, rng = members.table, as_generator(rng)
    unit, pixel = frequency_unit(table)
    is_relative = bool(table["rms_contrast"][table["alpha"].notna()].notna().all())
    level = (table["mean"] ** 2 if is_relative else 1) * pixel**2
    log_grid = _shared_log_frequencies(table[table["band_low"].notna()], pixel)
    # Beside a signed field, whose plane is over its variance, every plane must be.
    shift = -2 * np.log10(table["rms_contrast"].fillna(1)) * (not is_relative)
    columns = (members.groups, members.weights, pixel, level, shift)
    rows = dict(zip(table.index, zip(*columns, strict=True), strict=True))
    gathered: dict[str, _Gathered] = defaultdict(_Gathered)
    for position, details in enumerate(study.details()):
        if details is not None and position in rows:
            name, weight, size, scale, offset = rows[position]
            gathered[name].add(position, details, weight, offset)
            if details.power is not None:
                gathered[name].rings[position] = np.interp(
                    log_grid, np.log2(details.frequency * size), np.log10(details.power / scale)
                )
    return {
        name: Profile(
            _mean_curve(2**log_grid, gathered[name].rings, members.clusters, rng),
            _orientation(gathered[name], members.clusters, rng),
            _plane(gathered[name]),
            _pooled(gathered[name], members, study.settings["variable"], rng),
            unit,
            is_relative,
        )
        for name in members.names
    }


def _shared_log_frequencies(table: pd.DataFrame, pixel: pd.Series) -> np.ndarray:
    """From the second ring of the smallest image, clear of the window, to the nearest corner."""
    extent = np.minimum(table["height"] * table["dy"], table["width"] * table["dx"])
    low = np.log2((2.2 / extent * pixel).max())
    corner = np.hypot(0.5 / table["dy"], 0.5 / table["dx"]) - 0.5 / extent
    high = np.log2((corner * pixel).min())
    return np.linspace(low, high, round((high - low) * _POINTS_PER_OCTAVE) if high > low else 0)


def _orientation(
    gathered: _Gathered, clusters: pd.Series, rng: np.random.Generator
) -> MeanCurve | None:
    relative = {row: each / np.sqrt(np.mean(each**2)) for row, each in gathered.sectors.items()}
    return _mean_curve(gathered.angle, relative, clusters, rng)


def _plane(gathered: _Gathered) -> np.ndarray | None:
    return gathered.plane_sum / gathered.plane_weight if np.ndim(gathered.plane_sum) else None


def _mean_curve(
    x: np.ndarray, curves: dict[int, np.ndarray], clusters: pd.Series, rng: np.random.Generator
) -> MeanCurve | None:
    whole = {row: curve for row, curve in curves.items() if np.isfinite(curve).all()}
    if not whole or not len(x):
        return None
    stacked = pd.DataFrame(np.array(list(whole.values()), dtype=float), index=list(whole))
    units = stacked.groupby(clusters[stacked.index]).mean().to_numpy()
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
    rows = [row for row in gathered.moments if np.isfinite(gathered.moments[row]).any()]
    if not rows:
        return None
    stack = np.array([gathered.moments[row] for row in rows])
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
            resamples=resamples,
            rng=rng,
        )
    except InputError:  # No image has a second moment.
        return None
