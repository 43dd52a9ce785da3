"""Slow, obvious twins of the singularity map, the distribution test and the cascades."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats


def step_edge(side, degrees, *, offset=0.1):
    """A straight edge near the centre, and each pixel's distance from it."""
    y, x = np.mgrid[:side, :side] - (side - 1) / 2
    across = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)) - offset
    return 1.0 + (across > 0), np.abs(across)


def gradient(image):
    """|∇l| by central differences; NaN on the border and at or beside a missing pixel."""
    modulus = np.full(image.shape, np.nan)
    modulus[1:-1, 1:-1] = np.hypot(*np.gradient(image))[1:-1, 1:-1]
    return modulus + 0 * image


def exponents(samples, sides, *, partial=False):
    logs = []
    for side in sides:
        padded = np.pad(samples, (side // 2, (side - 1) // 2), constant_values=np.nan)
        boxes = sliding_window_view(padded, (side, side))
        if partial:
            means = np.ma.masked_invalid(boxes).mean(axis=(2, 3)).filled(np.nan)
        else:
            means = boxes.mean(axis=(2, 3))
        logs.append(np.log(np.where(means > 0, means, np.nan)))
    x = np.log(sides) - np.mean(np.log(sides))
    return np.tensordot(x, logs, 1) / np.sum(x**2)


def dimension_spectrum(h, beta, d_inf):
    """2000 eq. 16, as printed."""
    delta = (2 - d_inf) * (1 - beta)
    inner = -(h + delta) / ((2 - d_inf) * np.log(beta))
    return d_inf - (h + delta) / np.log(beta) * (1 - np.log(inner))


def window_means(image, variable, side):
    """Every valid ε_r, sorted."""
    if variable == "both":
        halves = [window_means(image, half, side) for half in ("horizontal", "vertical")]
        return np.sort(np.concatenate(halves))
    samples, window = {
        "horizontal": (np.diff(image, axis=1) ** 2, (1, side)),
        "vertical": (np.diff(image, axis=0) ** 2, (side, 1)),
        "gradient": (gradient(image), (side, side)),
        "values": (image, (side, side)),
    }[variable]
    means = sliding_window_view(samples, window).mean(axis=(2, 3))
    return np.sort(means[~np.isnan(means)])


def kolmogorov_distances(image, variable, small, large, beta):
    """Of the log-Poisson prediction and of no change, from the windows themselves."""
    at_small, at_large = (window_means(image, variable, side) for side in (small, large))
    mean = np.log(np.mean(at_small**2) / np.mean(at_large**2)) / (1 - beta) ** 2
    points = np.concatenate([at_small[::20], at_large[::20]])

    def cdf(values, factor=1.0):
        return np.searchsorted(values * factor, points, side="right") / len(values)

    predicted = sum(
        stats.poisson.pmf(n, mean) * cdf(at_large, beta**n * np.exp(mean * (1 - beta)))
        for n in range(int(stats.poisson.isf(1e-6, mean)) + 1)
    )
    return [np.abs(rival - cdf(at_small)).max() for rival in (predicted, cdf(at_large))]


def cascade_levels(shape, beta, d_inf, seed, *, gain=1.0):
    rng, rate, depth = np.random.default_rng(seed), 2 - d_inf, int(np.ceil(np.log2(max(shape))))
    levels = [np.ones((1, 1))]
    for level in range(1, depth + 1):
        height, width = (int(np.ceil(side / 2 ** (depth - level))) for side in shape)
        counts = stats.poisson.ppf(rng.random((height, width)), rate * np.log(2))
        parents = np.kron(levels[-1], np.ones((2, 2)))[:height, :width]
        levels.append(parents * gain * 2 ** (rate * (1 - beta)) * beta**counts)
    return levels


def wavelet_sum(levels):
    """2000 eq. 25, one whole wavelet at a time."""
    y, x = np.indices(levels[-1].shape) / 2 ** (len(levels) - 1)
    image = np.zeros(y.shape)
    for j, level in enumerate(levels):
        for (row, column), coefficient in np.ndenumerate(level):
            squared = (2**j * y - row) ** 2 + (2**j * x - column) ** 2
            image += coefficient * (squared - 2) * np.exp(-squared / 2)
    return image


def separable_wavelet_sum(levels):
    """The same, with no wavelet cut short, but quick enough for large images."""
    image = 0
    for j, level in enumerate(levels):
        y, x = (
            np.arange(pixels)[:, None] * 2.0 ** (j + 1 - len(levels)) - np.arange(cells)
            for pixels, cells in zip(levels[-1].shape, level.shape, strict=True)
        )
        down, across = np.exp(-(y**2) / 2), np.exp(-(x**2) / 2)
        image += ((y**2 - 1) * down) @ level @ across.T + down @ level @ ((x**2 - 1) * across).T
    return image
