"""How the measured α changes with each Fourier coefficient.

A Hann window mixes each coefficient with its eight neighbours, so no transform is needed.
"""

import math

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.spectral.bands import choose_band
from natscene.spectral.ring_fit import line_design
from natscene.synth.steering.planes import Plane


def alpha_gradient(waves: np.ndarray, plane: Plane) -> np.ndarray:
    """The unitary transform of the gradient of the default α, from that of the image.

    The mean that is taken off before the window lies below the band, so it plays no part.
    """
    band, gain = choose_band(plane.grid), np.zeros(plane.rings)
    gain[band.first : band.last + 1] = line_design(plane.grid, band, "octave").slope_coefficients
    gain *= -2 / math.prod(plane.grid.shape)
    # The band and its neighbours end well short of the last column.
    columns = int(plane.ring[0].searchsorted(band.last, "right")) + 1
    turns = (np.exp(1j * np.pi / np.array(plane.grid.shape)) / 4).astype(np.complex64)
    mixed = np.zeros(waves.shape, np.complex64)
    spare = np.empty((len(waves), columns + 1), np.complex64)
    _window(waves, turns, spare, mixed)
    plane.scale_rings(mixed, gain, plane.ring_products(mixed, mixed))
    _window(mixed, turns, spare, mixed)
    return mixed


@bare_kernel
def _window(waves: np.ndarray, turns: np.ndarray, spare: np.ndarray, out: np.ndarray) -> None:
    """The first columns of the transform of the image times ``sin²(π(n + ½)/N)`` on each axis."""
    (height, columns), half = spare.shape, np.complex64(0.5)
    turn_y, turn_x = turns[0], turns[1]
    back_y, back_x = turn_y.conjugate(), turn_x.conjugate()
    for y in range(height):
        before, here, after, row = waves[y - 1], waves[y], waves[(y + 1) % height], spare[y]
        for x in range(columns):
            row[x] = half * here[x] - turn_y * before[x] - back_y * after[x]
    for y in range(height):
        before, here, after, row = spare[y], spare[y, 1:], spare[y, 2:], out[y, 1:]
        out[y, 0] = half * before[0] - turn_x * spare[-y, 1].conjugate() - back_x * here[0]
        for x in range(columns - 2):
            row[x] = half * here[x] - turn_x * before[x] - back_x * after[x]
