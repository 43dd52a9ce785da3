"""The spectrum of an image with missing pixels."""

import numpy as np

import natscene as ns
from benchmarks.careful_spectrum import numpy_alpha
from benchmarks.cases.spectrum import bare_fft, noise
from benchmarks.harness import Race, case
from tests.reference.masks import missing_pixels


def inpainted_alpha(image):
    """The usual way round gaps. It does less: nothing corrects for the fill."""
    from skimage.restoration import inpaint_biharmonic

    missing = np.isnan(image)
    return numpy_alpha(inpaint_biharmonic(np.where(missing, 0, image), missing))


@case("spectrum with 20% gaps")
def spectrum_with_gaps(shape):
    complete = noise(shape)
    image = np.where(missing_pixels("small blobs", shape, 0.2, 0), np.nan, complete)
    rivals = {"scikit-image inpainting, then NumPy": lambda: inpainted_alpha(image)}
    return Race(lambda: ns.spectrum(image).alpha, rivals, bare_fft(complete.astype(np.float32)))
