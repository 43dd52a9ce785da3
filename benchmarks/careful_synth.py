"""Noise, scrambles, cascades and equated sets in careful NumPy."""

import math
from functools import partial

import numpy as np
import scipy.fft

from benchmarks.careful_spectrum import fft_workers


def careful_cascade(shape, beta=0.4, d_inf=1.0, rng=0):
    rng, rate, level = np.random.default_rng(rng), 2 - d_inf, np.ones((1, 1))
    multipliers = 2 ** (rate * (1 - beta)) * beta ** np.arange(32)
    for halvings in reversed(range((max(shape) - 1).bit_length())):
        height, width = (math.ceil(side / 2**halvings) for side in shape)
        level = level.repeat(2, axis=1).repeat(2, axis=0)[:height, :width]
        level *= multipliers[rng.poisson(rate * math.log(2), level.shape)]
    return level


def numpy_noise(shape, dtype, rng, grid=None):
    """Random phases on a power law, in one inverse transform; cut from ``grid`` if given."""
    grid = grid or shape
    fy, fx = np.fft.fftfreq(grid[0]).astype(dtype), np.fft.rfftfreq(grid[1]).astype(dtype)
    squared = fy[:, None] ** 2 + fx**2
    squared[0, 0] = np.inf
    angles = rng.random(squared.shape, dtype) * (2 * np.pi)
    coefficients = (np.cos(angles) + 1j * np.sin(angles)) * squared**-0.5
    field = scipy.fft.irfft2(coefficients, grid, workers=fft_workers(grid))[: shape[0], : shape[1]]
    return 0.5 + field * (0.075 / field.std())


def transforms(shape):
    workers = fft_workers(shape)
    forward = partial(scipy.fft.rfft2, workers=workers)
    return forward, partial(scipy.fft.irfft2, s=shape, workers=workers)


def periodic_and_smooth(image):
    """``rfft2`` of Moisan's two components."""
    jumps = np.zeros_like(image)
    jumps[0], jumps[-1] = image[-1] - image[0], image[0] - image[-1]
    jumps[:, 0] += image[:, -1] - image[:, 0]
    jumps[:, -1] += image[:, 0] - image[:, -1]
    fy, fx = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    laplacian = 2 * np.cos(2 * np.pi * fy) + 2 * np.cos(2 * np.pi * fx) - 4
    laplacian[0, 0] = np.inf
    forward, _ = transforms(image.shape)
    smooth = forward(jumps) / laplacian.astype(image.dtype, copy=False)
    return forward(image) - smooth, smooth


def numpy_scramble(image, rng):
    """The periodic component, with the phases of white noise added."""
    forward, inverse = transforms(image.shape)
    white = forward(rng.standard_normal(image.shape))
    field = inverse(periodic_and_smooth(image)[0] * (white / np.abs(white)))
    return image.mean() + (field - field.mean()) * (image.std() / field.std())


def numpy_equate(images, match=("mean", "contrast")):
    """Grey images of one size. It does less: it leaves ties unordered, and α unequal."""
    means, sds = np.array([(image.mean(), image.std()) for image in images]).T
    fields = [(image - mean) / sd for image, mean, sd in zip(images, means, sds, strict=True)]
    forward, inverse = transforms(images[0].shape)
    if "spectrum" in match:
        amplitudes = sum(np.abs(forward(field)) for field in fields)
    if "histogram" in match:
        quantiles = sum(np.sort(field, axis=None) for field in fields)
    equated, mean = [], min(means.mean(), 0.5)
    for field in fields:
        for _ in range(4 if {"spectrum", "histogram"} <= set(match) else 1):
            if "spectrum" in match:
                waves = forward(field)
                field = inverse(waves * (amplitudes / np.maximum(np.abs(waves), 1e-300)))
            if "histogram" in match:
                field.ravel()[np.argsort(field, axis=None)] = quantiles
        equated.append(mean + (field - field.mean()) * (mean * np.mean(sds / means) / field.std()))
    return equated
