"""The periodic component of an image (Moisan 2011): its detail, without its borders' cross."""

import math

import numpy as np

from natscene.core.kernels import bare_kernel
from natscene.core.rows import over_rows
from natscene.core.summary import for_kernel
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fourier import made_coefficients

RESOLUTION = 1e-13
"""A unitary transform's amplitudes below this share of its input are the rounding of float64."""


def periodic_transform(pixels: np.ndarray) -> np.ndarray:
    """``rfft2`` of the periodic component of pixels without gaps, in double precision.

    It has the image's mean, and what it leaves is the smooth component. Its Laplacian is the
    image's without the steps across opposite borders, so one transform is enough.
    """
    shape, flat = pixels.shape, for_kernel(pixels, np.float64).ravel()
    parts: list[tuple[float, float]] = []

    def laplacian(first: int, stop: int, out: np.ndarray) -> None:
        parts.append(_laplacian(first, stop, shape[1], flat, out.ravel()))

    waves = made_coefficients(laplacian, shape)
    parts.sort()  # Threads finish in any order.
    least = RESOLUTION * math.sqrt(pixels.size) * parts[-1][0]
    over_rows(_integrate, shape, waves, _curvatures(shape), least)
    waves[0, 0] = sum([total for _, total in parts])
    return waves


@geometry_cache
def _curvatures(shape: tuple[int, int]) -> np.ndarray:
    """The second difference multiplies each column's frequency by this, and then each row's."""
    return -4 * np.sin(np.pi * np.append(np.fft.rfftfreq(shape[1]), np.fft.fftfreq(shape[0]))) ** 2


@bare_kernel
def _laplacian(
    first: int, stop: int, width: int, pixels: np.ndarray, out: np.ndarray
) -> tuple[float, float]:
    """Write some rows to ``out``, run through as one line. Gives their largest step and sum."""
    total, largest, last_row = 0.0, 0, pixels.size - width
    zero, one = np.int64(0), np.int64(1)  # Each literal would be compiled apart.
    origin = start = first * width
    stop *= width
    for at in range(np.uint64(start), np.uint64(stop)):
        total += pixels[at]
    for end in (min(width, stop), min(last_row, stop), stop):
        up, down = width if start else 0, width if start < last_row else 0
        for at in range(start + 1, end - 1):
            out[np.uint64(at - origin)], step = _bend(pixels, at, up, down, one, one)
            largest = max(largest, step)
        for at in range(start, end, width):
            last = at + width - 1
            out[at - origin], step = _bend(pixels, at, up, down, zero, one)
            out[last - origin], other = _bend(pixels, last, up, down, one, zero)
            largest = max(largest, step, other)
        start = max(start, end)
    return np.int64(largest).view(np.float64), total


@bare_kernel
def _bend(
    pixels: np.ndarray, at: int, up: int, down: int, left: np.int64, right: np.int64
) -> tuple:
    """The sum of four steps, and the largest as bits, whose maximum vectorises.

    Using each step twice stops the compiler from adding the pixels first, which a large mean
    would round.
    """
    here = pixels[np.uint64(at)]
    a, b = pixels[np.uint64(at - up)] - here, pixels[np.uint64(at + down)] - here
    c, d = pixels[np.uint64(at - left)] - here, pixels[np.uint64(at + right)] - here
    across = max(np.float64(abs(c)).view(np.int64), np.float64(abs(d)).view(np.int64))
    along = max(np.float64(abs(a)).view(np.int64), np.float64(abs(b)).view(np.int64))
    return a + b + c + d, max(across, along)


@bare_kernel
def _integrate(first: int, stop: int, waves: np.ndarray, axes: np.ndarray, least: float) -> None:
    """Undo the Laplacian. That would magnify rounding, so what is no more than that becomes 0."""
    for y in range(first, stop):
        row, curvature = waves[y], axes[waves.shape[1] + y]
        for x in range(row.size):
            real, imag = row[x].real, row[x].imag
            gain = 1 / (curvature + axes[x]) if abs(real) + abs(imag) > least else 0.0
            row[x] = complex(real * gain, imag * gain)
