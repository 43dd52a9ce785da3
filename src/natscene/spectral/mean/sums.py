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
from natscene.spectral.fits import Weighting, fit_power_law
from natscene.spectral.grid import Grid
from natscene.spectral.mean.moments import Moments
from natscene.spectral.mean.result import EXAMPLE_ANGLE, Average, MeanSpectrum
from natscene.spectral.mean.share import Row, Share, measure_share
from natscene.spectral.members import Layout, Roll
from natscene.spectral.ring_fit import MAX_BIAS, line_design
from natscene.spectral.rings import rings_of
from natscene.spectral.sector_sums import ALPHA, LOG, POWER, WHITENED, sector_parts
from natscene.spectral.sectors import sector_count
from natscene.spectral.windows import Window

_MOST_LEAKING = 0.05  # Were the α of this share off by 1, the mean would move by MAX_BIAS.
_EXAMPLES = 5


@dataclass
class SpectrumSums:
    """What `mean_spectrum` accumulates. ``SpectrumSums()`` is the empty set.

    Besides a few numbers for each ring and sector of each image, it holds only three planes.
    """

    roll: Roll = field(default_factory=Roll)
    _settings: tuple[Weighting, int] = ("octave", 0)
    _plane: Moments = field(default_factory=Moments)
    _rows: list[Row] = field(default_factory=list)
    _traces: list[np.ndarray] = field(default_factory=list)
    """The ring means of the first few images in one sector."""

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
    ) -> SpectrumSums:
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
        layout, row = share.member.layout, share.row
        self._settings = share.weighting, len(row.sectors)
        self._plane.add(share.plane, math.exp(row.log_unit) / layout.grid.cell_area)
        self._rows.append(row)
        if len(self._traces) < _EXAMPLES:
            sector = _example_sector(layout.grid, layout.band, self._settings[1])
            self._traces.append(sector.ring_means(share.plane))

    def merge(self, other: SpectrumSums) -> SpectrumSums:
        """Add the images of ``other``, which is left as it was, and return these sums."""
        if self._rows and other._rows and self._settings != other._settings:
            raise InputError("sums that differ in weighting or width cannot be merged")
        if not self.roll.merge(other.roll):
            return self
        self._settings = other._settings
        self._plane.merge(other._plane)
        self._rows += other._rows
        self._traces = (self._traces + other._traces)[:_EXAMPLES]
        return self

    def compute(self) -> MeanSpectrum:
        """The means and distributions of the images so far."""
        layout, count = self.roll.require_layout(), len(self._rows)
        plane, rows = self._plane.average(count), Row(*map(np.array, zip(*self._rows, strict=True)))
        plane.log_power[0, 0] = plane.log_power_sd[0, 0] = np.nan  # The mean was taken out.
        units = np.exp(rows.log_unit)[:, None] / layout.grid.cell_area
        rings, few = units * rows.rings, len(self._traces)
        sectors = units * rows.sectors[..., POWER] * (self._settings[1] / _band_area(layout))
        columns, oriented_contrast = _tables(rows, layout, self._settings[0])
        fitted = columns["alpha"][~np.isnan(columns["alpha"])]
        design = line_design(layout.grid, layout.band, self._settings[0])
        blurring = design.blurring(fitted.mean(), layout.window) if len(fitted) else 0.0
        flags = {
            "few_images": count == 1,
            "no_power": len(fitted) < count,
            "leakage": blurring > MAX_BIAS or rows.has_leaked.mean() > _MOST_LEAKING,
        }
        return MeanSpectrum(
            **self.roll.describe(flags),
            weighting=self._settings[0],
            width=180 / self._settings[1],
            names=tuple(self.roll.names),
            radial=_average(rings),
            angular=_average(sectors),
            oriented_alpha=rows.sectors[..., ALPHA].copy(),
            oriented_contrast=oriented_contrast,
            _columns=columns,
            _layout=layout,
            _half_plane=plane,
            _examples=np.stack([rings[:few, layout.band.rings], units[:few] * self._traces], 1),
        )


def _band_area(layout: Layout) -> int:
    """In cells of the whole plane."""
    return int(rings_of(layout.grid).counts[layout.band.rings].sum())


def _average(power: np.ndarray) -> Average:
    """Over the first axis."""
    logs = np.log10(np.where(power > 0, power, np.nan))
    sd = logs.std(axis=0, ddof=1) if len(logs) > 1 else logs[0] * np.nan
    return Average(power.mean(axis=0), logs.mean(axis=0), sd)


def _fits(rows: Row, layout: Layout, weighting: Weighting) -> tuple[np.ndarray, np.ndarray]:
    """Each image's α and error of fit."""
    if weighting == "coordinate":
        return rows.cell_fit[:, 0], rows.cell_fit[:, 1]
    band = layout.band.rings
    is_resolved = rows.recorded_rings[:, band] > rows.ring_floor[:, None]
    power = np.where(is_resolved, rows.rings[:, band], np.nan)
    law = fit_power_law(rings_of(layout.grid).frequency[band], power, weighting=weighting)
    return law.alpha, law.rmse


def _tables(
    rows: Row, layout: Layout, weighting: Weighting
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The table's columns, and the contrast by sector. Without a mean, there are no contrasts."""
    log_unit = rows.log_unit + (0 if layout.by_mean else math.nan)
    amplitude, power = np.exp(log_unit / 2), rows.sectors[..., POWER]
    whitened, log = (rows.sectors[..., column].sum(axis=1) for column in (WHITENED, LOG))
    mean_log = log / _band_area(layout) + log_unit - math.log(layout.grid.cell_area)
    alpha, rmse = _fits(rows, layout, weighting)
    columns = {
        "alpha": alpha,
        "fit_rmse": rmse,
        "rms_contrast": rows.rms_contrast,
        "band_contrast": amplitude * np.sqrt(power.sum(axis=1)),
        "whitened_contrast": amplitude * np.sqrt(whitened) / layout.grid.extent,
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
    parts, sector = sector_parts(grid, band, count), round(EXAMPLE_ANGLE * count / 180)
    run = slice(*parts.starts[sector : sector + 2])
    cell, ring = parts.places[:, run].copy()
    share_of_ring = parts.weights[0, run] / parts.rings[0, sector, ring]
    return _OneSector(band_cells(grid, band).index[cell], ring, share_of_ring)
