"""Singularity exponents, the Gaussian test and the distribution test."""

from functools import partial

import numpy as np
from scipy import fft, ndimage, stats

import natscene as ns
from benchmarks.careful_moments import careful_multiscaling
from benchmarks.harness import Race, case
from natscene.core.threads import map_threads
from natscene.spectral.phase import to_pixels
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
        ("a logarithm for each box", lambda: [np.log(image + 1) for _ in sides]),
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
    jumps = np.zeros_like(pixels)
    jumps[0], jumps[-1] = pixels[-1] - pixels[0], pixels[0] - pixels[-1]
    jumps[:, [0, -1]] += pixels[:, [-1, 0]] - pixels[:, [0, -1]]
    y, x = fft.fftfreq(len(pixels))[:, None], fft.rfftfreq(pixels.shape[1])
    laplacian = (2 * np.cos(2 * np.pi * y) + 2 * np.cos(2 * np.pi * x) - 4).astype(np.float32)
    laplacian[0, 0] = np.inf
    smooth = fft.rfft2(jumps, workers=-1) / laplacian
    periodic = fft.rfft2(pixels, workers=-1) - smooth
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
    surrogates = 99
    batch = 11 if image.size <= 64 * 64 else 1
    coefficients = fft.rfft2(np.stack([image.astype(np.float32)] * batch))

    def transforms():
        def one_batch(_):
            to_pixels(coefficients.copy(), shape[1])

        map_threads(one_batch, range(surrogates // batch))

    return Race(
        partial(ns.gaussian_test, image, surrogates=surrogates, rng=0),
        {"NumPy": partial(careful_gaussian_test, image, surrogates)},
        ("the inverse FFTs", transforms),
    )


def careful_distribution_test(image, small, large):
    beta = min(careful_multiscaling(image), 0.99)
    edges = np.linspace(-40, 0, 1801)
    totals = [np.cumsum(np.diff(lines) ** 2, axis=1) for lines in (image, image.T)]
    cdfs, second_moments = [], []
    for side in (small, large):
        means = np.concatenate([(t[:, side:] - t[:, :-side]).ravel() for t in totals]) / side
        bins = np.clip((np.log(means) - edges[0]) / (edges[1] - edges[0]) + 1, 0, len(edges) - 1)
        cdfs.append(np.bincount(bins.astype(np.intp), minlength=len(edges)).cumsum() / means.size)
        second_moments.append(means @ means / means.size)
    mean = abs(np.log(second_moments[0] / second_moments[1])) / (1 - beta) ** 2
    counts = np.arange(int(mean + 5 * np.sqrt(mean) + 5))
    shifts = counts * np.log(max(beta, 1e-9)) + mean * (1 - beta)
    predicted = stats.poisson.pmf(counts, mean) @ np.interp(edges - shifts[:, None], edges, cdfs[1])
    return np.abs(predicted - cdfs[0]).max()


@case("distribution_test")
def distribution_test(shape):
    image, large = dead_leaves(shape, 0), min(64, min(shape) // 4)
    return Race(
        partial(ns.distribution_test, image, small=large // 4, large=large),
        {"NumPy": partial(careful_distribution_test, image, large // 4, large)},
    )
