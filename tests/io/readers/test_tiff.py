import logging

import imagecodecs
import numpy as np
import pytest
import tifffile

import natscene as ns
from natscene.io.options import ReadOptions
from natscene.io.reading import frame_loaders
from tests.reference import pictures as ref

DEEP, PLANE = ref.codes(ref.LIGHT, 16), ref.codes(ref.GREY, 16)
STACK = np.array([PLANE, PLANE[::-1], PLANE // 2, PLANE // 3, PLANE // 4])
ALPHA = np.tri(48, 64, 30) / 2
UTM = (1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32630)
FEET = (1, 1, 0, 3, 1024, 0, 1, 1, 3072, 0, 1, 2263, 3076, 0, 1, 9003)
LAT_LON = (1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326)


@pytest.fixture
def tiff(tmp_path):
    def write(array, **options):
        tifffile.imwrite(tmp_path / "a.tif", array, **options)
        return tmp_path / "a.tif"

    return write


def geo_tags(keys, code=33550, numbers=(10, 30, 0)):
    return [(34735, "H", len(keys), keys), (code, "d", len(numbers), numbers)]


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (DEEP, {"byteorder": ">", "compression": "lzw", "tile": (32, 32)}, DEEP @ ref.WEIGHTS),
        (np.moveaxis(DEEP, 2, 0), {"photometric": "rgb", "planarconfig": 2}, DEEP @ ref.WEIGHTS),
        (65535 - PLANE, {"photometric": "miniswhite"}, PLANE),
        (ref.GREY < 0.4, {"photometric": "miniswhite"}, ref.GREY >= 0.4),
        (
            9 * ref.LIGHT @ ref.TO_2020.T,
            {"photometric": "rgb", "iccprofile": ref.icc_profile(abs, ref.TO_2020)},
            9 * ref.GREY,
        ),
        (PLANE >> 4, {"bitspersample": 12}, PLANE >> 4),
        (ref.GREY, {"tile": (16, 16)}, ref.GREY),
        (ref.GREY - 1, {"compression": "zlib", "predictor": True}, ref.GREY - 1),
        (
            ref.LIGHT @ ref.TO_P3.T,
            {"photometric": "rgb", "iccprofile": ref.icc_profile(abs, ref.TO_P3)},
            ref.GREY,
        ),
        (
            np.dstack([ref.codes(ref.LIGHT * ALPHA[..., None], 16), ref.codes(ALPHA, 16)]),
            {"extrasamples": ["assocalpha"]},
            np.where(ALPHA, DEEP @ ref.WEIGHTS, np.nan),
        ),
    ],
)
def test_layouts(tiff, stored, options, expected):
    assert ref.error(ns.read(tiff(stored, **options)), expected) < 1e-4


@pytest.mark.parametrize("orientation", ref.STORED_AS)
@pytest.mark.parametrize("stored", [PLANE, DEEP])
def test_orientations(tiff, orientation, stored):
    path = tiff(ref.STORED_AS[orientation](stored), extratags=[(274, "H", 1, orientation)])
    assert ref.error(ns.read(path), 65535 * ref.GREY) < 1e-4


def test_a_palette_holds_colours_except_in_imagej(tiff):
    index, table = ref.codes(ref.GREY), np.tile(257 * np.arange(256, dtype="u2")[::-1], (3, 1))
    assert ref.error(ns.read(tiff(index, colormap=table)), ref.from_srgb(1 - index / 255)) < 1e-7
    assert np.array_equal(
        ns.read(tiff(index, colormap=table, imagej=True), encoding="linear"), index
    )


def test_jpeg_inside_is_flagged(tiff):
    image = ns.read(tiff(ref.SRGB8, compression="jpeg"))
    assert ref.error(image, ref.GREY) < 0.02
    assert image.flags == {"jpeg", "assumed_encoding"}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"imagej": True},
        {"ome": True},
        {"imagej": True, "byteorder": ">"},
    ],
)
def test_stacks_whole_and_cut(tiff, saved, caplog, options):
    path = tiff(STACK, **options)
    assert np.array_equal([load() for _, load in frame_loaders(path, ReadOptions())], STACK)
    caplog.set_level(logging.CRITICAL, "tifffile")  # As its users often do.
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved("cut.tif", path.read_bytes()[:20_000]), frame=0)


@pytest.mark.parametrize("imagej", [False, True])
def test_a_stack_in_one_directory_is_refused(tiff, imagej):
    with pytest.raises(ns.InputError, match=r"5 frames.*one directory"):
        ns.read(tiff(STACK, imagej=imagej, truncate=True), frame=0)


def test_thumbnails_and_masks_are_not_frames(tiff):
    tiff(ref.SRGB8[::4, ::4], subfiletype=1)
    with pytest.raises(ns.InputError, match="thumbnail"):
        ns.read(tiff(ref.SRGB8[::2, ::2], subfiletype=1, append=True))
    tiff(PLANE, append=True)
    path = tiff(ALPHA > 0, subfiletype=4, photometric="mask", append=True)
    assert ref.error(ns.read(path), np.where(ALPHA, PLANE, np.nan)) == 0


def test_bands_that_are_not_colours_need_a_channel(tiff):
    path = tiff(DEEP, photometric="minisblack", planarconfig="contig")
    assert np.array_equal(ns.read(path, channel=2), DEEP[..., 2])
    for channel, cause in [(None, "3 bands.*channel="), ("red", "3 bands"), (3, "no channel 3")]:
        with pytest.raises(ns.InputError, match=cause):
            ns.read(path, channel=channel)


@pytest.mark.parametrize(
    ("stored", "options", "cause"),
    [
        (np.dstack([DEEP, PLANE]), {"photometric": "separated"}, "CMYK"),
        (DEEP, {"photometric": "cielab"}, "CIELAB"),
        (ref.SRGB8, {"photometric": "ycbcr", "subsampling": (1, 1)}, "YCBCR"),
        (PLANE, {"photometric": "cfa"}, "CFA"),
        (ref.GREY, {"photometric": "miniswhite"}, "min-is-white"),
        (ref.GREY * 1j, {}, "complex"),
        (ref.SRGB8, {"compression": 33004, "software": False}, "JPEG 2000"),
        (PLANE, {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}, "raw file"),
    ],
)
def test_what_would_be_misread_is_refused(tiff, stored, options, cause):
    with pytest.raises(ns.InputError, match=cause):
        ns.read(tiff(stored, **options))


def test_rgb_with_one_band_is_refused(tiff):
    with tifffile.TiffFile(path := tiff(PLANE), mode="r+") as file:
        file.pages[0].tags["PhotometricInterpretation"].overwrite(2)
    with pytest.raises(ns.InputError, match="fewer than three bands"):
        ns.read(path)


def test_geotiff_brings_its_grid_and_gaps(tiff):
    stored = np.where(ALPHA, ref.GREY, -9999.9).astype("f4")
    image = ns.read(tiff(stored, extratags=[*geo_tags(UTM), (42113, "s", 0, "-9999.9")]))
    assert (image.spacing, image.unit) == ((30, 10), "m")
    assert ref.error(image, np.where(ALPHA, ref.GREY, np.nan)) < 1e-7
    south_up = geo_tags(FEET, 34264, tuple(np.diag([10.0, 30, 0, 1]).ravel()))
    image = ns.read(tiff(PLANE[::-1], extratags=south_up))
    assert (image.spacing, image.unit) == ((30, 10), "ft")
    assert np.array_equal(image, PLANE)


def test_latitude_and_longitude_need_a_spacing(tiff):
    path = tiff(PLANE, extratags=geo_tags(LAT_LON))
    with pytest.raises(ns.InputError, match=r"latitude.*spacing="):
        ns.read(path)
    assert ns.read(path, spacing=(11, 7), unit="km").spacing == (11, 7)


@pytest.mark.parametrize("orientation", [3, 6])
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_an_image_of_many_strips_is_turned_whole(tiff, orientation, dtype):
    shown = np.random.default_rng(0).integers(0, 65536, (500, 700, 3)).astype(dtype)
    tags = [(274, "H", 1, orientation)]
    path = tiff(ref.STORED_AS[orientation](shown), photometric="rgb", extratags=tags)
    assert ref.error(ns.read(path), shown @ ref.WEIGHTS) < 1e-7


def gdal_tags(nodata, *lines):
    items = [
        f'<Item name="{role.upper()}" sample="{band}" role="{role}">{value}</Item>'
        for band, line in enumerate(lines)
        for role, value in zip(("scale", "offset"), line, strict=True)
    ]
    return [
        (42112, "s", 0, f"<GDALMetadata>{''.join(items)}</GDALMetadata>"),
        (42113, "s", 0, nodata),
    ]


def test_geotiff_scales_and_offsets_are_applied(tiff):
    stored = np.uint8([[0, 1, 2], [3, 4, 255]])
    south_up = geo_tags(UTM, numbers=(10, -30, 0))
    path = tiff(stored[::-1], extratags=[*south_up, *gdal_tags("255", (0.5, -1))])
    image = ns.read(path, nodata=0)
    assert ref.error(image, np.array([[np.nan, -0.5, 0], [0.5, 1, np.nan]])) == 0
    assert (image.encoding, image.flags, image.spacing) == ("linear", {"gaps"}, (30, 10))
    assert np.array_equal(np.asarray(ns.read(path, encoding="linear"))[0], stored[0])


def test_each_band_has_its_own_scale(tiff):
    tags = gdal_tags("0", (1, 0), (2, 5), (3, 7))
    path = tiff(DEEP, photometric="minisblack", planarconfig="contig", extratags=tags)
    assert np.array_equal(ns.read(path, channel=2), 3.0 * DEEP[..., 2] + 7)
    expected = (DEEP * [1.0, 2, 3] + [0, 5, 7]) @ ref.WEIGHTS
    assert ref.error(ns.read(tiff(DEEP, extratags=tags)), expected) < 1e-12
    assert ns.read(tiff(ref.SRGB8, extratags=gdal_tags("0", (1, 0)))).encoding == "srgb"


def test_imagej_s_signed_values_lose_their_offset(tiff):
    path = tiff(np.array([PLANE] * 2), imagej=True, metadata={"cf": 0, "c0": -32768.0, "c1": 1.0})
    assert np.array_equal(ns.read(path, frame=1), PLANE - 32768.0)


def test_a_palette_s_no_data_value_is_an_index(tiff):
    table = np.zeros((3, 256), "u2")
    table[:, [0, 2]] = 65535
    path = tiff(np.uint8([[0, 1, 2]] * 2), colormap=table, extratags=gdal_tags("0"))
    assert ref.error(ns.read(path), np.array([[np.nan, 0, 1]] * 2)) < 1e-7


def test_opacity_after_several_bands_marks_gaps(tiff):
    stored = np.dstack([DEEP, ref.codes(ALPHA, 16)])
    path = tiff(stored, photometric="minisblack", extrasamples=[0, 0, 2])
    assert ref.error(ns.read(path, channel=1), np.where(ALPHA, DEEP[..., 1], np.nan)) == 0


def test_lerc_is_refused_where_its_gaps_would_be_zeros(tiff):
    stored = ref.GREY.astype("f4")
    assert np.array_equal(ns.read(tiff(stored, compression="lerc")), stored)
    holed = imagecodecs.lerc_encode(stored, masks=ALPHA > 0)
    path = tiff(iter([holed]), shape=stored.shape, dtype="f4", compression="lerc")
    with pytest.raises(ns.InputError, match="LERC"):
        ns.read(path)


def test_jpeg_of_three_bands_that_are_not_colours_is_refused(tiff):
    with tifffile.TiffFile(path := tiff(ref.SRGB8, compression="jpeg"), mode="r+") as file:
        file.pages[0].tags["PhotometricInterpretation"].overwrite(1)
    with pytest.raises(ns.InputError, match="not colours"):
        ns.read(path, channel=0)


@pytest.mark.parametrize("shape", [[96, 128], [5, 96, 128], [48, 64, 3]])
def test_a_note_of_the_shape_may_outlive_a_resizing(tiff, shape):
    path = tiff(PLANE, description=f'{{"shape": {shape}}}', metadata=None)
    assert np.array_equal(ns.read(path), PLANE)


def test_an_unknown_unit_is_not_renamed(tiff):
    path = tiff(PLANE, extratags=geo_tags((*UTM[:-1], 2193)))
    assert ns.read(path).unit == "map unit"
    with pytest.raises(ns.InputError, match="pass spacing="):
        ns.read(path, unit="km")


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("i2", "-9999"), ("i2", "32767"), ("f4", "-3.4028234663852886e+38")]
)
def test_tiles_left_out_are_gaps(tiff, dtype, nodata):
    tiles = iter([np.ones((16, 16), dtype), None])
    path = tiff(tiles, shape=(16, 32), dtype=dtype, tile=(16, 16), extratags=gdal_tags(nodata))
    assert ref.error(ns.read(path), np.kron([[1, np.nan]], np.ones((16, 16)))) == 0


def test_a_palette_of_16_bit_indices_is_decoded(tiff):
    table = np.tile(np.arange(65536, dtype="u2"), (3, 1))
    path = tiff(ref.codes(ref.to_srgb(ref.GREY), 16), colormap=table)
    assert ref.error(ns.read(path), ref.GREY) < 0.01


def test_jpeg_2000_from_other_writers_than_libvips_is_read(tiff):
    assert ref.error(ns.read(tiff(ref.SRGB8, compression=33004)), ref.GREY) < 0.01


@pytest.mark.parametrize("scale", [0.1, -0.1])
@pytest.mark.parametrize("shape", [(48, 64), (48, 64, 3)])
@pytest.mark.parametrize("lowest", [0, 252])
def test_a_scale_keeps_rounding_and_saturation(tiff, scale, shape, lowest):
    stored = np.random.default_rng(0).integers(lowest, 256, shape, np.uint8)
    path = tiff(stored, extratags=gdal_tags("-1", *[(scale, 5)] * 3))
    scaled, plain = ns.read(path), ns.read(path, encoding="linear")
    assert scaled.saturated_fraction == plain.saturated_fraction > 0
    assert scaled.rounding_variance == pytest.approx(plain.rounding_variance, rel=1e-3)


@pytest.mark.parametrize(
    "display", [{"photometric": "miniswhite"}, {"colormap": np.full((3, 256), 999, "u2")}]
)
def test_a_scale_is_of_the_stored_values_however_they_are_displayed(tiff, display):
    stored = ref.SRGB8[..., 0]
    path = tiff(stored, extratags=gdal_tags("-1", (0.5, 5)), **display)
    assert np.array_equal(ns.read(path), 0.5 * stored + 5)


def test_each_page_has_its_own_scale_and_map(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        for k in (2, 3):
            tags = [*gdal_tags("-1", (k, 0)), *geo_tags(UTM, numbers=(k, k, 0))]
            file.write(PLANE, extratags=tags, metadata=None)
    image = ns.read(path, frame=1)
    assert np.array_equal(image, 3.0 * PLANE)
    assert image.spacing == (3, 3)


@pytest.mark.parametrize("stored", [ref.SRGB8, ref.GREY.astype("f4")])
def test_imagej_calibrates_neither_colours_nor_floats(tiff, stored):
    path = tiff(stored, imagej=True, metadata={"cf": 0, "c0": 5.0, "c1": 2.0})
    assert ref.error(ns.read(path), ref.GREY) < 0.01


def test_a_map_that_names_no_system_takes_the_users_unit(tiff):
    image = ns.read(tiff(PLANE, extratags=[(33550, "d", 3, (0.11, 0.11, 0))]), unit="km")
    assert (image.spacing, image.unit) == ((0.11, 0.11), "km")
