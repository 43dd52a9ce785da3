import numpy as np
import pandas as pd
import pytest

from natscene.study import analysis
from natscene.study.running import cluster
from tests.study.samples import folder_of, save


def test_a_run_writes_its_files_and_says_once_what_it_assumed(tmp_path, run):
    for seed in range(3):
        save(tmp_path / f"{seed}.png", seed)
    first = run("analyze", tmp_path, "-o", tmp_path / "out")
    assert (first.code, first.err.count("assumed sRGB for 3 images")) == (0, 1)
    assert first.out.splitlines()[-1].endswith("report.html")
    assert (tmp_path / "out/report.html").is_file()
    second = run("analyze", tmp_path, "-o", tmp_path / "out", "--no-report")
    assert "3 images, 3 kept from an earlier run." in second.out
    assert "Skipped" not in second.err
    assert "report.html is from an earlier run" in second.err


def test_options_reach_the_library(tmp_path, run):
    options = ["--encoding=linear", "--crop=40x40", "--resize=32", "--spacing=2", "--cycles", 2, 8]
    run("analyze", save(tmp_path / "a.png", 0), "-o", tmp_path, "--no-report", *options)
    row = pd.read_csv(tmp_path / "table.csv").iloc[0]
    assert list(row[["encoding", "width", "dx", "band_high"]]) == ["linear", 32, 2.5, 0.1]


def test_the_exit_code_says_how_much_was_done(tmp_path, run):
    for number in range(12):
        (tmp_path / f"bad{number}.png").touch()
    ended = run("analyze", tmp_path, "-o", tmp_path / "out")
    assert (ended.code, ended.err.count("is empty"), "2 more" in ended.err) == (2, 1, True)
    assert run("analyze", folder_of(tmp_path, 1), "-o", tmp_path / "out", "--no-report").code == 1
    ended = run("analyze", tmp_path / "typo", "-o", tmp_path / "new")
    assert (ended.code, "typo: not found" in ended.err) == (2, True)
    assert not (tmp_path / "new").exists()


def test_a_foreign_report_stops_the_run_before_it_starts(tmp_path, run):
    (tmp_path / "report.html").write_text("mine")
    assert run("analyze", folder_of(tmp_path, 1), "-o", tmp_path).code == 2
    assert not (tmp_path / "study.sqlite").exists()


def test_names_stay_text(tmp_path, run):
    names = ["\x1b[31m.png", "<img src=x onerror=alert(1)>.png", "=1+1.png", "[red]a.png"]
    save(tmp_path / "z.png", 0)
    for name in names:
        (tmp_path / name).touch()
    ended = run("analyze", tmp_path, "-o", tmp_path / "out", "--no-report")
    assert all(name in ended.err for name in ["\\x1b[31m.png", *names[1:]])
    assert "\x1b[31m" not in ended.err
    assert "'=1+1.png" in list(pd.read_csv(tmp_path / "out/table.csv")["path"])


def test_a_scheduler_needs_an_address_and_the_extra(tmp_path, run, monkeypatch):
    command = ["analyze", folder_of(tmp_path, 1), "-o", tmp_path, "--scheduler", "nonsense://"]
    ended = run(*command)
    assert (ended.code, "Dask" in ended.err) == (2, True)
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    assert "natscene[cluster]" in run(*command).err


def test_the_van_hateren_images_give_their_expected_values(tmp_path, run, data):
    assert run("analyze", data / "vanhateren", "-o", tmp_path, "--no-report").code == 0
    table, expected = map(pd.read_csv, [tmp_path / "table.csv", data / "vanhateren-expected.csv"])
    assert list(table["path"]) == list(expected["file"])
    np.testing.assert_allclose(table["alpha"], expected["alpha"], rtol=0, atol=0.01)
    for name in ("beta", "beta_h", "beta_v", "tau2"):
        np.testing.assert_allclose(table[name], expected[name], rtol=0, atol=0.001)
    for name in ("mean", "rms_contrast"):
        np.testing.assert_allclose(table[name], expected[name], rtol=1e-6)


def test_groups_can_be_named(tmp_path, run):
    paths = [save(tmp_path / f"x={seed}/deep/a.npy", seed) for seed in range(3)]
    groups = [f"--group={name}={path.parents[1]}" for name, path in zip("aba", paths, strict=True)]
    assert run("analyze", *groups, "-o", tmp_path / "out", "--no-report").code == 0
    assert list(pd.read_csv(tmp_path / "out/table.csv")["group"]) == list("aba")


@pytest.mark.parametrize("given", [[], ["--group=a"], ["--group=a=b", "c"]])
def test_either_paths_or_groups_are_needed(tmp_path, run, given):
    ended = run("analyze", *given, "-o", tmp_path)
    assert (ended.code, "NAME=PATH" in ended.err) == (2, True)


def test_an_interrupted_run_says_how_to_go_on(tmp_path, run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(analysis, "_fill", interrupt)
    ended = run("analyze", folder_of(tmp_path, 1), "-o", tmp_path)
    assert (ended.code, "same command resumes" in ended.err) == (130, True)
