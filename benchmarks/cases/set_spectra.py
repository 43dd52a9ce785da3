"""The statistics of the spectra of a set."""

import numpy as np
import scipy.fft

import natscene as ns
from benchmarks.careful_sets import numpy_calibration, numpy_mean_spectrum
from benchmarks.harness import Race, case
from natscene.core.threads import map_threads, strips
from natscene.spectral.grid import Grid
from tests.reference import set_spectra as plain


def noise_set(shape, pixels=1 << 23):
    count = min(max(pixels // (shape[0] * shape[1]), 2), 256)
    return [ns.synth.noise(shape, alpha=2, rng=seed) for seed in range(count)]


def transforms(images, dtype, columns=None):
    """The floor: FFTs of the quick size, small images in stacks, and only the wanted columns."""
    padded = Grid.of(images[0].shape, (1, 1), pad=True).padded
    size = max(1, (1 << 16) // images[0].size)
    stacks = [np.array(images[part], dtype) for part in strips(len(images), size)]

    def transform(stack):
        rows = scipy.fft.rfft(stack, padded[1])[..., :columns]
        scipy.fft.fft(rows, padded[0], axis=1, overwrite_x=True)

    return "the FFTs", lambda: map_threads(transform, stacks)


def gain_race(shape):
    images, cycles = noise_set(shape), (1, min(shape) // 4)
    plain.band_geometry(shape, cycles, 3)  # Not timed, as natscene's is cached too.
    return Race(
        lambda: ns.information_gain(images, crop=None, cycles=cycles).table,
        {"NumPy": lambda: plain.information_gains(images, cycles, steps=3)},
        transforms(images, np.float32, shape[1] // 4 + 1),
        len(images),
    )


case("information_gain of 32 images", shapes=[(512, 512)], goal=10)(gain_race)
case("information_gain of a set")(gain_race)


@case("mean_spectrum of a set")
def mean_spectrum(shape):
    images, cycles = noise_set(shape), (2, min(shape) // 4)
    plain.band_geometry(shape, cycles, 3)
    return Race(
        lambda: ns.mean_spectrum(images, crop=None, cycles=cycles),
        {"NumPy": lambda: numpy_mean_spectrum(images, cycles)},
        transforms(images, np.float64),
        len(images),
    )


@case("estimate_calibration from 8 images")
def estimate_calibration(shape):
    rng = np.random.default_rng(0)
    y, x = (np.arange(side) - side / 2 for side in shape)
    spots = (
        np.outer(np.exp(-((y - dy) ** 2)), np.exp(-((x - dx) ** 2)))
        for dy, dx in rng.random((8, 2))
    )
    images = [(spot + rng.normal(0.1, 1e-4, shape)).astype(np.float32) for spot in spots]
    patches = rng.random((8, 25, 25))
    groups = [images] if images[0].size >= 1 << 20 else [[image] for image in images]

    def floor():
        brightest = [map_threads(np.argmax, group) for group in groups]
        return brightest, scipy.fft.fft(scipy.fft.rfft(patches, 50), 50, axis=1)

    return Race(
        lambda: ns.estimate_calibration(images),
        {"NumPy": lambda: numpy_calibration(images)},
        ("argmax, and the patches' FFT", floor),
        len(images),
    )
