import numpy as np
import pytest

import natscene as ns
from tests.reference.fields import dead_leaves
from tests.study.comparison.test_compare import fields, row_of, with_columns


def told(comparison):
    return " ".join([*comparison.findings, *comparison.notes])


def test_a_statistic_with_units_is_not_compared_across_units():
    same = fields(4, 2)
    groups = {"km": [ns.Image(f, spacing=4, unit="km") for f in same], "pixels": same}
    comparison = ns.analyze(groups).compare()
    assert "whitened_contrast" not in comparison.values
    assert row_of(comparison, "anisotropy").difference == 0
    assert "spacing of their pixels (km: 4 km, pixels: 1 pixel)" in told(comparison)


def test_nor_across_sizes_under_one_band_of_cycles():
    study = ns.analyze({"a": fields(2, 2), "b": fields(2, 2, side=128)}, cycles=(4, 16))
    assert {"whitened_contrast", "anisotropy"} & set(study.compare().values) == {"anisotropy"}


def test_equated_contrast_is_identical_and_has_no_effect_size():
    def at(contrast, seed):
        return [1 + contrast * (f - f.mean()) / f.std() for f in fields(5, 2, seed=seed)]

    study = ns.analyze({"a": at(0.1, 0), "b": at(0.1, 1), "c": at(0.15, 2)})
    same, other = (study.compare(groups=["a", n], statistics="rms_contrast") for n in "bc")
    assert "equivalent in r.m.s. contrast (identical)" in told(same)
    assert "0.05 higher in “c” than in “a” (it does not vary" in told(other)
    assert np.isnan([*same.table.effect_size, *other.table.effect_size]).all()


def test_an_untested_group_is_not_called_equivalent_and_costs_no_power():
    study = ns.analyze({"a": fields(8, 2), "b": fields(8, 2, seed=1), "lone": fields(1, 4)})
    comparison = study.compare(statistics="alpha", margins={"alpha": 1})
    tested = comparison.table.iloc[0]
    assert tested.equivalent
    assert tested.p_value == tested.p_uncorrected
    assert "are equivalent" not in told(comparison)
    assert "in 2 of the 3 pairs" in told(comparison)


@pytest.mark.parametrize(("sites", "is_blind"), [(5, True), (6, False)])
def test_too_few_pairs_are_named_exactly_when_nothing_can_be_found(sites, is_blind):
    images = fields(sites, 1) + fields(sites, 4)
    study = with_columns(images, kind=np.repeat(["a", "b"], sites), site=[*range(sites)] * 2)
    comparison = study.compare(by="kind", cluster="site", statistics="alpha")
    assert ("too few independent" in told(comparison)) == is_blind
    assert (row_of(comparison).p_value >= 0.05) == is_blind
    assert "19 resamples are too few" in told(study.compare(by="kind", resamples=19))


def test_a_small_but_sure_difference_is_set_against_its_margin():
    study = ns.analyze({"a": fields(8, 1), "b": fields(8, 2)})
    assert "which is within ±3," in told(study.compare(statistics="alpha", margins={"alpha": 3}))


def test_a_group_that_failed_is_named():
    groups = {"a": fields(2, 2), "flat": [np.ones((64, 64))]}
    with pytest.raises(ns.InputError, match="No image could be analysed in “flat”"):
        ns.analyze(groups).compare()
    assert "in “flat”" in told(ns.analyze(groups | {"b": fields(2, 3)}).compare())


def test_a_signed_group_lacks_contrast_but_shares_the_scale_of_the_plane():
    positive = fields(3, 2)
    comparison = ns.analyze({"a": positive, "b": [f - 1 for f in positive]}).compare()
    assert "r.m.s. contrast: 3" in told(comparison)
    assert np.nanmax(np.abs(comparison.spectrum_difference())) < 0.1
    assert comparison.pooled["beta_low"].isna().all()


def test_few_images_and_missing_clusters_are_named_in_a_correlation():
    study = with_columns(fields(6, 2), rating=range(6), site=["a", "a", "b", "c", "d", None])
    text = told(study.compare(by="rating", cluster="site"))
    assert "for any correlation to be found (5)" in text
    assert "no “site”: 1 image" in text


def test_wild_dimensions_do_not_widen_their_own_margin():
    comparison = ns.analyze({"a": fields(6, 2), "b": fields(6, 2, seed=1)}).compare()
    assert row_of(comparison, "d_inf").margin == 0.1
    assert f"in {(comparison.values.d_inf < 0).sum()} images, where it is no" in told(comparison)


def test_spectra_that_part_outside_the_band_are_a_finding():
    checks = 0.01 * (-1.0) ** np.add.outer(np.arange(64), np.arange(64))
    plain, other = fields(12, 2), fields(12, 2, seed=1)
    study = ns.analyze({"a": plain, "b": other, "checked": [f + checks for f in other]})
    assert "spectra part" not in told(study.compare(groups=["a", "b"]))
    found = study.compare(groups=["a", "checked"]).findings[-1]
    assert "“checked” has up to" in found
    assert "0.7 cycles per pixel" in found


def test_codes_and_unknown_names_get_a_hint():
    study = with_columns(fields(6, 2), condition=[1, 2, 3] * 2)
    assert "--groups 1,2,3" in told(study.compare(by="condition"))
    with pytest.raises(ns.InputError, match="The metadata has condition"):
        study.compare()
    with pytest.raises(ns.InputError, match="'slope'; try alpha"):
        study.compare(by="condition", statistics="slope")


def test_a_long_still_clip_pools_as_one_image(tmp_path):
    images = [dead_leaves((64, 64), seed, leaves=20 * seed + 20) for seed in range(5)]
    for group, frames in (("a", 1), ("b", 30)):
        (tmp_path / group).mkdir()
        for index, image in enumerate([np.stack([images[0]] * frames), *images[1:]]):
            np.save(tmp_path / group / f"{index}.npy", image)
    pooled = ns.analyze(tmp_path, workers=1).compare().pooled
    expected = ns.pool([ns.multiscaling(image) for image in images])
    assert pooled.beta.tolist() == pytest.approx([expected.beta] * 2)
    assert pooled.tau2.tolist() == pytest.approx([expected.tau2] * 2)


def test_blur_and_squashing_by_a_resize_are_named():
    whole, wide = fields(3, 2, side=128), [each[:80] for each in fields(3, 2, side=128, seed=1)]
    study = ns.analyze({"a": whole, "b": wide}, resize=(64, 64))
    for flag in ("resize_blur", "squashed"):
        assert f"{flag} is common or uneven (a: 0%, b: 100%)" in told(study.compare())
    assert "resize_blur" not in ns.analyze(whole, resize=40).table["flags"].sum()


def test_a_correlation_names_what_changes_along_its_column():
    images = fields(4, 2) + fields(4, 2, side=96, seed=1)
    study = with_columns(images, year=range(1990, 1998), lot=[1, 2, 3, 4] * 2)
    assert "low year: 64 x 64, high year: 96 x 96" in told(study.compare(by="year"))
    assert "differ in image size" not in told(study.compare(by="lot"))


def test_copies_are_named_unless_they_share_a_cluster():
    study = with_columns(
        fields(4, 2) * 2 + fields(4, 2), group=list("aaaaaaaabbbb"), n=[0, 1, 2, 3] * 3
    )
    assert "4 images with exactly the numbers of another" in told(study.compare())
    assert "Copies" not in told(study.compare(cluster="n"))
