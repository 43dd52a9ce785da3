import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import natscene as ns
from natscene.core.compiling import NOTICE
from natscene.study.samples import sample_paths

PHOTO = sample_paths()[1]


def test_json_has_the_librarys_numbers(run):
    done = run("inspect", PHOTO, "--json", "--pixels-per-degree", 60, "--scales", "4..12")
    image, row = ns.read(PHOTO, pixels_per_degree=60), json.loads(done.out)
    assert done.code == 0
    assert row["alpha"] == ns.spectrum(image).alpha
    assert row["beta"] == ns.multiscaling(image, scales=range(4, 13)).beta
    assert (row["unit"], row["band_high"]) == ("deg", pytest.approx(15))
    assert "assumed sRGB" in done.err


def test_words_and_a_figure(run, tmp_path):
    done = run("inspect", PHOTO, "--crop", 200, "-o", tmp_path / "figure.PNG")
    assert "200 x 200 pixels" in done.out
    assert "Log-Poisson β" in done.out
    assert Image.open(tmp_path / "figure.PNG").width > 1000


def test_undefined_numbers_are_null_or_words(run, tmp_path):
    np.save(tmp_path / "[red]\x1b.npy", np.arange(64.0) - np.ones((64, 1)))
    arguments = "inspect", tmp_path / "[red]\x1b.npy", "--spacing", "2,3", "--unit", "km"
    row = json.loads(run(*arguments, "--json").out, parse_constant=pytest.fail)
    assert row["beta"] is row["rms_contrast"] is None
    words = run(*arguments).out
    assert r"[red]\x1b.npy: 64 x 64 pixels of 2 x 3 km" in words
    assert "no_scaling" in words


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (np.ones((64, 64)), [], "constant"),
        (np.full((64, 64), np.nan), [], "missing"),
        (np.eye(8), [], "too small"),
        (np.eye(64) * 1j, [], "complex"),
        (np.eye(64), ["--scales", "a,b"], "neither numbers"),
        (np.eye(64), ["--window", "square"], "window"),
        (np.eye(64), ["-o", "figure.doc"], ".png"),
    ],
)
def test_mistakes_end_in_a_message(run, tmp_path, array, options, cause):
    np.save(tmp_path / "a.npy", array)
    done = run("inspect", tmp_path / "a.npy", *options)
    assert (done.code, done.out) == (2, "")
    assert cause in done.err


def test_the_input_is_never_the_figure(run, tmp_path):
    (tmp_path / "a.png").write_bytes(PHOTO.read_bytes())
    assert run("inspect", tmp_path / "a.png", "-o", tmp_path / "a.png").code == 2
    assert (tmp_path / "a.png").read_bytes() == PHOTO.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "slow"),
    [
        (["--help"], {"numpy", "numba"}),
        (["inspect", PHOTO, "--json"], {"pandas", "matplotlib", "scipy.stats", "scipy.optimize"}),
    ],
)
def test_quick_commands_import_nothing_slow(arguments, slow):
    command = [sys.executable, "-X", "importtime", "-m", "natscene", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not slow & imported


def test_messages_name_options_and_not_keywords(run, tmp_path):
    np.save(tmp_path / "frame=1.npy", np.random.default_rng(0).random((5, 64, 64)))
    done = run("inspect", tmp_path / "frame=1.npy")
    assert "frame=1.npy: it has several frames; choose one with --frame," in done.err


def test_a_whole_process_prints_only_its_own_messages():
    command = [sys.executable, "-m", "natscene", "inspect", PHOTO, "--encoding", "srgb"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr.replace(NOTICE, "").strip() == ""
