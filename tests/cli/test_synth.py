import json

import numpy as np
import pytest
from PIL import Image as Picture

from tests.reference.fields import dead_leaves


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for seed in range(2):
        codes = 255 * np.clip(dead_leaves((96, 110), seed, leaves=300), 0, 1)
        Picture.fromarray(codes.astype(np.uint8)).save(f"photos/{seed}.png")
    return tmp_path / "photos"


def manifest(photos):
    return json.loads((photos.parent / "out/manifest.json").read_text())


@pytest.mark.parametrize(
    ("command", "files", "settings"),
    [
        ("noise --size 48x64 -n 2 --no-periodic", 2, {"shape": [48, 64], "periodic": False}),
        ("noise --shape 64 --cycles 0 16 --orientation -15 15", 1, {"orientation": [-15, 15]}),
        ("intermittent --shape 96 --beta 0.45", 1, {"beta": 0.45, "d_inf": 1}),
        ("wavelet-cascade --shape 64 --H 0.5", 1, {"H": 0.5}),
        ("wavelet-catalogue --shape 64 --beta 0.5", 4, {"betas": [0.5]}),
        ("multiplicative-cascade --shape 64 --format tif", 1, {"beta": 0.5}),
        ("scramble photos --amount 0.5 --crop 64", 2, {"amount": 0.5, "crop": 64}),
        ("like photos/0.png --no-strict", 1, {"strict": False}),
    ],
)
def test_each_generator_writes_its_files_and_settings(run, photos, command, files, settings):
    done = run("synth", *command.split(), "--seed", 7, "-o", "out")
    assert done.code == 0, done.err
    assert f"Wrote {files} file" in done.out
    assert "seed 7" in done.out
    assert manifest(photos)["settings"].items() >= settings.items()
    assert len(list(photos.parent.glob("out/*_*"))) == files


def test_equate_says_what_it_assumed_and_what_failed(run, photos):
    (photos / "empty.png").touch()
    done = run("equate", "photos", "-o", "out", "--match", "histogram, radial-spectrum")
    assert done.code == 1
    assert "empty.png: " in done.err
    assert "--input-encoding" in done.err
    assert manifest(photos)["settings"]["match"][2:] == ["histogram", "radial_spectrum"]


def test_input_encoding_and_display_encoding_are_separate(run, photos):
    arguments = ["--input-encoding", "linear", "--encoding", "2.2", "--bits", "8"]
    assert run("equate", "photos", "-o", "out", *arguments).code == 0
    assert manifest(photos)["settings"]["reading"]["encoding"] == "linear"
    assert manifest(photos)["saving"] == {
        "format": "png",
        "encoding": 2.2,
        "bits": 8,
        "clip": False,
    }


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("synth noise --size big", "HEIGHTxWIDTH"),
        ("synth noise --size 128 --alpha 4.5 --bits 8", "--bits 16"),
        ("synth scramble photos --amount 3", "amount"),
        ("equate nowhere", "nowhere"),
    ],
)
def test_mistakes_end_in_a_message_and_leave_nothing(run, photos, command, cause):
    done = run(*command.split(), "-o", "out")
    assert done.code == 2
    assert cause in done.err
    assert not (photos.parent / "out").exists()
