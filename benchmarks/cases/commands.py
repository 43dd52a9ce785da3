"""Whole commands, from the start of the process, beside the scripts that would replace them."""

import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from PIL import Image as Picture

import natscene as ns
from benchmarks.careful_pages import figures_of
from benchmarks.cases.study import photograph
from benchmarks.harness import SHAPES, Race, case
from natscene.cli import app
from natscene.study.samples import sample_paths


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def in_this_process(*arguments):
    with (
        Path(os.devnull).open("w") as null,
        suppress(SystemExit),
        redirect_stdout(null),
        redirect_stderr(null),
    ):
        app.run([*map(str, arguments)])


class Folder:
    """Photographs in two groups, for as long as the race lasts."""

    def __init__(self, shape, count, *, grey=False):
        self.scratch = tempfile.TemporaryDirectory()
        self.path = Path(self.scratch.name, "in")
        self.files = [self.path / f"{n % 2}" / f"{n}.png" for n in range(count)]
        whole = photograph((shape[0] + 40 * count, shape[1]))
        whole = whole[..., 1] if grey else whole
        for number, file in enumerate(self.files):
            file.parent.mkdir(parents=True, exist_ok=True)
            Picture.fromarray(whole[40 * number :][: shape[0]]).save(file, compress_level=1)

    def race(self, command, script, shape, *, files=None, draws=False):
        """``command(out)`` gives the arguments; each run writes to a new folder."""

        def run(arguments, by=lambda *words: python("-m", *words)):
            with tempfile.TemporaryDirectory(dir=self.scratch.name) as out:
                by(*arguments(out))

        figures = Path(self.scratch.name, "figures") if draws else ""
        if draws:
            figures.write_bytes(figures_of(lambda: run(command, by=in_this_process)))

        def scripted(name):
            given = figures, *shape, *(self.files if files is None else files)
            return lambda: run(lambda out: ["benchmarks.scripts", name, out, *given])

        floor = "starting Numba" + ", decoding" * bool(self.files) + ", drawing" * draws
        return Race(
            lambda: run(lambda out: ["natscene", *command(out)]),
            {"a script": scripted(script)},
            (floor, scripted("floor")),
            images=max(len(self.files), 1),
        )


@case("natscene --help, to take at most 0.3 s", shapes=[None], goal=0)
def show_help(_):
    floor = ("starting Python", lambda: python("-c", ""))
    return Race(lambda: python("-m", "natscene", "--help"), floor=floor)


def inspect(shape):
    folder = Folder(shape, 1)
    return folder.race(lambda _: ["inspect", folder.files[0], "--json"], "analyze", shape)


case("natscene inspect --json, to take at most 1.5 s", shapes=[(1024, 1536)], goal=0)(inspect)
case("natscene inspect --json")(inspect)


@case("natscene inspect, first run, to take at most 15 s", shapes=[(1024, 1536)], goal=0)
def first_run(shape):
    folder = Folder(shape, 1)

    def command():
        with tempfile.TemporaryDirectory() as empty:
            python("-m", "natscene", "inspect", folder.files[0], "--json", NUMBA_CACHE_DIR=empty)

    return Race(command)


def register(name, script, options=lambda shape: [], *, files=8, draws=False, shapes=SHAPES):
    """A command on so many PNG files, but on at most two of the largest."""

    def prepare(shape):
        is_grey = name.startswith(("equate", "synth"))  # We keep colour, and the scripts cannot.
        folder = Folder(shape, min(files, 2) if shape == SHAPES[-1] else files, grey=is_grey)
        arguments = [*name.split(), *[folder.path] * bool(files), *options(shape)]
        return folder.race(lambda out: [*arguments, "-o", out], script, shape, draws=draws)

    case(f"natscene {name}", shapes=shapes)(prepare)


def made(shape):
    return ["--shape", f"{shape[0]}x{shape[1]}", "--seed", 0]


register("analyze --no-report", "analyze")
register("analyze", "analyze", draws=True)
register("information-gain", "information_gain", lambda shape: ["--crop", min(shape)], draws=True)
register("equate", "equate")
register("reproduce", "reproduce", draws=True, shapes=SHAPES[1:])  # The papers need 256 pixels.
for generator in ("noise", "wavelet_cascade", "multiplicative_cascade", "intermittent"):
    register(f"synth {generator.replace('_', '-')}", generator, made, files=0)
register(
    "synth wavelet-catalogue",
    "wavelet_catalogue",
    lambda shape: [*made(shape), *("--beta", 0.25, "--beta", 0.5, "--d-inf", 1.5, "--d-inf", 1)],
    files=0,
)
for generator in ("scramble", "like"):
    register(f"synth {generator}", generator, lambda shape: ["--seed", 0], files=1)


@case("natscene demo", shapes=[None])
def demo(_):
    return Folder(SHAPES[0], 0).race(
        lambda out: ["demo", "-o", out], "demo", SHAPES[0], files=sample_paths(), draws=True
    )


@case("natscene compare --no-report: 200 images", shapes=[None])
def compare(_):
    folder = Folder(SHAPES[0], 0)
    groups = {
        name: [ns.synth.noise(96, rng=[n, k]) for k in range(100)] for n, name in enumerate("ab")
    }
    study = ns.analyze(groups, out=folder.path).directory
    command = lambda out: ["compare", study, "--no-report", "-o", out]  # noqa: E731
    return folder.race(command, "compare", SHAPES[0], files=[study / "table.csv"])
