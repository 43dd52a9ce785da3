"""The sums behind the mean spectrum of a set: accumulate, merge, compute."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import kernel
from natscene.core.threads import strips
from natscene.image import Image, ImageLike, as_image
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells
from natscene.spectral.density import Calibration
from natscene.spectral.estimate import measure_plane
from natscene.spectral.fits import Weighting
from natscene.spectral.grid import Grid
from natscene.spectral.mean.result import EXAMPLE_ANGLE, Average, MeanSpectrum
from natscene.spectral.members import Member, Roll
from natscene.spectral.orientation import SectorSums
from natscene.spectral.rings import rings_of
from natscene.spectral.sectors import sector_count, sector_shares
from natscene.spectral.statistics import PlaneStatistics
from natscene.spectral.windows import Window

_EXAMPLES = 5
_STRIP_CELLS = 1 << 14
_COLUMNS = (
    *("alpha", "fit_rmse", "rms_contrast"),
    *("band_contrast", "whitened_contrast", "mean_log_power"),
)


@dataclass
class _Moments:
    """Sums of some values, of their logarithms and of the squares of those, as three rows.

    One image's values are kept as they are until a second comes, which saves sending three copies.
    """

    values: np.ndarray
    unit: float
    sums: np.ndarray | None = None

    def merge(self, other: "_Moments") -> None:
        if other.sums is None:
            other.add_to(self.totals())
        else:
            self.totals()[:] += other.sums

    def totals(self) -> np.ndarray:
        if self.sums is None:
            self.sums = np.zeros((3, *self.values.shape))
            self.add_to(self.sums)
        return self.sums

    def add_to(self, sums: np.ndarray) -> None:
        values, rows = self.values.ravel(), sums.reshape(3, -1)
        with np.errstate(divide="ignore"):
            for strip in strips(len(values), _STRIP_CELLS):
                _add_moments(values[strip], np.log(values[strip]), self.unit, strip.start, rows)

    def average(self, count: int) -> Average:
        averages = np.empty_like(self.totals())
        _average(self.totals().reshape(3, -1), count, averages.reshape(3, -1))
        return Average(*averages)

    def copy(self) -> "_Moments":
        return replace(self, sums=None if self.sums is None else self.sums.copy())


@dataclass
class SpectrumSums:
    """What `mean_spectrum` accumulates. ``SpectrumSums()`` is the empty set.

    Besides a few numbers for each image and sector, it holds three planes, whatever the set's size.
    """

    roll: Roll = field(default_factory=Roll)
    _settings: tuple[Weighting, float] = ("octave", 0.0)
    _moments: list[_Moments] = field(default_factory=list)
    """Of the plane, the rings and the sectors."""
    _rows: list[np.ndarray] = field(default_factory=list)
    _examples: list[np.ndarray] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        image: ImageLike,
        *,
        name: str = "image",
        band: tuple[float, float] | None = None,
        cycles: tuple[float, float] | None = None,
        window: Window = "hann",
        weighting: Weighting = "octave",
        calibration: Calibration | None = None,
        width: float = 3,
    ) -> "SpectrumSums":
        """The sums of one image; the options are those of `spectrum` and `Spectrum.oriented`."""
        image = as_image(image)
        plane = measure_plane(
            image,
            band=band,
            cycles=cycles,
            window=window,
            weighting=weighting,
            calibration=calibration,
        )
        member, count = Member.of(image, plane), sector_count(width)
        sectors, rings = plane.in_sectors(count), plane.rings.power
        unit = math.exp(member.log_unit) / plane.grid.cell_area
        angular = sectors.power * (count / rings_of(plane.grid).counts[plane.band.rings].sum())
        trace = _example_sector(plane.grid, plane.band, count).ring_means(plane.cell_values[0])
        return cls(
            Roll.of(name, member),
            (weighting, 180 / count),
            [_Moments(part, unit) for part in (plane.density.plane, rings, angular)],
            [_row(image, member, plane, sectors)],
            [unit * np.array([rings[plane.band.rings], trace])],
        )

    def merge(self, other: "SpectrumSums") -> "SpectrumSums":
        """Add the images of ``other``, which is left as it was, and return these sums."""
        if self._rows and other._rows and self._settings != other._settings:
            raise InputError("sums that differ in weighting or width cannot be merged")
        if not self.roll.merge(other.roll):
            return self
        if not self._rows:
            self._settings = other._settings
            self._moments = [moments.copy() for moments in other._moments]
        else:
            for own, more in zip(self._moments, other._moments, strict=True):
                own.merge(more)
        self._rows += other._rows
        self._examples = (self._examples + other._examples)[:_EXAMPLES]
        return self

    def compute(self) -> MeanSpectrum:
        """The means and distributions of the images so far."""
        layout, count = self.roll.require_layout(), len(self._rows)
        plane, radial, angular = (moments.average(count) for moments in self._moments)
        plane.log_power[0, 0] = plane.log_power_sd[0, 0] = np.nan  # The mean was taken out.
        numbers, sectors = np.hsplit(np.array(self._rows), [len(_COLUMNS)])
        oriented_alpha, oriented_contrast = np.hsplit(sectors, 2)
        has_empty_rings = np.isnan(numbers[:, _COLUMNS.index("alpha")]).any()
        return MeanSpectrum(
            **self.roll.describe({"few_images": count == 1, "no_power": has_empty_rings}),
            weighting=self._settings[0],
            width=self._settings[1],
            names=tuple(self.roll.names),
            radial=radial,
            angular=angular,
            oriented_alpha=oriented_alpha,
            oriented_contrast=oriented_contrast,
            _columns=dict(zip(_COLUMNS, numbers.T, strict=True)),
            _layout=layout,
            _half_plane=plane,
            _examples=np.array(self._examples),
        )


def _row(image: Image, member: Member, plane: PlaneStatistics, sectors: SectorSums) -> np.ndarray:
    """`_COLUMNS`, then α and contrast by sector. Without a mean, there are no contrasts."""
    log_unit = member.log_unit if member.layout.by_mean else math.nan
    amplitude = math.exp(log_unit / 2)
    numbers = (
        plane.alpha,
        plane.law.rmse,
        image.summary.sd / image.summary.mean if member.layout.by_mean else math.nan,
        amplitude * math.sqrt(sectors.power.sum()),
        amplitude * math.sqrt(sectors.whitened.sum()) / plane.grid.extent,
        (plane.mean_log + log_unit - math.log(plane.grid.cell_area)) / math.log(10),
    )
    contrasts = amplitude * np.sqrt(len(sectors.power) * sectors.power)
    return np.concatenate([numbers, sectors.alpha, contrasts])


@dataclass(frozen=True)
class _OneSector:
    cell: np.ndarray
    ring: np.ndarray
    share_of_ring: np.ndarray

    def ring_means(self, power: np.ndarray) -> np.ndarray:
        return np.bincount(self.ring, self.share_of_ring * power[self.cell])


@geometry_cache
def _example_sector(grid: Grid, band: Band, count: int) -> _OneSector:
    """The sector of Fig. 2.3A."""
    cells, shares = band_cells(grid, band), sector_shares(grid, band, count)
    inside = shares.sector == round(EXAMPLE_ANGLE * count / 180)
    cell = shares.cell[inside]
    ring, area = cells.ring[cell], shares.share[inside] * cells.weight[cell]
    return _OneSector(cell, ring, area / np.bincount(ring, area)[ring])


@kernel
def _add_moments(
    values: np.ndarray, logs: np.ndarray, unit: float, start: int, sums: np.ndarray
) -> None:
    log_unit = math.log(unit)
    plain, first, second = sums[0, start:], sums[1, start:], sums[2, start:]
    for at in range(len(values)):
        log = logs[at] + log_unit if values[at] > 0 else np.nan
        plain[at] += values[at] * unit
        first[at] += log
        second[at] += log * log


@kernel
def _average(sums: np.ndarray, count: int, out: np.ndarray) -> None:
    """The rows of an `Average`."""
    share, unbiased = 1 / count, count / (count - 1) if count > 1 else math.nan
    for at in range(sums.shape[1]):
        log_mean = sums[1, at] * share
        variance = np.maximum(sums[2, at] * share - log_mean * log_mean, 0.0) * unbiased
        out[0, at], out[1, at] = sums[0, at] * share, log_mean / math.log(10)
        out[2, at] = math.sqrt(variance) / math.log(10)
