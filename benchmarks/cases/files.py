"""Reading, writing, converting colour and sets of stimuli, against Pillow and careful NumPy."""

import atexit
import itertools
import shutil
import tempfile
from functools import cache
from pathlib import Path

import imagecodecs
import numpy as np
import OpenImageIO
import skimage.data
import tifffile
from PIL import Image as Pillow
from PIL import ImageCms

import natscene as ns
from benchmarks.careful_files import (
    WEIGHTS,
    fitted,
    from_srgb,
    luminance,
    pillow_read,
    pillow_write,
    srgb_codes,
    write_stimuli,
)
from benchmarks.careful_spectrum import numpy_alpha
from benchmarks.careful_synth import numpy_equate, numpy_noise, numpy_scramble
from benchmarks.harness import SHAPES, Race, case
from natscene.core.threads import map_threads

_RUNS = itertools.count()
CAMERA = (3000, 4000)


@cache
def folder():
    path = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, path)
    return Path(path)


def photograph(shape):
    tile = skimage.data.astronaut()
    return np.tile(tile, (shape[0] // 512 + 1, shape[1] // 512 + 1, 1))[
        : shape[0], : shape[1]
    ].copy()


def reading(path, library, decode):
    """The floor is the quickest decoder that reads the format rightly, and one pass to floats."""
    floor = f"{library}, and one colour to floats", lambda: decode(path)[..., 1].astype(np.float32)
    return Race(lambda: ns.read(path), {"Pillow and NumPy": lambda: pillow_read(path)}, floor)


def decode_jpeg(path):
    """imagecodecs opens a file sooner, but makes up the rest of one that is cut short."""
    file = OpenImageIO.ImageInput.open(str(path))
    spec = file.spec()
    codes = np.empty((spec.height, spec.width, 3), np.uint8)
    for top in range(0, spec.height, 256):  # One large read would be slower.
        codes[top : top + 256] = file.read_scanlines(0, 0, top, top + 256, 0, 0, 3, "uint8")
    file.close()
    return codes


@case("read PNG")
def read_png(shape):
    Pillow.fromarray(photograph(shape)).save(path := folder() / "read.png")
    return reading(path, "libpng", lambda path: imagecodecs.png_decode(path.read_bytes()))


@case("read JPEG", shapes=[*SHAPES, CAMERA])
def read_jpeg(shape):
    Pillow.fromarray(photograph(shape)).save(path := folder() / "read.jpg", quality=92)
    return reading(path, "OpenImageIO", decode_jpeg)


@case("read JPEG, turned and with a profile", shapes=[CAMERA])
def read_camera_jpeg(shape):
    exif, path = Pillow.Exif(), folder() / "camera.jpg"
    exif[274] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Pillow.fromarray(photograph(shape)).save(path, quality=92, exif=exif, icc_profile=profile)
    return reading(path, "OpenImageIO", decode_jpeg)


@case("read TIFF, uncompressed")
def read_tiff(shape):
    tifffile.imwrite(path := folder() / "read.tif", photograph(shape))

    def decode(path):
        with path.open("rb") as stream:
            return tifffile.TiffFile(stream).pages.first.asarray()

    return reading(path, "tifffile", decode)


@case("read .npy")
def read_npy(shape):
    np.save(path := folder() / "read.npy", luminance(photograph(shape)))
    rivals = {"NumPy, with mean, SD and range": lambda: summed_up(np.load(path))}
    start = path.stat().st_size - 4 * shape[0] * shape[1]
    floor = "the values, and one pass", lambda: bare_values(path, start, shape).max()
    return Race(lambda: ns.read(path), rivals, floor)


def bare_values(path, start, shape):
    with path.open("rb", buffering=0) as stream:
        stream.seek(start)
        stream.readinto(values := np.empty(shape, np.float32))
    return values


def summed_up(pixels):
    return pixels.mean(), pixels.std(), pixels.min(), pixels.max()


@case("read van Hateren", shapes=[(1024, 1536)])
def read_van_hateren(shape):
    (photograph(shape)[..., 1].astype("u2") * 16).astype(">u2").tofile(path := folder() / "a.iml")

    def plain():
        return summed_up(np.fromfile(path, ">u2").reshape(shape)[2:-2, 2:-2].astype(np.float32))

    return Race(
        lambda: ns.read(path),
        {"NumPy, with mean, SD and range": plain},
        ("decode", lambda: np.fromfile(path, ">u2")),
    )


@case("Image.from_array")
def from_array(shape):
    codes = photograph(shape)
    return Race(
        lambda: ns.Image.from_array(codes, channel_axis=-1, encoding="srgb"),
        {"NumPy": lambda: luminance(codes)},
        ("one colour to floats", lambda: codes[..., 1].astype(np.float32)),
    )


@case("Image.from_array, a model's floats")
def from_float_array(shape):
    signal = np.moveaxis(photograph(shape) / np.float32(255), -1, 0).copy()
    return Race(
        lambda: ns.Image.from_array(signal, channel_axis=0, encoding="srgb"),
        {"NumPy": lambda: np.tensordot(WEIGHTS, from_srgb(signal), 1)},
        ("the weighted sum", lambda: WEIGHTS @ signal.reshape(3, -1)),
    )


def scene(shape):
    """Luminance under uneven light, so that the tiles do not repeat exactly."""
    return luminance(photograph(shape)) * np.outer(*(np.linspace(0.8, 0.99, n) for n in shape))


def encoded(codes):
    png = imagecodecs.PNG
    return imagecodecs.png_encode(codes, level=1, strategy=png.STRATEGY.RLE, filter=png.FILTER.UP)


@case("write PNG")
def write_png(shape):
    light, path, draft = scene(shape), folder() / "written.png", folder() / "draft"
    codes = srgb_codes(light)

    def bare():
        draft.write_bytes(encoded(codes))
        draft.replace(path)

    return Race(
        lambda: ns.write(path, light, overwrite=True),
        {"Pillow and NumPy": lambda: pillow_write(path, light)},
        ("encode, and replace the file", bare),
    )


def fresh():
    return folder() / f"set{next(_RUNS)}"


def set_size(shape):
    return 4 if max(shape) < 4096 else 2


def stimuli_race(shape, ours, images, inputs=(), *, keeps_alpha=True):
    """``ours(out)`` against writing ``images()``. The floor is the codec's work on every file."""
    codes = srgb_codes(ns.synth.noise(shape, alpha=2, rng=0))

    def bare():
        map_threads(lambda path: imagecodecs.png_decode(path.read_bytes()), inputs)
        map_threads(lambda _: imagecodecs.png_decode(encoded(codes)), range(count))

    count = set_size(shape)
    rivals = {"Pillow and NumPy": lambda: write_stimuli(fresh(), images(), keeps_alpha=keeps_alpha)}
    return Race(lambda: ours(fresh()), rivals, ("encode and decode", bare), images=count)


def originals(shape):
    """Grey 8-bit PNGs of different slopes."""
    paths = []
    for index, alpha in enumerate(np.linspace(1.8, 2.6, set_size(shape))):
        paths.append(folder() / f"original{index}.png")
        light = ns.synth.noise(shape, alpha=alpha, periodic=False, rng=index)
        ns.write(paths[-1], light, bits=8, overwrite=True)
    return paths


@case("stimuli.generate: noise as PNG, measured as saved")
def generate(shape):
    count, rng = set_size(shape), np.random.default_rng(0)
    options = {"settings": {"shape": shape, "alpha_tolerance": None}, "count": count, "rng": 0}
    return stimuli_race(
        shape,
        lambda out: ns.stimuli.generate("noise", out, **options),
        lambda: (numpy_noise(shape, "float64", rng) for _ in range(count)),
    )


@case("stimuli.derive: scrambles of PNGs")
def derive(shape):
    paths, rng = originals(shape), np.random.default_rng(0)

    def scrambles():
        for image in map(pillow_read, paths):
            numpy_alpha(image)  # The manifest has each source's.
            yield fitted(numpy_scramble(image, rng))

    def ours(out):
        return ns.stimuli.derive("scramble", paths, out, settings={"periodic": False}, rng=0)

    return stimuli_race(shape, ours, scrambles, paths)


@case("stimuli.equate: mean and contrast of PNGs")
def equate(shape):
    paths = originals(shape)
    return stimuli_race(
        shape,
        lambda out: ns.stimuli.equate(paths, out),
        lambda: map(fitted, numpy_equate([pillow_read(path) for path in paths])),
        paths,
        keeps_alpha=False,
    )
