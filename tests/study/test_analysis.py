import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from PIL import Image as Picture

import natscene as ns
from natscene.study.flags import FLAG_MEANINGS
from tests.study.samples import field, folder_of, grey, save, save_stack

HEADER = (
    "path,frame,group,error,height,width,encoding,dy,dx,unit,valid_fraction,mean,rms_contrast,"
    "alpha,alpha_low,alpha_high,amplitude_slope,band_low,band_high,fit_rmse,curvature,"
    "band_contrast,whitened_contrast,mean_log_power,anisotropy,wavevector_angle,beta,beta_low,"
    "beta_high,beta_h,beta_v,tau2,delta,d_inf,chi2,log_poisson,flags"
)


@pytest.mark.parametrize(
    ("spectral", "multiscale"),
    [
        ({}, {}),
        (
            {"cycles": (2, 9), "window": None, "weighting": "ring", "detrend": True},
            {"variable": "horizontal", "scales": [2, 4, 8], "orders": [1, 2, 3, 4]},
        ),
        ({"band": (0.03, 0.1), "calibration": lambda f: np.exp(-f)}, {}),
    ],
)
def test_a_row_holds_what_the_functions_give_for_that_image(tmp_path, spectral, multiscale):
    path = save(tmp_path / "a.png", 0, (100, 120))
    reading = {"encoding": 2.2, "spacing": (2, 3), "unit": "km"}
    study = ns.analyze(path, **reading, **spectral, **multiscale)
    image = ns.read(path, **reading)
    s, m = ns.spectrum(image, **spectral), ns.multiscaling(image, **multiscale)
    row, (details,) = study.table.iloc[0], study.details()

    assert list(row["path":"valid_fraction"].drop("frame")) == [
        *("a.png", ".", "", 100, 120, image.encoding, 2, 3, "km", 1)
    ]
    pairs = {"alpha": s.alpha_ci, "band": s.band, "beta": m.beta_ci}
    for name in HEADER.split(",")[11:-1]:
        stem, _, end = name.rpartition("_")
        owner = s if hasattr(s, name) else m
        expected = pairs[stem][end == "high"] if end in ("low", "high") else getattr(owner, name)
        np.testing.assert_equal(row[name], expected, name)
    assert set(row["flags"].split()) == s.flags | m.flags
    for owner, names in [
        (s, ["frequency", "power", "ring_counts"]),
        (m, ["scales", "orders", "log_moments_by_direction"]),
    ]:
        for name in names:
            np.testing.assert_array_equal(getattr(details, name), getattr(owner, name), strict=True)
    np.testing.assert_array_equal(details.sector_contrast, s.oriented(10).whitened_contrast)
    np.testing.assert_allclose(details.coarse_power_2d, s.coarse_power_2d, rtol=5e-4, atol=1e-7)


def test_the_file_holds_the_table_exactly(tmp_path):
    save_stack(folder_of(tmp_path / "set", 2) / "stack.tif", 3)
    (tmp_path / "set" / "empty.png").touch()
    study = ns.analyze(tmp_path / "set", out=tmp_path / "out", every=2)
    path = tmp_path / "out" / "table.csv"
    assert path.read_text().splitlines()[0] == HEADER
    read = pd.read_csv(path, dtype=object).replace({"True": True, "False": False})
    read = read.astype(study.table.dtypes)
    texts = dict.fromkeys(["error", "encoding", "unit", "flags"], "")
    pd.testing.assert_frame_equal(read.fillna(texts), study.table, check_exact=True)
    assert study.column("frame") == [None, None, None, 0, 2]
    assert [details is None for details in study.details()] == [False, False, True, False, False]
    assert (study.images, study.failed, study.root) == (5, 1, tmp_path / "set")


def test_the_table_does_not_depend_on_how_it_was_run(tmp_path):
    save_stack(folder_of(tmp_path / "set", 9) / "stack.tif", 4)
    with ThreadPoolExecutor(8) as executor:
        ways = {"one": {"workers": 1}, "two": {"workers": 2}, "threads": {"executor": executor}}
        for name, way in ways.items():
            ns.analyze(tmp_path / "set", out=tmp_path / name, **way)
    assert len({(tmp_path / name / "table.csv").read_bytes() for name in ways}) == 1


def test_each_bad_array_gets_its_cause_and_no_number():
    bad = {
        "constant": np.ones((40, 40)),
        "missing": np.full((40, 40), np.nan),
        "too small": field(0, (8, 64)),
        "complex": field(0) * 1j,
        "3-D": np.ones((40, 40, 3)),
    }
    table = ns.analyze([*bad.values(), ns.Image(field(0))]).table
    for cause, error in zip(bad, table["error"], strict=False):
        assert cause in error
    assert table.loc[:4, "valid_fraction":"chi2"].isna().all(axis=None)
    assert table["alpha"].iloc[-1] == ns.spectrum(field(0)).alpha


@pytest.mark.parametrize(
    ("option", "lost", "kept", "flag"),
    [
        ({"scales": [8, 30]}, "beta", "alpha", "no_multiscaling"),
        ({"cycles": (2, 40)}, "alpha", "beta", "no_spectrum"),
    ],
)
def test_one_impossible_analysis_leaves_the_other(option, lost, kept, flag):
    row = ns.analyze(field(0), **option).table.iloc[0]
    assert np.isnan(row[lost])
    assert row[kept] == ns.analyze(field(0)).table[kept][0]
    assert flag in FLAG_MEANINGS.keys() & row["flags"].split()
    assert row["error"].startswith(flag.removeprefix("no_"))


@pytest.mark.parametrize(
    "option",
    [
        *({"window": "flat"}, {"weighting": "x"}, {"variable": "x"}, {"band": (2, 1)}),
        *({"scales": [0]}, {"crop": 0}, {"encoding": "x"}, {"calibration": "x"}),
        *({"detrend": "no"}, {"channel_axis": "last"}, {"metadata": "gone.csv"}),
    ],
)
def test_an_impossible_option_is_refused_before_anything_is_written(tmp_path, option):
    with pytest.raises(ns.InputError):
        ns.analyze(field(0), out=tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


def test_the_crop_comes_before_the_resizing():
    pixels = field(0, (100, 140))
    halved = pixels[10:90, 30:110].reshape(40, 2, 40, 2).mean(axis=(1, 3))
    row = ns.analyze(pixels, crop=80, resize=40).table.iloc[0]
    assert (row["height"], row["width"]) == (40, 40)
    assert row["alpha"] == pytest.approx(ns.spectrum(halved).alpha)


def test_without_a_folder_nothing_is_left_or_printed(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    study = ns.analyze({"a": [field(0)], "b": (field(seed) for seed in (1, 2))})
    copy = pickle.loads(pickle.dumps(study))
    assert (list(tmp_path.iterdir()), capfd.readouterr()) == ([], ("", ""))
    assert list(copy.table["group"]) == ["a", "b", "b"]
    assert [d.thumbnail for d in copy.details()] == [d.thumbnail for d in study.details()]
    assert repr(study) == "Study(images=3, failed=0, directory=None)"
    assert json.loads(json.dumps(study.to_dict()))["table"]["alpha"] == study.column("alpha")
    assert [text.get_text() for text in study.plot().get_legend().get_texts()] == ["a", "b"]


def test_metadata_is_joined_and_stored(tmp_path):
    sheet = pd.DataFrame({"file": ["01.npy", "00.npy", "gone.npy"], "note": ["=1+1", "ok", ""]})
    study = ns.analyze(folder_of(tmp_path / "set", 2), out=tmp_path, metadata=sheet)
    assert list(ns.open_study(tmp_path).table["note"]) == ["ok", "=1+1"]
    assert (tmp_path / "table.csv").read_text().endswith(",'=1+1\n")
    assert "gone.npy" in " ".join(study.notes)


def test_a_thumbnail_shows_the_picture_in_its_own_tones():
    stored = np.kron(grey(0, (8, 12)), np.ones((48, 48), np.uint8))
    (details,) = ns.analyze(stored, encoding="srgb").details()
    shown = np.asarray(Picture.open(io.BytesIO(details.thumbnail)), float)
    np.testing.assert_allclose(shown, stored[::6, ::6], atol=2)


def test_every_thins_a_stack_in_memory_as_it_does_one_on_disk():
    stack = np.array([field(seed) for seed in range(5)])
    expected = ns.analyze(stack).table[::2].reset_index(drop=True)
    pd.testing.assert_frame_equal(ns.analyze(stack, every=2).table, expected)


def test_a_bad_array_in_a_stream_costs_only_its_own_row():
    study = ns.analyze(iter([field(0), np.ones(40), field(1)]))
    assert list(map(bool, study.column("error"))) == [False, True, False]


def test_empty_batches_are_refused():
    with pytest.raises(ns.InputError, match="no images"):
        ns.analyze([np.ones((0, 40, 40))])


def test_a_group_that_mixes_linear_and_decoded_images_is_named(tmp_path):
    for name in ("mixed/a.png", "mixed/b.npy", "pure/c.npy", "study.sqlite.png"):
        save(tmp_path / name, 0)
    study = ns.analyze(tmp_path)
    assert study.images == 4
    assert "Some images in mixed were taken as linear" in study.notes[-1]
