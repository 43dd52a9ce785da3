import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import natscene as ns
from natscene.papers.corpus import Corpus
from natscene.papers.ensembles import ENSEMBLE_OF, ensembles
from natscene.papers.exhibits import Check, Samples
from natscene.study.sources import list_sources
from tests.reference.fields import dead_leaves

EXHIBITS = {
    *((1996, f"Fig. 2.{n}") for n in range(1, 9)),
    *((1998, f"Fig. {n}") for n in range(1, 5)),
    *((2000, f"Fig. {n}") for n in range(1, 10)),
    *((2000, f"Table {n}") for n in (2, 3)),
}


def test_verdicts_are_computed():
    verdicts = [Check.quoted("β", 0.5, 0.03, ours).verdict for ours in (0.45, 0.43, math.nan)]
    assert verdicts == ["reproduced", "differs", "not measured"]
    assert Samples(200, 200).mean("α", 2, 0.5, 2).accepted == "1.9 to 2.1"
    assert Samples(203, 203).correlation("r", 0, 0).accepted == "-0.197 to 0.197"
    assert Samples(200, 2).correlation("r", 0.35, 1).verdict == "not measured"


def test_table_1_has_four_ensembles_of_fifty():
    assert pd.Series(ENSEMBLE_OF).value_counts().to_dict() == dict.fromkeys("ABCD", 50)


def test_a_scene_counts_once_and_deblurred():
    names = ["a/IMK00034.IMC", "imk00034.iml", "imk00001.iml", "imk00002.iml", "imk00037.png"]
    found = ensembles([SimpleNamespace(name=name) for name in names])
    assert {key: [scene.name for scene in each] for key, each in found.items()} == {
        "A": ["a/IMK00034.IMC"],
        "C": ["imk00001.iml"],
    }


def test_every_exhibit_is_drawn_from_the_images_that_are_usable(run, tmp_path):
    (tmp_path / "in").mkdir()
    for seed, side in enumerate((256, 300, 280, 100)):
        np.save(tmp_path / f"in/{seed}.npy", dead_leaves((side, side), seed))
    done = run("reproduce", tmp_path / "in", "-o", tmp_path / "out")
    assert done.code == 1
    assert "3.npy: its shorter side is 100" in done.err
    assert "Left out here: 0.npy (" in done.err
    assert "between 3 groups" in done.err
    assert "0 of the 200 scenes" in done.err
    table = pd.read_csv(tmp_path / "out/reproduction.csv")
    assert set(zip(table["paper"], table["exhibit"], strict=True)) == EXHIBITS
    verdicts = table.groupby(["paper", "exhibit"])["verdict"].agg(list)
    assert verdicts[1996, "Fig. 2.4"] == ["reproduced"]
    assert verdicts[2000, "Fig. 7"] == ["differs", "reproduced"]
    assert verdicts[2000, "Fig. 8"] == ["reproduced"] * 2
    assert set(verdicts[2000, "Table 2"]) == {"not measured"}
    page = (tmp_path / "out/reproduction.html").read_text()
    assert all(f"<h3>{year} {label}. " in page for year, label in EXHIBITS)


def test_the_example_image_is_not_a_frame_that_failed(tmp_path):
    frames = np.array([np.ones((256, 256)), dead_leaves((256, 256), 0)])
    np.save(tmp_path / "stack.npy", frames)
    corpus = Corpus.of(list_sources(tmp_path), encoding=None, workers=1, progress=False)
    np.testing.assert_array_equal(corpus.first_image(), frames[1])


def test_no_usable_image_is_an_error(tmp_path):
    with pytest.raises(ns.InputError, match=r"no image could be used.*constant"):
        ns.reproduce([np.ones((300, 300))], out=tmp_path)


def test_the_calibrated_images_give_the_known_values(data, tmp_path):
    result = ns.reproduce(data / "vanhateren", out=tmp_path)
    ours = result.table.drop_duplicates("quantity").set_index("quantity")["ours"]
    known = {
        "mean α": 2.01,
        "SD of α": 0.32,
        "mean r.m.s. contrast": 0.56,
        "bits of 1/f² with log contrast": 0.585,
        "β, pooled by logarithms": 0.447,
        "β of the whole set": 0.867,
        "median Kolmogorov distance, both directions": 0.049,
        "median β": 0.47,
        "median D∞": 0.94,
        "share with D∞ < 0": 0.27,
    }
    assert ours[list(known)].to_dict() == pytest.approx(known, abs=0.01)
    assert result.settings[2000].startswith("11 of the 200")
