"""``multiscaling``: one image to its moments, exponents and verdict."""

import math

import numpy as np
from numpy.typing import ArrayLike

from natscene.image import Image, ImageLike, as_image
from natscene.multiscale.border import has_border
from natscene.multiscale.exponents import fit_exponents
from natscene.multiscale.flags import raised
from natscene.multiscale.intervals import jackknife_intervals
from natscene.multiscale.moments import BlockSums, block_sums
from natscene.multiscale.options import (
    DEFAULT_SCALES,
    check_orders,
    check_scales,
    with_second_order,
)
from natscene.multiscale.result import Multiscaling, fitted_fields
from natscene.multiscale.tails import difference_tails
from natscene.multiscale.variables import Field, fields_of, unit_gain
from natscene.spectral.diagnosis import MAX_SATURATED


def multiscaling(
    image: ImageLike,
    *,
    variable: str = "both",
    scales: ArrayLike | None = None,
    orders: ArrayLike | None = None,
) -> Multiscaling:
    """Measure how the moments of local edge variance scale, and fit the log-Poisson law.

    ``ε_r`` is a mean over a window of r samples, or r x r, at every position where the window
    lies inside the image and touches no missing pixel. Its moments ``M_p(r) = ⟨ε_r^p⟩`` scale as
    ``r^τ_p`` (2000 eq. 9) and as ``M_2^ρ(p, 2)`` (eq. 10), and β is fitted to ρ (eq. 11).

    Parameters
    ----------
    image
        An `Image` or a 2-D array of linear values.
    variable
        ``"horizontal"`` or ``"vertical"``: squared differences along a line (eq. 1, 2).
        ``"both"``: the mean of their moments. ``"gradient"``: ``|∇l|`` by central differences,
        over a box (eq. 3). ``"values"``: the non-negative pixels themselves, over a box.
    scales
        The sides r in pixels, whatever the image's spacing: up to a quarter of the image, or 25
        if that is more. By default every r from 8 to 25.
    orders
        The orders p: whole, fractional or negative. By default 1 to 7.
    """
    image = as_image(image)
    fields = fields_of(variable, image)
    axes = {axis for field in fields for axis in field.axes}
    quarter = min(image.shape[axis] for axis in axes) // 4
    scales = check_scales(scales, limit=max(quarter, DEFAULT_SCALES[-1]))
    orders = check_orders(orders)
    measured, gain = with_second_order(orders), unit_gain(image)

    blocks = block_sums(image.pixels, fields, scales, measured, gain=gain, gaps=image.has_gaps)
    every_table = blocks.tables(blocks.counts, jackknife=True)
    tables, fits = (
        every_table[: 1 + len(fields)].copy(),
        fit_exponents(every_table, scales, measured),
    )
    intervals = jackknife_intervals(
        float(fits.beta[0]), float(fits.tau2[0]), fits.beta[len(tables) :], fits.tau2[len(tables) :]
    )
    tails = difference_tails(image, gain)
    share = _edge_share(image, fields, blocks, tables[0], scales, measured, gain)
    own = {
        "one_edge": share > 0.5,
        "border": has_border(image, axes),
        "few_windows": image.has_gaps and _loses_large_windows(image, fields, scales, blocks),
        "small_image": max(scales.tolist()) > quarter,
        "saturated": image.saturated_fraction > MAX_SATURATED,
    }
    flags = image.flags | tails.flags | raised(own)
    return Multiscaling(
        **fitted_fields(variable, scales, orders, tables, fits, intervals, flags),
        encoding=image.encoding,
        kurtosis=tails.kurtosis,
        edge_share=share,
    )


def _loses_large_windows(
    image: Image, fields: tuple[Field, ...], scales: np.ndarray, blocks: BlockSums
) -> bool:
    """Whether gaps spare under half the share of the largest windows that they do of the smallest.

    The scales then see different parts of the image, and the largest may miss its rare edges.
    """
    ends = [scales.argmin(), scales.argmax()]
    for field, counts in zip(fields, blocks.counts, strict=True):
        sides = field.shape(image.shape)
        places = math.prod(sides[axis] + 1 - scales[ends] for axis in field.axes)
        small, large = counts[ends] / places
        if 0 < large < small / 2:
            return True
    return False


def _edge_share(
    image: Image,
    fields: tuple[Field, ...],
    blocks: BlockSums,
    whole: np.ndarray,
    scales: np.ndarray,
    orders: np.ndarray,
    gain: float,
) -> float:
    """The share of the top moment, at the smallest scale, from near its strongest window."""
    row, column = int(scales.argmin()), int(orders.argmax())
    reach = max(int(scales[row]), 8)
    patch = image.pixels[
        *(slice(max(at - reach, 0), at + 2 * reach + 2) for at in blocks.strongest)
    ]
    smallest, highest = scales[row : row + 1], orders[column : column + 1]
    local = block_sums(patch, fields, smallest, highest, gain=gain, gaps=image.has_gaps)
    part = local.tables(blocks.counts[:, row : row + 1].copy())
    return min(math.exp(part.item(0) - whole.item(row, column)), 1.0)
