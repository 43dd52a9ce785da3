"""The sums behind the mean spectrum of a set: accumulate, merge, compute."""

import math
from dataclasses import dataclass, field

import numpy as np

from natscene.core.errors import InputError
from natscene.image import ImageLike, as_image
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.cells import band_cells
from natscene.spectral.density import Calibration
from natscene.spectral.estimate import measure_plane
from natscene.spectral.fits import Weighting
from natscene.spectral.grid import Grid
from natscene.spectral.mean.moments import Moments
from natscene.spectral.mean.result import EXAMPLE_ANGLE, Average, MeanSpectrum
from natscene.spectral.mean.share import Row, Share, measure_share
from natscene.spectral.members import Layout, Roll
from natscene.spectral.rings import rings_of
from natscene.spectral.sectors import sector_count, sector_shares
from natscene.spectral.windows import Window

_EXAMPLES = 5


@dataclass
class SpectrumSums:
    """What `mean_spectrum` accumulates. ``SpectrumSums()`` is the empty set.

    Besides a few numbers for each image and sector, it holds three planes, whatever the set's size.
    """

    roll: Roll = field(default_factory=Roll)
    _settings: tuple[Weighting, int] = ("octave", 0)
    _moments: list[Moments] = field(default_factory=list)
    """Of the plane and the rings."""
    _rows: list[Row] = field(default_factory=list)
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
        image, sums = as_image(image), cls()
        plane = measure_plane(
            image,
            band=band,
            cycles=cycles,
            window=window,
            weighting=weighting,
            calibration=calibration,
        )
        sums.add(name, measure_share(image, plane, sector_count(width)))
        return sums

    def add(self, name: str, share: Share) -> None:
        """Add one image, measured with the same options as the others."""
        if not self.roll.add(name, share.member):
            return
        if not self._rows:
            self._begin((share.weighting, share.row.sectors.shape[1]))
        layout, (plane, rings) = share.member.layout, self._moments
        unit = math.exp(share.member.log_unit) / layout.grid.cell_area
        plane.add(share.plane, unit)
        rings.add(share.rings, unit)
        self._rows.append(share.row)
        if len(self._examples) < _EXAMPLES:
            trace = _example_sector(layout.grid, layout.band, self._settings[1]).ring_means
            traces = share.rings[layout.band.rings], trace(share.plane)
            self._examples.append(unit * np.array(traces))

    def merge(self, other: "SpectrumSums") -> "SpectrumSums":
        """Add the images of ``other``, which is left as it was, and return these sums."""
        if self._rows and other._rows and self._settings != other._settings:
            raise InputError("sums that differ in weighting or width cannot be merged")
        if not self.roll.merge(other.roll):
            return self
        if not self._rows:
            self._begin(other._settings)
        for own, more in zip(self._moments, other._moments, strict=True):
            own.merge(more)
        self._rows += other._rows
        self._examples = (self._examples + other._examples)[:_EXAMPLES]
        return self

    def compute(self) -> MeanSpectrum:
        """The means and distributions of the images so far."""
        layout, count = self.roll.require_layout(), len(self._rows)
        plane, radial = (moments.average(count) for moments in self._moments)
        plane.log_power[0, 0] = plane.log_power_sd[0, 0] = np.nan  # The mean was taken out.
        rows = Row(*map(np.array, zip(*self._rows, strict=True)))
        columns, oriented_contrast = _tables(rows, layout)
        has_empty_rings = bool(np.isnan(columns["alpha"]).any())
        return MeanSpectrum(
            **self.roll.describe({"few_images": count == 1, "no_power": has_empty_rings}),
            weighting=self._settings[0],
            width=180 / self._settings[1],
            names=tuple(self.roll.names),
            radial=radial,
            angular=_angular(rows, layout),
            oriented_alpha=rows.sectors[:, 1],
            oriented_contrast=oriented_contrast,
            _columns=columns,
            _layout=layout,
            _half_plane=plane,
            _examples=np.array(self._examples),
        )

    def _begin(self, settings: tuple[Weighting, int]) -> None:
        grid, self._settings = self.roll.require_layout().grid, settings
        self._moments = [Moments(grid.plane_shape), Moments(rings_of(grid).counts.shape)]


def _band_area(layout: Layout) -> int:
    """In cells of the whole plane."""
    return int(rings_of(layout.grid).counts[layout.band.rings].sum())


def _angular(rows: Row, layout: Layout) -> Average:
    power = rows.sectors[:, 0]
    area = _band_area(layout) * layout.grid.cell_area / power.shape[1]
    means = power * (np.exp(rows.log_unit) / area)[:, None]
    logs = np.log10(np.where(means > 0, means, np.nan))
    sd = logs.std(axis=0, ddof=1) if len(logs) > 1 else logs[0] * np.nan
    return Average(means.mean(axis=0), logs.mean(axis=0), sd)


def _tables(rows: Row, layout: Layout) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The table's columns, and the contrast by sector. Without a mean, there are no contrasts."""
    log_unit = rows.log_unit + (0 if layout.by_mean else math.nan)
    amplitude, power = np.exp(log_unit / 2), rows.sectors[:, 0]
    mean_log = rows.log / _band_area(layout) + log_unit - math.log(layout.grid.cell_area)
    columns = {
        "alpha": rows.alpha,
        "fit_rmse": rows.rmse,
        "rms_contrast": rows.rms_contrast,
        "band_contrast": amplitude * np.sqrt(power.sum(axis=1)),
        "whitened_contrast": amplitude * np.sqrt(rows.whitened) / layout.grid.extent,
        "mean_log_power": mean_log / math.log(10),
    }
    return columns, amplitude[:, None] * np.sqrt(power.shape[1] * power)


@dataclass(frozen=True)
class _OneSector:
    index: np.ndarray
    ring: np.ndarray
    share_of_ring: np.ndarray

    def ring_means(self, plane: np.ndarray) -> np.ndarray:
        return np.bincount(self.ring, self.share_of_ring * plane.take(self.index))


@geometry_cache
def _example_sector(grid: Grid, band: Band, count: int) -> _OneSector:
    """The sector of Fig. 2.3A."""
    cells, shares = band_cells(grid, band), sector_shares(grid, band, count)
    inside = shares.sector == round(EXAMPLE_ANGLE * count / 180)
    cell = shares.cell[inside]
    ring, area = cells.ring[cell], shares.share[inside] * cells.weight[cell]
    return _OneSector(cells.index[cell], ring, area / np.bincount(ring, area)[ring])
