"""The accuracy figures and the pictures of docs/stimuli.md: ``python -m validation.stimuli``."""

import tempfile
from pathlib import Path

import numpy as np
import skimage
from matplotlib.figure import Figure

import natscene as ns
from natscene.colour import SRGB
from natscene.io.options import ReadOptions
from natscene.io.reading import read_colour
from natscene.stimuli import Saving
from tests.reference.stimuli import amplitudes, contrast

FIGURES = Path(__file__).parent.parent / "docs" / "figures"
NAMES = ("astronaut", "camera", "chelsea", "coffee", "grass", "gravel")
PHOTOS = {name: Path(skimage.data_dir, f"{name}.png") for name in NAMES}
MATCHES = (("mean", "contrast"), ("histogram",), ("radial_spectrum",), ("spectrum",))


def photo(name, side=256):
    linear = read_colour(PHOTOS[name], ReadOptions()).linear
    top, left = (len(linear) - side) // 2, (linear.shape[1] - side) // 2
    return linear[top : top + side, left : left + side]


def noise_accuracy():
    print("noise: measured minus asked α, for α = 0 to 4; the largest SD of one image")
    for side, draws in ((128, 1500), (256, 300), (512, 100)):
        for periodic in (True, False):
            errors = np.array([alpha_errors(side, alpha, periodic, draws) for alpha in range(5)])
            print(side, f"{periodic=}", errors.mean(axis=1).round(3), errors.std(axis=1).max())
    images = [ns.synth.noise(256, mean=0.4, rms_contrast=0.2, rng=seed) for seed in range(100)]
    print("levels:", max(max(abs(a.mean() - 0.4), abs(contrast(a) - 0.2)) for a in images))


def alpha_errors(side, alpha, periodic, draws):
    options = {"periodic": periodic, "dtype": "float32", "rng": np.random.default_rng(alpha)}
    images = (ns.synth.noise(side, alpha=alpha, **options) for _ in range(draws))
    return [ns.spectrum(image).alpha - alpha for image in images]


def scramble_accuracy():
    errors = []
    for path in PHOTOS.values():
        image = np.asarray(ns.read(path), float)
        scrambled = ns.synth.scramble(image, periodic=True, rng=0)
        errors.append(np.abs(np.abs(np.fft.fft2(scrambled) / np.fft.fft2(image)) - 1).max())
    print("scramble: largest relative change of an amplitude", max(errors))


def equate_accuracy():
    print("equate: range of mean (%), contrast (%) and α among the files")
    for match in (*MATCHES, ("spectrum", "histogram")):
        for bits in (16, 8):
            with tempfile.TemporaryDirectory() as out:
                options = {"match": match, "crop": 256, "saving": Saving(bits=bits)}
                paths = ns.stimuli.equate(list(PHOTOS.values()), out, **options).paths
                saved = [np.asarray(ns.read(path), float) for path in paths]
            levels = np.array([(image.mean(), contrast(image)) for image in saved])
            alphas = [ns.spectrum(image).alpha for image in saved]
            print(match, bits, 100 * np.ptp(levels, axis=0) / levels.min(axis=0), np.ptp(alphas))


def equal_amplitudes_alone():
    images = [np.asarray(ns.Image.from_array(photo(name), channel_axis=-1)) for name in NAMES]
    target = np.mean([amplitudes(image) for image in images], axis=0)
    plain = [np.fft.ifft2(target * np.exp(1j * np.angle(np.fft.fft2(a)))).real for a in images]
    tuned = ns.synth.equate(images, match="spectrum")
    likeness = [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in zip(plain, tuned, strict=True)]
    print("equal amplitudes alone: range of α", np.ptp([ns.spectrum(a).alpha for a in plain]))
    print("lowest correlation with the tuned image", min(likeness))


def draw(rows, name):
    """Rows of (title, linear image), as an sRGB display shows them."""
    figure = Figure(figsize=(1.9 * len(rows[0]), 2.1 * len(rows)), layout="constrained")
    for axes, row in zip(figure.subplots(len(rows), len(rows[0])), rows, strict=True):
        for ax, (title, image) in zip(axes, row, strict=True):
            ax.imshow(SRGB.encode(np.squeeze(image)), cmap="gray", vmin=0, vmax=1)
            ax.set_title(title, fontsize=9)
            ax.set_axis_off()
    figure.savefig(FIGURES / name, dpi=100, pil_kwargs={"quality": 82})


def gallery():
    synth, cat, levels = ns.synth, photo("chelsea"), {"mean": 0.3, "rms_contrast": 0.22, "rng": 1}
    cascade = synth.multiplicative_cascade(256, beta=0.7, d_inf=1, rng=1)
    grass = ns.Image.from_array(photo("grass"), channel_axis=-1)
    noises = [(f"noise, α = {a}", synth.noise(256, alpha=a, **levels)) for a in (1, 2, 3)]
    noises.append(("8 to 16 cycles", synth.noise(256, cycles=(8, 16), **levels)))
    noises.append(("orientation 30° to 60°", synth.noise(256, orientation=(30, 60), **levels)))
    cascades = [
        ("intermittent, β = 0.2", synth.intermittent(256, beta=0.2, **levels)),
        ("wavelet cascade", synth.wavelet_cascade(256, **levels)),
        ("multiplicative cascade", cascade / cascade.max()),
        ("a photograph", np.asarray(grass)),
        ("like it", synth.like(grass, rng=1)),
    ]
    scrambles = [
        (f"scramble, amount {amount}", synth.scramble(cat, amount=amount, rng=1))
        for amount in (0, 0.3, 0.5, 0.7, 1)
    ]
    draw([noises, cascades, scrambles], "stimuli-gallery.jpg")


def equated_gallery():
    originals = [photo(name) for name in ("camera", "chelsea", "gravel")]
    columns = [[("original", image) for image in originals]]
    for match in MATCHES:
        title = ", ".join(match).replace("_", " ")
        columns.append([(title, image) for image in ns.synth.equate(originals, match=match)])
    draw(list(zip(*columns, strict=True)), "stimuli-equated.jpg")


if __name__ == "__main__":
    noise_accuracy()
    scramble_accuracy()
    equate_accuracy()
    equal_amplitudes_alone()
    gallery()
    equated_gallery()
