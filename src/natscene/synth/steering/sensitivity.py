"""How the measured exponents change with each pixel."""

import numpy as np

from natscene.core.kernels import kernel
from natscene.core.threads import map_threads, strips
from natscene.spectral.bands import choose_band
from natscene.spectral.fits import slope_coefficients
from natscene.spectral.grid import Grid
from natscene.spectral.phase import to_coefficients, to_pixels
from natscene.spectral.ring_fit import line_design
from natscene.spectral.rings import ring_numbers
from natscene.spectral.windows import taper

ORDERS = np.arange(1, 8)
SCALES = np.array([8, 11, 17, 24])
"""These stand in for every scale from 8 to 25: only the direction of a step depends on them."""
_SHARES_STOOD_FOR = np.array([1.5, 4.5, 7.0, 5.0]) / 18
_PER_SCALE = slope_coefficients(np.log(SCALES), _SHARES_STOOD_FOR)[:, None]
_LINES = 16


def tau_gradients(
    pixels: np.ndarray, log_moments: np.ndarray, mixes: np.ndarray, *, with_summit: bool = False
) -> np.ndarray:
    """The gradient of ``Σ_p mixes[k, p]·τ_p`` for each ``k``, of shape ``(k, height, width)``.

    ``log_moments[scale, order]`` are those of the float32 ``pixels`` at `SCALES` and `ORDERS`.
    ``∂ ln M_p / ∂ε = p·ε^(p−1) / (M_p · windows)``, so each mix is a polynomial in ε.
    ``with_summit`` appends the gradient of ``ln M₁₄(8)``, which only the strongest patches feel.
    """
    polynomials = np.zeros((len(mixes) + with_summit, len(SCALES), len(ORDERS) + 1))
    polynomials[: len(mixes), :, :-1] = mixes[:, None] * (
        _PER_SCALE * ORDERS * np.exp(-log_moments)
    )
    polynomials[len(mixes) :, 0, -1] = np.exp(-2 * log_moments[0, -1])
    gradients = np.zeros((len(polynomials), *pixels.shape), np.float32)
    _add_down_columns(pixels, polynomials, gradients)
    _add_down_columns(pixels.T, polynomials, gradients.transpose(0, 2, 1))
    if with_summit:  # M₁₄ is homogeneous of degree 28 in the pixels: Euler's theorem gives it.
        gradients[-1] *= 28 / (gradients[-1] * pixels).sum()
    return gradients


def alpha_gradient(pixels: np.ndarray) -> np.ndarray:
    """The gradient of the default α, leaving out the small part that the weighted mean adds."""
    height, width = pixels.shape
    grid = Grid.of((height, width), (1.0, 1.0), pad=False)
    band = choose_band(grid)
    window = np.outer(taper("hann", height), taper("hann", width)).astype(np.float32)
    centred = pixels - np.average(pixels, weights=window)
    transform = to_coefficients(window * centred)
    ring, fitted = ring_numbers(grid).T, slice(band.first, band.last + 1)
    power = np.bincount(ring.ravel(), (np.abs(transform) ** 2 * grid.multiplicity).ravel())
    gain = np.zeros(len(power), np.float32)
    gain[fitted] = line_design(grid, band, "octave").slope_coefficients / power[fitted]
    transform *= gain[ring]
    return -2 * window * to_pixels(transform, width, norm="forward")


def _add_down_columns(pixels: np.ndarray, polynomials: np.ndarray, gradients: np.ndarray) -> None:
    height, width = pixels.shape
    # The ½ of the mean over two directions cancels the 2 of a square's slope.
    per_difference = polynomials / (width * (height - SCALES) * SCALES)[:, None]

    def add(columns: slice) -> None:
        block = np.array(pixels[:, columns], np.float32, order="C")
        part = np.empty((len(polynomials), *block.shape), np.float32)
        scratch = np.empty((3, block.size))
        _pull_back(block.ravel(), block.shape[1], SCALES, per_difference, scratch, part.ravel())
        target = gradients[:, :, columns]
        aligned = np.empty_like(target)  # NumPy copies across layouts far faster than it adds.
        aligned[...] = part
        target += aligned

    map_threads(add, strips(width, _LINES * max(1, 1024 // height)))


@kernel
def _pull_back(
    pixels: np.ndarray,
    width: int,
    scales: np.ndarray,
    polynomials: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """Spread a polynomial of each window's ε over its differences, and those over their pixels.

    Rows lie end to end, so that every loop is flat and vectorises.
    """
    size = len(pixels)
    energy, changes, values = scratch[0], scratch[1], scratch[2]
    below, energy_below, changes_below = pixels[width:], energy[width:], changes[width:]
    for at in range(width):
        energy[at] = 0
    for at in range(size - width):
        energy_below[at] = energy[at] + np.float64(below[at] - pixels[at]) ** 2
    for mix in range(len(polynomials)):
        for at in range(size):
            changes[at] = 0
        for index in range(len(scales)):
            reach, inverse = scales[index] * width, 1 / scales[index]
            energy_ahead, changes_ahead = energy[reach:], changes[reach:]
            c0, c1, c2, c3, c4, c5, c6, c13 = polynomials[mix, index]
            for at in range(size - reach):
                e = (energy_ahead[at] - energy[at]) * inverse
                cube = e * e * e
                top = c6 + c13 * e * cube * cube
                values[at] = c0 + e * (c1 + e * (c2 + e * (c3 + e * (c4 + e * (c5 + e * top)))))
                changes[at] += values[at]
            for at in range(size - reach):
                changes_ahead[at] -= values[at]
        for at in range(size - width):
            changes_below[at] += changes[at]
        gradient, gradient_below = out[mix * size :], out[mix * size + width :]
        for at in range(width):
            gradient[at] = 0
        for at in range(size - width):
            values[at] = changes[at] * (below[at] - pixels[at])
            gradient_below[at] = values[at]
        for at in range(size - width):
            gradient[at] -= values[at]
