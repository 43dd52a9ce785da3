import json

import numpy as np
import pandas as pd
import pytest

import natscene as ns
from tests.reference.fields import dead_leaves, gaussian_field


def fields(count, alpha, *, side=64, seed=0):
    return [gaussian_field((side, side), alpha, [seed, index]) for index in range(count)]


def with_columns(images, **columns):
    names = [f"array_{index:06d}" for index in range(len(images))]
    return ns.analyze(images, metadata=pd.DataFrame({"file": names} | columns))


@pytest.fixture(scope="module")
def rated():
    alphas = np.linspace(1, 3, 24)
    images = [gaussian_field((64, 64), alpha, seed) for seed, alpha in enumerate(alphas)]
    return with_columns(
        images,
        Rating=alphas * 2,
        site=np.repeat(list("abcdefgh"), 3),
        steep=(alphas > 2).astype(int),
        third=["p", "q", None, "r"] * 6,
    )


def row_of(comparison, statistic="alpha"):
    return comparison.table.set_index("statistic").loc[statistic]


def test_a_difference_of_a_fifth_in_alpha_is_found_and_covered():
    study = ns.analyze({"a": fields(50, 2, side=160), "b": fields(50, 2.2, side=160, seed=1)})
    comparison = study.compare()
    alpha = row_of(comparison)
    assert alpha.low < 0.2 < alpha.high
    assert alpha.p_value < 0.01
    assert not alpha.equivalent
    assert any("α is" in line and "higher in “b”" in line for line in comparison.findings)
    assert [note for note in comparison.notes if "D∞ lies outside" not in note] == []
    assert json.loads(json.dumps(comparison.to_dict()))["groups"] == ["a", "b"]
    assert "“b”" in repr(comparison)


def test_a_margin_decides_equivalence():
    study = ns.analyze({"a": fields(20, 2), "b": fields(20, 2, seed=1)})
    wide, narrow = (study.compare(statistics="alpha", margins={"alpha": m}) for m in (0.6, 0.01))
    assert "equivalent in spectral exponent α" in wide.findings[1]
    assert "neither show nor rule out" in narrow.findings[1]


def test_alpha_is_refitted_on_the_band_that_sizes_share():
    groups = {"large": fields(4, 2, side=256), "small": fields(4, 2, side=64)}
    comparison = ns.analyze(groups).compare()
    assert comparison.band == (4 / 64, 0.25)
    direct = [ns.spectrum(i, band=comparison.band).alpha for each in groups.values() for i in each]
    np.testing.assert_allclose(comparison.values["alpha"], direct, rtol=1e-9)
    assert "anisotropy" not in comparison.values
    assert "differ in image size" in comparison.notes[0]


def test_cycles_compare_the_same_scenes_at_two_resolutions():
    large = [dead_leaves((256, 256), seed) for seed in range(4)]
    small = [image.reshape(128, 2, 128, 2).mean((1, 3)) for image in large]
    comparison = ns.analyze({"large": large, "small": small}).compare(cycles=(4, 16))
    assert abs(row_of(comparison).difference) < 0.05


def test_images_without_a_common_band_leave_alpha_out():
    coarse, fine = ([ns.Image(f, spacing=d, unit="km") for f in fields(4, 2)] for d in (100, 1))
    comparison = ns.analyze({"coarse": coarse, "fine": fine}).compare()
    assert "alpha" not in comparison.values
    assert any("no band" in note for note in comparison.notes)


def test_clusters_are_the_units(rated):
    row = row_of(rated.compare(by="steep", cluster="SITE"))
    assert (row.group_a, row.group_b, row.n_a, row.n_b) == ("0", "1", 4, 4)
    assert row.p_uncorrected == pytest.approx(2 / 70, abs=0.012)


def test_frames_of_one_file_are_one_unit(tmp_path):
    for group, alpha in (("a", 1), ("b", 3)):
        (tmp_path / group).mkdir()
        np.save(tmp_path / group / "stack.npy", np.array(fields(6, alpha)))
    comparison = ns.analyze(tmp_path, workers=1).compare()
    assert (row_of(comparison).n_a, row_of(comparison).n_b) == (1, 1)
    assert comparison.findings[0].startswith("Nothing could be tested")


def test_three_groups_give_every_pair_with_a_corrected_p(rated):
    comparison = rated.compare(by="third", statistics=["alpha"])
    assert (comparison.table.group_a + comparison.table.group_b).tolist() == ["pq", "pr", "qr"]
    expected = np.minimum(3 * comparison.table.p_uncorrected, 1)
    np.testing.assert_allclose(comparison.table.p_value, expected)
    assert "6 images" in comparison.notes[-1]
    assert len(comparison.plot().get_legend().get_texts()) == 3


def test_a_numeric_column_is_correlated(rated):
    comparison = rated.compare(by="rating")
    expected = rated.table["alpha"].rank().corr(rated.table["Rating"].rank())
    assert row_of(comparison).correlation == pytest.approx(expected)
    assert any("α rises with “Rating”" in line for line in comparison.findings)


def test_profiles_are_the_means_of_each_image():
    groups = {
        "leaves": [dead_leaves((96, 96), n) for n in range(3)],
        "noise": fields(3, 2, side=96),
    }
    comparison = ns.analyze(groups).compare()
    pooled = ns.pool(map(ns.multiscaling, groups["leaves"]))
    assert comparison.pooled.loc["leaves", "beta"] == pytest.approx(pooled.beta)
    spectra = {name: [ns.spectrum(image) for image in each] for name, each in groups.items()}
    planes = [np.mean([s.coarse_power_2d for s in each], 0) for each in spectra.values()]
    np.testing.assert_allclose(comparison.spectrum_difference(), planes[1] - planes[0], atol=0.01)
    curve, first = comparison.profiles["noise"].spectrum, spectra["noise"][0]
    logs = np.mean([np.log10(s.power / s.mean**2) for s in spectra["noise"]], 0)
    expected = np.interp(np.log(curve.x), np.log(first.frequency), logs)
    np.testing.assert_allclose(curve.mean, expected, atol=1e-9)
    assert len(comparison.plot_spectra().lines) == 2


def test_encoding_and_jpeg_history_are_named(tmp_path):
    from PIL import Image

    for group in ("jpeg", "raw"):
        (tmp_path / group).mkdir()
    for index, field in enumerate(fields(2, 2)):
        Image.fromarray((100 * field).astype("u1")).save(tmp_path / f"jpeg/{index}.jpg")
        np.save(tmp_path / f"raw/{index}.npy", field)
    notes = " ".join(ns.analyze(tmp_path, workers=1).compare().notes)
    assert "differ in encoding" in notes
    assert "differ in JPEG history" in notes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "nothing"}, "no column 'nothing'.*Rating"),
        ({}, "needs two groups"),
        ({"by": "path"}, "24 groups"),
        ({"by": "site", "groups": ["a", "z"]}, "no group is called 'z'"),
        ({"by": "site", "cluster": "site"}, "both"),
        ({"by": "steep", "statistics": ["wavevector_angle"]}, "plain mean"),
        ({"by": "steep", "margins": {"alpha": -1}}, "positive"),
        ({"by": "steep", "margins": 0.1}, "by statistic"),
        ({"by": "frame"}, "0 groups"),
        ({"by": "site", "groups": "ab"}, "list of names"),
        ({"by": "rating", "statistics": ["rating"]}, "by itself"),
        ({"by": "steep", "resamples": 0}, "resamples"),
    ],
)
def test_mistakes_name_their_cause(rated, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        rated.compare(**options)


def test_a_stray_word_among_ratings_is_named():
    study = with_columns(fields(24, 2), rating=["?", *map(str, range(23))])
    with pytest.raises(ns.InputError, match=r"empty the cells that hold \?"):
        study.compare(by="rating")
