"""The fill of gaps in plain NumPy: whole arrays, in double precision."""

import numpy as np
from scipy.ndimage import laplace, map_coordinates


def cascadic_fill(field, missing, stiffness, periodic):
    """From one cell down to the pixels: interpolate into the free cells, then relax them."""
    mode, filled = "grid-wrap" if periodic else "nearest", None
    for depth in reversed(range(int(np.ceil(np.log2(max(field.shape)))) + 1)):
        means, free = _cells(field, missing, 2**depth)
        if filled is None:
            filled = means
            continue
        guess = map_coordinates(filled, np.indices(means.shape) / 2 - 0.25, order=1, mode=mode)
        filled = _relax(np.where(free, guess, means), free, min(8 << depth, 32), stiffness, mode)
    return filled


def _cells(field, missing, side):
    """The mean of each cell's valid pixels, and whether they are absent or off its centre."""
    y, x = np.nonzero(~missing)
    shape = tuple(-(-length // side) for length in field.shape)
    cell = np.ravel_multi_index((y // side, x // side), shape)
    count, total, down, across = (
        np.bincount(cell, weights, np.prod(shape)).reshape(shape)
        for weights in (None, field[y, x], 2 * (y % side) + 1 - side, 2 * (x % side) + 1 - side)
    )
    return total / np.maximum(count, 1), 5 * np.maximum(abs(down), abs(across)) >= 2 * side * count


def _relax(field, free, sweeps, stiffness, mode):
    """Chebyshev's iteration, by its three-term recurrence."""
    smallest = 1 / (0.6 * sweeps**2)
    centre, radius = (1 + smallest) / 2, (1 - smallest) / 2

    def step(values):
        mixed = (1 - stiffness) / 8 * values - stiffness / 64 * laplace(values, mode=mode)
        return (centre * values + free * laplace(mixed, mode=mode)) / radius

    before, now, scales = field, step(field), (1, centre / radius)
    for _ in range(sweeps - 1):
        before, now = now, 2 * step(now) - before
        scales = scales[1], 2 * centre / radius * scales[1] - scales[0]
    return now / scales[1]
