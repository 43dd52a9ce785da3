"""Sectors of orientation. A cell counts in each by the exact share of its area that lies there.

This is the limit of the finer grid of 1996 Appendix A.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import inlined, kernel
from natscene.spectral.bands import Band
from natscene.spectral.cells import band_cells
from natscene.spectral.grid import Grid

MIN_WIDTH = 0.1


@dataclass(frozen=True)
class SectorShares:
    """A sparse matrix of band cells by sectors, sorted by cell. Each cell's shares sum to 1."""

    cell: np.ndarray
    sector: np.ndarray
    share: np.ndarray


def sector_count(width: object) -> int:
    """How many sectors of ``width`` degrees fill 180°."""
    if not isinstance(width, Real) or not MIN_WIDTH <= float(width) <= 180:
        raise InputError(f"width must be from {MIN_WIDTH} to 180 degrees, not {width!r}")
    count = round(180 / float(width))
    if not math.isclose(count * float(width), 180, rel_tol=1e-6):
        raise InputError(f"width must divide 180 degrees, as 3, 10 or 22.5 do; {width} does not")
    return count


def sector_shares(grid: Grid, band: Band, count: int) -> SectorShares:
    """The shares of `band_cells` in ``count`` sectors, centred on multiples of their width."""
    cells = band_cells(grid, band)
    if count == 1:
        size = len(cells.index)
        whole = np.arange(size, dtype=np.uint32)
        return SectorShares(whole, np.zeros(size, np.uint16), np.ones(size))
    # Edge j is the lower one of sector j mod count. They run from −360° to 360°.
    edges = (np.arange(-2 * count, 2 * count + 1) - 0.5) * (np.pi / count)
    height, width = grid.cycles(0)[1], grid.cycles(1)[1]
    # An edge cuts one more cell for each grid line that it crosses, over the band's diameter.
    cuts = 2 * (band.last + 2) * math.hypot(1 / height, 1 / width) + 2
    room = len(cells.index) + count * math.ceil(cuts)
    cell, sector, share = np.empty(room, np.uint32), np.empty(room, np.uint16), np.empty(room)
    sectors = (np.arange(len(edges)) % count).astype(np.uint16)
    directions = np.cos(edges), np.sin(edges), sectors
    used = _share_cells((cells.fx, cells.fy), (width, height), directions, (cell, sector, share))
    return SectorShares(cell[:used], sector[:used], share[:used])


@inlined
def _share_below(
    x: float, y: float, size: tuple[float, float], cosine: float, sine: float
) -> float:
    """The share of the cell centred on (x, y) that lies clockwise of an edge.

    Distance from the edge is a sum of two uniform variables, so its density is a trapezium.
    """
    distance = cosine * y - sine * x
    across, up = abs(sine) * size[0], abs(cosine) * size[1]
    depth = (across + up) / 2 - abs(distance)
    if depth <= 0.0 or cosine * x + sine * y <= 0.0:
        return 0.0 if distance > 0.0 else 1.0
    short, long = min(across, up), max(across, up)
    corner = depth * depth / (2 * short * long) if depth < short else (depth - short / 2) / long
    return corner if distance > 0.0 else 1.0 - corner


@kernel
def _share_cells(centres: tuple, size: tuple[float, float], edges: tuple, out: tuple) -> int:
    """Going up a column the angle only grows, so the first edge to try is that of the last cell."""
    fx, fy = centres
    cosines, sines, sectors = edges
    cell, sector, share = out
    count = (len(sectors) - 1) // 4
    used, lowest = np.uint64(0), np.uint64(0)
    for at in range(len(fx)):
        x, y = fx[at], fy[at]
        if at == 0 or x != fx[at - 1] or y - fy[at - 1] > 1.5 * size[1] or x == 0.0:
            # Start from the cell's most clockwise corner.
            corner_x = x + math.copysign(size[0] / 2, y - size[1] / 2)
            corner_y = y - math.copysign(size[1] / 2, corner_x)
            angle = math.atan2(corner_y, corner_x)
            lowest = np.uint64(math.floor(angle * count / math.pi + 0.5) + 2 * count)
        below, edge = 0.0, lowest
        while below < 1.0:
            upper = edge + np.uint64(1)
            is_beyond = below > 0.0 and cosines[upper] * x + sines[upper] * y <= 0.0
            total = 1.0 if is_beyond else _share_below(x, y, size, cosines[upper], sines[upper])
            if total > below:
                cell[used], sector[used], share[used] = at, sectors[edge], total - below
                used += np.uint64(1)
                below = total
            elif below == 0.0:
                lowest = upper
            edge = upper
    return int(used)
