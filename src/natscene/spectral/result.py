"""`Spectrum`: the power spectrum of one image, and all that follows from it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from natscene.core.results import Result
from natscene.core.summary import Summary
from natscene.spectral.bands import Band
from natscene.spectral.cells import BandSums, band_cells, band_sums, band_values
from natscene.spectral.density import Density
from natscene.spectral.fits import PowerLaw, Weighting, fit_power_law
from natscene.spectral.rings import ring_means, rings_of
from natscene.spectral.windows import Window


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Result):
    unit: str
    encoding: str
    window: Window
    weighting: Weighting
    detrend: bool
    calibrated: bool
    _density: Density
    _band: Band
    _summary: Summary
    _image_flags: frozenset[str]

    _shown = ("alpha", "rms_contrast", "band", "unit", "flags")
    shape = property(lambda s: s._density.grid.shape)
    spacing = property(lambda s: s._density.grid.spacing)
    mean = property(lambda s: s._summary.mean)
    band = property(lambda s: (s._band.low, s._band.high))
    frequency = property(lambda s: rings_of(s._density.grid).frequency)
    ring_counts = property(lambda s: rings_of(s._density.grid).counts)
    in_band = property(
        lambda s: np.isin(rings_of(s._density.grid).index, range(s._band.first, s._band.last + 1))
    )
    _level = property(lambda s: s._density.scale**2 * math.prod(s.spacing))
    power = property(lambda s: s._rings * s._level)
    power_2d = property(lambda s: s._density.grid.unfold(s._density.plane.astype(float)) * s._level)
    alpha = property(lambda s: float(s._fit.alpha))
    fit_rmse = property(lambda s: float(s._fit.rmse))
    fitted_power = property(lambda s: s._fit.power(s.frequency))
    amplitude_slope = property(lambda s: -s.alpha / 2)
    flags = property(lambda s: s._image_flags | ({"signed"} if s._summary.low < 0 else set()))
    rms_contrast = property(lambda s: s._summary.sd / s.mean if s._summary.low >= 0 else math.nan)
    _contrast = property(
        lambda s: s._density.scale / s._density.mean if s._summary.low >= 0 else math.nan
    )
    band_contrast = property(
        lambda s: (
            s._contrast
            * math.sqrt(
                (s._rings * s.ring_counts)[s._band.rings].sum() / math.prod(s._density.grid.padded)
            )
        )
    )
    whitened_contrast = property(
        lambda s: (
            s._contrast
            * math.sqrt(s._sums.whitened / math.prod(s._density.grid.padded))
            / s._density.grid.extent
        )
    )

    @cached_property
    def _rings(self) -> np.ndarray:
        return ring_means(self._density.plane, self._density.grid)

    @cached_property
    def _sums(self) -> BandSums:
        cells = band_cells(self._density.grid, self._band)
        return band_sums(cells, *band_values(self._density.plane, cells, 0.0))

    @cached_property
    def _fit(self) -> PowerLaw:
        r = self._band.rings
        return fit_power_law(
            self.frequency[r], self.power[r], weighting=self.weighting, counts=self.ring_counts[r]
        )
