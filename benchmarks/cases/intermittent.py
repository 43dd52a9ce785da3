"""Textures with measured exponents. No package makes them, so the rival is careful NumPy."""

import numpy as np
import scipy.fft

import natscene as ns
from benchmarks.careful_moments import SCALES, careful_beta, careful_moments
from benchmarks.careful_spectrum import fft_workers, numpy_alpha
from benchmarks.harness import SHAPES, Race, case
from natscene.synth.steering.targets import Statistics
from tests.reference.fields import dead_leaves

RACED = [*SHAPES[:2], (512, 512), *SHAPES[2:-1]]


def numpy_statistics(image):
    table = np.log(careful_moments(image))
    tau2 = np.polyfit(np.log(SCALES), table[:, 1], 1)[0]
    return np.array([numpy_alpha(image), careful_beta(table), tau2])


def cascade_search(shape, wanted, rounds=8):
    """Filter a cascade times white noise, and move its parameters by their errors.

    It stops at the widest tolerances, or gives up after ``rounds``, so it does no more than ours.
    """
    white = np.random.default_rng(0).standard_normal(shape)
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    frequency[0, 0] = 1
    asked, workers = np.array(wanted), fft_workers(shape)
    for _ in range(rounds):
        beta = np.clip(asked[1], 0.01, 0.9)
        d_inf = np.clip(2 + asked[2] / (1 - beta) ** 2, 0, 2)
        energy = ns.synth.multiplicative_cascade(shape, beta=beta, d_inf=d_inf, rng=0)
        waves = scipy.fft.rfft2(white * np.sqrt(energy), workers=workers)
        waves *= frequency ** (-asked[0] / 2)
        image = scipy.fft.irfft2(waves, shape, workers=workers)
        errors = numpy_statistics(image) - wanted
        if (np.abs(errors) < [0.05, 0.05, 0.03]).all():
            break
        asked -= errors
    return image


def measuring(image):
    return "measuring it once", lambda: Statistics.of(image)


@case("intermittent", shapes=RACED)
def intermittent(shape):
    return Race(
        lambda: ns.synth.intermittent(shape, alpha=2, beta=0.4, d_inf=1, rng=0),
        {"NumPy search of a cascade": lambda: cascade_search(shape, [2, 0.4, -0.36])},
        measuring(ns.synth.noise(shape, rng=0)),
    )


@case("intermittent, past the NumPy search's reach", shapes=SHAPES[-1:])
def large_intermittent(shape):
    return Race(
        lambda: ns.synth.intermittent(shape, rng=0), floor=measuring(ns.synth.noise(shape, rng=0))
    )


@case("like", shapes=RACED)
def like(shape):
    image = dead_leaves(shape, 0, leaves=shape[0] * shape[1] // 40)
    return Race(
        lambda: ns.synth.like(image, rng=0),
        {"NumPy search of a cascade": lambda: cascade_search(shape, numpy_statistics(image))},
        measuring(image),
    )
