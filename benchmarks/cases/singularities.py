"""Singularity exponents and the Gaussian test."""

from functools import partial

import numpy as np
from scipy import fft, ndimage

import natscene as ns
from benchmarks.careful_synth import periodic_and_smooth
from benchmarks.harness import Race, case
from natscene.core.rows import over_rows
from natscene.core.threads import map_threads
from natscene.spectral.fourier import to_pixels
from tests.reference.fields import dead_leaves

MEGAPIXEL = [(1024, 1024)]


def careful_exponents(image, sides):
    down, across = np.gradient(image)
    gradient = np.sqrt(down * down + across * across)
    centred = np.log(sides) - np.log(sides).mean()
    h = np.zeros(image.shape)
    for side, weight in zip(sides, centred / (centred @ centred), strict=True):
        h += weight * np.log(ndimage.uniform_filter(gradient, side))
    return h


def copy_and_logs(image, count):
    """The result keeps a copy of the image."""
    logs = np.empty(image.shape)

    def take_logs(first, stop):
        for _ in range(count):
            np.log(image[first:stop], logs[first:stop])

    over_rows(take_logs, image.shape)
    return image.copy(), logs


def singularity_race(shape, count):
    """The peer's boxes lie on a grid and ours slide, so it has far fewer to measure."""
    from FreeAeonFractal.FAImageMFS import CFAImageMFS

    image, grid_sides = dead_leaves(shape, 0), 2 ** np.arange(1, count + 1)
    peer = CFAImageMFS(image, with_progress=False)
    sides = [5, 9, 17, 33] if count == 4 else grid_sides + 1
    return Race(
        partial(ns.singularities, image, scales=sides),
        {
            "FreeAeon-Fractal": partial(peer.compute_alpha_map, scales=grid_sides),
            "SciPy": partial(careful_exponents, image, sides),
        },
        ("a copy, and a logarithm for each box", partial(copy_and_logs, image + 1, count)),
    )


case("singularities")(partial(singularity_race, count=4))
case("singularities, 8 scales", shapes=MEGAPIXEL, goal=2)(partial(singularity_race, count=8))


def careful_kurtosis(fields):
    ratios = []
    for axis in (-2, -1):
        squares = np.square(np.diff(fields, axis=axis))
        fourths = np.einsum("...yx,...yx->...", squares, squares)
        ratios.append(fourths / squares.sum(axis=(-2, -1)) ** 2)
    return ratios[0] * ratios[1]


def careful_gaussian_test(image, surrogates):
    """In single precision on all cores, with small images in batches."""
    rng, pixels = np.random.default_rng(0), (image - image.mean()).astype(np.float32)
    periodic, smooth = periodic_and_smooth(pixels)
    drawn, batch = [], max(1, (1 << 17) // pixels.size)
    for start in range(0, surrogates, batch):
        angles = 2 * np.pi * rng.random((min(batch, surrogates - start), *smooth.shape), np.float32)
        turned = np.empty(angles.shape, np.complex64)
        turned.real, turned.imag = np.cos(angles), np.sin(angles)
        turned *= periodic
        turned += smooth
        drawn.extend(careful_kurtosis(fft.irfft2(turned, pixels.shape, workers=-1)))
    return (1 + np.sum(drawn >= careful_kurtosis(pixels))) / (1 + surrogates)


@case("gaussian_test")
def gaussian_test(shape):
    image = dead_leaves(shape, 0)
    surrogates = 99 if max(shape) < 4096 else 19
    batch = 11 if image.size <= 64 * 64 else 1
    coefficients = fft.rfft2(np.stack([image.astype(np.float32)] * batch))

    rows = slice(shape[0] // 16, -(shape[0] // 16))  # Those inside the rim.

    def transforms():
        def one_batch(_):
            to_pixels(coefficients.copy(), shape[1], norm="forward", rows=rows)

        map_threads(one_batch, range(surrogates // batch))

    return Race(
        partial(ns.gaussian_test, image, surrogates=surrogates, rng=0),
        {"NumPy": partial(careful_gaussian_test, image, surrogates)},
        ("the inverse FFTs", transforms),
        images=surrogates,
    )
