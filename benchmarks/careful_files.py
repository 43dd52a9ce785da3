"""Reading, writing and sets of stimuli in Pillow and careful NumPy."""

import json

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from benchmarks.careful_moments import careful_multiscaling
from benchmarks.careful_spectrum import numpy_alpha

WEIGHTS = np.float32([0.2126, 0.7152, 0.0722])


def from_srgb(signal):
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


TABLES = (WEIGHTS[:, None] * from_srgb(np.arange(256) / 255)).astype(np.float32)
LIGHT = {"uint8": from_srgb(np.arange(256) / 255), "uint16": from_srgb(np.arange(65536) / 65535)}


def luminance(codes):
    """One weighted table for each colour, summed in place."""
    plane = TABLES[0].take(codes[..., 0])
    plane += TABLES[1].take(codes[..., 1])
    plane += TABLES[2].take(codes[..., 2])
    return plane


def pillow_read(path):
    """The luminance of an sRGB picture: grey in 8 or 16 bits, or colour in 8."""
    with Pillow.open(path) as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        codes = np.asarray(picture)
    return luminance(codes) if codes.ndim == 3 else LIGHT[codes.dtype.name].take(codes)


def srgb_codes(light):
    if not (light.min() >= 0 and light.max() <= 1):
        raise ValueError("out of range")
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(65535 * signal).astype(np.uint16)


def pillow_write(path, light):
    Pillow.fromarray(srgb_codes(light)).save(path, compress_level=1)


def fitted(light):
    """About its mean, at a lower contrast if it would leave [0, 1]."""
    mean = light.mean()
    gain = 0.999 * min(mean / (mean - light.min()), (1 - mean) / (light.max() - mean))
    return light if gain >= 1 else mean + gain * (light - mean)


def write_stimuli(folder, images, *, keeps_alpha):
    """Save each image, read it back and measure it, and list the results in a manifest."""
    folder.mkdir()
    entries = []
    for index, light in enumerate(images):
        pillow_write(path := folder / f"{index}.png", light)
        saved = pillow_read(path)
        mean, alpha = saved.mean(), numpy_alpha(saved)
        if keeps_alpha and abs(alpha - numpy_alpha(light)) > 0.03:
            raise ValueError("saving changed the slope")
        entries.append([path.name, mean, saved.std() / mean, alpha, careful_multiscaling(saved)])
    (folder / "manifest.json").write_text(json.dumps(entries, indent=2))
