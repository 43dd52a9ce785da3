"""The two cascades."""

import math
from functools import partial

import numpy as np

import natscene as ns
from benchmarks.careful_synth import careful_cascade
from benchmarks.harness import Race, case

BETA, D_INF = 0.4, 1.0


def random_numbers(shape):
    return "the random numbers", partial(np.random.default_rng(0).random, math.prod(shape) * 4 // 3)


@case("multiplicative_cascade")
def multiplicative_cascade(shape):
    return Race(
        partial(ns.synth.multiplicative_cascade, shape, beta=BETA, d_inf=D_INF, rng=0),
        {"NumPy": partial(careful_cascade, shape, BETA, D_INF)},
        random_numbers(shape),
    )


def peer_cascade(shape):
    from scaleinvariance import FIF_ND

    even = tuple(side + side % 2 for side in shape)  # The peer makes no other sizes.
    return partial(FIF_ND, even, alpha=1.8, C1=0.05, H=0.3, periodic=True)


def wavelet_cascade(shape):
    return Race(
        partial(ns.synth.wavelet_cascade, shape, beta=BETA, d_inf=D_INF, rng=0),
        {"scaleinvariance": peer_cascade(shape)},
        random_numbers(shape),
    )


case("wavelet_cascade", shapes=[(1024, 1024)], goal=2)(wavelet_cascade)
case("wavelet_cascade")(wavelet_cascade)


@case("wavelet_catalogue")
def wavelet_catalogue(shape):
    betas, d_infs = (0.25, 0.5), (1.5, 1.0) if max(shape) < 4096 else (1.0,)
    count, peer = len(betas) * len(d_infs), peer_cascade(shape)
    return Race(
        partial(ns.synth.wavelet_catalogue, shape, betas=betas, d_infs=d_infs, rng=0),
        {"scaleinvariance": lambda: [peer() for _ in range(count)]},
        ("filling the images", partial(np.ones, (count, *shape))),
        images=count,
    )


@case("wavelet_exponents", shapes=[None])
def wavelet_exponents(_):
    """A closed formula on seven numbers, so a rival would be the floor itself."""
    return Race(ns.synth.wavelet_exponents)
