"""Spectra with gaps, the spectra of a set, and the filtered images."""

import numpy as np
import scipy.fft

import natscene as ns
from benchmarks.cases.spectrum import noise, numpy_alpha
from benchmarks.harness import SHAPES, Race, case
from tests.reference import set_spectra as plain
from tests.reference.masks import missing_pixels


def noise_set(shape, pixels=1 << 23):
    count = min(max(pixels // (shape[0] * shape[1]), 2), 256)
    return [ns.synth.noise(shape, alpha=2, rng=seed) for seed in range(count)]


def gappy(shape):
    return np.where(missing_pixels("small blobs", shape, 0.2, 0), np.nan, noise(shape))


def inpainted_alpha(image):
    """The usual way round gaps. It does less: nothing corrects for the fill."""
    from skimage.restoration import inpaint_biharmonic

    missing = np.isnan(image)
    return numpy_alpha(inpaint_biharmonic(np.where(missing, 0, image), missing))


@case("spectrum with 20% gaps", shapes=SHAPES[:-1])
def spectrum_with_gaps(shape):
    image = gappy(shape)
    rivals = {"scikit-image inpainting, then NumPy": lambda: inpainted_alpha(image)}
    return Race(lambda: ns.spectrum(image).alpha, rivals)


@case("spectrum with 20% gaps, past a sparse solver's reach", shapes=SHAPES[-1:])
def large_spectrum_with_gaps(shape):
    image = noise(shape)
    image[missing_pixels("scattered", shape, 0.2, 0)] = np.nan
    return Race(lambda: ns.spectrum(image).alpha)


def gain_race(shape):
    images, cycles = noise_set(shape), (1, min(shape) // 4)
    plain.band_geometry(shape, cycles, 3)  # Not timed, as natscene's is cached too.
    return Race(
        lambda: ns.information_gain(images, crop=None, cycles=cycles).table,
        {"NumPy": lambda: plain.information_gains(images, cycles, steps=3)},
        ("rfft2", lambda: [scipy.fft.rfft2(image, workers=-1) for image in images]),
    )


case("information_gain of 32 images", shapes=[(512, 512)], goal=10)(gain_race)
case("information_gain of a set")(gain_race)


def numpy_mean_spectrum(images, cycles):
    inside, f, ring, weight, sectors = plain.band_geometry(images[0].shape, cycles, 3)
    cell, sector, area = sectors[3]
    window, sums, rows = plain.hann(images[0].shape), 0, []
    fy, fx = np.fft.fftfreq(window.shape[0])[:, None], np.fft.rfftfreq(window.shape[1])
    rings = np.rint(min(window.shape) * np.hypot(fy, fx)).astype(np.intp).ravel()
    counts, k = np.bincount(rings), np.arange(cycles[0], cycles[1] + 1)
    for image in images:
        plane = plain.relative_power(image, window)
        logs, power = np.log(plane + 1e-300), plane[inside]
        sums = sums + np.array([plane, logs, logs * logs])
        radial = np.bincount(rings, plane.ravel()) / counts
        fit = np.polyfit(np.log(k), np.log(radial[k]), 1, w=k**-0.5, full=True)[:2]
        contrasts = image.std() / image.mean(), power @ weight, power @ (weight * f * f)
        contrasts += (logs[inside] @ weight,)
        by_sector = plain.sector_alphas(power[cell], f[cell], ring[cell], sector, area)
        rows.append((radial, fit, contrasts, by_sector, np.bincount(sector, area * power[cell])))
    return sums / len(images), rows


@case("mean_spectrum of a set")
def mean_spectrum(shape):
    images, cycles = noise_set(shape), (2, min(shape) // 4)
    plain.band_geometry(shape, cycles, 3)
    return Race(
        lambda: ns.mean_spectrum(images, crop=None, cycles=cycles),
        {"NumPy": lambda: numpy_mean_spectrum(images, cycles)},
        ("rfft2", lambda: [scipy.fft.rfft2(image, workers=-1) for image in images]),
    )


def numpy_filtered(image, gain):
    """Filter the periodic component by ``gain(power, frequency)``."""
    contrast = image / image.mean() - 1
    jumps = np.zeros_like(contrast)
    jumps[[0, -1]] += np.outer([1, -1], contrast[-1] - contrast[0])
    jumps[:, [0, -1]] += np.outer(contrast[:, -1] - contrast[:, 0], [1, -1])
    fy, fx = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    laplacian = 2 * np.cos(2 * np.pi * fy) + 2 * np.cos(2 * np.pi * fx) - 4
    laplacian[0, 0] = np.inf
    periodic = scipy.fft.rfft2(contrast) - scipy.fft.rfft2(jumps) / laplacian
    periodic[0, 0] = periodic[0, 1]
    periodic *= gain(periodic, np.sqrt(fy**2 + fx**2))
    return scipy.fft.irfft2(periodic, image.shape)


def log_gain(coefficients, frequency):
    power = coefficients.real**2 + coefficients.imag**2
    return np.sqrt(np.log10(power / power.min()) / power) * (frequency > 0)


def filter_race(ours, gain, shape):
    image = noise(shape)
    there_and_back = lambda: scipy.fft.irfft2(scipy.fft.rfft2(image, workers=-1), shape, workers=-1)  # noqa: E731
    rivals = {"NumPy": lambda: numpy_filtered(image, gain)}
    return Race(lambda: ours(image), rivals, ("rfft2 and its inverse", there_and_back))


@case("whitened_image")
def whitened_image(shape):
    return filter_race(ns.whitened_image, lambda _, frequency: frequency, shape)


@case("log_spectrum_image")
def log_spectrum_image(shape):
    return filter_race(ns.log_spectrum_image, log_gain, shape)


def numpy_calibration(images, radius=12):
    total = 0
    for image in images:
        y, x = np.unravel_index(image.argmax(), image.shape)
        box = np.s_[y - radius : y + radius + 1, x - radius : x + radius + 1]
        patch = image[box] - (image.sum() - image[box].sum()) / (image.size - image[box].size)
        transform = scipy.fft.rfft2(patch / patch.sum(), image.shape)
        total = total + transform.real**2 + transform.imag**2
    return total / len(images)


@case("estimate_calibration from 8 images")
def estimate_calibration(shape):
    rng = np.random.default_rng(0)
    y, x = (np.arange(side) - side / 2 for side in shape)
    spots = (
        np.outer(np.exp(-((y - dy) ** 2)), np.exp(-((x - dx) ** 2)))
        for dy, dx in rng.random((8, 2))
    )
    images = [(spot + rng.normal(0.1, 1e-4, shape)).astype(np.float32) for spot in spots]
    return Race(
        lambda: ns.estimate_calibration(images), {"NumPy": lambda: numpy_calibration(images)}
    )
