"""Masks of missing pixels, made without natscene."""

import numpy as np
import scipy.fft
from scipy.ndimage import fourier_gaussian

from tests.reference.fields import gaussian_field


def missing_pixels(kind, shape, share, rng):
    """True at ``share`` of the pixels: scattered, in blobs or lines, or beyond one rough coast."""
    rng = np.random.default_rng(rng)
    if kind == "scattered":
        height = rng.random(shape)
    elif kind == "lines":
        height = np.broadcast_to(rng.random((shape[0], 1)), shape)
    elif kind == "coast":
        y, x = np.ogrid[: shape[0], : shape[1]]
        angle = rng.uniform(0, 2 * np.pi)
        slope = (x * np.cos(angle) + y * np.sin(angle)) / min(shape)
        height = slope + 0.5 * gaussian_field(shape, 3.5, rng, periodic=True)
    else:
        size = {"small blobs": 3, "large blobs": min(shape) / 20}[kind]
        white = scipy.fft.rfft2(rng.standard_normal(shape))
        height = scipy.fft.irfft2(fourier_gaussian(white, size, shape[1]), shape)
    return height < np.quantile(height, share)
