"""The statistics of a set of spectra in plain NumPy, straight from their definitions."""

from functools import lru_cache

import numpy as np
import scipy.fft

MEASURES = ("rms", "whitened", "log")
ALPHAS = np.arange(17) / 4
WIDTHS = (180, 90, 45, 30, 15, 10, 3)


def relative_power(image, window):
    """``S`` over the half plane of ``rfft2``."""
    mean = np.average(image, weights=window)
    transform = scipy.fft.rfft2(window * (image - mean))
    return (transform.real**2 + transform.imag**2) / (mean**2 * (window**2).sum() * image.size)


def hann(shape):
    return np.outer(*(np.sin(np.pi * (np.arange(side) + 0.5) / side) ** 2 for side in shape))


@lru_cache(maxsize=1)
def band_geometry(shape, cycles, steps):
    """The band's cells, and their shares in sectors by a grid ``steps`` times as fine."""
    side = min(shape)
    y, x = np.meshgrid(
        -side * np.fft.fftfreq(shape[0]), side * np.fft.rfftfreq(shape[1]), indexing="ij"
    )
    ring = np.rint(np.hypot(x, y)).astype(int)
    inside = (ring >= cycles[0]) & (ring <= cycles[1])
    x, y, weight = x[inside], y[inside], np.where(x[inside] == 0, 1.0, 2.0)
    offsets = (np.arange(steps) + 0.5) / steps - 0.5
    down, across = (
        side / n * o.ravel() for n, o in zip(shape, np.meshgrid(offsets, offsets), strict=True)
    )
    angle = np.degrees(np.arctan2(y[:, None] + down, x[:, None] + across))
    sectors = {}
    for width in WIDTHS[1:]:
        count = 180 // width
        key = np.arange(len(x))[:, None] * count + np.rint(angle / width).astype(int) % count
        pairs, hits = np.unique(key, return_counts=True)
        sectors[width] = pairs // count, pairs % count, weight[pairs // count] * hits / steps**2
    return inside, np.hypot(x, y), ring[inside] - cycles[0], weight, sectors


def information_gains(images, cycles, *, steps=16):
    """Gains by each measure, under keys like ``"flat"``, ``("alpha", 2)``, ``("width", 30)``."""
    inside, f, ring, weight, sectors = band_geometry(images[0].shape, cycles, steps)
    window, log_f, f2, histograms = hann(images[0].shape), np.log(f), f * f, {}
    spectra = [relative_power(image, window)[inside] for image in images]

    def count(key, values, area):
        bins = (values * 20 + 2000).astype(np.intp)
        histograms[key] = histograms.get(key, 0) + np.bincount(bins, area, 4000)

    def contrasts(power, logs):
        return [*np.log([power @ weight, power @ (weight * f2)]), logs @ weight / weight.sum()]

    def add_oriented(name, power, logs, width, free_alpha):
        cell, sector, area = sectors[width]
        power, logs, x, x2 = power[cell], logs[cell], log_f[cell], f2[cell]
        size = np.bincount(sector, area)
        alpha = sector_alphas(power, f[cell], ring[cell], sector, area)[sector] if free_alpha else 2
        shape = np.exp(-alpha * x) if free_alpha else 1 / x2
        residue = logs + alpha * x
        levels = [
            np.log(np.bincount(sector, w * power) / np.bincount(sector, w * shape))
            for w in (area, area * x2)
        ] + [np.bincount(sector, area * residue) / size]
        for measure, level in zip(MEASURES, levels, strict=True):
            count((name, measure), residue - level[sector], area)

    shapes = {("alpha", alpha): -alpha * log_f for alpha in ALPHAS}
    shapes["mean spectrum"] = np.log(np.mean(spectra, axis=0))
    known = {name: contrasts(np.exp(shape), shape) for name, shape in shapes.items()}
    centred = log_f - np.average(log_f, weights=weight)
    for power in spectra:
        logs = np.log(power)
        count("reference", logs, weight)
        shapes["1/f^alpha"] = free = log_f * ((weight * centred) @ logs / (weight @ centred**2))
        known["1/f^alpha"], own = contrasts(np.exp(free), free), contrasts(power, logs)
        for name, shape in shapes.items():
            residue = logs - shape
            for measure, level in zip(MEASURES, np.subtract(own, known[name]), strict=True):
                count((name, measure), residue - level, weight)
        for width in WIDTHS[1:]:
            add_oriented(("width", width), power, logs, width, False)
        add_oriented("oriented alpha", power, logs, 3, True)

    reference = entropy(histograms.pop("reference"))
    gains = {name: [] for name, _ in histograms}
    for (name, _), histogram in histograms.items():
        gains[name].append(reference - entropy(histogram))
    same = {"flat": ("alpha", 0), "1/f2": ("alpha", 2), ("width", 180): ("alpha", 2)}
    return gains | {name: gains[key] for name, key in (same | {"oriented": ("width", 3)}).items()}


def sector_alphas(power, f, ring, sector, area):
    """Each sector's ring means, fitted with the weight of their areas."""
    rings = ring.max() + 1
    key, size = sector * rings + ring, (sector.max() + 1) * rings
    weight = np.bincount(key, area, size).reshape(-1, rings) + 1e-30
    x, y = (
        np.log((np.bincount(key, area * v, size).reshape(-1, rings) + 1e-30) / weight)
        for v in (f, power)
    )
    x -= np.average(x, axis=1, weights=weight, keepdims=True)
    return -(weight * x * y).sum(axis=1) / (weight * x * x).sum(axis=1)


def entropy(histogram):
    shares = histogram[histogram > 0] / histogram.sum()
    return -(shares * np.log2(shares)).sum()
