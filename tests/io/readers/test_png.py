import struct
import zlib

import numpy as np
import pytest

import natscene as ns
from natscene.io.options import ReadOptions
from natscene.io.reading import read_colour
from tests.reference import pictures as ref

AS_STORED = ReadOptions(encoding="linear")
P3_CORNERS = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
P3, WIDE = ref.LIGHT @ ref.TO_P3.T, ref.LIGHT @ ref.TO_2020.T


def iccp(profile):
    return b"name\0\0" + zlib.compress(profile)


def mixed(signal):
    """A display whose colours do not add up."""
    return 0.8 * signal + 0.2 * signal * signal[..., ::-1]


@pytest.mark.parametrize(
    ("bands", "depth"), [(1, 1), (1, 2), (1, 4), *((n, d) for n in (1, 2, 3, 4) for d in (8, 16))]
)
@pytest.mark.parametrize("interlaced", [False, True])
def test_every_layout_and_filter(saved, bands, depth, interlaced):
    for shape in [(1, 1), (3, 2), (43, 37)]:
        samples = np.random.default_rng(0).integers(0, 2**depth, (*shape, bands))
        picture = read_colour(
            saved("a.png", ref.png(samples, depth=depth, interlaced=interlaced)), AS_STORED
        )
        assert np.array_equal(picture.linear, samples[..., : 1 if bands < 3 else 3])
        if bands in (2, 4):
            assert np.array_equal(picture.alpha, samples[..., -1] / (2**depth - 1))


@pytest.mark.parametrize(
    ("signal", "chunks", "name"),
    [
        (ref.to_srgb(ref.LIGHT), {"sRGB": b"\0", "gAMA": struct.pack(">I", 100_000)}, "srgb"),
        (ref.LIGHT**0.4, {"gAMA": struct.pack(">I", 40_000)}, "gamma 2.5"),
        (P3**0.5, {"gAMA": struct.pack(">I", 50_000), "cHRM": P3_CORNERS}, "gamma 2"),
        (ref.to_srgb(P3), {"cICP": bytes([12, 13, 0, 1]), "sRGB": b"\0"}, "display p3"),
        (ref.to_pq(WIDE), {"cICP": bytes([9, 16, 0, 1])}, "pq"),
        (ref.to_hlg(WIDE), {"cICP": bytes([9, 18, 0, 1])}, "hlg"),
        (ref.to_srgb(P3), {"iCCP": iccp(ref.icc_profile(ref.from_srgb, ref.TO_P3))}, "display p3"),
        (WIDE ** (1 / 1.8), {"iCCP": iccp(ref.icc_profile(lambda v: v**1.8, ref.TO_2020))}, "icc"),
        (
            ref.to_pq(WIDE),
            {
                "iCCP": iccp(
                    ref.icc_profile(np.square, ref.TO_2020, cicp=b"cicp\0\0\0\0\x09\x10\0\1")
                )
            },
            "pq",
        ),
    ],
)
def test_declared_encodings_are_followed(saved, signal, chunks, name):
    path = saved("a.png", ref.png(ref.codes(signal, 16), **chunks))
    image = ns.read(path)
    assert (image.encoding, image.flags) == (name, set())
    assert ref.error(image, ref.GREY) < 1e-4
    assert ref.error(ns.read(path, channel="red"), ref.LIGHT[..., 0]) < 3e-4


@pytest.mark.parametrize("matrix", [None, ref.TO_2020])
@pytest.mark.parametrize("bands", [1, 3])
def test_grey_pictures_and_grey_profiles(saved, matrix, bands):
    profile = iccp(ref.icc_profile(lambda v: 0.02 + 0.98 * v**1.5, matrix))
    stored = ref.codes(np.dstack([ref.GREY] * bands))
    image = ns.read(saved("a.png", ref.png(stored, iCCP=profile)))
    assert ref.error(image, 0.02 + 0.98 * (stored[..., 0] / 255) ** 1.5) < 1e-4


def test_a_profile_that_mixes_colours_is_applied_in_full(saved):
    path = saved("a.png", ref.png(ref.SRGB8, iCCP=iccp(ref.table_profile(mixed))))
    assert ref.error(ns.read(path, channel="red"), mixed(ref.SRGB8 / 255)[..., 0]) < 1e-3


def test_undeclared_encodings_are_flagged(saved):
    deep = ref.codes(ref.GREY, 16)
    for content, expected in [
        (ref.png(deep), deep),
        (ref.png(ref.SRGB8), ref.from_srgb(ref.SRGB8 / 255) @ ref.WEIGHTS),
        (ref.png(ref.codes(ref.GREY, 2), depth=2), ref.from_srgb(ref.codes(ref.GREY, 2) / 3)),
    ]:
        image = ns.read(saved("a.png", content))
        assert ref.error(image, expected) < 1e-7
        assert image.flags == {"assumed_encoding"}


def test_transparent_keys_and_palettes(saved):
    samples = np.random.default_rng(0).integers(0, 3, (9, 9, 3), np.uint8)
    index = samples[..., 0]
    palette = {"kind": 3, "depth": 2, "PLTE": bytes([9] * 3 + [5] * 3 + [7] * 3)}
    for content, values, missing in [
        (ref.png(index, tRNS=b"\0\1"), index, index == 1),
        (ref.png(samples, tRNS=b"\0\1\0\0\0\2"), index, (samples == [1, 0, 2]).all(axis=2)),
        (ref.png(index, **palette), np.choose(index, [9, 5, 7]), False),
        (ref.png(index, **palette, tRNS=b"\x80\0"), np.choose(index, [9, 5, 7]), index == 1),
    ]:
        image = ns.read(saved("a.png", content), encoding="linear", channel=0)
        assert ref.error(image, np.where(missing, np.nan, values)) == 0


@pytest.mark.parametrize(
    "chunks",
    [
        {"iCCP": iccp(b"junk" * 50)},
        {"iCCP": iccp(ref.icc_profile(np.square, ref.TO_P3)[:300])},
        {"iCCP": iccp(bytes(1 << 21))},
        {"iCCP": b"name\0\0not deflated"},
        {"cICP": bytes([1, 9, 0, 1])},
        {"cICP": bytes([1, 1, 0, 0])},
    ],
)
def test_an_unusable_declaration_must_be_overridden(saved, chunks):
    path = saved("a.png", ref.png(ref.SRGB8, **chunks))
    with pytest.raises(ns.InputError, match="encoding="):
        ns.read(path)
    assert ref.error(ns.read(path, encoding="srgb"), ref.GREY) < 0.01


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ref.png(ref.SRGB8).replace(b"IDAT", b"IDAt"), "checksum"),
        (ref.png(ref.SRGB8).replace(b"IHDR", b"CgBI"), "CgBI"),
        (ref.png(ref.SRGB8, depth=4), "damaged"),
        (ref.png(ref.SRGB8, IHDR=struct.pack(">IIBB3x", 0, 5, 8, 2)), "damaged"),
        (ref.png(ref.SRGB8, IHDR=struct.pack(">IIBB3x", 2**31, 2**31, 8, 2)), "too large"),
        (ref.png(ref.codes(ref.GREY, 16), acTL=struct.pack(">II", 2, 0)), "animated"),
    ],
    ids=range(6),
)
def test_damage_is_refused(saved, content, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.read(saved("a.png", content))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(bytes(99), "Not enough image data"), (b"\5" * 48 * 193, "filter")],
    ids=range(2),
)
def test_bad_rows_under_good_checksums_are_refused(saved, capfd, rows, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.read(saved("a.png", ref.png(ref.SRGB8, IDAT=zlib.compress(rows))))
    assert capfd.readouterr().err == ""


def test_what_libpng_remarks_on_is_not_logged(saved, caplog):
    image = ns.read(saved("a.png", ref.png(ref.SRGB8, interlaced=True, tIME=b"short")))
    assert ref.error(image, ref.GREY) < 0.01
    assert caplog.records == []


def test_a_long_text_does_not_matter(saved):
    path = saved("a.png", ref.png(ref.SRGB8, zTXt=iccp(bytes(1 << 21))))
    assert ref.error(ns.read(path), ref.GREY) < 0.01


def test_exif_kept_as_text_turns_the_picture(saved):
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIH6x", 8, 1, 274, 3, 1, 6)
    text = f"Raw profile type exif\0\nexif\n{len(exif):8}\n{exif.hex()}\n".encode()
    path = saved("a.png", ref.png(ref.STORED_AS[6](ref.SRGB8), tEXt=text))
    assert ref.error(ns.read(path), ref.GREY) < 0.01


@pytest.mark.parametrize("kind", [b"eXIf", b"zTXt"])
def test_exif_may_follow_the_pixels(saved, kind):
    body = b"MM\0*" + struct.pack(">IHHHIH6x", 8, 1, 274, 3, 1, 6)
    if kind == b"zTXt":
        body = b"Raw profile type exif\0\0" + zlib.compress(f"\nexif\n 26\n{body.hex()}".encode())
    whole = ref.png(ref.STORED_AS[6](ref.SRGB8))
    path = saved("a.png", whole[:-12] + ref.png_chunk(kind, body) + whole[-12:])
    assert ref.error(ns.read(path), ref.GREY) < 0.01
    for length in range(len(body) - 12):
        path = saved("a.png", whole[:-12] + ref.png_chunk(kind, body[:length]) + whole[-12:])
        assert ns.read(path).shape == (64, 48)


def test_pngsuite_agrees_with_openimageio(data):
    import OpenImageIO

    paths = sorted((data / "formats/pngsuite").glob("*.png"))
    assert len(paths) == 161
    config = OpenImageIO.ImageSpec()
    config["oiio:UnassociatedAlpha"] = 1
    for path in paths:
        file = OpenImageIO.ImageInput.open(str(path), config)
        expected = file.read_image("float")
        file.close()
        picture = read_colour(path, AS_STORED)
        colours = picture.linear / picture.white
        np.testing.assert_allclose(colours, expected[..., : colours.shape[2]], atol=1e-6)
        transparent = (expected[..., -1] == 0) & (expected.shape[2] in (2, 4))
        assert np.array_equal(np.isnan(ns.read(path, encoding="linear")), transparent), path
        assert ns.read(path).shape == picture.image.shape


@pytest.mark.parametrize("length", [0, 4])
def test_a_short_chunk_of_primaries_is_passed_over(saved, length):
    path = saved("a.png", ref.png(ref.SRGB8, cHRM=b"\1" * length))
    assert ref.error(ns.read(path), ref.GREY) < 0.01
