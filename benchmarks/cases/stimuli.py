"""Noise, scrambling and equating."""

import tempfile
from functools import partial

import numpy as np
import scipy.fft

import natscene as ns
from benchmarks.careful_synth import numpy_equate, numpy_noise, numpy_scramble
from benchmarks.harness import Race, case
from natscene.core.threads import map_threads
from natscene.spectral.fourier import to_coefficients, to_pixels

SHINIER_MODES = {
    "mean and contrast": (("mean", "contrast"), 1),
    "histogram": (("histogram",), 2),
    "radial spectrum": (("radial_spectrum",), 3),
    "spectrum": (("spectrum",), 4),
    "spectrum and histogram": (("spectrum", "histogram"), 8),
}


def noise_race(shape, dtype, periodic=True):
    rng = np.random.default_rng(0)
    grid = shape if periodic else tuple(scipy.fft.next_fast_len(2 * side, True) for side in shape)
    rivals = {"NumPy": partial(numpy_noise, shape, dtype, rng, grid)}
    if all(side & (side - 1) == 0 for side in shape):
        import scaleinvariance

        def peer():
            scaleinvariance.set_numerical_precision(dtype)
            return scaleinvariance.fBm_ND_circulant(shape, 0.3, periodic=periodic)

        rivals["scaleinvariance"] = peer
    zeros = scipy.fft.rfft2(np.zeros(grid, dtype))  # These survive being transformed in place.
    return Race(
        lambda: ns.synth.noise(shape, alpha=2.6, periodic=periodic, dtype=dtype, rng=rng),
        rivals,
        ("inverse FFT", partial(to_pixels, zeros, grid[1], norm="forward", rows=slice(shape[0]))),
    )


case("noise, periodic, float32", shapes=[(1024, 1024)], goal=1)(
    partial(noise_race, dtype="float32")
)
case("noise, float32")(partial(noise_race, dtype="float32"))
case("noise, float64")(partial(noise_race, dtype="float64"))
case("noise, not periodic")(partial(noise_race, dtype="float32", periodic=False))


def scenes(shape, count):
    """8-bit images of different slopes, whose borders do not join."""
    alphas = np.linspace(1.8, 2.6, count)
    fields = (ns.synth.noise(shape, alpha=a, periodic=False, rng=k) for k, a in enumerate(alphas))
    return [np.rint(255 * field).astype(np.uint8) for field in fields]


def there_and_back(image):
    return to_pixels(to_coefficients(image), image.shape[1], norm="forward")


@case("scramble")
def scramble(shape):
    image, rng = scenes(shape, 1)[0] / 255, np.random.default_rng(0)
    return Race(
        lambda: ns.synth.scramble(image, periodic=False, rng=rng),
        {"NumPy": lambda: numpy_scramble(image, rng)},
        ("two FFTs", partial(there_and_back, image)),
    )


def shinier_equate(images, mode, scratch):
    import shinier

    options = shinier.Options(
        mode=mode,
        as_gray=True,
        linear_luminance=True,
        conserve_memory=False,
        iterations=5 if mode > 4 else 1,
        output_folder=scratch.name,
        seed=0,
        verbose=-1,
    )
    dataset = shinier.ImageDataset(images=list(images), options=options)
    return shinier.ImageProcessor(dataset=dataset, verbose=-1).get_results()


def equate_floor(images, match):
    """A copy in floats, with a sort and two FFTs where they are needed, once in each round."""
    sorts, filters = "histogram" in match, any("spectrum" in word for word in match)

    def least_work(image):
        field = image.astype(float)
        for _ in range(4 if sorts and filters else 1):
            field = there_and_back(field) if filters else field
            if sorts:
                np.sort(field, axis=None)
        return field

    name = " and ".join(["FFTs"] * filters + ["sorts"] * sorts) or "a copy"
    return name, partial(map_threads, least_work, images)


def equate_race(shape, match, mode):
    """SHINIER takes minutes over the histograms of the largest images, so NumPy stands in."""
    is_largest = max(shape) >= 4096
    images = scenes(shape, 2 if is_largest else 4)
    rivals = {"SHINIER": partial(shinier_equate, images, mode, tempfile.TemporaryDirectory())}
    if is_largest and "histogram" in match:
        rivals = {"NumPy": partial(numpy_equate, images, match)}
    ours = partial(ns.synth.equate, images, match=match)
    return Race(ours, rivals, equate_floor(images, match), images=len(images))


for name, (match, mode) in SHINIER_MODES.items():
    race = partial(equate_race, match=match, mode=mode)
    case(f"equate {name}, against SHINIER", shapes=[(1024, 1024)], goal=2)(race)
    case(f"equate {name}")(race)
