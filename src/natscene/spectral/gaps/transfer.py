"""What a fill does to a spectrum, measured by passing Gaussian fields through the same gaps.

A fill loses some power and moves some to other frequencies, by amounts that depend on the mask
and on the spectrum. Each *probe* holds one broad band of the filled image's own smoothed spectrum.
The mixture of filled probes that matches the filled image shows how much it gained or lost.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft

from natscene.core.kernels import bare_kernel
from natscene.core.threads import thread_count
from natscene.spectral.fits import fit_power_law
from natscene.spectral.gaps.bins import RINGS_PER_OCTAVE, SECTORS, Bins
from natscene.spectral.gaps.probes import Prober
from natscene.spectral.rings import rings_of

# Small images have few frequencies, so their probes are drawn several times.
_PROBED_PIXELS = 1 << 19
_MOST_DRAWS = 4
_MIXING_STEPS = 60


class Transfer(NamedTuple):
    """The correction of a filled image's spectrum, and what the gaps cost in precision."""

    gain: np.ndarray
    """The table that multiplies the plane of power."""
    coherence: np.ndarray
    """Per ring: the squared correlation between a field's coefficients with and without gaps."""
    own_share: np.ndarray
    """Per ring: the share of the filled image's power that was not moved from another band."""
    draws: int


def measure_transfer(plane: np.ndarray, prober: Prober) -> Transfer:
    """The transfer of the gaps of ``prober``, for the filled image that has this ``plane``."""
    grid, bins, missing = prober.grid, prober.bins, prober.filler.missing
    is_lattice = _is_lattice(missing)  # Before the probes take their memory.
    observed = bins.sums(plane)
    observed += 1e-30 * observed.max() * bins.counts
    level = _radial_level(observed, bins)
    observed /= level
    draws = min(max(_PROBED_PIXELS // missing.size, 1), _MOST_DRAWS)
    count = draws * len(bins.bands)

    # An isotropic field first, lest the probes copy an orientation that is only the mask's.
    isotropic = level.repeat(SECTORS, axis=1)[None]
    complete, filled, _ = prober.respond(isotropic, range(count, count + 1))[0] / level
    pilot = level * bins.smooth_ratio(observed, bins.counts) * bins.smooth_ratio(complete, filled)
    if is_lattice:
        pilot = _extended(pilot, bins)

    responses = prober.respond(pilot * bins.bands[..., None], range(count))
    smoothed = (np.einsum("bqrs->bqr", responses) / level.T) @ bins.gather.T
    mixture = _fit_mixture(smoothed[:, 1], bins.gather @ observed.sum(axis=1))
    complete, filled = np.einsum("b,bqrs->qrs", mixture, responses[:, :2]) / level
    cycles = rings_of(grid).frequency * grid.extent
    coherence, own_share = _quality(smoothed * mixture[:, None, None], bins, cycles)
    return Transfer(bins.smooth_ratio(complete, filled), coherence, own_share, draws)


def _radial_level(observed: np.ndarray, bins: Bins) -> np.ndarray:
    """A smooth curve near the power of each narrow ring, as a column."""
    counts = bins.counts.sum(axis=1)
    is_used = counts > 0
    logs = np.log(np.divide(observed.sum(axis=1), counts, out=np.ones_like(counts), where=is_used))
    return np.exp(bins.spread @ (bins.gather @ logs / (bins.gather @ is_used)))[:, None]


def _is_lattice(missing: np.ndarray) -> bool:
    """Whether the valid pixels repeat every few, as in one field of an interlaced video.

    Such a mask folds high frequencies exactly on to low ones, so no fit can tell them apart.
    """
    padded = [scipy.fft.next_fast_len(side) for side in missing.shape]
    valid = missing.size - np.count_nonzero(missing)
    if math.prod(padded) - valid < valid / 2:  # No amplitude exceeds the number of zeros.
        return False
    amplitude = np.abs(scipy.fft.rfft2(np.float32(1) - missing, padded, workers=thread_count()))
    rows, columns = len(amplitude) // 5, 2 * amplitude.shape[1] // 5
    return max(amplitude[rows:-rows].max(), amplitude[:, columns:].max()) > amplitude[0, 0] / 2


def _extended(pilot: np.ndarray, bins: Bins) -> np.ndarray:
    """``pilot`` with the power law of its middle frequencies carried on to the highest."""
    last = len(pilot) - 2 * RINGS_PER_OCTAVE
    middle = slice(max(last - 3 * RINGS_PER_OCTAVE, 0), last)
    law = fit_power_law(bins.cycles[middle], pilot[middle].mean(axis=1), weighting="ring")
    decay = (bins.cycles[last:] / bins.cycles[last]) ** -max(law.alpha, 0)
    return np.concatenate([pilot[:last], decay[:, None] * pilot[last]])


def _fit_mixture(filled: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Positive weights for the rows of ``filled`` that best give ``observed``, in ratio."""
    mixture = np.full(len(filled), observed.sum() / filled.sum())
    _improve_mixture(filled.copy(), observed, np.empty((2, len(observed))), mixture)
    return mixture


def _quality(responses: np.ndarray, bins: Bins, cycles: np.ndarray) -> list[np.ndarray]:
    totals = responses.sum(axis=0)
    coherence = totals[2] ** 2 / (totals[0] * totals[1])
    own_share = (responses[:, :2] / totals[:2]).min(axis=1).sum(axis=0)
    return [np.interp(cycles, bins.cycles, bins.spread @ each) for each in (coherence, own_share)]


@bare_kernel
def _improve_mixture(
    filled: np.ndarray, observed: np.ndarray, scratch: np.ndarray, mixture: np.ndarray
) -> None:
    trust, ratio = scratch[0], scratch[1]
    for _ in range(_MIXING_STEPS):
        for knot in range(len(observed)):
            model = 0.0
            for band in range(len(mixture)):
                model += filled[band, knot] * mixture[band]
            # The root of what is observed is about that of the number of cells.
            trust[knot], ratio[knot] = math.sqrt(observed[knot]) / model, observed[knot] / model
        for band in range(len(mixture)):
            wanted = total = 0.0
            for knot in range(len(observed)):
                wanted += filled[band, knot] * trust[knot] * ratio[knot]
                total += filled[band, knot] * trust[knot]
            mixture[band] *= wanted / total
