"""Encodings and luminance: what stored values mean as light."""

import math
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from natscene.core.errors import InputError

LUMINANCE = (0.2126, 0.7152, 0.0722)
"""Weights of linear Rec. 709 red, green and blue."""
COLOUR_NAMES = ("red", "green", "blue")

Channel = str | int | None
Primaries = tuple[float, ...]
"""CIE x and y of white, red, green and blue."""

_D65 = (0.3127, 0.3290)
REC709 = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_SMPTE_C = (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


@dataclass(frozen=True)
class Encoding:
    """How a signal in [0, 1] stands for light: a named curve or a power, and primaries."""

    name: str
    curve: str | float
    primaries: Primaries = REC709

    @property
    def is_separable(self) -> bool:
        """Whether a colour's light is the sum of the light of its three signals."""
        return True

    def decode(self, signal: np.ndarray) -> np.ndarray:
        """Linear Rec. 709 from floats whose last axis is grey, or red, green and blue.

        Curves are mirrored below zero and colours outside the gamut go negative: nothing clips.
        """
        is_signed = not signal.min(initial=0) >= 0
        size = np.abs(signal) if is_signed else signal
        light = _CURVES[self.curve](size) if isinstance(self.curve, str) else size**self.curve
        if is_signed:
            np.copysign(light, signal, out=light)
        if signal.shape[-1] == 1 or math.dist(self.primaries, REC709) < 1e-3:
            return light
        mixing = xyz_to_rec709(self.primaries[:2]) @ _to_xyz(self.primaries)
        return np.einsum("...j,ij", light, mixing.astype(light.dtype))

    def linearised(self) -> Encoding:
        """The same primaries with no curve."""
        corners = self.decode(np.eye(3)) @ _to_xyz(REC709).T
        chromaticities = corners[:, :2] / corners.sum(axis=1, keepdims=True)
        return power_law(1.0, (*_D65, *chromaticities.ravel().tolist()))

    def encode(self, light: np.ndarray) -> np.ndarray:
        """The signal for linear values in [0, 1], for sRGB or a power."""
        if not isinstance(self.curve, str):
            return light ** (1 / self.curve)
        signal = np.asarray(light ** (1 / 2.4))
        signal *= 1.055
        signal -= 0.055
        return np.multiply(light, 12.92, out=signal, where=light <= 0.0031308)


def power_law(gamma: float, primaries: Primaries = REC709) -> Encoding:
    """``light = signal ** gamma``."""
    return Encoding("linear" if gamma == 1 else f"gamma {gamma:.4g}", gamma, primaries)


SRGB = Encoding("srgb", "srgb")
DISPLAY_P3 = Encoding("display p3", "srgb", (*_D65, *_P3))
ADOBE_RGB = Encoding("adobe rgb", 563 / 256, (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06))


def parse_encoding(encoding: str | float) -> Encoding | None:
    """The option ``encoding=``: ``"srgb"``, a gamma, or ``"linear"``, which gives None."""
    text = str(encoding).strip().lower()
    if text in ("srgb", "linear"):
        return SRGB if text == "srgb" else None
    with suppress(ValueError):
        gamma = float(text.removeprefix("gamma"))
        if 0.1 <= gamma <= 10:
            return power_law(gamma)
    raise InputError(
        f'encoding must be "srgb", "linear" or a gamma from 0.1 to 10, not {encoding!r}'
    )


def parse_channel(channel: Channel) -> Channel:
    """The option ``channel=``: a colour's name, a band's index, or None for luminance."""
    if channel is None or (text := str(channel).lower()) == "luminance":
        return None
    if text in COLOUR_NAMES:
        return text
    if isinstance(channel, str | Integral) and text.isdecimal():
        return int(text)
    raise InputError(
        f'channel must be "red", "green", "blue" or the index of a band, not {channel!r}'
    )


def from_cicp(primaries: int, transfer: int) -> Encoding | None:
    """The encoding named by the code points of ITU-T H.273, or None if they name none."""
    if transfer in _UNSPECIFIED:
        return None
    if transfer not in _TRANSFERS or primaries not in _PRIMARIES:
        raise InputError(
            f"its colour encoding (primaries {primaries}, transfer {transfer} of ITU-T H.273) "
            "is not supported; pass encoding= to override it"
        )
    curve, corners = _TRANSFERS[transfer], _PRIMARIES[primaries]
    if (curve, corners) == (DISPLAY_P3.curve, DISPLAY_P3.primaries):
        return DISPLAY_P3
    return Encoding(curve, curve, corners) if isinstance(curve, str) else power_law(curve, corners)


def xyz_to_rec709(white: tuple[float, ...]) -> np.ndarray:
    """The matrix from CIE XYZ to linear Rec. 709, with ``white`` adapted to D65 (Bradford)."""
    gains = (_BRADFORD @ _xyz(*_D65)) / (_BRADFORD @ _xyz(*white))
    return np.linalg.solve(_BRADFORD @ _to_xyz(REC709), gains[:, None] * _BRADFORD)


def _to_xyz(primaries: Primaries) -> np.ndarray:
    x, y = np.reshape(primaries[2:], (3, 2)).T
    corners = np.array([x, y, 1 - x - y])
    return corners * np.linalg.solve(corners, _xyz(*primaries[:2]))


def _xyz(x: float, y: float) -> np.ndarray:
    return np.array([x / y, 1, (1 - x - y) / y])


def _srgb(signal: np.ndarray) -> np.ndarray:
    """IEC 61966-2-1."""
    light = signal + 0.055
    light /= 1.055
    light **= 2.4
    return np.divide(signal, 12.92, out=light, where=signal <= 0.04045)


def _bt709(signal: np.ndarray) -> np.ndarray:
    """The inverse of the camera curve of ITU-R BT.709, BT.601 and BT.2020: the scene's light."""
    gain, knee = 1.099296826809442, 4.5 * 0.018053968510807
    return np.where(signal < knee, signal / 4.5, ((signal + gain - 1) / gain) ** (1 / 0.45))


def _pq(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100, Table 4: light as a share of 10,000 cd/m²."""
    root = np.minimum(signal, 1) ** (32 / 2523)
    return (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _hlg(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100, Table 5: the scene's light, before any display's own gamma."""
    a = 0.17883277
    bright = (np.exp((signal - 0.5) / a + math.log(4 * a)) + 1 - 4 * a) / 12
    return np.where(signal <= 0.5, signal**2 / 3, bright)


_CURVES = {"srgb": _srgb, "bt709": _bt709, "pq": _pq, "hlg": _hlg}
_UNSPECIFIED = (0, 2)
_TRANSFERS: dict[int, str | float] = {
    **dict.fromkeys((1, 6, 14, 15), "bt709"),
    4: 2.2,
    5: 2.8,
    8: 1.0,
    13: "srgb",
    16: "pq",
    18: "hlg",
}
_PRIMARIES: dict[int, Primaries] = {
    **dict.fromkeys((1, *_UNSPECIFIED), REC709),
    4: (0.310, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: _SMPTE_C,
    7: _SMPTE_C,
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
}
