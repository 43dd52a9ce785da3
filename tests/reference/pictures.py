"""A test picture, textbook colour formulas, and files built byte by byte, all without natscene."""

import struct
import zlib

import numpy as np

WEIGHTS = np.array([0.2126, 0.7152, 0.0722])
# Published matrices from linear Rec. 709.
TO_P3 = np.array([[0.822462, 0.177538, 0], [0.033194, 0.966806, 0], [0.017083, 0.072397, 0.910520]])
TO_ADOBE = np.array([[0.715126, 0.284874, 0], [0, 1, 0], [0, 0.041162, 0.958838]])
TO_2020 = np.array(
    [[0.627404, 0.329283, 0.043313], [0.069097, 0.919540, 0.011362], [0.016391, 0.088013, 0.895595]]
)
# Linear sRGB to the XYZ of ICC profiles, whose white is D50.
TO_D50 = np.array(
    [[0.436066, 0.385147, 0.143066], [0.222488, 0.716873, 0.060608], [0.013916, 0.097076, 0.714096]]
)
# How to store an upright picture under each Exif orientation.
STORED_AS = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: np.rot90(a, 2),
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, 1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}

_Y, _X = np.mgrid[0:1:48j, 0:1:64j]
LIGHT = np.dstack(
    [0.05 + 0.8 * _X * _Y, 0.35 + 0.3 * np.sin(5 * _X + 2 * _Y) * _Y, 0.7 - 0.6 * _X**2]
)
"""Smooth linear RGB with no symmetry."""
GREY = LIGHT @ WEIGHTS


def to_srgb(light):
    return np.where(light > 0.0031308, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055, 12.92 * light)


def from_srgb(signal):
    return np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)


def to_bt709(light):
    return np.where(light < 0.018, 4.5 * light, 1.099 * light**0.45 - 0.099)


def to_pq(light):
    power = light**0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def to_hlg(light):
    bright = 0.17883277 * np.log(np.maximum(12 * light - 0.28466892, 1e-9)) + 0.55991073
    return np.where(light <= 1 / 12, np.sqrt(3 * light), bright)


def codes(signal, bits=8):
    return np.round(signal * (2**bits - 1)).astype(np.uint8 if bits <= 8 else np.uint16)


SRGB8 = codes(to_srgb(LIGHT))


def luma_chroma_frame(signal, layout, *, matrix, is_full):
    """A 4:4:4 video frame, 64 wide, by the equations of ITU-T H.273."""
    import av

    red, blue = {1: (0.2126, 0.0722), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}[matrix]
    luma, scale = signal @ [red, 1 - red - blue, blue], 4 if "10" in layout else 1
    chroma = np.array(
        [(signal[..., 2] - luma) / (2 - 2 * blue), (signal[..., 0] - luma) / (2 - 2 * red)]
    )
    if is_full:
        planes = [(256 * scale - 1) * luma, *(256 * scale - 1) * chroma + 128 * scale]
    else:
        planes = [scale * (16 + 219 * luma), *scale * (128 + 224 * chroma)]
    frame = av.VideoFrame(*luma.shape[::-1], layout)
    for plane, values in zip(frame.planes, planes, strict=True):
        plane.update(np.round(values).astype("u1" if scale == 1 else "<u2"))
    return frame


def error(image, expected):
    """R.m.s. error over r.m.s. value; the shapes and the gaps must be the same."""
    found = np.asarray(image, dtype=float)
    assert np.array_equal(np.isnan(found), np.isnan(expected))
    return np.sqrt(
        np.nanmean((found - expected) ** 2) / np.nanmean(np.square(expected, dtype=float))
    )


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(samples, *, depth=None, kind=None, interlaced=False, **chunks):
    """A PNG whose rows take the five filters in turn. ``chunks`` are added, or replace its own."""
    samples = np.atleast_3d(samples)
    height, width, bands = samples.shape
    depth = depth or 8 * samples.itemsize
    kind = {1: 0, 2: 4, 3: 2, 4: 6}[bands] if kind is None else kind
    starts = zip((0, 0, 4, 0, 2, 0, 1), (0, 4, 0, 2, 0, 1, 0), strict=True)
    steps = zip((8, 8, 8, 4, 4, 2, 2), (8, 8, 4, 4, 2, 2, 1), strict=True)
    passes = [samples[y::dy, x::dx] for (y, x), (dy, dx) in zip(starts, steps, strict=True)]
    lines = [_filtered(part, depth) for part in (passes if interlaced else [samples]) if part.size]
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)
    pixels = chunks.pop("IDAT", zlib.compress(b"".join(lines)))
    listed = [*{"IHDR": header, **chunks}.items(), ("IDAT", pixels[:9]), ("IDAT", pixels[9:])]
    body = b"".join(png_chunk(name.encode(), data) for name, data in [*listed, ("IEND", b"")])
    return b"\x89PNG\r\n\x1a\n" + body


def _filtered(samples, depth):
    bits = samples[..., None] >> np.arange(depth - 1, -1, -1) & 1
    raw = np.packbits(bits.reshape(len(samples), -1), axis=1).astype(int)
    back = max(1, samples.shape[2] * depth // 8)
    padded = np.pad(raw, ((1, 0), (back, 0)))
    near = np.array([padded[1:, :-back], padded[:-1, back:], padded[:-1, :-back]])
    paeth = np.choose(np.abs(near[0] + near[1] - near[2] - near).argmin(axis=0), near)
    methods = (4 + np.arange(len(raw)))[:, None] % 5
    guess = np.choose(methods, [0 * raw, near[0], near[1], (near[0] + near[1]) // 2, paeth])
    return (np.hstack([methods, raw - guess]) % 256).astype(np.uint8).tobytes()


def _fixed(values):
    return np.round(np.ravel(values) * 65536).astype(">i4").tobytes()


def icc_profile(decode, from_rec709=None, **tags):
    """A display profile with the curve ``decode``: grey, or RGB given the matrix into its space."""
    curve = b"curv" + struct.pack(">4xI", 4096) + _words(decode(np.linspace(0, 1, 4096)))
    if from_rec709 is None:
        return _profile(b"GRAY", kTRC=curve)
    for name, corner in zip("rgb", (TO_D50 @ np.linalg.inv(from_rec709)).T, strict=True):
        tags |= {f"{name}XYZ": b"XYZ " + bytes(4) + _fixed(corner), f"{name}TRC": curve}
    return _profile(b"RGB ", **tags)


def table_profile(decode, side=17):
    """An RGB profile that is a 3-D table of ``decode``, from signals to linear Rec. 709."""
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 3, indexing="ij"), axis=-1)
    ramps = _words(np.tile([0, 1], 3))
    head = (
        b"mft2" + struct.pack(">4xBBBx", 3, 3, side) + _fixed(np.eye(3)) + struct.pack(">HH", 2, 2)
    )
    return _profile(b"RGB ", A2B0=head + ramps + _words(decode(grid) @ TO_D50.T / 2) + ramps)


def _words(values):
    return np.round(values * 65535).astype(">u2").tobytes()


def _profile(space, **tags):
    white = _fixed([0.9642, 1, 0.8249])
    tags["wtpt"] = b"XYZ " + bytes(4) + white
    table, body, start = b"", b"", 132 + 12 * len(tags)
    for name, data in tags.items():
        table += name.encode() + struct.pack(">II", start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    head = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + space + b"XYZ "
    head = ((head + bytes(12) + b"acsp").ljust(68, b"\0") + white).ljust(128, b"\0")
    return head + struct.pack(">I", len(tags)) + table + body
