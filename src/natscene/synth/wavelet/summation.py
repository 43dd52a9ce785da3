"""The sum of 2000 eq. 25, in time proportional to the pixels.

A Gaussian of σ = 2 is a sum of Gaussians of σ = 1 on the integers, with Gaussian weights of
σ = √3, to within 1e-6; its Laplacian is the same sum with the Laplacian of those weights. So
everything coarser than a level is carried down as one array of Gaussians on that level's grid.
"""

import math
from collections.abc import Iterable

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.threads import map_threads, strips

_REACH = 5
_TAPS = 2 * _REACH + 1
# A margin of twice the reach is the same after each doubling of the grid.
_MARGIN = 2 * _REACH
_STRIP_ROWS = 96  # Even, so that every strip starts in phase.


def _gaussian_taps(variance: float, phases: int, height: float) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian and its second derivative per coarse step², for each phase of the finer grid."""
    offsets = np.arange(phases)[:, None] - phases * np.arange(-_REACH, _REACH + 1)
    bell = height * np.exp(-(offsets**2) / (2 * variance))
    return bell, bell * phases**2 * (offsets**2 / variance - 1) / variance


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
    gaussians: np.ndarray,
    wavelets: np.ndarray,
    taps: tuple[np.ndarray, np.ndarray],
    skip: int,
    shape: tuple[int, ...],
) -> np.ndarray:
    """The sum of ``gaussians``, which have a margin, and ``wavelets``, which have none."""
    out, phases, width = np.empty(shape), len(taps[0]), gaussians.shape[1]

    def fill(strip: slice) -> None:
        top = strip.start // phases + skip
        smooth = gaussians[top : (strip.stop - 1) // phases + skip + _TAPS]
        sharp, above = np.zeros(smooth.shape), max(_MARGIN - top, 0)
        known = wavelets[max(top - _MARGIN, 0) :][: len(sharp) - above]
        sharp[above : above + len(known), _MARGIN:-_MARGIN] = known
        _spread(smooth, sharp, *taps, skip, np.empty((3, width)), out[strip])

    map_threads(fill, strips(shape[0], _STRIP_ROWS))
    return out


@bare_kernel
def _spread(
    gaussians: np.ndarray,
    wavelets: np.ndarray,
    bell: np.ndarray,
    curvature: np.ndarray,
    skip: int,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Filter down the columns, then along the row: Ψ is curvature x bell + bell x curvature."""
    phases, width = len(bell), gaussians.shape[1]
    for_bell, for_curvature, line = scratch[0], scratch[1], scratch[2]
    for row in range(len(out)):
        top, phase = divmod(row, phases)
        smooth, sharp = gaussians[top:], wavelets[top:]
        down, bent = bell[phase], curvature[phase]
        for column in range(width):
            total, plain = 0.0, 0.0
            for tap in range(_TAPS):
                total += down[tap] * smooth[tap, column] + bent[tap] * sharp[tap, column]
                plain += down[tap] * sharp[tap, column]
            for_bell[column], for_curvature[column] = total, plain
        first, second = for_bell[skip:], for_curvature[skip:]
        for phase in range(phases):
            along, bent, target = bell[phase], curvature[phase], out[row, phase::phases]
            for column in range(len(target)):
                total = 0.0
                for tap in range(_TAPS):
                    total += along[tap] * first[column + tap] + bent[tap] * second[column + tap]
                line[column] = total
            for column in range(len(target)):
                target[column] = line[column]
