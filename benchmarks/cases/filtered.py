"""The whitened and the log-spectrum image."""

from functools import partial

import numpy as np

import natscene as ns
from benchmarks.careful_synth import periodic_and_smooth, transforms
from benchmarks.cases.stimuli import there_and_back
from benchmarks.harness import Race, case


def numpy_filtered(image, gain):
    """Filter the periodic component by ``gain(coefficients, frequency)``."""
    periodic, _ = periodic_and_smooth(image / image.mean() - 1)
    fy, fx = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    periodic[0, 0] = periodic[0, 1]
    periodic *= gain(periodic, np.sqrt(fy**2 + fx**2))
    return transforms(image.shape)[1](periodic)


def log_gain(coefficients, frequency):
    power = coefficients.real**2 + coefficients.imag**2
    return np.sqrt(np.log10(power / power.min()) / power) * (frequency > 0)


def filter_race(ours, gain, shape):
    image = ns.synth.noise(shape, alpha=2, rng=0)
    rivals = {"NumPy": partial(numpy_filtered, image, gain)}
    return Race(partial(ours, image), rivals, ("two FFTs", partial(there_and_back, image)))


case("whitened_image")(partial(filter_race, ns.whitened_image, lambda _, frequency: frequency))
case("log_spectrum_image")(partial(filter_race, ns.log_spectrum_image, log_gain))
