"""Small files for the tests of studies, made without natscene."""

import numpy as np
from PIL import Image as Picture

from tests.reference.fields import gaussian_field


def field(seed, shape=(48, 64)):
    return gaussian_field(shape, 2, seed) ** 3


def grey(seed, shape=(48, 64)):
    return np.clip(100 * field(seed, shape), 0, 255).astype(np.uint8)


def save(path, seed, shape=(48, 64)):
    """One image, as .npy or as a picture according to the suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, field(seed, shape))
    else:
        Picture.fromarray(grey(seed, shape)).save(path)
    return path


def save_stack(path, frames):
    pages = [Picture.fromarray(grey(seed)) for seed in range(frames)]
    pages[0].save(path, save_all=True, append_images=pages[1:])
    return path


def folder_of(folder, count):
    for seed in range(count):
        save(folder / f"{seed:02}.npy", seed)
    return folder
