"""Whether the band reaches a floor of white noise, from rounding or from the sensor."""

import numpy as np

from natscene.spectral.fits import fit_line
from natscene.spectral.ring_fit import RingFit
from natscene.spectral.rings import rings_of
from natscene.spectral.uncertainty import cell_variance

_BINS_PER_OCTAVE = 3
_FITTED_RANGE = 30.0  # Power this many times the faintest says nothing about a floor.
_MIN_FALL = 3.0  # A spectrum that falls by less is white itself, and has no floor under it.
_MIN_BINS = 5
_MIN_CHI2_GAIN = 9.0
_MODEL_ERROR = 0.03  # No real spectrum follows a law more closely, however many cells it has.
_SHARES = 1 - np.geomspace(1, 0.005, 24)


def reaches_noise_floor(rings: RingFit, rounding: float) -> bool:
    """Whether rounding of that density, or a plateau in the outer rings, bends the slope."""
    geometry, outer = rings_of(rings.grid), slice(rings.band.first - 1, None)
    counts = (geometry.counts / rings.variance_factor)[outer]
    frequency, power, counts = _bin_rings(
        geometry.frequency[outer], rings.recorded_power[outer], counts
    )
    if not rings.may_be_spoilt_by(max(rounding, power.min())):  # A plateau lies below every bin.
        return False
    if rings.is_spoilt_by(rounding):
        return True
    noise = _plateau(frequency, power, counts, cell_variance(rings.grid, rings.window))
    return noise > 0 and rings.is_spoilt_by(noise)


def _plateau(
    frequency: np.ndarray, power: np.ndarray, counts: np.ndarray, cell_variance: float
) -> float:
    """``N`` in the fit of ``A·f^−a + N`` to the outer bins, or 0 if a bare law does as well.

    The relative variance of a mean of ``n`` cells is ``cell_variance / n``.
    """
    faintest = power.min()
    if len(power) < _MIN_BINS or power[0] < _MIN_FALL * faintest or not faintest > 0:
        return 0.0
    strong = np.flatnonzero(power[: 1 - _MIN_BINS] > _FITTED_RANGE * faintest)
    outer = slice(strong[-1] if len(strong) else 0, None)
    x, power = np.log10(frequency[outer]), power[outer]
    precision = 1 / (cell_variance / counts[outer] + _MODEL_ERROR**2)
    floors = faintest * _SHARES[:, None]
    # Taking the floor away magnifies a bin's relative error, so it weighs less.
    weights = precision * (1 - floors / power) ** 2
    law = fit_line(x, np.log10(power - floors), weights / weights.sum(axis=1, keepdims=True))
    model = 10 ** (law.intercept[:, None] - law.alpha[:, None] * x) + floors
    chi2 = (precision * np.log(power / model) ** 2).sum(axis=1)
    best = np.argmin(chi2)
    is_real = chi2[0] - chi2[best] > _MIN_CHI2_GAIN and chi2[best] < chi2[0] / 2
    return float(floors[best, 0]) if is_real else 0.0


def _bin_rings(
    frequency: np.ndarray, power: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bins = (np.log2(frequency[-1] / frequency) * _BINS_PER_OCTAVE).astype(np.intp)
    sums = np.array([np.bincount(bins, counts * values) for values in (frequency, power, 1)])
    frequency_sums, power_sums, cells = sums[:, sums[2] > 0][:, ::-1]
    return frequency_sums / cells, power_sums / cells, cells
