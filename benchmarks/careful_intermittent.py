"""Textures with measured exponents in careful NumPy: the rival, since no package makes them."""

import numpy as np
import scipy.fft

from benchmarks.careful_moments import SCALES, careful_beta, careful_moments
from benchmarks.careful_spectrum import fft_workers, numpy_alpha
from benchmarks.careful_synth import careful_cascade

# The tolerances in α, β, τ₂ and D∞.
INTERMITTENT = 0.05, 0.03, np.inf, 0.15
LIKE = 0.05, 0.05, 0.03, np.inf


def with_dimension(alpha, beta, tau2):
    return np.array([alpha, beta, tau2, 2 + tau2 / (1 - beta) ** 2])


def numpy_statistics(image):
    """α, β and τ₂."""
    table = np.log(careful_moments(image))
    tau2 = np.polyfit(np.log(SCALES), table[:, 1], 1)[0]
    return np.array([numpy_alpha(image), careful_beta(table), tau2])


def cascade_search(shape, wanted, rng=0, *, tolerances=LIKE, cascade=careful_cascade, rounds=8):
    """Filter a cascade times white noise, and move its parameters by their errors.

    It stops as soon as it is within the ``tolerances`` that ours promises, or gives up after
    ``rounds``, so it does no more than ours.
    """
    white = np.random.default_rng(rng).standard_normal(shape)
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    frequency[0, 0] = 1
    asked, workers = np.array(wanted), fft_workers(shape)
    for _ in range(rounds):
        beta = np.clip(asked[1], 0.01, 0.9)
        d_inf = np.clip(2 + asked[2] / (1 - beta) ** 2, 0, 2)
        energy = cascade(shape, beta=beta, d_inf=d_inf, rng=rng)
        waves = scipy.fft.rfft2(white * np.sqrt(energy), workers=workers)
        waves *= frequency ** (-asked[0] / 2)
        image = scipy.fft.irfft2(waves, shape, workers=workers)
        measured = numpy_statistics(image)
        if (np.abs(with_dimension(*measured) - with_dimension(*wanted)) < tolerances).all():
            break
        asked -= measured - wanted
    return image
