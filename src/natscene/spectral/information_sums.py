"""The pooled histograms of a set, and their entropies (1996 eq. 2.11, 2.12)."""

import math
from collections.abc import Iterator
from typing import IO

import numpy as np

from natscene.spectral import information_models as models
from natscene.spectral.grid import Grid
from natscene.spectral.information import InformationGain
from natscene.spectral.information_bins import BIN_WIDTH, BINS, add_shapes
from natscene.spectral.information_models import LOG_STEP, MEASURES, Residues
from natscene.spectral.members import Layout, Roll
from natscene.spectral.rings import rings_of

# Images are dealt out in turn. A prime, so that an order that repeats is spread evenly.
_SUBSETS = 11
_FEW_IMAGES = 20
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
        self._power: np.ndarray | float = 0.0
        self._alphas: list[float] = []

    def add(self, name: str, residues: Residues) -> None:
        if not self.roll.merge(Roll.of(name, residues.member)):
            return
        subset = len(self._alphas) % _SUBSETS
        bins = slice(residues.first_bin, residues.first_bin + residues.histograms.shape[-1])
        self._histograms[subset, : models.MEAN_SPECTRUM, :, bins] += residues.histograms
        self._widen(bins.start, bins.stop)
        flat = residues.histograms[0, MEASURES.index("log")]
        first = residues.first_bin + (_REFERENCE_BINS - BINS) // 2
        first += round(residues.level / BIN_WIDTH)
        self._reference[subset, first : first + len(flat)] += flat
        self._power += np.exp(residues.logs * LOG_STEP + residues.level)
        self._alphas.append(residues.alpha)
        self._spool.write(residues.contrasts.tobytes() + residues.logs.tobytes())

    def compute(self, *, width: float) -> InformationGain:
        """The gains. Call it once, after the last image."""
        layout, count = self.roll.require_layout(), len(self._alphas)
        self._add_mean_spectrum(layout)
        subsets = min(count, _SUBSETS)
        used = np.flatnonzero(self._reference[:subsets].any(axis=0))
        reference = _entropies(self._reference[:subsets, used[0] : used[-1] + 1])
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

    def _widen(self, start: int, stop: int) -> None:
        self._used = slice(min(self._used.start, start), max(self._used.stop, stop))

    def _add_mean_spectrum(self, layout: Layout) -> None:
        cells = models.cells_of(layout.grid, layout.band, 1)
        shape = np.log(self._power)
        shape = (shape - shape.mean()).astype(np.float32)
        own, inverse = cells.contrasts(shape), np.array([-1], np.float32)
        shape.flags.writeable = False  # As the cached frequencies are: one compilation serves both.
        pooled = self._histograms[:, models.MEAN_SPECTRUM]
        for index, (contrasts, logs) in enumerate(self._spooled(len(shape))):
            counts = np.zeros((1, len(MEASURES), BINS), np.float32)
            add_shapes(logs, shape, inverse, cells.area, contrasts - own, counts)
            pooled[index % _SUBSETS] += counts[0]
        used = np.flatnonzero(pooled.any(axis=(0, 1)))
        self._widen(used[0], used[-1] + 1)

    def _spooled(self, cells: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        self._spool.seek(0)
        for _ in self._alphas:
            contrasts = np.frombuffer(self._spool.read(8 * len(MEASURES)))
            steps = np.frombuffer(self._spool.read(2 * cells), np.int16)
            yield contrasts, steps * np.float32(LOG_STEP)


def _entropies(histograms: np.ndarray) -> np.ndarray:
    """In bits, along the last axis: of all subsets together, then without each in turn.

    The width of a bin is left out, because it cancels in a gain.
    """
    total = histograms.sum(axis=0, keepdims=True)
    pools = np.concatenate([total, total - histograms]) if len(histograms) > 1 else total
    size = pools.sum(axis=-1)
    logs = np.log2(pools + 1e-300)
    return np.log2(size) - np.einsum("...b,...b->...", pools, logs) / size
