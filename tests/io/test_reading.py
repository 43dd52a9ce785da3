import gc
import json
import os
import pickle
import struct
import subprocess
import sys
import tracemalloc

import imagecodecs
import numpy as np
import OpenImageIO
import pytest
from PIL import Image as Pillow

import natscene as ns
from natscene.io import readers
from natscene.io.formats import is_image_name
from natscene.io.limits import TooManyPixels
from natscene.io.options import ReadOptions
from natscene.io.reading import frame_loaders, read_colour
from tests.reference import pictures as ref


def test_van_hateren_files_lose_their_rim(saved):
    stored = np.random.default_rng(0).integers(0, 65536, (1024, 1536)).astype(">u2")
    stored[0, 0] = 0xFFD8  # As a JPEG starts.
    stored[0, 1] = 0xFFE0
    image = ns.read(saved("imk1.IMC", stored.tobytes()))
    assert np.array_equal(image, stored[2:-2, 2:-2])
    assert (image.flags, image.unit) == (set(), "pixel")
    with pytest.raises(ns.InputError, match=r"imk2\.iml: truncated"):
        ns.read(saved("imk2.iml", stored.tobytes()[:-2]))


def test_options_reach_the_image(saved):
    stored, mask = ref.SRGB8.copy(), np.tri(48, 64, -40, bool)
    stored[5, 5], stored[6, 6, 0] = 3, 3
    exif = b"MM\0*" + struct.pack(">IHHHIH2x", 8, 1, 274, 3, 1, 6)
    path = saved("a.png", ref.png(ref.STORED_AS[6](stored), eXIf=exif))
    image = ns.read(
        path, encoding="linear", channel="red", nodata=3, mask=mask, pixels_per_degree=50
    )
    expected = np.where(mask | (stored == 3).all(axis=2), np.nan, stored[..., 0])
    assert ref.error(image, expected) == 0
    assert (image.spacing, image.unit, image.flags) == ((0.02, 0.02), "deg", {"gaps"})


def test_frames_are_chosen_and_counted(tmp_path):
    stack = np.random.default_rng(0).random((5, 40, 40))
    np.save(path := tmp_path / "a.npy", stack)
    assert np.array_equal(ns.read(path, frame=3), stack[3])
    found = {number: load() for number, load in frame_loaders(path, ReadOptions())}
    assert list(found) == [0, 1, 2, 3, 4]
    assert np.array_equal(list(found.values()), stack)
    for frame, cause in [(None, "frame="), (5, "the last is 4"), (-1, "from 0"), (1.5, "whole")]:
        with pytest.raises(ns.InputError, match=cause):
            ns.read(path, frame=frame)


def test_a_frame_that_fails_leaves_the_others(tmp_path):
    np.save(tmp_path / "a.npy", np.array([9 * ref.GREY, ref.GREY]))
    loaders = frame_loaders(tmp_path / "a.npy", ReadOptions(encoding=2), name="shown")
    with pytest.raises(ns.InputError, match=r"^shown: gamma 2 values"):
        next(loaders)[1]()
    assert [ref.error(load(), ref.GREY**2) for _, load in loaders] == [0]


@pytest.mark.parametrize("name", ["a.png", "50%d #1?x=2.JPG", "森.tif", "\udce9.jpg", "a.gif"])
def test_a_misnamed_picture_is_read(saved, name):
    path = saved(name, imagecodecs.jpeg8_encode(ref.SRGB8, level=98))
    assert ref.error(ns.read(path), ref.GREY) < 0.02
    assert ref.error(ns.read(str(path), frame=0), ref.GREY) < 0.02


@pytest.mark.parametrize(
    "suffix", ["png", "tif", "webp", "gif", "bmp", "ppm", "pfm", "jp2", "exr", "hdr"]
)
def test_every_picture_is_read_under_another_suffix(tmp_path, saved, suffix):
    pixels = ref.LIGHT.astype("f4") if suffix in ("pfm", "exr", "hdr") else ref.SRGB8
    assert OpenImageIO.ImageBuf(pixels).write(str(path := tmp_path / f"a.{suffix}"))
    assert ref.error(ns.read(path), ref.GREY) < 0.2
    assert np.array_equal(ns.read(saved("b.jpg", path.read_bytes())), ns.read(path))


def test_names_of_images():
    assert all(map(is_image_name, ["a.JPG", "b.c/d.iml", "e.Nef", "f.mp4"]))
    assert not any(map(is_image_name, ["png", "a.png/b", "notes.txt", "a.zip"]))


def test_what_is_no_image_is_named_with_the_cause(saved, tmp_path):
    causes = {
        saved("a.png", b""): "the file is empty",
        saved("b.jpg", b"<html>"): "not a valid JPEG",
        saved("c.txt", b"words"): "unsupported format",
        saved("d.png", b"\x89PNG\r\n\x1a\n"): "truncated",
        tmp_path / "e.png": "no such file",
        tmp_path / "a.png" / "f.png": "Not a directory",
        tmp_path: "it is a folder",
    }
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.png")
        causes[tmp_path / "pipe.png"] = "not a regular file"
    for path, cause in causes.items():
        with pytest.raises(ns.InputError) as refusal:
            ns.read(path)
        assert str(refusal.value).startswith(f"{path}: {cause}")


@pytest.mark.parametrize(
    "options",
    [{"encoding": "x"}, {"channel": "x"}, {"nodata": "x"}, {"max_pixels": 0}, {"spacing": -1}],
)
def test_options_are_checked_before_any_file_is_opened(options):
    with pytest.raises(ns.InputError, match=f"^{next(iter(options))} must"):
        ns.read("absent.png", **options)


@pytest.mark.parametrize(
    "suffix", ["png", "jpg", "tif", "webp", "gif", "bmp", "ppm", "jp2", "avif"]
)
def test_the_limit_is_exact_and_no_cut_file_is_read(tmp_path, saved, suffix):
    Pillow.fromarray(ref.SRGB8).save(path := tmp_path / f"a.{suffix}")
    assert ref.error(ns.read(path, max_pixels=48 * 64), ref.GREY) < 0.05
    with pytest.raises(TooManyPixels, match="max_pixels=") as refusal:
        ns.read(path, max_pixels=48 * 64 - 1)
    assert pickle.loads(pickle.dumps(refusal.value)).pixels == 48 * 64
    content = path.read_bytes()
    for share in (0.1, 0.5, 0.97):
        with pytest.raises(ns.InputError, match="truncated") as refusal:
            ns.read(saved(f"cut.{suffix}", content[: int(share * len(content))]))
        assert str(refusal.value).count(str(tmp_path)) == 1


def test_a_damaged_png_leaves_no_pixels_behind(tmp_path, saved):
    ns.write(path := tmp_path / "a.png", np.random.default_rng(0).random((300, 300)))
    content = bytearray(path.read_bytes())
    content[-500] ^= 1
    damaged = saved("b.png", bytes(content))
    ns.read(path)
    tracemalloc.start()
    try:
        for _ in range(10):
            with pytest.raises(ns.InputError, match="checksum"):
                ns.read(damaged)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 300 * 300 * 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "content", "library", "reader", "extra"),
    [
        ("a.heic", b"\0\0\0\x18ftypheic", "pi_heif", "heic", "photos"),
        ("a.avif", b"\0", "pi_heif", "avif", "photos"),
        ("a.dng", b"II*\0", "rawpy", "raw", "photos"),
        ("a.nc", b"CDF\1", "xarray", "netcdf", "fields"),
        ("a.fits", b"SIMPLE  =", "astropy.io", "fits", "fields"),
        ("a.mat", b"MATLAB", "pymatreader", "matlab", "fields"),
        ("a.mp4", b"\0", "av", "video", "video"),
    ],
)
def test_a_missing_extra_names_its_command(
    saved, monkeypatch, name, content, library, reader, extra
):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"natscene.io.readers.{reader}", raising=False)
    readers.reader.cache_clear()
    with pytest.raises(ns.InputError, match=rf'pip install "natscene\[{extra}\]"'):
        ns.read(saved(name, content))


def test_only_the_decoder_that_a_file_needs_is_imported(tmp_path):
    np.save(tmp_path / "a.npy", ref.GREY)
    script = (
        "import sys, natscene.io.options, natscene.io.formats\n"
        "assert 'numba' not in sys.modules\n"
        "natscene.read(sys.argv[1])\n"
        "assert not {'OpenImageIO', 'imagecodecs', 'tifffile', 'PIL', 'xarray'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.npy"], check=True)


def test_a_plain_png_imports_no_other_decoder(saved):
    script = (
        "import sys, natscene\n"
        "natscene.read(sys.argv[1])\n"
        "assert not {'OpenImageIO', 'tifffile'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, saved("a.png", ref.png(ref.SRGB8))], check=True)


def test_colour_is_kept_with_its_scale_and_gaps(saved):
    stored = ref.codes(ref.LIGHT, 16)
    picture = read_colour(saved("a.png", ref.png(stored)), ReadOptions(mask=ref.GREY > 0.5))
    assert np.array_equal(picture.linear, stored)
    assert np.array_equal(picture.alpha, ref.GREY <= 0.5)
    assert picture.white == 65535


def test_every_variant_has_its_expected_outcome(data):
    outcomes = json.loads((data / "formats/expected.json").read_text(encoding="utf-8"))
    refused = set()
    with np.load(data / "formats/expected.npz") as luminance:
        for name, expected in outcomes.items():
            try:
                loaders = frame_loaders(data / "formats/variants" / name, ReadOptions())
                frames = [(number, load()) for number, load in loaders]
            except ns.InputError:
                refused.add(name)
                continue
            assert len(frames) == expected.get("frames"), name
            found, true = np.array([image for _, image in frames], float).squeeze(), luminance[name]
            found *= np.nansum(found * true.squeeze()) / np.nansum(found**2)
            assert ref.error(found, true.squeeze()) <= expected["tolerance"], name
    assert [name for name in refused if outcomes[name]["outcome"] == "read"] == []


def test_the_satellite_field_brings_its_spacing(data):
    image = ns.read(data / "fields/toa_brightness_stereographic.nc", unit="km")
    assert image.spacing == pytest.approx((35.5, 35.48), abs=0.01)
    assert image.valid_fraction == pytest.approx(0.923, abs=0.001)


def test_an_array_is_not_a_path():
    with pytest.raises(ns.InputError, match="expected a path"):
        ns.read(np.eye(4))
