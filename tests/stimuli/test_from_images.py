import shutil

import numpy as np
import pytest
from PIL import Image as Picture

import natscene as ns
from natscene.stimuli import Saving, derive, equate
from tests.reference.fields import gaussian_field
from tests.reference.stimuli import contrast


def read_all(paths):
    return [np.asarray(ns.read(path), float) for path in paths]


def assert_agree(manifest, *, in_alpha):
    saved = read_all(manifest.paths)
    means, contrasts = [*map(np.nanmean, saved)], [*map(contrast, saved)]
    assert max(means) / min(means) < 1.005
    assert max(contrasts) / min(contrasts) < 1.01
    assert not in_alpha or np.ptp([ns.spectrum(image).alpha for image in saved]) < 0.03
    assert (manifest.mean, manifest.rms_contrast) == pytest.approx((means[0], contrasts[0]), 0.005)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    "match", [("mean", "contrast"), "histogram", "radial_spectrum", "spectrum"]
)
def test_equated_files_agree_and_inputs_are_untouched(photos, tmp_path, match, bits):
    before = {path: path.read_bytes() for path in photos.iterdir()}
    manifest = equate(photos, tmp_path / "out", match=match, saving=Saving(bits=bits))
    assert_agree(manifest, in_alpha="spectrum" in match)
    assert {path: path.read_bytes() for path in photos.iterdir()} == before


def test_a_scramble_records_the_alpha_of_its_source(photos, tmp_path):
    (entry,) = derive("scramble", photos / "colour.png", tmp_path / "out", rng=0).files
    measured = ns.spectrum(ns.read(photos / "colour.png")).alpha
    assert entry["source_alpha"] == pytest.approx(measured, abs=1e-4)


def test_real_photographs_agree(data, tmp_path):
    manifest = equate(data / "photos", tmp_path, match=["spectrum", "histogram"], crop=256)
    assert_agree(manifest, in_alpha=True)


def test_colour_and_transparency_reach_the_files(photos, tmp_path):
    equate(photos, tmp_path / "out", saving=Saving(bits=8))
    before, after = (
        [np.asarray(Picture.open(folder / name)) for name in ("colour.png", "object.png")]
        for folder in (photos, tmp_path / "out")
    )
    np.testing.assert_array_equal(after[1][..., 1], before[1][..., 1])
    assert np.mean(after[0].argmax(axis=2) == before[0].argmax(axis=2)) > 0.98


@pytest.mark.parametrize("is_soft", [False, True])
def test_a_soft_aperture_gets_a_note(tmp_path, is_soft):
    aperture = np.outer(np.hanning(64), np.hanning(64))
    layers = 0.4 * gaussian_field((64, 64), 2, 0), aperture if is_soft else aperture > 0.2
    ns.write(tmp_path / "a.png", np.dstack(layers))
    notes = equate(tmp_path / "a.png", tmp_path / "out").notes
    assert any("partly transparent" in note for note in notes) == is_soft


@pytest.mark.parametrize("file_format", ["tif", "npy"])
def test_floats_mark_gaps_with_nan(photos, tmp_path, file_format):
    manifest = equate(photos, tmp_path / "out", match="mean", saving=Saving(format=file_format))
    gaps = [np.isnan(image) for image in read_all([manifest.paths[2], photos / "object.png"])]
    np.testing.assert_array_equal(*gaps)
    assert manifest.rms_contrast is None


def test_inputs_with_one_stem_do_not_collide(tmp_path):
    names = ["a/x.png", "b/x.png", "a/x.npy", "a_x.png", "A/X.png"]
    for seed, name in enumerate(names):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        ns.write(tmp_path / "in" / name, gaussian_field((40, 40), 2, seed) / 2, overwrite=True)
    manifest = equate(tmp_path / "in", tmp_path / "out")
    assert len({path.name.lower() for path in manifest.paths}) == len(manifest.files) >= 4
    for path, entry in zip(manifest.paths, manifest.files, strict=True):
        pair = read_all([path, tmp_path / "in" / entry["source"]])
        assert np.corrcoef(pair[0].ravel(), pair[1].ravel())[0, 1] > 0.999


def test_inputs_are_never_replaced_even_if_natscene_wrote_them(photos, tmp_path):
    out = equate(photos, tmp_path / "out").directory
    with pytest.raises(ns.InputError, match="is an input"):
        equate(out, out, saving=Saving(overwrite=True))
    with pytest.raises(ns.InputError, match="is an input"):
        derive("scramble", out, out, saving=Saving(overwrite=True))


def test_zips_arrays_crops_and_a_folder_inside_the_inputs(photos, tmp_path):
    archive = shutil.make_archive(tmp_path / "set", "zip", photos)
    zipped = equate(archive, tmp_path / "zipped", crop=(40, 50))
    for _ in range(2):
        inside = equate(photos, photos / "out", crop=(40, 50))
    np.testing.assert_array_equal(read_all(zipped.paths), read_all(inside.paths))
    assert ns.read(inside.paths[0]).shape == (40, 50)
    assert_agree(equate(read_all(photos.glob("*.png")), tmp_path / "arrays"), in_alpha=False)


def test_a_bad_input_is_listed_and_the_rest_are_done(photos, tmp_path):
    (photos / "cut.png").write_bytes((photos / "grey.png").read_bytes()[:200])
    manifest = equate(photos, tmp_path / "out")
    assert [failure["source"] for failure in manifest.failures] == ["cut.png"]
    assert len(manifest.files) == 3
    with pytest.raises(ns.InputError, match=r"no stimulus could be made\. cut\.png"):
        equate(photos / "cut.png", tmp_path / "none")


def test_scrambles_share_their_levels_and_do_not_depend_on_the_count(photos, tmp_path):
    few = derive("scramble", photos, tmp_path / "few", rng=np.random.default_rng(0))
    many = derive("scramble", photos, tmp_path / "many", count=3, rng=few.seed)
    assert [p.read_bytes() for p in many.paths[::3]] == [p.read_bytes() for p in few.paths]
    assert len({path.read_bytes() for path in many.paths}) == 9
    assert_agree(many, in_alpha=False)


def test_likenesses_have_their_photographs_statistics_and_one_mean(photos, tmp_path):
    np.save(photos / "ramp.npy", np.add.outer(np.arange(64.0), np.arange(64)))
    manifest = derive(
        "like", [photos / "grey.png", photos / "ramp.npy"], tmp_path / "out", count=2, rng=0
    )
    (photo,) = read_all([photos / "grey.png"])
    assert [failure["source"] for failure in manifest.failures] == ["ramp.npy"]
    for saved in read_all(manifest.paths):
        assert saved.mean() == pytest.approx(manifest.mean, rel=0.005)
        assert contrast(saved) == pytest.approx(contrast(photo), rel=0.01)
        assert ns.spectrum(saved).alpha == pytest.approx(ns.spectrum(photo).alpha, abs=0.05)
        assert ns.multiscaling(saved).beta == pytest.approx(ns.multiscaling(photo).beta, abs=0.05)


def test_refusals(photos, tmp_path):
    with pytest.raises(ns.InputError, match="generator must be"):
        derive("noise", photos, tmp_path / "out")
    with pytest.raises(ns.InputError, match="would clip"):
        derive("scramble", photos, tmp_path / "out", rms_contrast=0.9)
    assert not (tmp_path / "out").exists()
