"""The statistics of a texture, and the discs of its cascade, by their definitions."""

import numpy as np

from tests.reference.moments import fit, log_moments
from tests.reference.spectra import slow_spectrum

SCALES, ORDERS = np.arange(8, 26), np.arange(1, 8)


def slow_statistics(pixels):
    """α, β, τ₂ and D∞."""
    tau, _, beta, _ = fit(log_moments(pixels, "both", SCALES, ORDERS), SCALES, ORDERS)
    return slow_spectrum(pixels).alpha, beta, tau[1], 2 + tau[1] / (1 - beta) ** 2


def covering_discs(shape, discs):
    """How many of the discs ``(y, x, radius)`` cover each pixel of a torus."""
    counts = np.zeros(shape, int)
    for y, x, radius in discs:
        down = (np.arange(shape[0]) - y + shape[0] / 2) % shape[0] - shape[0] / 2
        across = (np.arange(shape[1]) - x + shape[1] / 2) % shape[1] - shape[1] / 2
        counts += np.hypot(down[:, None], across) <= radius
    return counts
