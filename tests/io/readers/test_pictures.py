"""JPEG, GIF, WebP, AVIF, HEIC, PNM, JPEG 2000, OpenEXR, Radiance and camera raw."""

import struct

import av
import imagecodecs
import numpy as np
import OpenImageIO as oiio
import pytest
import tifffile
from PIL import Image as Pillow

import natscene as ns
from natscene.io.options import ReadOptions
from natscene.io.reading import read_colour
from tests.reference import pictures as ref

BEST = {"quality": 100, "lossless": True, "subsampling": "4:4:4"}
ADOBE8 = ref.codes((ref.LIGHT @ ref.TO_ADOBE.T) ** (256 / 563))
ALPHA = np.tri(48, 64, 30) / 2


@pytest.fixture
def picture(tmp_path):
    def write(name, array, mode=None, **options):
        Pillow.fromarray(array).convert(mode).save(tmp_path / name, **BEST | options)
        return tmp_path / name

    return write


@pytest.mark.parametrize("orientation", ref.STORED_AS)
@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "png"])
def test_orientations(picture, suffix, orientation):
    exif = Pillow.Exif()
    exif[274] = orientation
    path = picture(f"a.{suffix}", ref.STORED_AS[orientation](ref.SRGB8), exif=exif)
    assert ref.error(ns.read(path), ref.GREY) < 0.01


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif"])
def test_profiles(picture, suffix):
    profile = ref.icc_profile(lambda signal: signal ** (563 / 256), ref.TO_ADOBE)
    path = picture(f"a.{suffix}", ADOBE8, icc_profile=profile)
    with Pillow.open(path) as stored:
        light = (np.asarray(stored) / 255) ** (563 / 256) @ np.linalg.inv(ref.TO_ADOBE).T
    image = ns.read(path, channel="red")
    assert ref.error(image, light[..., 0]) < 1e-5
    assert image.encoding == "adobe rgb"


@pytest.mark.parametrize(
    ("tags", "stored", "name"),
    [({40961: 1}, ref.SRGB8, "srgb"), ({40961: 65535, 40965: {1: "R03"}}, ADOBE8, "adobe rgb")],
)
def test_a_camera_declares_its_colour_space_in_exif(picture, tags, stored, name):
    exif = Pillow.Exif()
    exif[34665] = tags
    image = ns.read(picture("a.jpg", stored, exif=exif))
    assert (image.encoding, image.flags) == (name, {"jpeg"})
    assert ref.error(image, ref.GREY) < 0.01


@pytest.mark.parametrize(("gamut", "matrix"), [(0, np.eye(3)), (1, ref.TO_P3), (2, ref.TO_2020)])
def test_ultra_hdr_is_not_decoded_twice(saved, gamut, matrix):
    light = np.dstack([3 * ref.LIGHT @ matrix.T, np.ones((48, 64))]).astype("f2")
    path = saved("a.jpg", imagecodecs.ultrahdr_encode(light, level=100, gamut=gamut, transfer=0))
    # The codec loses 1.5%; the wrong primaries would cost 8%.
    assert ref.error(read_colour(path, ReadOptions()).linear, 3 * ref.LIGHT) < 0.02
    with Pillow.open(path) as base:
        assert ref.error(ns.read(path, encoding="linear"), np.asarray(base) @ ref.WEIGHTS) < 1e-6


def test_jpeg_markers_may_be_padded_but_not_missing(picture, saved):
    path = picture("a.jpg", ref.SRGB8)
    content = path.read_bytes()
    padded = saved("b.jpg", content[:2] + b"\xff" * 3 + content[2:])
    assert np.array_equal(ns.read(padded), ns.read(path))
    with pytest.raises(ns.InputError, match="a marker is missing"):
        ns.read(saved("c.jpg", content.replace(b"\xff\xc0", b"\xff\xe5", 1)))


def test_jpegs_that_would_be_misread_are_refused(picture, saved):
    deep = saved("b.jpg", imagecodecs.jpeg8_encode(ref.codes(ref.GREY, 12), bitspersample=12))
    for path, cause in [(picture("a.jpg", ref.SRGB8, "CMYK"), "CMYK"), (deep, "12-bit")]:
        with pytest.raises(ns.InputError, match=cause):
            ns.read(path)


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_animations_are_refused(picture, saved, suffix):
    frames = np.repeat(ref.codes(ref.GREY)[None], 3, axis=0)
    frames[1:, 5:9, 5:9], frames[2, 20:30, 40:] = 0, 250
    path = picture(
        f"a.{suffix}", frames[0], append_images=[*map(Pillow.fromarray, frames[1:])], save_all=True
    )
    with pytest.raises(ns.InputError, match="animated"):
        ns.read(path, frame=0)
    with pytest.raises(ns.InputError, match=r"truncated|animated"):
        ns.read(saved(f"cut.{suffix}", path.read_bytes()[:-40]), frame=0)


@pytest.mark.parametrize("suffix", ["gif", "webp", "avif", "jp2"])
def test_transparency(picture, suffix):
    grey = ref.codes(ref.to_srgb(ref.GREY))
    path = picture(f"a.{suffix}", np.dstack([grey] * 3 + [ref.codes(ALPHA)]))
    assert ref.error(ns.read(path), np.where(ALPHA, ref.GREY, np.nan)) < (
        0.1 if suffix == "gif" else 0.01
    )


@pytest.mark.parametrize("options", [{}, {"subsampling": "4:0:0"}])
@pytest.mark.parametrize("span", ["full", "limited"])
def test_avif_in_either_range(picture, options, span):
    path = picture("a.avif", ref.codes(ref.to_srgb(ref.GREY)), range=span, **options)
    assert ref.error(ns.read(path), ref.GREY) < 0.01


def test_deep_avif_is_srgb_unless_it_says_otherwise(saved):
    plain = imagecodecs.avif_encode(
        ref.codes(ref.to_srgb(ref.LIGHT), 10), bitspersample=10, speed=10
    )
    image = ns.read(saved("a.avif", plain))
    assert ref.error(image, ref.GREY) < 0.002
    assert image.flags == {"assumed_encoding"}
    stored = ref.codes(ref.to_pq(ref.LIGHT @ ref.TO_2020.T), 12)
    hdr = imagecodecs.avif_encode(stored, bitspersample=12, primaries=9, transfer=16, speed=10)
    assert ref.error(ns.read(saved("b.avif", hdr)), ref.GREY) < 0.002


def test_animated_avif_is_refused(picture):
    path = picture("a.avif", ref.SRGB8, append_images=[Pillow.fromarray(ADOBE8)], save_all=True)
    with pytest.raises(ns.InputError, match="animated"):
        ns.read(path)


def box(kind, *parts):
    return struct.pack(">I", 8 + sum(map(len, parts))) + kind + b"".join(parts)


def heif(brand, codec, payload, *properties):
    """A file of one coded 64 x 48 image with these properties."""
    listed = [box(b"ispe", struct.pack(">4xII", 64, 48)), *properties]
    links = bytes([len(listed), 1, *range(0x82, 0x81 + len(listed))])
    meta = box(
        b"meta",
        bytes(4),
        box(b"hdlr", bytes(8), b"pict", bytes(13)),
        box(b"pitm", bytes(4), b"\0\1"),
        box(b"iloc", struct.pack(">4xHHHHHII", 0x4400, 1, 1, 0, 1, 32, len(payload))),
        box(b"iinf", bytes(4), b"\0\1", box(b"infe", b"\2\0\0\0\0\1\0\0", codec, b"\0")),
        box(b"iprp", box(b"ipco", *listed), box(b"ipma", struct.pack(">4xIH", 1, 1), links)),
    )
    return box(b"ftyp", brand, bytes(4), b"mif1", brand) + box(b"mdat", payload) + meta


def test_several_pictures_in_one_avif_file_are_refused(saved):
    whole = imagecodecs.avif_encode(np.dstack([ref.SRGB8, ref.codes(ALPHA)]), speed=10)
    # Its opacity, once nothing refers to it as such, is a second picture.
    with pytest.raises(ns.InputError, match="several pictures"):
        ns.read(saved("a.avif", whole.replace(b"iref", b"free", 1)))


def test_avif_with_a_clean_aperture_is_refused(saved):
    whole = imagecodecs.avif_encode(ref.SRGB8, speed=10)
    kept = [
        box(kind, whole.partition(kind)[2][:size])
        for kind, size in [(b"av1C", 4), (b"colr", 11), (b"pixi", 8)]
    ]
    aperture = box(b"clap", struct.pack(">4IiIiI", 40, 1, 32, 1, -8, 1, 6, 1))
    path = saved("a.avif", heif(b"avif", b"av01", whole.partition(b"mdat")[2], *kept, aperture))
    with pytest.raises(ns.InputError, match="clean aperture"):
        ns.read(path)


@pytest.mark.parametrize(
    ("layout", "transfer", "encode"),
    [("yuv444p", 13, ref.to_srgb), ("yuv444p10le", 18, ref.to_hlg)],
)
def test_heic_is_turned_and_decoded(tmp_path, saved, layout, transfer, encode):
    with av.open(tmp_path / "a.mp4", "w") as movie:
        track = movie.add_stream("libx265", options={"x265-params": "lossless=1:log-level=none"})
        track.width, track.height, track.pix_fmt, track.color_range = 64, 48, layout, 2
        frame = ref.luma_chroma_frame(encode(ref.LIGHT), layout, matrix=6, is_full=True)
        movie.mux([*track.encode(frame), *track.encode()])
    with av.open(tmp_path / "a.mp4") as movie:
        setup, payload = movie.streams.video[0].extradata, bytes(next(movie.demux()))
    colours = box(b"colr", b"nclx", struct.pack(">HHHB", 1, transfer, 6, 0x80))
    content = heif(b"heic", b"hvc1", payload, box(b"hvcC", setup), colours, box(b"irot", b"\1"))
    assert ref.error(ns.read(saved("a.heic", content)), np.rot90(ref.GREY)) < 0.01
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved("cut.heic", content[:-50]))


@pytest.mark.parametrize("white", [1, 100, 255, 1000, 4095, 50_000])
def test_pnm_keeps_its_values(saved, white):
    stored = np.arange(white + 1).astype(">u2" if white > 255 else "u1")[None]
    header = f"\n# a comment, 7 7\n{white + 1} 1\n{white}\n".encode()
    text = " ".join(map(str, stored[0])).encode() + b"\n"
    expected = stored if white > 255 else ref.from_srgb(stored / white)
    for content in (b"P5" + header + stored.tobytes(), b"P2" + header + text):
        np.testing.assert_allclose(ns.read(saved("a.pgm", content)), expected, rtol=1e-7)


@pytest.mark.parametrize("stored", [ref.SRGB8, ref.codes(ref.GREY, 16)])
def test_several_pictures_in_one_pnm_file_are_refused(picture, saved, stored):
    with pytest.raises(ns.InputError, match="several pictures"):
        ns.read(saved("b.pnm", 2 * picture("a.pnm", stored).read_bytes()))


def test_bitmaps_and_float_maps(saved):
    assert np.array_equal(ns.read(saved("a.pbm", b"P4 3 1\n\xa0")), [[0, 1, 0]])
    bottom_up = b"Pf\n64 48\n-1.0\n" + ref.GREY[::-1].astype("<f4").tobytes()
    assert ref.error(ns.read(saved("a.pfm", bottom_up)), ref.GREY) < 1e-7
    wide = b"PF\n5000 1\n-1.0\n" + np.full(15_000, 0.5, "<f4").tobytes()
    assert ref.error(ns.read(saved("b.pfm", wide)), np.full((1, 5000), 0.5)) < 1e-7


@pytest.mark.parametrize("container", ["jp2", "j2k"])
@pytest.mark.parametrize("bits", [12, 16])
def test_jpeg_2000_keeps_its_values(saved, container, bits):
    def encoded(array):
        content = imagecodecs.jpeg2k_encode(
            array, level=0, bitspersample=bits, codecformat=container
        )
        return saved(f"a.{container}", content)

    stored = ref.codes(ref.LIGHT, bits)
    assert ref.error(ns.read(encoded(stored)), stored @ ref.WEIGHTS) < 1e-7
    with pytest.raises(ns.InputError, match="unsigned"):
        ns.read(encoded((stored[..., 0] // 2).astype("i2")))
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved(f"cut.{container}", encoded(stored).read_bytes()[:-300]))


def write_exr(path, parts, names, corners=None, space=None):
    spec = oiio.ImageSpec(64, 48, len(names), "float")
    spec.channelnames = tuple(names)
    if corners:
        spec.attribute("chromaticities", "float[8]", corners)
    if space:
        spec.attribute("colorInteropID", space)
    file = oiio.ImageOutput.create(str(path))
    file.open(str(path), (spec,) * len(parts))
    for index, part in enumerate(parts):
        if index:
            file.open(str(path), spec, "AppendSubimage")
        file.write_image(np.atleast_3d(part).astype("f4"))
    file.close()
    return path


def test_openexr_channels_primaries_and_parts(tmp_path):
    path, p3 = tmp_path / "a.exr", (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329)
    layers = np.dstack([50 * ALPHA[..., None] * ref.LIGHT @ ref.TO_P3.T, ALPHA, ref.GREY])
    image = ns.read(write_exr(path, [layers], "RGBAZ", p3))
    assert ref.error(image, np.where(ALPHA, 50 * ref.GREY, np.nan)) < 1e-5
    assert (
        ref.error(ns.read(write_exr(path, [ref.GREY, -ref.GREY], "Y"), frame=1), -ref.GREY) < 1e-7
    )
    with pytest.raises(ns.InputError, match="channel="):
        ns.read(write_exr(path, [ref.LIGHT], "UVW"))


# From linear Rec. 709 to the two sets of ACES primaries.
TO_AP0 = [[0.43963, 0.38299, 0.17738], [0.08978, 0.81344, 0.09678], [0.01754, 0.11155, 0.87091]]
TO_AP1 = [[0.61310, 0.33952, 0.04738], [0.07019, 0.91635, 0.01345], [0.02062, 0.10957, 0.86981]]


@pytest.mark.parametrize(
    ("space", "matrix"),
    [("ap0", TO_AP0), ("ap1", TO_AP1), ("rec2020", ref.TO_2020), ("p3d65", ref.TO_P3)],
)
def test_openexr_may_name_its_colour_space(tmp_path, space, matrix):
    stored = ref.LIGHT @ np.transpose(matrix)
    path = write_exr(tmp_path / "a.exr", [stored], "RGB", space=f"lin_{space}_scene")
    assert ref.error(ns.read(path, channel="red"), ref.LIGHT[..., 0]) < 1e-4


def test_no_layer_of_openexr_is_taken_for_the_picture(tmp_path):
    path, layers = tmp_path / "a.exr", np.dstack([ref.LIGHT / 9, ref.LIGHT])
    shadows = ["AO.R", "AO.G", "AO.B"]
    assert ref.error(ns.read(write_exr(path, [layers], [*shadows, *"RGB"])), ref.GREY) < 1e-6
    with pytest.raises(ns.InputError, match=r"6 bands.*channel="):
        ns.read(write_exr(path, [layers], [*shadows, "Sum.R", "Sum.G", "Sum.B"]))


def test_radiance(saved):
    content = imagecodecs.rgbe_encode(50 * ref.LIGHT.astype("f4"), header=True)
    assert ref.error(ns.read(saved("a.hdr", content)), 50 * ref.GREY) < 0.01
    assert (
        ref.error(ns.read(saved("a.hdr", content.replace(b"-Y", b"+Y", 1))), 50 * ref.GREY[::-1])
        < 0.01
    )
    with pytest.raises(ns.InputError, match="unsupported"):
        ns.read(saved("b.hdr", content.replace(b"rle_rgbe", b"rle_xyze")))


def test_raw_files_are_developed_linear_and_upright(tmp_path, saved):
    light = ref.STORED_AS[6](ref.LIGHT / 2)
    rows, columns = np.indices(light.shape[:2])
    mosaic = (256 + 3839 * light[rows, columns, rows % 2 + columns % 2]).round().astype("u2")
    from_xyz = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    tags = [
        (274, "H", 1, 6),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50714, "H", 1, 256),
        (50717, "H", 1, 4095),
        (50721, "2i", 9, [n for entry in from_xyz for n in (entry, 10_000)]),
        (50728, "2I", 3, (1,) * 6),
    ]
    tifffile.imwrite(path := tmp_path / "a.dng", mosaic, photometric="cfa", extratags=tags)
    image = ns.read(path)
    assert ref.error(image, 65535 * ref.GREY / 2) < 0.01
    assert (image.encoding, image.flags) == ("linear", set())
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved("cut.dng", path.read_bytes()[:-1000]))


@pytest.mark.parametrize("segment", [b"\xff\xe0\x00\x07JFIF\0", b"\xff\xee\x00\x07Adobe"])
def test_a_fault_in_unused_jpeg_metadata_does_not_matter(saved, segment):
    whole = imagecodecs.jpeg8_encode(ref.SRGB8, level=98)
    sloppy = saved("a.jpg", whole[:2] + segment + whole[2:])
    assert np.array_equal(ns.read(sloppy), ns.read(saved("b.jpg", whole)))
