"""What a fill does to a spectrum, measured by passing Gaussian fields through the same gaps.

A fill loses some power and moves some to other frequencies, by amounts that depend on the mask
and on the spectrum. Each *probe* holds one broad band of the filled image's own smoothed spectrum.
The mixture of filled probes that matches the filled image shows how much it gained or lost.
"""

from dataclasses import dataclass

import numpy as np
import scipy.fft

from natscene.core.kernels import kernel
from natscene.core.threads import map_threads, thread_count
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fits import fit_power_law
from natscene.spectral.gaps.fill import Filler
from natscene.spectral.grid import Grid
from natscene.spectral.rings import rings_of

_PROBES = 7
_SECTORS = 12
_BINS_PER_OCTAVE = 16
# Small images have few frequencies, so their probes are drawn several times.
_PROBED_PIXELS = 1 << 19
_MOST_DRAWS = 4
_MIXING_STEPS = 60
_TURNS = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)
_PRIOR_CELLS = 40  # A sector with fewer cells than this mostly follows its whole ring.


@dataclass(frozen=True)
class Transfer:
    """The correction of a filled image's spectrum, and what the gaps cost in precision."""

    gain: np.ndarray
    """Multiplies the plane of power."""
    coherence: np.ndarray
    """Per ring: the squared correlation between a field's coefficients with and without gaps."""
    own_share: np.ndarray
    """Per ring: the share of the filled image's power that was not moved from another band."""
    draws: int


@dataclass(frozen=True)
class _Bins:
    """The plane cut into narrow rings of equal ratio, each cut into sectors."""

    of_cell: np.ndarray
    """In the layout of ``rfft2``."""
    counts: np.ndarray
    cycles: np.ndarray
    """Of each narrow ring, per shorter side."""
    knots: np.ndarray
    """Overlapping triangles over the narrow rings, half an octave apart, to smooth with."""
    probes: np.ndarray
    """The share of each narrow ring's power in each probe."""

    def sums(self, plane: np.ndarray) -> np.ndarray:
        totals = np.bincount(self.of_cell.ravel(), plane.T.ravel(), self.counts.size)
        return totals.reshape(self.counts.shape)

    def gather(self, table: np.ndarray) -> np.ndarray:
        """From narrow rings to knots."""
        return np.einsum("kr,r...->k...", self.knots, table)

    def spread(self, table: np.ndarray) -> np.ndarray:
        """From knots to narrow rings."""
        weights = self.knots / self.knots.sum(axis=0)
        return np.einsum("kr,k...->r...", weights, table)

    def smooth_ratio(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        """``above / below``, smooth in frequency and orientation. Both must be about flat.

        Smoothing flattens slopes and bends, so a second pass fits what the first one left.
        """
        first = self._ratio_at_knots(above, below)
        return first * self._ratio_at_knots(above, below * first)

    def _ratio_at_knots(self, above: np.ndarray, below: np.ndarray) -> np.ndarray:
        prior = _PRIOR_CELLS / self.gather(self.counts.sum(axis=1, keepdims=True))
        above, below = self.gather(above), self.gather(below)
        above, below = (t + prior * t.sum(axis=1, keepdims=True) for t in (above, below))
        return np.exp(self.spread(np.log(above / below)))


def measure_transfer(
    image: np.ndarray, plane: np.ndarray, grid: Grid, filler: Filler, weights: np.ndarray
) -> Transfer:
    """The transfer of ``filler`` for a filled ``image`` with this ``plane`` under ``weights``."""
    bins = _bins_of(grid)
    observed = bins.sums(plane)
    observed += 1e-30 * observed.max() * bins.counts
    level = _radial_level(observed, bins)
    draws = min(max(_PROBED_PIXELS // weights.size, 1), _MOST_DRAWS)
    phases = _phases_of(image * weights, grid)

    def respond(power: np.ndarray, number: int) -> np.ndarray:
        field = _draw_field(power, bins, grid, phases, number)
        return _compare(field, filler.fill(field), weights, bins, grid) * power.max()

    # An isotropic field first, lest the probes copy an orientation that is only the mask's.
    complete, filled, _ = respond(level.repeat(_SECTORS, axis=1), draws * _PROBES) / level
    pilot = level * bins.smooth_ratio(observed / level, bins.counts)
    pilot *= bins.smooth_ratio(complete, filled)
    if _is_lattice(filler.missing):
        pilot = _extended(pilot, bins)

    def probe(number: int) -> np.ndarray:
        return respond(pilot * bins.probes[number % _PROBES, :, None], number)

    responses = np.array(map_threads(probe, range(draws * _PROBES)))
    # [complete, filled or cross], narrow ring, sector, probe; flattened by the level.
    responses = np.moveaxis(responses.reshape(draws, _PROBES, 3, -1, _SECTORS).sum(axis=0), 0, -1)
    responses /= level[..., None]
    smoothed = np.array([bins.gather(response.sum(axis=1)) for response in responses])
    mixture = _fit_mixture(smoothed[1], bins.gather((observed / level).sum(axis=1)))
    complete, filled, _ = (responses * mixture).sum(axis=-1)
    gain = bins.smooth_ratio(complete, filled).ravel()[bins.of_cell.T]
    return Transfer(gain, *_quality(smoothed * mixture, bins, grid), draws)


@geometry_cache
def _bins_of(grid: Grid) -> _Bins:
    fy = (grid.fy * grid.extent).astype(np.float32)[:, None]
    fx = (grid.fx * grid.extent).astype(np.float32)
    octaves = np.log2(np.maximum(fx * fx + fy * fy, 1)) / 2
    ring = np.rint(_BINS_PER_OCTAVE * octaves).astype(np.uint16)
    sector = np.rint(np.arctan2(fy, fx) * (_SECTORS / np.pi) + _SECTORS).astype(np.uint16)
    of_cell = ring * _SECTORS + sector % _SECTORS
    rings = int(ring.max()) + 1
    counts = np.bincount(of_cell.ravel(), minlength=rings * _SECTORS).reshape(rings, _SECTORS)
    cycles = 2 ** (np.arange(rings) / _BINS_PER_OCTAVE)
    position = np.log2((cycles + 3) / 4)  # At least a ring or two apart where rings are few.
    knots = _triangles(position / position[-1], round(2 * position[-1]) + 1)
    # The probes are narrowest at the top, whose power the gaps fold into everything below.
    probes = _triangles(np.linspace(1, 0, rings) ** 0.75, _PROBES)
    return _Bins(of_cell, counts.astype(float), cycles, knots, probes)


def _triangles(position: np.ndarray, count: int) -> np.ndarray:
    """``count`` evenly spaced weights over positions from 0 to 1, which add up to 1."""
    return np.maximum(1 - np.abs(position * (count - 1) - np.arange(count)[:, None]), 0)


def _radial_level(observed: np.ndarray, bins: _Bins) -> np.ndarray:
    """A smooth curve near the power of each narrow ring, as a column."""
    counts = bins.counts.sum(axis=1)
    is_used = counts > 0
    logs = np.log(np.divide(observed.sum(axis=1), counts, out=np.ones_like(counts), where=is_used))
    return np.exp(bins.spread(bins.gather(logs) / bins.gather(is_used * 1.0)))[:, None]


def _is_lattice(missing: np.ndarray) -> bool:
    """Whether the valid pixels repeat every few, as in one field of an interlaced video.

    Such a mask folds high frequencies exactly on to low ones, so no fit can tell them apart.
    """
    valid = (~missing).astype(np.float32)
    amplitude = np.abs(scipy.fft.rfft2(valid, [scipy.fft.next_fast_len(n) for n in valid.shape]))
    rows, columns = len(amplitude) // 5, 2 * amplitude.shape[1] // 5
    return max(amplitude[rows:-rows].max(), amplitude[:, columns:].max()) > amplitude[0, 0] / 2


def _extended(pilot: np.ndarray, bins: _Bins) -> np.ndarray:
    """``pilot`` with the power law of its middle frequencies carried on to the highest."""
    last = len(pilot) - 2 * _BINS_PER_OCTAVE
    middle = slice(max(last - 3 * _BINS_PER_OCTAVE, 0), last)
    law = fit_power_law(bins.cycles[middle], pilot[middle].mean(axis=1), weighting="ring")
    decay = (bins.cycles[last:] / bins.cycles[last]) ** -max(law.alpha, 0)
    return np.concatenate([pilot[:last], decay[:, None] * pilot[last]])


def _phases_of(windowed: np.ndarray, grid: Grid) -> np.ndarray:
    """Unit coefficients, which each probe turns by fixed random angles.

    The probes then differ between images, so that their noise averages out over a set with one
    mask, and yet change only a little when the image does.
    """
    coefficients = scipy.fft.rfft2(windowed, grid.padded, workers=thread_count())
    coefficients += np.float32(1e-15)
    return coefficients / np.abs(coefficients)


def _draw_field(
    power: np.ndarray, bins: _Bins, grid: Grid, phases: np.ndarray, seed: int
) -> np.ndarray:
    """A field of random phases, whose spectrum is ``power / power.max()``."""
    amplitude = np.sqrt(power / power.max()).astype(np.float32).ravel()
    turn = np.frombuffer(np.random.default_rng(seed).bytes(phases.size), np.uint8)
    coefficients = phases.copy()
    _set_coefficients(bins.of_cell.ravel(), amplitude, turn, _TURNS, coefficients.ravel())
    # The columns that are their own mirror image keep only half of their power otherwise.
    coefficients[:, grid.multiplicity == 1] *= np.float32(np.sqrt(2))
    field = scipy.fft.irfft2(coefficients, grid.padded, norm="ortho", overwrite_x=True, workers=1)
    return field[: grid.shape[0], : grid.shape[1]]


def _compare(
    field: np.ndarray, filled: np.ndarray, weights: np.ndarray, bins: _Bins, grid: Grid
) -> np.ndarray:
    """The power of each, and their cross power, in each bin. Both are overwritten."""
    spectra = []
    for values in (field, filled):
        values -= np.einsum("yx,yx->y", values, weights).sum() / weights.sum()
        values *= weights
        spectra.append(scipy.fft.rfft2(values, grid.padded, workers=1).ravel())
    sums = np.zeros((bins.counts.size, 3))
    _add_products(bins.of_cell.ravel(), spectra[0], spectra[1], sums)
    return sums.T.reshape(3, *bins.counts.shape)


def _fit_mixture(filled: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Positive weights for the columns of ``filled`` that best give ``observed``, in ratio."""
    mixture = np.full(_PROBES, observed.sum() / filled.sum())
    trust = np.sqrt(observed)  # About the root of the number of cells.
    for _ in range(_MIXING_STEPS):
        model = (filled * mixture).sum(axis=1)
        shares = filled * (trust / model)[:, None]
        mixture *= (shares * (observed / model)[:, None]).sum(axis=0) / shares.sum(axis=0)
    return mixture


def _quality(responses: np.ndarray, bins: _Bins, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    totals = responses.sum(axis=-1)
    coherence = totals[2] ** 2 / (totals[0] * totals[1])
    own_share = (responses[:2] / totals[:2, :, None]).min(axis=0).sum(axis=-1)
    cycles = rings_of(grid).frequency * grid.extent
    return (
        np.interp(cycles, bins.cycles, bins.spread(coherence)),
        np.interp(cycles, bins.cycles, bins.spread(own_share)),
    )


@kernel
def _set_coefficients(
    of_cell: np.ndarray,
    amplitude: np.ndarray,
    turn: np.ndarray,
    turns: np.ndarray,
    out: np.ndarray,
) -> None:
    for cell in range(len(out)):
        out[cell] *= amplitude[of_cell[cell]] * turns[turn[cell]]


@kernel
def _add_products(
    of_cell: np.ndarray, complete: np.ndarray, filled: np.ndarray, sums: np.ndarray
) -> None:
    for cell in range(len(of_cell)):
        a, b, at = complete[cell], filled[cell], of_cell[cell]
        sums[at, 0] += a.real * a.real + a.imag * a.imag
        sums[at, 1] += b.real * b.real + b.imag * b.imag
        sums[at, 2] += a.real * b.real + a.imag * b.imag
