"""An image with gaps, scaled to float32 and filled in the way that suits its roughness."""

from typing import NamedTuple

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.rows import over_rows
from natscene.core.summary import for_kernel
from natscene.image import Image
from natscene.spectral.gaps.fill import Filler
from natscene.spectral.grid import Grid
from natscene.spectral.windows import Window, taper

# Squared differences grow by these factors from 2 to 8 pixels apart when α is about 2.3 and 2.9.
_ROUGH_AND_SMOOTH = (2.2, 4.0)
_SAMPLED_LINES = 128
_ROUNDING = 1e-12  # What is left of a perfect plane, in standard deviations.

Plane = tuple[np.ndarray, np.ndarray]
"""``down[y] + across[x]``, in standard deviations from an image's mean."""


class Seen(NamedTuple):
    """What a window sees of the valid pixels."""

    mean: float
    plane: Plane | None
    """The one that fits best, if asked for."""
    energy: float
    """``Σw²``, as a share of that over all pixels."""
    typical_weight: float
    """The ``w²`` of the pixels that carry the energy, ``Σw⁴/Σw²``, likewise."""


class Field(NamedTuple):
    """A filled image as ``scale · (values + long_waves)``, less its mean or a plane."""

    scale: float
    values: np.ndarray
    filler: Filler
    long_waves: np.ndarray | None
    """Those of a steep strip, which did not go through the filler."""


def look_through(image: Image, window: Window, *, detrend: bool) -> Seen:
    """Sums over the valid pixels of ``image`` under ``window``."""
    (height, width), summary = image.shape, image.summary
    wy, wx = taper(window, height), taper(window, width)
    y, x = (np.arange(side) * (2 / (side - 1)) - 1 for side in image.shape)
    sums = np.empty((height, 7))

    def add(first: int, stop: int) -> None:
        rows = slice(first, stop)
        _sum_rows(image.rows(rows), summary.mean, summary.sd, wx, x, sums[rows])

    over_rows(add, image.shape)
    weights = np.array([wy, wy * y, wy * y * y, wy**2, (wy**2) ** 2])
    plain, by_y, by_yy, by_square, by_fourth = np.einsum("ky,yj->kj", weights, sums)
    energy = by_square[5] / (weights[3].sum() * (wx**2).sum())
    fourth = by_fourth[6] / (weights[4].sum() * ((wx**2) ** 2).sum())
    mean = summary.mean + summary.sd * float(plain[3] / plain[0])
    plane = None
    if detrend:
        normal = (
            [plain[0], by_y[0], plain[1]],
            [by_y[0], by_yy[0], by_y[1]],
            [plain[1], by_y[1], plain[2]],
        )
        level, down, across = np.linalg.lstsq(normal, [plain[3], by_y[3], plain[4]])[0]
        plane = level + down * y, across * x
    return Seen(mean, plane, energy, fourth / energy)


def filled_field(image: Image, *, periodic: bool = False, plane: Plane | None = None) -> Field:
    """``image`` with its gaps filled. A ``plane`` comes out first, lest a tilt kink at a gap."""
    scale = image.summary.sd
    down, across = plane or (np.zeros(side) for side in image.shape)
    waves = _long_waves(image, (down, across), periodic)
    values, missing = np.empty(image.shape, np.float32), np.empty(image.shape, bool)

    def standardise(first: int, stop: int) -> None:
        rows, moments = slice(first, stop), (image.summary.mean, image.summary.sd or 1.0)
        pixels = image.rows(rows)
        if waves is not None:
            pixels = for_kernel(pixels - scale * waves[rows])
        _standardise(pixels, *moments, down[rows], across, values[rows], missing[rows])

    over_rows(standardise, image.shape)
    if plane or waves is not None:
        spread = float(max(values.max(), -values.min()))
        for part in (values,) if waves is None else (values, waves):
            part *= 1 / spread if spread > _ROUNDING else 0
        scale *= spread
    near, far = (_roughness(values, missing, lag) for lag in (2, 8))
    stiffness = float(np.interp(far / (near or 1), _ROUGH_AND_SMOOTH, (0, 1)))
    filler = Filler(missing, stiffness=stiffness, periodic=periodic)
    filler.fill(values[None])
    return Field(scale, values, filler, waves)


def _long_waves(image: Image, plane: Plane, periodic: bool) -> np.ndarray | None:
    grid, summary = Grid.of(image.shape, image.spacing, pad=False), image.summary
    if not grid.is_strip:
        return None
    from natscene.spectral.gaps.long_waves import excess_long_waves  # scipy.sparse loads slowly.

    values = (image.rows(dtype=np.float64) - summary.mean) / (summary.sd or 1.0)
    values -= np.add.outer(*plane)
    return excess_long_waves(values, grid, periodic=periodic)


@bare_kernel
def _sum_rows(
    rows: np.ndarray, mean: float, sd: float, window: np.ndarray, x: np.ndarray, sums: np.ndarray
) -> None:
    """Each row's sums of ``w, wx, wx², wv, wvx, w², w⁴`` over its valid values ``v``."""
    for y in range(len(rows)):
        w0 = w1 = w2 = v0 = v1 = squares = fourths = 0.0
        for at in range(len(window)):
            value, weight = (rows[y, at] - mean) / sd, window[at]
            weight, value = (weight, value) if value == value else (0.0, 0.0)
            w0 += weight
            w1 += weight * x[at]
            w2 += weight * x[at] * x[at]
            v0 += weight * value
            v1 += weight * value * x[at]
            squares += weight**2
            fourths += weight**4
        for term, total in enumerate((w0, w1, w2, v0, v1, squares, fourths)):
            sums[y, term] = total


@bare_kernel
def _standardise(
    rows: np.ndarray,
    mean: float,
    sd: float,
    down: np.ndarray,
    across: np.ndarray,
    values: np.ndarray,
    missing: np.ndarray,
) -> None:
    for y in range(len(rows)):
        level = down[y]
        for x in range(len(across)):
            value = (rows[y, x] - mean) / sd - (level + across[x])
            missing[y, x] = value != value
            values[y, x] = value if value == value else 0.0


@bare_kernel
def _roughness(values: np.ndarray, missing: np.ndarray, lag: int) -> float:
    """The mean squared difference of valid pixels ``lag`` apart, along some rows and columns."""
    (height, width), total, count = values.shape, 0.0, 0
    for down, across in ((0, lag), (lag, 0)):
        row_step = 1 if down else height // _SAMPLED_LINES | 1
        column_step = width // _SAMPLED_LINES | 1 if down else 1
        for y in range(0, height - down, row_step):
            for x in range(0, width - across, column_step):
                is_valid = not missing[y, x] | missing[y + down, x + across]
                total += (values[y, x] - values[y + down, x + across]) ** 2 * is_valid
                count += is_valid
    return total / max(count, 1)
