"""The pooled histograms of a set, and their entropies (1996 eq. 2.11, 2.12)."""

import math
from collections.abc import Iterator
from functools import cache
from typing import IO

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.threads import map_threads
from natscene.spectral.grid import Grid
from natscene.spectral.information import models
from natscene.spectral.information.bins import BIN_WIDTH, BINS, Histograms
from natscene.spectral.information.models import LOG_STEP, MEASURES, Residues
from natscene.spectral.information.result import InformationGain
from natscene.spectral.information.sectors import levels, read_sectors, sectors_of
from natscene.spectral.members import Layout, Roll
from natscene.spectral.rings import rings_of
from natscene.spectral.sectors import sector_count

# Images are dealt out in turn. A prime, so that an order that repeats is spread evenly.
_SUBSETS = 11
_FEW_IMAGES = 20
_EMPTY = 1e-300
_REFERENCE_BINS = 1 << 15  # ln S from −819 to 819, past the range of a float.


class GainSums:
    """Accumulates `Residues` in constant memory.

    The mean spectrum is known only at the end, so each image's logs wait in the file ``spool``.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self.roll = Roll()
        self._spool = spool
        self._histograms = np.zeros((_SUBSETS, models.MODELS, len(MEASURES), BINS))
        self._reference = np.zeros((_SUBSETS, _REFERENCE_BINS))
        self._used = slice(BINS // 2, BINS // 2)
        self._used_reference = slice(_REFERENCE_BINS, 0)
        self._power = np.zeros(0)
        self._alphas: list[float] = []

    def add(self, name: str, residues: Residues) -> None:
        if not self.roll.add(name, residues.member):
            return
        subset = len(self._alphas) % _SUBSETS
        self._count(subset, 0, residues.histograms, residues.first_bin)
        flat = residues.histograms[0, MEASURES.index("log")]
        first = residues.first_bin + (_REFERENCE_BINS - BINS) // 2
        first += round(residues.level / BIN_WIDTH)
        self._reference[subset, first : first + len(flat)] += flat
        self._used_reference = _widened(self._used_reference, first, len(flat))
        if not self._alphas:
            self._power = np.zeros(len(residues.logs))
        _add_power(residues.logs, _powers(), math.exp(residues.level), self._power)
        self._alphas.append(residues.alpha)
        self._spool.write(residues.sums.tobytes() + residues.logs.tobytes())

    def compute(self, *, width: float) -> InformationGain:
        """The gains. Call it once, after the last image."""
        layout, count = self.roll.require_layout(), len(self._alphas)
        self._add_mean_spectrum(layout, sector_count(width))
        subsets = min(count, _SUBSETS)
        reference = _entropies(self._reference[:subsets, self._used_reference])
        gains = reference[:, None, None] - _entropies(self._histograms[:subsets, ..., self._used])
        if count == 1:  # Its mean spectrum is the image itself.
            gains[:, models.MEAN_SPECTRUM] = np.nan
        unpadded = Grid.of(layout.grid.shape, layout.grid.spacing, pad=False)
        return InformationGain(
            **self.roll.describe({"few_images": count < _FEW_IMAGES}),
            width=width,
            coordinates=int(rings_of(unpadded).counts[layout.band.rings].sum()) // 2,
            alphas=np.array(self._alphas),
            _gains=gains[0],
            _errors=gains[1:].std(axis=0) * math.sqrt(subsets - 1)
            if count > 1
            else gains[0] * np.nan,
        )

    def _count(self, subset: int, model: int, counts: np.ndarray, first_bin: int) -> None:
        _add_counts(counts, first_bin, self._histograms[subset, model:])
        self._used = _widened(self._used, first_bin, counts.shape[-1])

    def _add_mean_spectrum(self, layout: Layout, sectors: int) -> None:
        whole, log_mean = sectors_of(layout.grid, layout.band, 1), np.log(self._power)
        shape = (log_mean - log_mean.mean()).astype(np.float32)
        power = np.exp(shape, dtype=float)
        own = read_sectors(layout.grid, layout.band, sectors, power, 1.0, shape).total
        for index, (sums, logs) in enumerate(self._spooled(len(shape))):
            histograms = Histograms(1)
            histograms.add(0, whole, logs - shape, np.zeros(1), levels(sums, own, (1,)))
            self._count(index % _SUBSETS, models.MEAN_SPECTRUM, *histograms.trimmed())

    def _spooled(self, cells: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        self._spool.seek(0)
        for _ in self._alphas:
            sums = np.frombuffer(self._spool.read(4 * 8)).reshape(1, 4).copy()
            steps = np.frombuffer(self._spool.read(2 * cells), np.int16)
            yield sums, steps * np.float32(LOG_STEP)


def _widened(bins: slice, first: int, count: int) -> slice:
    return slice(min(bins.start, first), max(bins.stop, first + count))


def _entropies(histograms: np.ndarray) -> np.ndarray:
    """In bits, along the last axis: of all subsets together, then without each in turn."""
    total = histograms.sum(axis=0)
    left_out = [0.0, *histograms] if len(histograms) > 1 else [0.0]
    return np.array(map_threads(lambda subset: _entropy(total - subset), left_out))


def _entropy(counts: np.ndarray) -> np.ndarray:
    """The width of a bin is left out, because it cancels in a gain."""
    size = counts.sum(axis=-1) + _EMPTY
    return np.log2(size) - np.einsum("...b,...b->...", counts, np.log2(counts + _EMPTY)) / size


@cache
def _powers() -> np.ndarray:
    """The exponential of each 16-bit log; negative ones index from the end."""
    return np.exp(np.arange(1 << 16).astype(np.int16) * LOG_STEP)


@kernel
def _add_power(steps: np.ndarray, powers: np.ndarray, unit: float, total: np.ndarray) -> None:
    for cell in range(len(steps)):
        total[cell] += unit * powers[np.uint16(steps[cell])]


@kernel
def _add_counts(counts: np.ndarray, first_bin: int, total: np.ndarray) -> None:
    for model in range(len(counts)):
        for measure in range(counts.shape[1]):
            own, pooled = counts[model, measure], total[model, measure, first_bin:]
            for at in range(len(own)):
                pooled[at] += own[at]
