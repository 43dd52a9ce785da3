"""What a careful user would run in place of each command, and the floor of any command.

``python -m benchmarks.scripts NAME OUT FIGURES HEIGHT WIDTH FILE...``. Each script imports only
what it needs, and draws the command's own figures, which the file FIGURES holds.
"""

import os
import sys
from pathlib import Path

import numpy as np


def read(files):
    from benchmarks.careful_files import pillow_read

    return map(pillow_read, files)


def measure(images):
    from benchmarks.careful_moments import careful_multiscaling
    from benchmarks.careful_spectrum import numpy_alpha

    return [(numpy_alpha(image), careful_multiscaling(image)) for image in images]


def save(out, images, *, keeps_alpha=False):
    from benchmarks.careful_files import fitted, write_stimuli

    write_stimuli(out / "stimuli", map(fitted, images), keeps_alpha=keeps_alpha)


def as_light(field):
    return 0.5 + (field - field.mean()) * (0.075 / field.std())


def analyze(out, shape, files):
    np.savetxt(out / "table.csv", measure(read(files)))


def information_gain(out, shape, files):
    from tests.reference.set_spectra import information_gains

    side = min(shape)
    cycles = np.clip(side // 16, 2, 8), side // 4
    print(information_gains([image[:side, :side] for image in read(files)], cycles, steps=3))


def compare(out, shape, files):
    import pandas as pd

    from benchmarks.careful_comparison import scipy_test

    np.savetxt(out / "compare.csv", scipy_test(pd.read_csv(files[0])).pvalue)


def equate(out, shape, files):
    from benchmarks.careful_synth import numpy_equate

    save(out, numpy_equate(list(read(files))))


def noise(out, shape, files):
    from benchmarks.careful_synth import numpy_noise

    save(out, [numpy_noise(shape, "float64", np.random.default_rng(0))], keeps_alpha=True)


def multiplicative_cascade(out, shape, files):
    from benchmarks.careful_synth import careful_cascade

    save(out, [as_light(careful_cascade(shape))])


def wavelet_cascade(out, shape, files, count=1):
    """The peer's multifractal field, since NumPy has no quick way to sum the wavelets."""
    from scaleinvariance import FIF_ND

    even = tuple(side + side % 2 for side in shape)
    fields = (FIF_ND(even, alpha=1.8, C1=0.05, H=0.3, periodic=True) for _ in range(count))
    save(out, (as_light(field.astype(float)) for field in fields))


def wavelet_catalogue(out, shape, files):
    wavelet_cascade(out, shape, files, count=4)


def intermittent(out, shape, files):
    from benchmarks.careful_intermittent import INTERMITTENT, cascade_search

    save(out, [as_light(cascade_search(shape, [2, 0.4, -0.36], tolerances=INTERMITTENT))])


def like(out, shape, files):
    from benchmarks.careful_intermittent import cascade_search, numpy_statistics

    save(out, [as_light(cascade_search(shape, numpy_statistics(each))) for each in read(files)])


def scramble(out, shape, files):
    from benchmarks.careful_synth import numpy_scramble

    save(out, [numpy_scramble(image, np.random.default_rng(0)) for image in read(files)])


def demo(out, shape, files):
    """The photographs, and then each beside its scrambled twin."""
    from benchmarks.careful_synth import numpy_scramble

    images = list(read(files))
    twins = [numpy_scramble(image, np.random.default_rng(0)) for image in images]
    np.savetxt(out / "table.csv", measure(images + twins))


def reproduce(out, shape, files):
    """Only the moments of 1998 and 2000, and those of the 320 cascades of 2000 Fig. 8."""
    from benchmarks.careful_moments import careful_multiscaling
    from benchmarks.careful_synth import careful_cascade

    for image in read(files):
        print(careful_multiscaling(image, scales=np.arange(8, 65), orders=np.arange(1, 11)))
        print(careful_multiscaling(image))
    print([careful_multiscaling(careful_cascade((256, 256), rng=seed)) for seed in range(320)])


def nothing():
    """A kernel for the floor to load."""


def floor(figures, files):
    """Start Numba and the FFT, decode the files, draw with no layout, and leave at once."""
    from concurrent.futures import ThreadPoolExecutor

    import imagecodecs
    import numba
    import scipy.fft  # noqa: F401

    numba.njit(cache=True)(nothing)()
    pictures = [file.read_bytes() for file in files if file.suffix == ".png"]
    with ThreadPoolExecutor() as threads:
        list(threads.map(imagecodecs.png_decode, pictures))
    draw(figures, layout=None)
    os._exit(0)


def draw(figures, **options):
    if figures:
        from benchmarks.careful_pages import redraw

        redraw(Path(figures).read_bytes(), **options)


def main(name, out, figures, height, width, *files):
    if name == "floor":
        floor(figures, [*map(Path, files)])
    globals()[name](Path(out), (int(height), int(width)), files)
    draw(figures)


if __name__ == "__main__":
    main(*sys.argv[1:])
