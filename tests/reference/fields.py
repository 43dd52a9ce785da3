"""Test images made without natscene."""

import numpy as np


def gaussian_field(shape, alpha, rng, *, periodic=False, contrast=0.1):
    """A Gaussian field of mean 1 with power ∝ f^−alpha; unless periodic, a crop of a larger one."""
    rng = np.random.default_rng(rng)
    height, width = shape if periodic else (2 * shape[0], 2 * shape[1])
    frequency = np.hypot(np.fft.fftfreq(height)[:, None], np.fft.rfftfreq(width))
    frequency[0, 0] = 1
    coefficients = np.fft.rfft2(rng.standard_normal((height, width))) * frequency ** (-alpha / 2)
    field = np.fft.irfft2(coefficients, (height, width))[: shape[0], : shape[1]]
    return 1 + contrast * (field - field.mean()) / field.std()


def dead_leaves(shape, rng, *, leaves=1500):
    """Overlapping discs with a little grain: sharp edges at every scale, as in a photograph."""
    rng = np.random.default_rng(rng)
    image = np.full(shape, 0.3)
    for radius in np.minimum(3 / np.sqrt(rng.random(leaves)), min(shape) / 3):
        centre = rng.random(2) * shape
        box = tuple(
            slice(max(int(at - radius), 0), min(int(at + radius) + 2, side))
            for at, side in zip(centre, shape, strict=True)
        )
        y, x = np.ogrid[box]
        image[box][np.hypot(y - centre[0], x - centre[1]) < radius] = rng.uniform(0.1, 0.9)
    return image + 0.005 * rng.standard_normal(shape)
