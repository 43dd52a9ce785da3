"""The spectrum of an image with missing pixels."""

from functools import partial

import numpy as np
import scipy.fft

import natscene as ns
from benchmarks.careful_spectrum import exponent, numpy_alpha, numpy_plane, ring_power
from benchmarks.cases.spectrum import bare_fft, noise
from benchmarks.harness import SHAPES, Race, case
from tests.reference.masks import missing_pixels


def inpainted(fields, missing):
    """A stack of fields shares one sparse solve."""
    from skimage.restoration import inpaint_biharmonic

    return inpaint_biharmonic(np.where(missing, 0, fields), missing, channel_axis=0)


def filled_alpha(image):
    """The usual way round gaps. It is another job, since nothing undoes the fill's bias."""
    return numpy_alpha(inpainted(image[None], np.isnan(image))[0])


def corrected_alpha(image):
    """The least that corrects the fill: one field of 1/f noise goes through the same gaps."""
    frequency = np.hypot(np.fft.fftfreq(len(image))[:, None], np.fft.rfftfreq(image.shape[1]))
    frequency[0, 0] = np.inf
    white = scipy.fft.rfft2(np.random.default_rng(0).standard_normal(image.shape))
    probe = scipy.fft.irfft2(white / frequency, image.shape)
    fields = *inpainted(np.stack([image, probe]), np.isnan(image)), probe
    seen, after, before = (ring_power(*numpy_plane(field)) for field in fields)
    return exponent(seen * before / np.maximum(after, 1e-300), min(image.shape))


def race(share, name, rival, shape):
    complete = noise(shape)
    image = np.where(missing_pixels("small blobs", shape, share, 0), np.nan, complete)
    rivals = {name: lambda: rival(image)}
    return Race(lambda: ns.spectrum(image).alpha, rivals, bare_fft(complete.astype(np.float32)))


case("spectrum with 20% gaps")(partial(race, 0.2, "scikit-image and NumPy", corrected_alpha))
for share, shapes in ((0.2, SHAPES[:3]), (0.02, SHAPES[1:3])):
    name = f"spectrum with {share:.0%} gaps, against a fill that is not corrected"
    case(name, shapes=shapes, goal=0)(partial(race, share, "scikit-image", filled_alpha))
