import imagecodecs
import numpy as np
import pytest
from PIL import Image as Pillow

import natscene as ns
from natscene.io.options import ReadOptions
from natscene.io.reading import read_colour
from tests.reference import pictures as ref

VALUES = np.random.default_rng(0).random((40, 50, 4)) ** 2
VALUES[0, :2] = [[0], [1]]
PLANE = VALUES[..., 0]
CURVES = {"srgb": ref.to_srgb, "linear": lambda light: light, 2.0: np.sqrt}


@pytest.fixture
def file_bytes(tmp_path):
    def written(suffix, image, **options):
        ns.write(path := tmp_path / f"bytes{suffix}", image, overwrite=True, **options)
        return path.read_bytes()

    return written


@pytest.mark.parametrize("encoding", CURVES)
@pytest.mark.parametrize("bits", [8, 16])
def test_libpng_finds_the_nearest_codes(file_bytes, encoding, bits):
    stored = imagecodecs.png_decode(file_bytes(".png", PLANE.T, encoding=encoding, bits=bits))
    assert np.array_equal(stored, ref.codes(CURVES[encoding](PLANE.T), bits))


@pytest.mark.parametrize("encoding", ["srgb", "linear", 2.2, 1.83, 0.5])
@pytest.mark.parametrize("bits", [8, 16])
def test_png_reads_back_as_written(tmp_path, file_bytes, encoding, bits):
    ns.write(tmp_path / "a.PNG", PLANE, encoding=encoding, bits=bits)
    image = ns.read(tmp_path / "a.PNG")
    assert image.flags == set()
    assert image.encoding == (encoding if isinstance(encoding, str) else f"gamma {encoding}")
    half_step = 1.15 / (2**bits - 1) if encoding != 0.5 else (0.5 / (2**bits - 1)) ** 0.5
    assert np.abs(np.asarray(image) - PLANE).max() <= half_step
    assert (
        file_bytes(".png", image, encoding=encoding, bits=bits) == (tmp_path / "a.PNG").read_bytes()
    )


def test_other_programs_see_the_tags(tmp_path):
    for encoding, tag, value in [("srgb", "srgb", 3), ("linear", "gamma", 1), (2.5, "gamma", 0.4)]:
        ns.write(tmp_path / "a.png", PLANE, encoding=encoding, overwrite=True)
        with Pillow.open(tmp_path / "a.png") as picture:
            assert picture.info[tag] == value
            assert ("srgb" in picture.info) == (encoding == "srgb")


@pytest.mark.parametrize("suffix", [".tif", ".tiff", ".npy"])
@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "u1", "i4"])
def test_float_formats_hold_values_as_they_are(tmp_path, suffix, dtype):
    array = np.ma.masked_greater((200 * PLANE - 50 * (dtype != "u1")).astype(dtype), 140)
    ns.write(tmp_path / f"a{suffix}", array)
    image = ns.read(tmp_path / f"a{suffix}")
    assert np.array_equal(image, array.astype(float).filled(np.nan), equal_nan=True)
    assert image.flags == {"gaps"}


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bands", [[0, 3], [0, 1, 2], [0, 1, 2, 3]])
def test_colour_and_opacity_read_back(tmp_path, suffix, bands):
    ns.write(tmp_path / f"a{suffix}", VALUES[..., bands])
    picture = read_colour(tmp_path / f"a{suffix}", ReadOptions())
    found = picture.linear if picture.alpha is None else np.dstack([picture.linear, picture.alpha])
    np.testing.assert_allclose(found, VALUES[..., bands], atol=2e-5)
    assert picture.white == 1


def test_nan_is_written_to_png_only_under_transparency(tmp_path):
    holed = np.where(PLANE > 0.5, np.nan, PLANE)
    with pytest.raises(ns.InputError, match="NaN"):
        ns.write(tmp_path / "a.png", holed, clip=True)
    ns.write(tmp_path / "a.png", np.dstack([holed, ~np.isnan(holed)]))
    assert ref.error(ns.read(tmp_path / "a.png"), holed) < 1e-4


def test_clipping_happens_only_when_asked(file_bytes):
    assert file_bytes(".png", 2 * PLANE - 0.5, clip=True) == file_bytes(
        ".png", np.clip(2 * PLANE - 0.5, 0, 1)
    )


@pytest.mark.parametrize(
    ("name", "array", "options", "cause"),
    [
        ("a.png", PLANE + 1e-9, {}, r"a.png: PNG holds values in \[0, 1\]"),
        ("a.png", PLANE - 1e-9, {}, "clip=True"),
        ("a.png", PLANE, {"bits": 12}, "bits"),
        ("a.png", PLANE, {"encoding": "pq"}, "encoding"),
        ("a.jpg", PLANE, {}, "unsupported suffix"),
        ("a.npy", PLANE * 1j, {}, "complex"),
        ("a.tif", VALUES.T, {}, "1 to 4 bands"),
        ("nowhere/a.png", PLANE, {}, "folder"),
    ],
)
def test_a_refusal_leaves_nothing(tmp_path, name, array, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.write(tmp_path / name, array, **options)
    assert list(tmp_path.iterdir()) == []


def test_a_file_is_replaced_only_when_asked(saved):
    path = saved("a.npy", b"precious")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        ns.write(path, PLANE)
    assert path.read_bytes() == b"precious"
    ns.write(path, PLANE, overwrite=True)
    assert np.array_equal(np.load(path), PLANE)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".png", ".tif", ".npy"])
@pytest.mark.parametrize("share", [0.1, 0.99])
def test_a_write_that_fails_midway_leaves_the_old_file(saved, suffix, share):
    resource = pytest.importorskip("resource")
    ns.write(path := saved(f"a{suffix}", b""), PLANE, overwrite=True)
    room, limits = int(share * path.stat().st_size), resource.getrlimit(resource.RLIMIT_FSIZE)
    path.write_bytes(b"precious")
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            ns.write(path, PLANE, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"precious"]


@pytest.mark.parametrize("suffix", [".png", ".tif", ".npy"])
def test_the_same_pixels_give_the_same_bytes(file_bytes, suffix):
    array = np.random.default_rng(1).random((300, 400))
    with ns.limit_threads(1):
        first = file_bytes(suffix, array)
    with ns.limit_threads(3):
        assert file_bytes(suffix, np.asfortranarray(array).astype(">f8")) == first
