"""One image's histograms of ``ln ε = ln S − ln M`` under each model ``M`` (1996 Appendix B).

A model is a shape times a level, which gives it the image's contrast by one of three measures.
"""

import math
from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.spectral.bands import Band
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fits import slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.information.bins import BIN_WIDTH, Histograms
from natscene.spectral.information.sectors import (
    Shells,
    levels,
    read_sectors,
    sectors_of,
    shells_of,
)
from natscene.spectral.members import Member
from natscene.spectral.statistics import PlaneStatistics

MEASURES = ("rms", "whitened", "log")
FIXED_ALPHAS = tuple(step / 4 for step in range(17))
# Counts of sectors. An odd number of the last in a family make up each of the wider ones.
_FAMILIES = ((2, 6, 18), (4, 12, 60))
SECTOR_COUNTS = tuple(count for family in _FAMILIES for count in family)
LOG_STEP = BIN_WIDTH / 16  # Of the logs that are kept as 16-bit integers.

# The models, in the order of their histograms.
INVERSE_SQUARE = FIXED_ALPHAS.index(2)
FREE_ALPHA = len(FIXED_ALPHAS)
FIRST_ORIENTED = FREE_ALPHA + 1
_OTHER_ORIENTED = FIRST_ORIENTED + len(SECTOR_COUNTS)
ORIENTED_ALPHA = _OTHER_ORIENTED + 1
MEAN_SPECTRUM = ORIENTED_ALPHA + 1
MODELS = MEAN_SPECTRUM + 1


@dataclass(frozen=True)
class Residues:
    """One image's share of the information gain."""

    member: Member
    histograms: np.ndarray
    """``[model, measure, bin]`` for all but the mean spectrum, from ``first_bin`` on."""
    first_bin: int
    logs: np.ndarray
    """``ln S − level`` of each cell of the band, in steps of `LOG_STEP`."""
    level: float
    """The mean of ``ln S``."""
    sums: np.ndarray
    """`Reading.total` for ``ln S − level``."""
    alpha: float


@dataclass(frozen=True)
class _Known:
    """What depends only on the grid."""

    fit: np.ndarray
    """Two rows, whose products with the cells' logs are their mean and their slope."""
    fixed_laws: np.ndarray
    inverse_squares: tuple[np.ndarray, ...]
    """`Sectors.law_sums` of each fixed α, and of 2 in the narrowest sectors of each family."""


def measure_residues(member: Member, plane: PlaneStatistics, sectors: int) -> Residues:
    """The histograms of every model that needs only this image."""
    families = _FAMILIES if sectors in SECTOR_COUNTS else (*_FAMILIES, (sectors,))
    known, (power, cell_logs) = _known(plane.grid, plane.band, families), plane.cell_values
    logs, steps = np.empty(len(power), np.float32), np.empty(len(power), np.int16)
    level, slope = _centre(cell_logs, known.fit, logs, steps)
    if math.isnan(level):
        raise InputError("part of the band holds no power, so its logarithm is undefined")
    counts = {sectors, *(family[-1] for family in families)}
    cut = {count: sectors_of(plane.grid, plane.band, count) for count in counts}
    unit = math.exp(-level)
    read = {n: read_sectors(plane.grid, plane.band, n, power, unit, logs) for n in counts}
    sums, histograms = read[sectors].total, Histograms(MEAN_SPECTRUM)

    own_law = sectors_of(plane.grid, plane.band, 1).law_sums(np.array([-slope]))
    laws = np.concatenate([known.fixed_laws, own_law])
    matched = levels(sums.repeat(len(laws), axis=0), laws, (len(laws),))
    _add_power_laws(histograms, shells_of(plane.grid, plane.band), logs, -slope, matched)

    model = FIRST_ORIENTED
    for family, law in zip(families, known.inverse_squares, strict=True):
        narrow = family[-1]
        matched = levels(read[narrow].sums, law, family)
        histograms.add(model, cut[narrow], read[narrow].logs, np.full(narrow, 2.0), matched)
        model += len(family)

    alphas = read[sectors].alphas
    matched = levels(read[sectors].sums, cut[sectors].law_sums(alphas), (sectors,))
    histograms.add(ORIENTED_ALPHA, cut[sectors], read[sectors].logs, alphas, matched)

    return Residues(member, *histograms.trimmed(), steps, level + member.log_unit, sums, -slope)


def _add_power_laws(
    histograms: Histograms, shells: Shells, logs: np.ndarray, alpha: float, matched: np.ndarray
) -> None:
    """Bin the residues of ``1/f²``, and shift them for each fixed α and for ``alpha``."""
    excess = np.array([*FIXED_ALPHAS, alpha]) - 2
    shifted = matched.ravel() - shells.centres[:, None] * excess.repeat(len(MEASURES))
    anchor = (INVERSE_SQUARE + 1) * len(MEASURES) - 1
    histograms.add(0, shells, shells.gather(logs), np.full(len(shifted), 2.0), shifted, anchor)


def oriented_model(sectors: int) -> int:
    """The model ``1/f²`` with a level for each of so many sectors."""
    is_usual = sectors in SECTOR_COUNTS
    return FIRST_ORIENTED + SECTOR_COUNTS.index(sectors) if is_usual else _OTHER_ORIENTED


@geometry_cache
def _known(grid: Grid, band: Band, families: tuple[tuple[int, ...], ...]) -> _Known:
    whole = sectors_of(grid, band, 1)
    shares = whole.area.astype(float) / whole.area.sum(dtype=float)
    return _Known(
        np.array([shares, slope_coefficients(whole.log_frequency.astype(float), shares)]),
        np.concatenate([whole.law_sums(np.array([alpha])) for alpha in FIXED_ALPHAS]),
        tuple(sectors_of(grid, band, f[-1]).law_sums(np.full(f[-1], 2.0)) for f in families),
    )


@bare_kernel
def _centre(
    values: np.ndarray, fit: np.ndarray, logs: np.ndarray, steps: np.ndarray
) -> tuple[float, float]:
    """The mean and slope of ``values``; what is left after the mean goes to the two outputs."""
    level, slope = 0.0, 0.0
    for cell in range(len(values)):
        level += fit[0, cell] * values[cell]
        slope += fit[1, cell] * values[cell]
    for cell in range(len(values)):
        logs[cell] = values[cell] - level
        steps[cell] = np.int32(np.rint(logs[cell] * np.float32(1 / LOG_STEP)))
    return level, slope
