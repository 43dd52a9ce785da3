"""Noise, scrambling and equating, and the sets of files that the commands write."""

import itertools
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import scipy.fft
from PIL import Image as Picture

import natscene as ns
from benchmarks.careful_moments import careful_multiscaling
from benchmarks.careful_spectrum import fft_workers, numpy_alpha
from benchmarks.harness import SHAPES, Race, case

SHINIER_MODES = {
    "mean and contrast": (("mean", "contrast"), 1),
    "histogram": ("histogram", 2),
    "radial spectrum": ("radial_spectrum", 3),
    "spectrum": ("spectrum", 4),
    "spectrum and histogram": (("spectrum", "histogram"), 8),
}


def numpy_noise(shape, dtype, rng):
    """Random phases on a power law, in one inverse transform."""
    fy, fx = np.fft.fftfreq(shape[0]).astype(dtype), np.fft.rfftfreq(shape[1]).astype(dtype)
    squared = fy[:, None] ** 2 + fx**2
    squared[0, 0] = np.inf
    angles = rng.random(squared.shape, dtype) * (2 * np.pi)
    coefficients = (np.cos(angles) + 1j * np.sin(angles)) * squared**-0.5
    field = scipy.fft.irfft2(coefficients, shape, workers=fft_workers(shape))
    return 0.5 + field * (0.075 / field.std())


def noise_race(shape, dtype, periodic=True):
    rng = np.random.default_rng(0)
    grid = shape if periodic else tuple(scipy.fft.next_fast_len(2 * side, True) for side in shape)
    if all(side & (side - 1) == 0 for side in shape):
        import scaleinvariance

        def peer():
            scaleinvariance.set_numerical_precision(dtype)
            return scaleinvariance.fBm_ND_circulant(shape, 0.3, periodic=periodic)

        rivals = {"scaleinvariance": peer}
    else:
        rivals = {"NumPy": lambda: numpy_noise(grid, dtype, rng)[: shape[0], : shape[1]]}
    coefficients = scipy.fft.rfft2(np.ones(grid, dtype))
    return Race(
        lambda: ns.synth.noise(shape, alpha=2.6, periodic=periodic, dtype=dtype, rng=rng),
        rivals,
        ("inverse FFT", lambda: scipy.fft.irfft2(coefficients, grid, workers=fft_workers(grid))),
    )


case("noise, periodic, float32", shapes=[(1024, 1024)], goal=1)(
    partial(noise_race, dtype="float32")
)
case("noise, float32")(partial(noise_race, dtype="float32"))
case("noise, float64")(partial(noise_race, dtype="float64"))
case("noise, not periodic", shapes=SHAPES[:4])(partial(noise_race, dtype="float32", periodic=False))


def scenes(shape, count):
    """8-bit images of different slopes, whose borders do not join."""
    alphas = np.linspace(1.8, 2.6, count)
    fields = (ns.synth.noise(shape, alpha=a, periodic=False, rng=k) for k, a in enumerate(alphas))
    return [np.rint(255 * field).astype(np.uint8) for field in fields]


def transforms(shape):
    workers = fft_workers(shape)
    forward = partial(scipy.fft.rfft2, workers=workers)
    return forward, partial(scipy.fft.irfft2, s=shape, workers=workers)


def numpy_scramble(image, rng):
    """Moisan's periodic component, with the phases of white noise added."""
    jumps = np.zeros_like(image)
    jumps[0], jumps[-1] = image[-1] - image[0], image[0] - image[-1]
    jumps[:, 0] += image[:, -1] - image[:, 0]
    jumps[:, -1] += image[:, 0] - image[:, -1]
    fy, fx = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    laplacian = 2 * np.cos(2 * np.pi * fy) + 2 * np.cos(2 * np.pi * fx) - 4
    laplacian[0, 0] = np.inf
    forward, inverse = transforms(image.shape)
    periodic = forward(image) - forward(jumps) / laplacian
    white = forward(rng.standard_normal(image.shape))
    field = inverse(periodic * (white / np.abs(white)))
    return image.mean() + (field - field.mean()) * (image.std() / field.std())


@case("scramble")
def scramble(shape):
    image, rng = scenes(shape, 1)[0] / 255, np.random.default_rng(0)
    forward, inverse = transforms(shape)
    return Race(
        lambda: ns.synth.scramble(image, periodic=False, rng=rng),
        {"NumPy": lambda: numpy_scramble(image, rng)},
        ("two FFTs", lambda: inverse(forward(image))),
    )


def equate_race(shape, match, mode):
    import shinier

    images, scratch = scenes(shape, 4 if max(shape) < 4096 else 2), tempfile.TemporaryDirectory()

    def peer():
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

    return Race(lambda: ns.synth.equate(images, match=match), {"SHINIER": peer})


for name, (match, mode) in SHINIER_MODES.items():
    race = partial(equate_race, match=match, mode=mode)
    case(f"equate {name}, against SHINIER", shapes=[(1024, 1024)], goal=2)(race)
    case(f"equate {name}", shapes=SHAPES if mode in (1, 3, 4) else SHAPES[:4])(race)


@case("synth noise: 4 PNG files, measured as saved", shapes=SHAPES[:4])
def noise_files(shape):
    scratch, runs, rng = tempfile.TemporaryDirectory(), itertools.count(), np.random.default_rng(0)
    settings = {"shape": shape, "alpha_tolerance": None}

    def by_hand():
        measured = []
        for index in range(4):
            light = numpy_noise(shape, "float64", rng)
            codes = np.rint(65535 * (1.055 * light ** (1 / 2.4) - 0.055)).astype(np.uint16)
            path = Path(scratch.name, f"{index}.png")
            Picture.fromarray(codes).save(path, compress_level=1)
            saved = ((np.asarray(Picture.open(path)) / 65535 + 0.055) / 1.055) ** 2.4
            measured.append((saved.std() / saved.mean(), numpy_alpha(saved)))
            measured.append(careful_multiscaling(saved))
        return measured

    def ours():
        out = Path(scratch.name, str(next(runs)))
        return ns.stimuli.generate("noise", out, settings=settings, count=4, rng=0)

    return Race(ours, {"NumPy and Pillow": by_hand})
