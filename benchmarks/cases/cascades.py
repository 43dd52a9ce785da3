"""The two cascades."""

import math
from functools import partial

import numpy as np

import natscene as ns
from benchmarks.harness import Race, case

BETA, D_INF = 0.4, 1.0


def careful_cascade(shape):
    rng, rate, level = np.random.default_rng(0), 2 - D_INF, np.ones((1, 1))
    multipliers = 2 ** (rate * (1 - BETA)) * BETA ** np.arange(32)
    for halvings in reversed(range((max(shape) - 1).bit_length())):
        height, width = (math.ceil(side / 2**halvings) for side in shape)
        level = level.repeat(2, axis=1).repeat(2, axis=0)[:height, :width]
        level *= multipliers[rng.poisson(rate * math.log(2), level.shape)]
    return level


def random_numbers(shape):
    return "the random numbers", partial(np.random.default_rng(0).random, math.prod(shape) * 4 // 3)


@case("multiplicative_cascade")
def multiplicative_cascade(shape):
    return Race(
        partial(ns.synth.multiplicative_cascade, shape, beta=BETA, d_inf=D_INF, rng=0),
        {"NumPy": partial(careful_cascade, shape)},
        random_numbers(shape),
    )


def wavelet_cascade(shape):
    from scaleinvariance import FIF_ND

    even = tuple(side + side % 2 for side in shape)  # The peer makes no other sizes.
    return Race(
        partial(ns.synth.wavelet_cascade, shape, beta=BETA, d_inf=D_INF, rng=0),
        {"scaleinvariance": partial(FIF_ND, even, alpha=1.8, C1=0.05, H=0.3, periodic=True)},
        random_numbers(shape),
    )


case("wavelet_cascade", shapes=[(1024, 1024)], goal=2)(wavelet_cascade)
case("wavelet_cascade")(wavelet_cascade)


@case("wavelet_catalogue", shapes=[(64, 64), (256, 256), (1024, 1024)])
def wavelet_catalogue(shape):
    return Race(lambda: ns.synth.wavelet_catalogue(shape, rng=0))


@case("wavelet_exponents", shapes=[None])
def wavelet_exponents(_):
    return Race(ns.synth.wavelet_exponents)
