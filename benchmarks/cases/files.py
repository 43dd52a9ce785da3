"""Reading, writing and converting colour, against Pillow and careful NumPy."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

import imagecodecs
import numpy as np
import skimage.data
from PIL import Image as Pillow
from PIL import ImageCms, ImageOps

import natscene as ns
from benchmarks.harness import SHAPES, Race, case

WEIGHTS = np.float32([0.2126, 0.7152, 0.0722])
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


def from_srgb(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


TABLES = (WEIGHTS[:, None] * from_srgb(np.arange(256) / 255)).astype(np.float32)


def luminance(codes):
    """One weighted table for each colour, summed in place."""
    plane = TABLES[0].take(codes[..., 0])
    plane += TABLES[1].take(codes[..., 1])
    plane += TABLES[2].take(codes[..., 2])
    return plane


def pillow_read(path):
    with Pillow.open(path) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        return luminance(np.asarray(picture))


def reading(path, decode):
    rivals = {"Pillow and NumPy": lambda: pillow_read(path)}
    return Race(lambda: ns.read(path), rivals, ("decode", lambda: decode(path.read_bytes())))


@case("read PNG")
def read_png(shape):
    Pillow.fromarray(photograph(shape)).save(path := folder() / "read.png")
    return reading(path, imagecodecs.png_decode)


@case("read JPEG", shapes=[*SHAPES, CAMERA])
def read_jpeg(shape):
    Pillow.fromarray(photograph(shape)).save(path := folder() / "read.jpg", quality=92)
    return reading(path, imagecodecs.jpeg8_decode)


@case("read JPEG, turned and with a profile", shapes=[CAMERA])
def read_camera_jpeg(shape):
    exif, path = Pillow.Exif(), folder() / "camera.jpg"
    exif[274] = 6
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Pillow.fromarray(photograph(shape)).save(path, quality=92, exif=exif, icc_profile=profile)
    return reading(path, imagecodecs.jpeg8_decode)


@case("read van Hateren", shapes=[(1024, 1536)])
def read_van_hateren(shape):
    (photograph(shape)[..., 1].astype("u2") * 16).astype(">u2").tofile(path := folder() / "a.iml")

    def plain():
        pixels = np.fromfile(path, ">u2").reshape(shape)[2:-2, 2:-2].astype(np.float32)
        return pixels.mean(), pixels.std(), pixels.min(), pixels.max()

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
        ("one table", lambda: TABLES[1].take(codes[..., 1])),
    )


@case("Image.from_array, a model's floats")
def from_float_array(shape):
    signal = np.moveaxis(photograph(shape) / np.float32(255), -1, 0).copy()
    return Race(
        lambda: ns.Image.from_array(signal, channel_axis=0, encoding="srgb"),
        {"NumPy": lambda: np.tensordot(WEIGHTS, from_srgb(signal), 1)},
        ("power", lambda: signal**2.4),
    )


@case("write PNG")
def write_png(shape):
    light = luminance(photograph(shape)).clip(0, 1).astype(float)
    path = folder() / "written.png"

    def pillow_write():
        if not (light.min() >= 0 and light.max() <= 1):
            raise ValueError("out of range")
        signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        Pillow.fromarray(np.rint(65535 * signal).astype(np.uint16)).save(path, compress_level=1)

    pillow_write()
    codes = imagecodecs.png_decode(path.read_bytes())
    return Race(
        lambda: ns.write(path, light, overwrite=True),
        {"Pillow and NumPy": pillow_write},
        (
            "encode",
            lambda: imagecodecs.png_encode(codes, level=1, filter=imagecodecs.PNG.FILTER.SUB),
        ),
    )
