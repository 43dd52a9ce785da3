"""Whether the band reaches a floor of white noise, from rounding or from the sensor."""

import math

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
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
_LOG_FREQUENCY, _POWER, _PRECISION = range(3)


def reaches_noise_floor(rings: RingFit, rounding: float) -> bool:
    """Whether rounding of that density, or a plateau in the outer rings, bends the slope."""
    outer = slice(rings.band.first - 1, None)
    frequency, counts = rings_of(rings.grid).frequency[outer], rings.effective_counts[outer]
    bins, variance = np.empty((len(counts), 3)), cell_variance(rings.grid, rings.window)
    used, faintest = _bin_rings(frequency, rings.recorded_power[outer], counts, variance, bins)
    if not rings.may_be_spoilt_by(max(rounding, faintest)):  # A plateau lies below every bin.
        return False
    if rings.is_spoilt_by(rounding):
        return True
    noise = _plateau(bins[:used], faintest)
    return noise > 0 and rings.is_spoilt_by(noise)


@bare_kernel
def _bin_rings(
    frequency: np.ndarray, power: np.ndarray, counts: np.ndarray, variance: float, bins: np.ndarray
) -> tuple[int, float]:
    """Pool the rings in parts of an octave, counted down from the last: how many, and the least.

    The relative variance of a mean of ``n`` cells is ``variance / n``.
    """
    used, faintest, ring = 0, np.inf, 0
    while ring < len(counts):
        part, cells, frequencies, powers = _part_of(frequency, ring), 0.0, 0.0, 0.0
        while ring < len(counts) and _part_of(frequency, ring) == part:
            cells += counts[ring]
            frequencies += counts[ring] * frequency[ring]
            powers += counts[ring] * power[ring]
            ring += 1
        if cells > 0:
            bins[used, _LOG_FREQUENCY] = math.log(frequencies / cells)
            bins[used, _POWER] = powers / cells
            bins[used, _PRECISION] = 1 / (variance / cells + _MODEL_ERROR**2)
            used, faintest = used + 1, min(faintest, powers / cells)
    return used, faintest


@inlined
def _part_of(frequency: np.ndarray, ring: int) -> int:
    return int(math.log2(frequency[-1] / frequency[ring]) * _BINS_PER_OCTAVE)


@bare_kernel
def _plateau(bins: np.ndarray, faintest: float) -> float:
    """``N`` in the fit of ``A·f^−a + N`` to the outer bins, or 0 if a bare law does as well."""
    if len(bins) < _MIN_BINS or bins[0, _POWER] < _MIN_FALL * faintest or not faintest > 0:
        return 0.0
    first = len(bins) - _MIN_BINS
    while first > 0 and not bins[first, _POWER] > _FITTED_RANGE * faintest:
        first -= 1
    bare, least, best = 0.0, np.inf, 0.0
    for share in _SHARES:
        chi2 = _misfit(bins[first:], faintest * share)
        bare = chi2 if share == 0 else bare
        if chi2 < least:
            least, best = chi2, faintest * share
    return best if bare - least > _MIN_CHI2_GAIN and least < bare / 2 else 0.0


@inlined
def _misfit(bins: np.ndarray, floor: float) -> float:
    """χ² of the best power law above ``floor``."""
    total, x_sum, y_sum, xx_sum, xy_sum, chi2 = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for at in range(len(bins)):
        x, power = bins[at, _LOG_FREQUENCY] - bins[0, _LOG_FREQUENCY], bins[at, _POWER]
        # Taking the floor away magnifies a bin's relative error, so it weighs less.
        weight, y = bins[at, _PRECISION] * (1 - floor / power) ** 2, math.log(power - floor)
        total, x_sum, y_sum = total + weight, x_sum + weight * x, y_sum + weight * y
        xx_sum, xy_sum = xx_sum + weight * x * x, xy_sum + weight * x * y
    slope = (total * xy_sum - x_sum * y_sum) / (total * xx_sum - x_sum * x_sum)
    for at in range(len(bins)):
        x = bins[at, _LOG_FREQUENCY] - bins[0, _LOG_FREQUENCY]
        model = math.exp((y_sum - slope * x_sum) / total + slope * x) + floor
        chi2 += bins[at, _PRECISION] * math.log(bins[at, _POWER] / model) ** 2
    return chi2
