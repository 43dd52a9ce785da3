"""The sum of 2000 eq. 25, in time proportional to the pixels.

A Gaussian of σ = 2 is a sum of Gaussians of σ = 1 on the integers, with Gaussian weights of
σ = √3, to within 1e-6; its Laplacian is the same sum with the Laplacian of those weights. So
everything coarser than a level is carried down as one array of Gaussians on that level's grid.
"""

import math
from collections.abc import Iterable

import numpy as np

from natscene.core.kernels import inlined, kernel
from natscene.core.rows import over_rows

_REACH = 5
_TAPS = 2 * _REACH + 1
# A margin of twice the reach is the same after each doubling of the grid.
_MARGIN = 2 * _REACH
_RUN = 1024  # Samples that are filtered at a time.


def _gaussian_taps(variance: float, phases: int, height: float) -> np.ndarray:
    """For each phase of the finer grid, a Gaussian and its second derivative per coarse step²."""
    offsets = np.arange(phases)[:, None] - phases * np.arange(-_REACH, _REACH + 1)
    bell = height * np.exp(-(offsets**2) / (2 * variance))
    return np.stack([bell, bell * phases**2 * (offsets**2 / variance - 1) / variance], axis=1)


_TO_FINER_GRID = _gaussian_taps(3, 2, 1 / math.sqrt(1.5 * math.pi))
_TO_PIXELS = _gaussian_taps(1, 1, 1)


def wavelet_sum(levels: Iterable[np.ndarray]) -> np.ndarray:
    """``Σ γ[j][k] Ψ(2^(j−N) i − k)`` at pixels ``i``, with ``Ψ(x) = (|x|² − 2) exp(−|x|²/2)``.

    ``levels`` are the coefficients ``γ[j]`` from ``j = 0`` to ``N``, each on a grid twice as fine
    as the last. The image has the shape of the finest.
    """
    wavelets, *finer = levels
    gaussians = np.zeros((len(wavelets) + 2 * _MARGIN, wavelets.shape[1] + 2 * _MARGIN))
    for level in finer:
        shape = (len(level) + 2 * _MARGIN, level.shape[1] + 2 * _MARGIN)
        gaussians, wavelets = _evaluate(gaussians, wavelets, _TO_FINER_GRID, 0, shape), level
    return _evaluate(gaussians, wavelets, _TO_PIXELS, _MARGIN - _REACH, wavelets.shape)


def _evaluate(
    gaussians: np.ndarray, wavelets: np.ndarray, taps: np.ndarray, skip: int, shape: tuple[int, ...]
) -> np.ndarray:
    """The sum of ``gaussians``, which have a margin, and ``wavelets``, which have none."""
    out = np.empty(shape)
    over_rows(_spread, shape, gaussians.ravel(), wavelets, taps, skip, out)
    return out


@kernel
def _spread(
    first: int,
    stop: int,
    gaussians: np.ndarray,
    wavelets: np.ndarray,
    taps: np.ndarray,
    skip: int,
    out: np.ndarray,
) -> None:
    """Filter down the columns, then along the rows: Ψ is curvature x bell + bell x curvature.

    ``gaussians`` is flat. A few rows at a time are run through as one line, so that narrow
    levels fill whole vectors.
    """
    phases, width = len(taps), wavelets.shape[1] + 2 * _MARGIN
    start, end, count = first // phases, (stop - 1) // phases + 1, max(1, _RUN // width)
    smooth = gaussians[(start + skip) * width :]
    sharp = _with_margin(wavelets, start + skip - _MARGIN, end - start + _TAPS - 1)
    size = count * width + _TAPS + skip
    for_bell, for_curvature, line = np.zeros(size), np.zeros(size), np.zeros(size)
    for top in range(start, end, count):
        rows, at = min(count, end - top), (top - start) * width
        for down in range(phases):
            _down(smooth[at:], sharp[at:], taps[down], width, rows * width, for_bell, for_curvature)
            for along in range(phases):
                _along(for_bell[skip:], for_curvature[skip:], taps[along], rows * width, line)
                for row in range(rows):
                    y, source = (top + row) * phases + down, line[row * width :]
                    if first <= y < stop:
                        target = out[y, along::phases]
                        for x in range(target.size):
                            target[x] = source[x]


@inlined
def _with_margin(wavelets: np.ndarray, top: int, rows: int) -> np.ndarray:
    """``rows`` rows from ``top`` as one line, with zeros beyond the borders."""
    width = wavelets.shape[1] + 2 * _MARGIN
    padded = np.zeros(rows * width)
    for y in range(max(top, 0), min(top + rows, len(wavelets))):
        source, target = wavelets[y], padded[(y - top) * width + _MARGIN :]
        for x in range(source.size):
            target[x] = source[x]
    return padded


@inlined
def _down(
    smooth: np.ndarray,
    sharp: np.ndarray,
    taps: np.ndarray,
    width: int,
    size: int,
    for_bell: np.ndarray,
    for_curvature: np.ndarray,
) -> None:
    for x in range(size):
        total, plain = 0.0, 0.0
        for tap in range(_TAPS):
            at = np.uint64(x + tap * width)
            total += taps[0, tap] * smooth[at] + taps[1, tap] * sharp[at]
            plain += taps[0, tap] * sharp[at]
        for_bell[x], for_curvature[x] = total, plain


@inlined
def _along(
    for_bell: np.ndarray, for_curvature: np.ndarray, taps: np.ndarray, size: int, out: np.ndarray
) -> None:
    for x in range(size):
        total = 0.0
        for tap in range(_TAPS):
            total += taps[0, tap] * for_bell[x + tap] + taps[1, tap] * for_curvature[x + tap]
        out[x] = total
