"""A grey or colour image with its transparency, for the generators that start from one."""

from dataclasses import dataclass

import numpy as np

from natscene.colour import LUMINANCE
from natscene.core.errors import InputError
from natscene.image import Image, ImageLike, as_image
from natscene.synth.chromaticity import desaturate_into_gamut
from natscene.synth.levels import Levels, Reach


@dataclass(frozen=True)
class Layers:
    """An image taken apart. ``colours`` and ``opacity`` may be views of the caller's array."""

    luminance: Image
    """NaN where the image is missing or fully transparent."""
    colours: np.ndarray | None = None
    """``(height, width, 3)`` linear RGB, or ``(height, width, 1)``; None for a 2-D image."""
    opacity: np.ndarray | None = None

    @property
    def rgb(self) -> np.ndarray | None:
        """None if the image is grey."""
        return self.colours if self.colours is not None and self.colours.shape[2] == 3 else None

    def channels(self) -> list[Image]:
        """Each channel, with the gaps of the luminance."""
        if self.rgb is None:
            return [self.luminance]
        missing = np.isnan(self.luminance.pixels)
        return [Image(self.rgb[..., index], mask=missing) for index in range(3)]

    def at_levels(self, levels: Levels) -> np.ndarray:
        """A copy whose luminance has these levels, and whose colours a display can show."""
        scaled = self.with_moments(levels.mean, levels.sd)
        if self.rgb is not None and levels.mean < 1:
            desaturate_into_gamut(scaled)
        return scaled

    def with_moments(self, mean: float, sd: float) -> np.ndarray:
        """A copy whose luminance has this mean and SD. Its mean colour keeps its chromaticity."""
        summary, channels = self.luminance.summary, self.channels()
        gain = sd / summary.sd
        scaled = np.empty((*self.luminance.shape, len(channels)))
        for index, channel in enumerate(channels):
            tint = channel.summary.mean / summary.mean if summary.mean > 0 else 1.0
            np.multiply(channel.pixels, gain, out=scaled[..., index], dtype=np.float64)
            scaled[..., index] += mean * tint - gain * channel.summary.mean
        return self.joined(scaled, background=mean)

    def reach(self) -> Reach:
        return Reach.of(self.luminance.summary)

    def joined(self, channels: np.ndarray, *, background: float) -> np.ndarray:
        """New ``(height, width, 1 or 3)`` channels in this image's layout, with its transparency.

        Transparent pixels are given the ``background``, for viewers that ignore transparency.
        """
        if self.colours is None:
            return channels[..., 0]
        if self.opacity is None:
            return channels
        missing = np.isnan(self.luminance.pixels)
        whole = np.dstack([channels, self.opacity])
        whole[missing] = (*[background] * channels.shape[2], 0)
        return whole


def split(image: ImageLike | Layers) -> Layers:
    """The layers of an `Image`, a 2-D array, or linear floats with 1 to 4 channels last."""
    if isinstance(image, Layers):
        return image
    if isinstance(image, Image) or np.ndim(image) != 3:
        return Layers(as_image(image))
    array = np.asanyarray(image)
    if array.dtype.kind != "f" or not 1 <= array.shape[2] <= 4:
        raise InputError(
            f"a 3-D image must hold linear floats with 1 to 4 channels last, not {array.dtype} "
            f"of shape {array.shape}; natscene.colour.SRGB.decode(a / 255) decodes 8-bit RGB"
        )
    array = np.ma.filled(array, np.nan)
    colours, opacity = _colours_and_opacity(array)
    if opacity is not None and np.any((opacity < 0) | (opacity > 1)):
        raise InputError("the last channel is opacity, which must lie in [0, 1]")
    return Layers(as_image(luminance_with_gaps(array)), colours, opacity)


def luminance_with_gaps(array: np.ndarray) -> np.ndarray:
    """The luminance of a plane or of 1 to 4 channels, NaN where it is fully transparent."""
    if array.ndim == 2:
        return array
    colours, opacity = _colours_and_opacity(array)
    weights = LUMINANCE if colours.shape[2] == 3 else (1.0,)
    luminance = np.einsum("yxc,c->yx", colours, np.array(weights))
    if opacity is not None:
        luminance[~(opacity > 0)] = np.nan
    return luminance


def _colours_and_opacity(array: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    return (array[..., :-1], array[..., -1]) if array.shape[2] in (2, 4) else (array, None)
