import os
import pickle
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import natscene as ns
from natscene.study.running import tasks
from natscene.study.store import schema, writing
from tests.study.samples import field, folder_of, save, save_stack

VERSION_1 = Path(__file__).with_name("study_version_1.sql")


@pytest.fixture
def again(tmp_path):
    """Runs on the folder of images into ``out``, and checks that a fresh run would agree."""
    folder_of(tmp_path / "set", 4)

    def run_again(sources=tmp_path / "set", **options):
        with ThreadPoolExecutor(2) as executor:
            study = ns.analyze(sources, out=tmp_path / "out", executor=executor, **options)
            ns.analyze(sources, executor=executor, **options).to_csv(tmp_path / "fresh.csv")
        assert (tmp_path / "out/table.csv").read_bytes() == (tmp_path / "fresh.csv").read_bytes()
        return study

    return run_again


def test_only_new_and_changed_files_are_measured_again(tmp_path, again):
    assert (again().reused, again().reused) == (0, 4)
    save(tmp_path / "set/00 new.png", 9)
    save(tmp_path / "set/01.npy", 8)
    (tmp_path / "set/02.npy").unlink()
    os.link(tmp_path / "set/03.npy", tmp_path / "a link changes no content")
    assert (again().reused, again().reused) == (2, 4)


def test_a_replacement_of_the_same_size_and_time_is_noticed(tmp_path, again):
    again()
    path = tmp_path / "set/01.npy"
    shutil.copystat(path, other := save(tmp_path / "other.npy", 8))
    other.replace(path)
    assert again().reused == 3


def test_files_left_out_of_one_run_are_hidden_but_not_lost(tmp_path, again):
    again()
    fewer = again(tmp_path / "set/01.npy")
    assert (fewer.images, "no longer has 3 images" in fewer.notes[0]) == (1, True)
    assert again({"a": tmp_path / "set", "b": tmp_path / "set/00.npy"}).reused == 5


def test_a_changed_member_of_a_zip_is_measured_again(tmp_path, again):
    def archive():
        return shutil.make_archive(tmp_path / "all", "zip", tmp_path / "set")

    again(archive())
    save(tmp_path / "set/01.npy", 8)
    assert again(archive()).reused == 3


def test_a_file_that_could_not_be_read_is_tried_again(again):
    assert again(max_pixels=100).failed == 4
    assert again().failed == 0


def test_arrays_replace_those_of_an_earlier_run(again):
    earlier = again([field(0), field(1)])
    assert again([field(2)]).images == 1
    with pytest.raises(ns.InputError, match="a later run has changed"):
        list(earlier.details())


def test_a_run_on_files_does_not_delete_the_results_of_arrays(tmp_path, again):
    again([field(0), field(1)])
    with pytest.raises(ns.InputError, match="results for arrays"):
        again()
    assert ns.open_study(tmp_path / "out").images == 2


def test_metadata_stays_until_other_metadata_is_given(tmp_path):
    def last_column(name=None):
        sheet = name and pd.DataFrame({"file": ["00.npy"], name: [1]})
        study = ns.analyze(folder_of(tmp_path / "set", 1), out=tmp_path, metadata=sheet)
        return study.table.columns[-1], any("Kept the metadata" in note for note in study.notes)

    assert [last_column("old"), last_column()] == [("old", False), ("old", True)]
    assert last_column("new") == ("new", False)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"window": "kaiser"}),
        ({"crop": 40}, {}),
        ({"mask": np.eye(48, 64, dtype=bool)}, {"mask": np.eye(48, 64, 1, dtype=bool)}),
        ({"calibration": lambda f: 1 + f}, {"calibration": lambda f: 2 + f}),
    ],
)
def test_settings_are_never_mixed(tmp_path, again, first, second):
    again(**first)
    before = (tmp_path / "out/study.sqlite").read_bytes()
    with pytest.raises(ns.InputError, match=f"other settings .{next(iter(first | second))} was"):
        again(**second)
    assert (tmp_path / "out/study.sqlite").read_bytes() == before
    assert again(**first, scales=range(8, 26)).reused == 4


def test_only_a_patch_release_takes_over_a_study_and_measures_it_again(tmp_path, again):
    def made_by(version):
        with closing(sqlite3.connect(tmp_path / "out/study.sqlite")) as database, database:
            change = (
                "UPDATE study SET value = json_set(value, '$.natscene', ?) WHERE key = 'settings'"
            )
            database.execute(change, [version])

    again()
    major, minor, _ = ns.__version__.split(".")
    made_by(f"{major}.{minor}.99")
    resumed = again(tmp_path / "set/01.npy")
    assert (resumed.reused, resumed.settings["natscene"]) == (0, ns.__version__)
    assert f"kept in the folder before-{ns.__version__}." in " ".join(resumed.notes)
    kept = ns.open_study(tmp_path / f"out/before-{ns.__version__}")
    assert (len(kept.table), kept.settings["natscene"]) == (4, f"{major}.{minor}.99")
    assert (again().reused, again().reused) == (1, 4)  # Those left out were not forgotten.
    made_by(f"{major}.{minor}.98")
    assert f"before-{ns.__version__}-2." in " ".join(again().notes)
    made_by(f"{major}.{minor}9.0")
    with pytest.raises(ns.InputError, match=f"natscene was '{major}.{minor}9.0'"):
        again()


def test_settings_that_gave_no_result_may_be_corrected(again):
    assert again(crop=500).failed == 4
    assert again(crop=40).failed == 0


def test_an_interrupted_stack_resumes_at_its_frame(tmp_path, again, monkeypatch):
    stack, real = save_stack(tmp_path / "stack.tif", 12), writing.Store._add

    def interrupted(self, source_id, answer):
        real(self, source_id, answer)
        if answer.index == 6:
            raise KeyboardInterrupt

    monkeypatch.setattr(tasks, "TASK_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(writing.Store, "_add", interrupted)
        with pytest.raises(KeyboardInterrupt):
            again(stack, every=2)
    assert "not finished" in ns.open_study(tmp_path / "out").notes[0]
    assert again(stack, every=2).reused == 3


def test_a_full_disk_is_named_and_the_run_resumes(again, monkeypatch):
    def cramped(path, create=schema.create):
        database = create(path)
        pages = database.execute("PRAGMA page_count").fetchone()[0]
        database.execute(f"PRAGMA max_page_count = {pages + 5}")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(schema, "create", cramped)
        patch.setattr(writing, "_COMMIT_SECONDS", 0)
        with pytest.raises(OSError, match="disk is full"):
            again()
    assert 0 < again().reused < 4


def test_a_second_run_is_turned_away_while_the_first_goes_on(tmp_path):
    def arrays():
        yield field(0)
        with pytest.raises(ns.InputError, match="another run"):
            ns.analyze(field(5), out=tmp_path)
        yield field(1)

    assert ns.analyze(arrays(), out=tmp_path).images == ns.open_study(tmp_path).images == 2


@pytest.mark.parametrize("name", ["table.csv", "study.sqlite", "database"])
def test_a_file_of_the_users_is_not_overwritten(tmp_path, name):
    path = tmp_path / name.replace("database", "study.sqlite")
    if name == "database":
        with closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE mine (a)")
    else:
        path.write_text("mine")
    before = path.read_bytes()
    with pytest.raises(ns.InputError, match=path.name):
        ns.analyze(field(0), out=tmp_path)
    assert path.read_bytes() == before


def test_a_folder_without_a_study_is_refused(tmp_path):
    with pytest.raises(ns.InputError, match="no study"):
        ns.open_study(tmp_path)
    (tmp_path / "table.csv").write_text("path")
    with pytest.raises(ns.InputError, match="give the folder"):
        ns.open_study(tmp_path / "table.csv")


@pytest.fixture
def frozen(tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as database:
        database.executescript(VERSION_1.read_text())
    return tmp_path


def test_a_study_of_version_1_opens(frozen):
    study = pickle.loads(pickle.dumps(ns.open_study(frozen)))
    good, failed = study.details()
    assert study.column("path") == ["a/field.npy", "b/empty.png"]
    assert study.table["alpha"][0] == pytest.approx(ns.spectrum(field(0, (32, 32))).alpha, abs=0.05)
    moments = ns.multiscaling(field(0, (32, 32)), scales=[2, 4]).log_moments_by_direction
    np.testing.assert_allclose(good.log_moments_by_direction, moments)
    assert (failed, study.failed, study.settings["scales"]) == (None, 1, [2, 4])
    assert study.versions["natscene"] == "0.1.0"


def test_the_format_changes_only_with_its_version(frozen):
    def tables(database):
        with closing(database):
            return sorted(database.execute("SELECT name, sql FROM sqlite_master"))

    assert tables(schema.create(None)) == tables(schema.open_existing(frozen / "study.sqlite"))


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE study SET value = '{' WHERE key = 'settings'",
        "DELETE FROM study WHERE key = 'notes'",
        "UPDATE details SET power = x'0102'",
        "UPDATE details SET coarse_power_2d = x'0102'",
    ],
)
def test_damaged_contents_are_named_as_such(frozen, damage):
    with closing(sqlite3.connect(frozen / "study.sqlite")) as database, database:
        database.execute(damage)
    with pytest.raises(ns.InputError, match=r"study\.sqlite is damaged"):
        list(ns.open_study(frozen).details())


@pytest.mark.parametrize(("version", "cause"), [(2, r"version 2.*upgrade"), (0, "damaged")])
def test_an_unknown_format_is_refused(frozen, version, cause):
    with closing(sqlite3.connect(frozen / "study.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {version}")
    for attempt in (ns.open_study, lambda folder: ns.analyze(field(0), out=folder)):
        with pytest.raises(ns.InputError, match=cause):
            attempt(frozen)
