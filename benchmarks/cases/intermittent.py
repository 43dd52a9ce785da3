"""Textures with measured exponents. The number of steps varies, so a race has several seeds."""

import math
from functools import partial

import numpy as np
import scipy.fft

import natscene as ns
from benchmarks.careful_intermittent import INTERMITTENT, cascade_search, numpy_statistics
from benchmarks.careful_moments import multiplications
from benchmarks.careful_spectrum import fft_workers
from benchmarks.harness import Race, case
from tests.reference.fields import dead_leaves

TARGETS = [(2, 0.4), (1.5, 0.2), (2.8, 0.3), (2, 0.5), (2.8, 0.5), (1.5, 0.3)]
"""α and β, at D∞ = 1."""
search = partial(cascade_search, cascade=ns.synth.multiplicative_cascade)  # Ours is the quicker.


def seeds(shape, at_a_megapixel):
    return range(len(TARGETS) if min(shape) <= 256 else at_a_megapixel if min(shape) <= 1024 else 1)


def race(shape, numbers, ours, rival):
    """The floor makes one image and measures it: two FFTs, and a product for each window."""
    waves = scipy.fft.rfft2(np.ones(shape, np.float32))
    workers, powers = fft_workers(shape), multiplications(shape)

    def once(_):
        scipy.fft.rfft2(scipy.fft.irfft2(waves, shape, workers=workers), workers=workers)
        powers()

    def for_each(job):
        return lambda: [job(seed) for seed in numbers]

    return Race(
        for_each(ours),
        {"NumPy search of a cascade": for_each(rival)},
        ("making and measuring it once", for_each(once)),
        images=len(numbers),
    )


@case("intermittent")
def intermittent(shape):
    def ours(seed):
        alpha, beta = TARGETS[seed]
        return ns.synth.intermittent(shape, alpha=alpha, beta=beta, d_inf=1, rng=seed)

    def rival(seed):
        alpha, beta = TARGETS[seed]
        return search(shape, [alpha, beta, -((1 - beta) ** 2)], seed, tolerances=INTERMITTENT)

    return race(shape, seeds(shape, len(TARGETS)), ours, rival)


@case("like")
def like(shape):
    numbers = seeds(shape, 2)  # The rival seldom succeeds, so it takes all its rounds.
    images = [dead_leaves(shape, seed, leaves=math.prod(shape) // 40) for seed in numbers]
    return race(
        shape,
        numbers,
        lambda seed: ns.synth.like(images[seed], rng=seed),
        lambda seed: search(shape, numpy_statistics(images[seed]), seed),
    )
