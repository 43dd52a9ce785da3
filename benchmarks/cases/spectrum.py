"""One image's power spectrum. Every job starts from the pixels."""

import contextlib
import logging
import operator

import numpy as np
import scipy.fft

import natscene as ns
from benchmarks.careful_spectrum import (
    exponent,
    fft_workers,
    hann,
    numpy_alpha,
    numpy_plane,
    ring_power,
)
from benchmarks.harness import Race, case

PHOTOGRAPH = (1024, 1536)


def noise(shape):
    return ns.synth.noise(shape, alpha=2, rng=0)


def powerbox_alpha(image):
    from powerbox import get_power

    side = min(image.shape)
    edges = 2 * np.pi * (np.arange(side // 2 + 1) - 0.5).clip(0) / side
    return exponent(get_power(image, image.shape, bins=edges).power, side)


def pysteps_job(image):
    with contextlib.redirect_stdout(None):  # It greets on import.
        from pysteps.utils.spectral import rapsd

    return lambda: exponent(rapsd(image, fft_method=scipy.fft), max(image.shape))


def scaleinvariance_alpha(image):
    """It has spectra along one axis only, so this averages the two axes, with no window."""
    from scaleinvariance import spectral_hurst

    fits = (spectral_hurst(image, max_wavelength=min(image.shape), axis=axis) for axis in (0, 1))
    return 2 + sum(fit[0] for fit in fits)


def pyfai_job(image):
    """pyFAI averages over rings; its sparse matrix is built once, and is not timed."""
    from pyFAI.detectors import Detector
    from pyFAI.integrator.azimuthal import AzimuthalIntegrator

    logging.getLogger("pyFAI").setLevel(logging.ERROR)
    (height, width), side, window = image.shape, min(image.shape), hann(image.shape)
    dy, dx = 1e-3 * side / height, 1e-3 * side / width
    detector = Detector(dy, dx, max_shape=(height, width // 2 + 1))
    rings = AzimuthalIntegrator(1e3, (height // 2 + 0.5) * dy, dx / 2, detector=detector)
    options = {"unit": "r_mm", "radial_range": (-0.5, side // 2 - 0.5), "correctSolidAngle": False}

    workers = fft_workers(image.shape)

    def job():
        transform = scipy.fft.rfft2(window * (image - image.mean()), workers=workers)
        power = np.fft.fftshift(transform.real**2 + transform.imag**2, axes=0)
        found = rings.integrate1d(power, side // 2, method=("no", "csr", "cython"), **options)
        return exponent(found.intensity, side)

    job()
    return job


def bare_fft(image):
    """Of the image already padded to lengths that are quick, as ours is."""
    padded = np.pad(image, [(0, scipy.fft.next_fast_len(n, real=True) - n) for n in image.shape])
    workers = fft_workers(image.shape)
    return "rfft2", lambda: scipy.fft.rfft2(padded, workers=workers)


def numpy_image(array):
    """A copy with its mean, SD and range, which also show any NaN or infinity."""
    kept = array.copy()
    return kept, kept.mean(), kept.std(), kept.min(), kept.max()


@case("Image")
def held_image(shape):
    array = noise(shape)
    return Race(
        lambda: ns.Image(array), {"NumPy": lambda: numpy_image(array)}, ("copy", array.copy)
    )


@case("spectrum: α, against a NumPy script", shapes=[PHOTOGRAPH], goal=2)
def against_script(shape):
    image = noise(shape)
    rivals = {"NumPy": lambda: numpy_alpha(image)}
    return Race(lambda: ns.spectrum(image).alpha, rivals, bare_fft(image))


@case("spectrum: α, against powerbox", shapes=[PHOTOGRAPH], goal=10)
def against_powerbox(shape):
    image = noise(shape)
    rivals = {"powerbox": lambda: powerbox_alpha(image)}
    return Race(lambda: ns.spectrum(image).alpha, rivals, bare_fft(image))


@case("spectrum: prime sides, against smooth ones", shapes=[(1021, 1531), (1031, 1543)], goal=0.67)
def prime_sides(shape):
    image, smooth = noise(shape), noise(PHOTOGRAPH)
    return Race(
        lambda: ns.spectrum(image).alpha, {"1024 x 1536": lambda: ns.spectrum(smooth).alpha}
    )


@case("spectrum: α, against peers")
def against_peers(shape):
    image = noise(shape)
    rivals = {"pyFAI": pyfai_job(image), "scaleinvariance": lambda: scaleinvariance_alpha(image)}
    if min(shape) <= 1024:  # Beyond, these two take many seconds and are far from the fastest.
        rivals["powerbox"] = lambda: powerbox_alpha(image)
        rivals["pysteps"] = pysteps_job(image)
    return Race(lambda: ns.spectrum(image).alpha, rivals, bare_fft(image))


@case("spectrum: with 3° sectors, against without", shapes=[PHOTOGRAPH], goal=0.5)
def cost_of_sectors(shape):
    image = noise(shape)
    rivals = {"spectrum alone": lambda: ns.spectrum(image).alpha}
    return Race(lambda: ns.spectrum(image).oriented(3), rivals)


def numpy_contrasts(image):
    """α, the four contrasts, the mean direction and the whole plane of power."""
    power, fy, fx = numpy_plane(image)
    side, mean = min(image.shape), image.mean()
    ring = np.rint(np.sqrt(fy**2 + fx**2)).astype(np.intp)
    rings = np.bincount(ring.ravel(), power.ravel()) / np.maximum(np.bincount(ring.ravel()), 1)
    v, u = np.nonzero((ring >= np.clip(side // 16, 2, 8)) & (ring <= side // 4))
    cells, y, x = power[v, u], fy[v, 0], fx[u]
    whitened = cells @ (x * x + y * y)
    direction = complex(cells @ (x * x - y * y), 2 * cells @ (x * y)) / whitened
    contrasts = np.sqrt([image.var(), cells.sum(), whitened]) / mean, np.log10(cells).mean()
    mirror = np.roll(power[::-1, (image.shape[1] - 1) // 2 : 0 : -1], 1, axis=0)
    return exponent(rings, side), contrasts, direction, np.fft.fftshift(np.hstack([power, mirror]))


@case("Spectrum: α, contrasts, anisotropy and power_2d")
def contrasts(shape):
    image = noise(shape)
    read = operator.attrgetter(
        *("alpha", "rms_contrast", "band_contrast", "whitened_contrast", "mean_log_power"),
        *("anisotropy", "wavevector_angle", "power_2d"),
    )
    rivals = {"NumPy": lambda: numpy_contrasts(image)}
    return Race(lambda: read(ns.spectrum(image)), rivals, bare_fft(image))


def numpy_sectors(image, count=60, points=3):
    """The three contrasts and α by sector, each cell shared out on a finer grid as in the paper."""
    power, fy, fx = numpy_plane(image)
    side, radius = min(image.shape), np.sqrt(fy**2 + fx**2)
    first, last = np.clip(side // 16, 2, 8), side // 4
    v, u = np.nonzero((radius >= first - 0.5) & (radius < last + 0.5))
    power, radius = power[v, u], radius[v, u]
    offsets = ((np.indices((points, points)).reshape(2, -1, 1) + 0.5) / points - 0.5).astype("f4")
    up, across = offsets[0] * fy[1, 0] - fy[v, 0], offsets[1] * fx[1] + fx[u]
    sector = np.rint(np.arctan2(up, across, dtype="f4") * (count / np.pi)).astype(np.intp) % count
    k = np.arange(first, last + 1)
    place = (sector * len(k) + (np.rint(radius).astype(np.intp) - first)).ravel()
    cells, totals, whitened, logs = (
        np.bincount(place, np.tile(values, points**2), count * len(k)).reshape(count, -1)
        for values in (np.ones_like(power), power, power * radius**2, np.log(power))
    )
    weights, y = (cells > 0) / k, np.log(np.where(cells > 0, totals, 1) / np.maximum(cells, 1))
    x = np.log(k) - (weights @ np.log(k) / weights.sum(axis=1))[:, None]
    alpha = -(weights * x * y).sum(axis=1) / (weights * x * x).sum(axis=1)
    return totals.sum(axis=1), whitened.sum(axis=1), logs.sum(axis=1) / cells.sum(axis=1), alpha


@case("Spectrum.oriented")
def oriented(shape):
    image = noise(shape)
    rivals = {"NumPy": lambda: numpy_sectors(image)}
    return Race(lambda: ns.spectrum(image).oriented(3), rivals, bare_fft(image))


def numpy_break(image):
    """A least-squares broken line at each of 128 places."""
    side = min(image.shape)
    k = np.arange(np.clip(side // 16, 2, 8), side // 4 + 1)
    x, y, root = np.log(k), np.log(ring_power(*numpy_plane(image))[k]), k**-0.5
    ramps = np.maximum(x - np.linspace(x[2], x[-3], 128)[:, None], 0)
    design = np.stack(np.broadcast_arrays(1, x, ramps), axis=1) * root
    fits = np.linalg.solve(design @ design.transpose(0, 2, 1), (design @ (y * root))[..., None])
    return fits[(((fits * design).sum(axis=1) - y * root) ** 2).sum(axis=1).argmin()]


@case("Spectrum.scale_break")
def scale_break(shape):
    image = noise(shape)
    rivals = {"NumPy": lambda: numpy_break(image)}
    return Race(lambda: ns.spectrum(image).scale_break(), rivals, bare_fft(image))
