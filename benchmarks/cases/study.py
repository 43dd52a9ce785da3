"""``natscene analyze``, start-up included, against the loops that people write."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.fft
from PIL import Image as Picture
from skimage import data

import natscene as ns
from benchmarks.careful_moments import careful_multiscaling
from benchmarks.careful_spectrum import numpy_alpha
from benchmarks.harness import Race, case

COMMAND = [sys.executable, "-c", "from natscene.cli.app import main; main()", "analyze"]
SIGNAL = np.arange(256) / 255
LIGHT = np.where(SIGNAL <= 0.04045, SIGNAL / 12.92, ((SIGNAL + 0.055) / 1.055) ** 2.4)


def photograph(shape):
    """A sample photograph, mirrored out to ``shape``."""
    tile = data.coffee()
    more = [(0, max(0, side - has)) for side, has in zip(shape, tile.shape, strict=False)]
    return np.pad(tile, [*more, (0, 0)], mode="symmetric")[: shape[0], : shape[1]]


def two_scripts(luminance):
    return numpy_alpha(luminance), careful_multiscaling(luminance)


def read_van_hateren(path):
    return np.fromfile(path, ">u2").reshape(1024, 1536)[2:-2, 2:-2].astype(float)


def read_with_pillow(path):
    return LIGHT[np.asarray(Picture.open(path))] @ [0.2126, 0.7152, 0.0722]


def folder_race(suffix, count, write, read):
    """The command on ``count`` links to one file, and the two scripts on each in turn."""
    scratch = tempfile.TemporaryDirectory()
    paths = [Path(scratch.name, f"{number:05}{suffix}") for number in range(count)]
    write(paths[0])
    for path in paths[1:]:
        os.link(paths[0], path)

    def command():
        out = Path(scratch.name, "results")
        arguments = [*COMMAND, scratch.name, "-o", out, "--no-report"]
        subprocess.run(arguments, check=True, capture_output=True)
        shutil.rmtree(out)

    return Race(command, {"NumPy loop": lambda: [two_scripts(read(path)) for path in paths]})


@case("natscene analyze: 300 van Hateren files", shapes=[(1024, 1536)], goal=15)
def van_hateren_files(shape):
    pixels = (6000 * LIGHT[photograph(shape)[..., 1]]).astype(">u2")
    return folder_race(".iml", 300, pixels.tofile, read_van_hateren)


@case("natscene analyze: 24 JPEGs", shapes=[(3000, 4000)], goal=12)
def large_jpegs(shape):
    picture = Picture.fromarray(photograph(shape))
    return folder_race(".jpg", 24, lambda path: picture.save(path, quality=90), read_with_pillow)


@case("natscene analyze: 4,000 PNGs", shapes=[(256, 256)], goal=1)
def small_pngs(shape):
    race = folder_race(".png", 4000, Picture.fromarray(photograph(shape)).save, read_with_pillow)
    return Race(race.ours, {"a pace of 400 a second": lambda: time.sleep(4000 / 400)})


@case("analyze: a stack of arrays")
def arrays(shape):
    count = int(np.clip(2**22 // np.prod(shape), 2, 100))
    stack = np.repeat(LIGHT[photograph(shape)[None, ..., 1]], count, axis=0)
    return Race(
        lambda: ns.analyze(stack).table,
        {"NumPy loop": lambda: [two_scripts(image) for image in stack]},
        ("rfft2", lambda: scipy.fft.rfft2(stack, workers=-1)),
        images=count,
    )
