import av
import numpy as np
import pytest

import natscene as ns
from natscene.io.options import ReadOptions
from natscene.io.reading import frame_loaders
from tests.reference import pictures as ref

GAINS = np.linspace(1, 0.5, 6)[:, None, None]
LIGHT, GREY = ref.LIGHT * GAINS[..., None], ref.GREY * GAINS
SRGB8 = ref.codes(ref.to_srgb(LIGHT))


def film(path, frames, *, codec="libx264", layout="yuv420p", turn=None, **tags):
    index_first = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(path, "w", options=index_first) as movie:
        movie.metadata["title"] = "Forest"
        track = movie.add_stream(codec, rate=25, options={"qp": "0"} if codec == "libx264" else {})
        for name, value in {"height": 48, "width": 64, "pix_fmt": layout, **tags}.items():
            setattr(track.codec_context, name, value)
        if turn:
            track.set_display_rotation(turn[0], hflip=turn[1])
        for frame in frames:
            if isinstance(frame, np.ndarray):
                frame = av.VideoFrame.from_ndarray(frame, "rgb24" if frame.ndim == 3 else layout)
            movie.mux(track.encode(frame))
        movie.mux(track.encode())
    return path


def frames(path):
    return np.array([load() for _, load in frame_loaders(path, ReadOptions())])


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "avi", "mts"])
def test_every_frame_is_read_and_a_cut_file_is_refused(tmp_path, saved, suffix):
    path = film(tmp_path / f"a.{suffix}", SRGB8)
    assert ref.error(frames(path), GREY) < 0.015
    image = ns.read(path, frame=5)
    assert ref.error(image, GREY[5]) < 0.015
    assert image.flags == {"assumed_encoding"}
    with pytest.raises(ns.InputError, match="frame="):
        ns.read(path)
    with pytest.raises(ns.InputError, match="max_pixels"):
        ns.read(path, frame=0, max_pixels=3000)
    with pytest.raises(ns.InputError, match="truncated"):
        ns.read(saved(f"cut.{suffix}", path.read_bytes()[:-1001]), frame=0)


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_display_matrix_is_applied(tmp_path, degrees, mirrored):
    path = film(tmp_path / "a.mp4", SRGB8[:1], turn=(degrees, mirrored))
    expected = np.rot90(ref.GREY, degrees // 90)[:, :: -1 if mirrored else 1]
    assert ref.error(ns.read(path), expected) < 0.015


@pytest.mark.parametrize("is_full", [False, True])
@pytest.mark.parametrize(
    ("signal", "layout", "matrix", "primaries", "transfer", "tolerance"),
    [
        (ref.to_bt709(ref.LIGHT), "yuv444p", 1, 1, 1, 0.008),
        (ref.to_hlg(ref.LIGHT @ ref.TO_2020.T), "yuv444p10le", 9, 9, 18, 0.008),
        (ref.to_srgb(ref.LIGHT), "yuv444p10le", 6, 2, 2, 0.002),
    ],
)
def test_declared_colours_are_followed(
    tmp_path, signal, layout, matrix, primaries, transfer, tolerance, is_full
):
    frame = ref.luma_chroma_frame(signal, layout, matrix=matrix, is_full=is_full)
    tags = {"color_range": 1 + is_full, "color_primaries": primaries, "color_trc": transfer}
    path = film(tmp_path / "a.mkv", [frame], layout=layout, colorspace=matrix, **tags)
    assert ref.error(ns.read(path), ref.GREY) < tolerance
    assert ref.error(ns.read(path, channel="red"), ref.LIGHT[..., 0]) < 3 * tolerance


@pytest.mark.parametrize("layout", ["yuv420p10le", "yuv422p10le", "yuv420p12le"])
def test_deep_video_with_subsampled_colour(tmp_path, layout):
    frame = ref.luma_chroma_frame(ref.to_srgb(ref.LIGHT), "yuv444p10le", matrix=6, is_full=False)
    path = film(tmp_path / "a.mkv", [frame], codec="ffv1", layout=layout)
    assert ref.error(ns.read(path), ref.GREY) < 0.01


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_webm_keeps_its_opacity_and_its_encoding(tmp_path, codec):
    opacity = np.ones((48, 64))
    opacity[:16] = 0
    frame = av.VideoFrame.from_ndarray(ref.codes(np.dstack([ref.LIGHT, opacity])), "rgba")
    tags = {
        "bit_rate": 10**8,
        "qmin": 0,
        "qmax": 0,
        "color_trc": 8,
        "options": {"auto-alt-ref": "0"},
    }
    path = film(tmp_path / "a.webm", [frame], codec=codec, layout="yuva420p", **tags)
    assert ref.error(ns.read(path), np.where(opacity, ref.GREY, np.nan)) < 0.02


def test_a_margin_on_the_left_is_cropped(tmp_path):
    margins = {"qp": "0", "x264-params": "crop-rect=6,4,0,0"}
    path = film(tmp_path / "a.mp4", SRGB8[:1], options=margins)
    assert ref.error(ns.read(path), ref.GREY[4:, 6:]) < 0.015


@pytest.mark.parametrize("bits", [14, 16])
def test_deep_grey_keeps_its_values(tmp_path, bits):
    stored = ref.codes(GREY, bits)
    assert np.array_equal(
        frames(film(tmp_path / "a.mkv", stored, codec="ffv1", layout=f"gray{bits}le")), stored
    )


def test_deep_rgb_keeps_its_values(tmp_path):
    stored = ref.codes(ref.LIGHT, 10)
    frame = av.VideoFrame.from_ndarray(stored, "gbrp10le")
    path = film(tmp_path / "a.mkv", [frame], codec="ffv1", layout="gbrp10le")
    assert ref.error(ns.read(path), stored @ ref.WEIGHTS) < 1e-7


def test_wide_pixels_show_in_the_spacing(tmp_path):
    assert ns.read(film(tmp_path / "a.mp4", SRGB8[:1], sample_aspect_ratio=2)).spacing == (1, 2)


@pytest.mark.parametrize("suffix", ["avi", "mp4"])
def test_a_title_need_not_be_unicode(tmp_path, saved, suffix):
    content = film(tmp_path / f"a.{suffix}", SRGB8[:1]).read_bytes()
    assert b"Forest" in content
    path = saved(f"b.{suffix}", content.replace(b"Forest", "Forêts".encode("latin-1")))
    assert ref.error(ns.read(path), ref.GREY) < 0.015


def test_a_playlist_is_not_followed(tmp_path, saved, monkeypatch):
    film(tmp_path / "a.mp4", SRGB8[:1])
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ns.InputError, match="unsupported"):
        ns.read(saved("b.mkv", b"ffconcat version 1.0\nfile a.mp4\n"))


@pytest.mark.parametrize(("suffix", "codec"), [("webm", "libvpx-vp9"), ("mpg", "mpeg2video")])
def test_other_codecs(tmp_path, suffix, codec):
    path = film(tmp_path / f"a.{suffix}", SRGB8, codec=codec, bit_rate=10**8)
    assert ref.error(frames(path), GREY) < 0.02


def test_a_turn_declared_inside_h264_holds_for_later_frames(tmp_path):
    source = film(tmp_path / "a.mp4", SRGB8)
    with av.open(source) as plain, av.open(path := tmp_path / "b.mp4", "w") as turned:
        track = turned.add_stream_from_template(plain.streams.video[0])
        turn = "h264_metadata=display_orientation=insert:rotate=90"
        marker = av.BitStreamFilterContext(turn, plain.streams.video[0], track)
        for packet in plain.demux():
            for marked in marker.filter(packet if packet.size else None):
                marked.stream = track
                turned.mux(marked)
    assert ref.error(frames(path), np.rot90(GREY, axes=(1, 2))) < 0.015
