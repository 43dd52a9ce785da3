import json
import re
import tracemalloc

import numpy as np
import pytest

import natscene as ns
from natscene.stimuli import Saving, generate, generated
from tests.reference.stimuli import contrast

SMALL = {"shape": 64}


def contents(manifest):
    return [path.read_bytes() for path in manifest.paths]


@pytest.mark.parametrize(
    "saving",
    [
        {},
        {"bits": 8},
        {"encoding": "linear"},
        {"encoding": 2.2},
        {"format": "tiff"},
        {"format": "npy"},
    ],
)
def test_files_measure_what_was_asked_and_the_manifest_says_so(tmp_path, saving):
    settings = {"shape": (64, 80), "alpha": 1.7}
    generate(
        "noise", tmp_path, settings=settings, mean=0.4, rms_contrast=0.2, saving=Saving(**saving)
    )
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    (entry,) = manifest["files"]
    saved = np.asarray(ns.read(tmp_path / entry["file"]), float)
    found = {
        "mean": saved.mean(),
        "rms_contrast": contrast(saved),
        "alpha": ns.spectrum(saved).alpha,
    }
    assert found == pytest.approx({name: entry["measured"][name] for name in found}, rel=1e-5)
    assert found == pytest.approx({"mean": 0.4, "rms_contrast": 0.2, "alpha": 1.7}, rel=0.01)
    assert manifest["versions"]["numpy"] == np.__version__
    assert manifest["clipped"] == 0


def test_the_manifest_is_enough_to_make_an_image_again(tmp_path):
    manifest = generate("noise", tmp_path, settings=SMALL, count=2, saving=Saving(format="npy"))
    assert manifest.files[1]["rng"] == [manifest.seed, 1, 0]
    again = ns.synth.noise(**manifest.settings, rng=np.random.default_rng(manifest.files[1]["rng"]))
    np.testing.assert_allclose(np.load(manifest.paths[1]), again)


@pytest.mark.parametrize(
    "generator", ["noise", "intermittent", "wavelet_cascade", "multiplicative-cascade"]
)
def test_image_k_depends_on_neither_count_nor_threads(tmp_path, generator):
    with ns.limit_threads(1):
        few = generate(generator, tmp_path / "few", settings={"shape": 96}, count=2, rng=4)
    many = generate(generator, tmp_path / "many", settings={"shape": 96}, count=6, rng=4)
    assert contents(many)[:2] == contents(few)
    assert len(set(contents(many))) == 6


def test_a_draw_that_would_clip_at_the_chosen_levels_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setitem(generated._MARGINS, "wavelet_cascade", 0.9)
    manifest = generate("wavelet_cascade", tmp_path, settings=SMALL, count=6, mean=0.9, rng=0)
    assert any(entry["rng"][-1] > 0 for entry in manifest.files)
    assert manifest.clipped == 0


def test_a_float_cascade_is_the_bare_product_and_a_png_its_multiple(tmp_path):
    png, npy = (
        generate(
            "multiplicative_cascade", tmp_path / f, settings=SMALL, saving=Saving(format=f), rng=1
        )
        for f in ("png", "npy")
    )
    bare = ns.synth.multiplicative_cascade(64, rng=np.random.default_rng([1, 0, 0]))
    np.testing.assert_array_equal(np.load(npy.paths[0]), bare)
    np.testing.assert_allclose(ns.read(png.paths[0]), png.files[0]["gain"] * bare, atol=2e-5)


def test_catalogue_files_are_named_by_their_parameters(tmp_path):
    settings = {"shape": 64, "betas": [0.2, 0.6], "d_infs": [2, 1]}
    manifest = generate("wavelet_catalogue", tmp_path, settings=settings, rng=0)
    expected = ns.synth.wavelet_catalogue(**settings, rng=0)[0, 1]
    assert len(manifest.files) == 4
    np.testing.assert_allclose(
        ns.read(tmp_path / "catalogue_beta0.2_dinf1.png"), expected, atol=2e-5
    )


@pytest.mark.parametrize(
    ("alpha", "options", "advice"),
    [
        (4.5, {"saving": Saving(bits=8)}, "more bits, with --bits 16"),
        (4, {"rms_contrast": 1e-4}, "--format tif"),
        (2, {"rms_contrast": 0.5}, "would clip.* Use a lower contrast"),
        (2, {"mean": 128}, r"100% .* the mean runs from 0 \(black\) to 1"),
        (2, {"rms_contrast": 0.9, "saving": Saving(clip=True)}, "Use a lower contrast"),
    ],
)
def test_no_mislabelled_file_is_left(tmp_path, alpha, options, advice):
    with pytest.raises(ns.InputError, match=advice):
        generate(
            "noise", tmp_path / "out", settings={"shape": 128, "alpha": alpha}, rng=0, **options
        )
    assert not list(tmp_path.iterdir())


def test_a_refusal_names_the_highest_contrast_that_fits(tmp_path):
    def make(contrast):
        generate("noise", tmp_path, settings=SMALL, mean=0.7, rms_contrast=contrast, rng=0)

    with pytest.raises(ns.InputError) as refusal:
        make(0.5)
    named = float(re.search(r"up to a contrast of (0\.\d+)", str(refusal.value))[1])
    with pytest.raises(ns.InputError, match="would clip"):
        make(named + 0.002)
    make(named)


def test_allowed_clipping_is_counted(tmp_path):
    options = {"mean": 0.5, "rms_contrast": 0.3, "saving": Saving(clip=True)}
    manifest = generate("noise", tmp_path, settings={"shape": 128, "alpha": 1}, rng=0, **options)
    saved = np.asarray(ns.read(manifest.paths[0]))
    assert 0 < manifest.clipped == np.mean((saved == 0) | (saved == 1))


def test_another_set_is_replaced_only_when_asked_and_then_wholly(tmp_path):
    generate("noise", tmp_path, settings=SMALL, count=2, rng=0)
    first = generate("noise", tmp_path, settings=SMALL, count=3, rng=0)
    before = contents(first)
    for change in ({"rng": 1, "count": 3}, {"rng": 0, "count": 1}):
        with pytest.raises(ns.InputError, match="another set"):
            generate("noise", tmp_path, settings=SMALL, **change)
    assert contents(first) == before
    second = generate("noise", tmp_path, settings=SMALL, rng=1, saving=Saving(overwrite=True))
    assert list(tmp_path.glob("*.png")) == second.paths


@pytest.mark.parametrize("name", ["manifest.json", "noise_0000.png"])
def test_a_foreign_file_is_never_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ns.InputError, match="did not write"):
        generate("noise", tmp_path, settings=SMALL, saving=Saving(overwrite=True))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_memory_does_not_grow_with_the_count(tmp_path):
    def peak(count):
        settings = {"shape": 192, "alpha_tolerance": None}
        tracemalloc.start()
        with ns.limit_threads(1):
            generate("noise", tmp_path / str(count), settings=settings, count=count, rng=0)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(1)
    assert peak(12) < peak(2) + 192**2 * 8


@pytest.mark.parametrize(
    ("generator", "options", "cause"),
    [
        ("clouds", {}, "generator must be"),
        ("noise", {"settings": {}}, "must give 'shape'"),
        ("noise", {"settings": {"shape": 64, "beta": 1}}, "not 'beta'"),
        ("noise", {"count": 0}, "count"),
        ("noise", {"rng": -1}, "seed"),
        ("multiplicative_cascade", {"mean": 0.5}, "its own mean"),
        ("wavelet_catalogue", {"count": 2}, "made once"),
        ("wavelet_catalogue", {"settings": {"shape": 32, "betas": [0.5, 0.5]}}, "repeat"),
    ],
)
def test_refusals(tmp_path, generator, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        generate(generator, tmp_path, **{"settings": SMALL, **options})


@pytest.mark.parametrize("option", [{"format": "jpg"}, {"bits": 12}, {"encoding": "bright"}])
def test_impossible_saving_is_refused(option):
    with pytest.raises(ns.InputError, match=next(iter(option))):
        Saving(**option)
