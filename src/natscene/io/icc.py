"""ICC profiles, applied by Little CMS."""

import io
import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from natscene.colour import (
    ADOBE_RGB,
    DISPLAY_P3,
    LUMINANCE,
    SRGB,
    Encoding,
    from_cicp,
    power_law,
    xyz_to_rec709,
)
from natscene.core.errors import InputError

_D50 = (0.9642 / 2.7891, 1 / 2.7891)
_PROBE = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 3, indexing="ij"), axis=-1)
_RELATIVE_COLORIMETRIC = 1
_CICP_TAG = re.compile(rb"cicp\0{4}(..)", re.DOTALL)
_COMMON = (SRGB, DISPLAY_P3, power_law(1.0), power_law(563 / 256), ADOBE_RGB)


@dataclass(frozen=True)
class _Profile(Encoding):
    profile: bytes = field(default=b"", repr=False)
    additive: bool = True

    @property
    def is_separable(self) -> bool:
        return self.additive

    def decode(self, signal: np.ndarray) -> np.ndarray:
        light = _to_rec709(self.profile, signal).astype(signal.dtype)
        return np.average(light, -1, LUMINANCE, keepdims=True) if signal.shape[-1] == 1 else light


@lru_cache(maxsize=16)
def from_profile(profile: bytes) -> Encoding:
    """The encoding that a grey or RGB profile describes.

    A profile holds its curves and primaries to four or five digits. One that matches a standard
    that closely stands for the standard, so that all sRGB files give the same numbers.
    """
    # Profiles for PQ and HLG hold a tone-mapped stand-in, and a tag that no library exposes.
    if (tag := _CICP_TAG.search(profile)) and (declared := from_cicp(*tag[1])):
        return declared
    try:
        is_grey = _is_grey(profile)
        signal = _PROBE[0, 0, :, 2:] if is_grey else _PROBE
        light = _to_rec709(profile, signal)
    except (OSError, RuntimeError) as error:
        raise InputError(
            "its ICC profile is damaged, or neither grey nor RGB; pass encoding= to override it"
        ) from error
    general = _Profile("icc", "icc", profile=profile, additive=is_grey or _adds_up(light))
    for standard in _COMMON if is_grey else (*_COMMON, general.linearised()):
        if np.abs(standard.decode(signal) - light).max() < 1e-3:
            return standard
    return general


@lru_cache(maxsize=16)
def _is_grey(profile: bytes) -> bool:
    from PIL.ImageCms import ImageCmsProfile

    return ImageCmsProfile(io.BytesIO(profile)).profile.xcolor_space == "GRAY"


def _adds_up(light: np.ndarray) -> bool:
    summed = light[:, :1, :1] + light[:1, :, :1] + light[:1, :1, :] - 2 * light[0, 0, 0]
    return bool(np.abs(summed - light).max() < 1e-4)


def _to_rec709(profile: bytes, signal: np.ndarray) -> np.ndarray:
    """A grey file may carry an RGB profile, and a grey profile applies to each band alike."""
    import imagecodecs

    is_grey = _is_grey(profile)
    shape = signal.shape if is_grey else (*signal.shape[:-1], 3)
    pixels = np.ascontiguousarray(np.broadcast_to(signal, shape), np.float32)
    xyz = imagecodecs.cms_transform(
        pixels.reshape((1, -1) if is_grey else (1, -1, 3)),
        profile,
        imagecodecs.cms_profile("xyz"),
        colorspace="gray" if is_grey else "rgb",
        outcolorspace="xyz",
        outdtype=np.float32,
        intent=_RELATIVE_COLORIMETRIC,
    )
    if is_grey:
        return np.repeat(xyz[..., 1].reshape(shape), 3 // shape[-1], axis=-1)
    return np.einsum("...j,ij", xyz.reshape(shape), xyz_to_rec709(_D50))
