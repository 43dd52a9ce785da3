"""Whole commands, from the start of the process, beside a script and the cost of starting Numba."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image as Picture

import natscene as ns
from benchmarks.cases.study import photograph
from benchmarks.harness import SHAPES, Race, case

FILES = 8
SCRIPT = """
import sys
import numpy as np, scipy.fft
from PIL import Image
from benchmarks.careful_moments import careful_multiscaling
from benchmarks.careful_spectrum import numpy_alpha
light = (np.arange(256) / 255) ** 2.2
for path in sys.argv[1:]:
    luminance = light[np.asarray(Image.open(path))] @ [0.2126, 0.7152, 0.0722]
    print(numpy_alpha(luminance), careful_multiscaling(luminance))
"""


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


START = ("starting Numba", lambda: python("-c", "import natscene as ns; ns.Image([[0.0, 1.0]])"))


class Folder:
    """Photographs in two groups, for as long as the race lasts."""

    def __init__(self, shape, count=FILES):
        self.scratch = tempfile.TemporaryDirectory()
        self.path = Path(self.scratch.name)
        self.files = [self.path / "in" / f"{n % 2}" / f"{n}.png" for n in range(count)]
        whole = photograph((shape[0] + 40 * count, shape[1]))
        for number, file in enumerate(self.files):
            file.parent.mkdir(parents=True, exist_ok=True)
            Picture.fromarray(whole[40 * number :][: shape[0]]).save(file, compress_level=1)

    def run(self, *arguments):
        """A command that writes to a new folder."""
        with tempfile.TemporaryDirectory() as out:
            python("-m", "natscene", *arguments, "-o", out)


@case("natscene --help, to take at most 0.3 s", shapes=[None], goal=0)
def show_help(_):
    floor = ("starting Python", lambda: python("-c", ""))
    return Race(lambda: python("-m", "natscene", "--help"), floor=floor)


def inspect(shape, *, cached=True):
    folder = Folder(shape, 1)

    def command():
        with tempfile.TemporaryDirectory() as empty:
            cache = {} if cached else {"NUMBA_CACHE_DIR": empty}
            python("-m", "natscene", "inspect", folder.files[0], "--json", **cache)

    return Race(command, {"NumPy script": lambda: python("-c", SCRIPT, *folder.files)}, START)


case("natscene inspect --json, to take at most 1.5 s", shapes=[(1024, 1536)], goal=0)(inspect)
case("natscene inspect --json")(inspect)


@case("natscene inspect, first run, to take at most 15 s", shapes=[(1024, 1536)], goal=0)
def first_run(shape):
    return Race(inspect(shape, cached=False).ours)


@case(f"natscene analyze --no-report: {FILES} PNGs")
def analyze(shape):
    folder = Folder(shape)
    rivals = {"NumPy script": lambda: python("-c", SCRIPT, *folder.files)}
    return Race(lambda: folder.run("analyze", folder.path / "in", "--no-report"), rivals, START)


def register(name, arguments, shapes=SHAPES):
    """A command that adds only its start, reading and writing to a function raced elsewhere."""

    def prepare(shape):
        folder = Folder(shape)
        return Race(lambda: folder.run(*arguments(folder.path / "in", shape)), floor=START)

    case(f"natscene {name}", shapes=shapes)(prepare)


def made(*words):
    return lambda _, shape: ["synth", *words, "--shape", f"{shape[0]}x{shape[1]}", "--seed", 0]


register(f"analyze: {FILES} PNGs and the report", lambda files, _: ["analyze", files], SHAPES[1:2])
register(
    f"information-gain: {FILES} PNGs",
    lambda files, shape: ["information-gain", files, "--crop", min(shape)],
)
register(f"equate: {FILES} PNGs", lambda files, _: ["equate", files], SHAPES[:-1])
register(f"reproduce: {FILES} PNGs", lambda files, _: ["reproduce", files], SHAPES[1:-1])
register("synth noise", made("noise"))
register("synth wavelet-cascade", made("wavelet-cascade"))
register("synth multiplicative-cascade", made("multiplicative-cascade"))
register("synth wavelet-catalogue", made("wavelet-catalogue"), SHAPES[1:2])
register("synth intermittent", made("intermittent"), SHAPES[1:-1])
for generator in ("scramble", "like"):
    register(
        f"synth {generator}",
        lambda files, _, generator=generator: ["synth", generator, files / "0/0.png", "--seed", 0],
        SHAPES[1:-1],
    )
register("demo", lambda *_: ["demo"], SHAPES[1:2])


@case("natscene compare --no-report", shapes=SHAPES[1:2])
def compare(shape):
    folder = Folder(shape)
    ns.analyze(folder.path / "in", out=folder.path / "study")
    return Race(lambda: folder.run("compare", folder.path / "study", "--no-report"), floor=START)
