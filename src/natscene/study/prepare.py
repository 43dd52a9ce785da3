"""Centre crop, resizing and block means: what may be done to an image before it is measured."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.errors import InputError

if TYPE_CHECKING:
    from natscene.image import Image

Size = int | tuple[int, int]

_BLURRING_FACTOR = 3
_MOST_SQUASH = 1.05


def check_size(name: str, size: Size | None) -> Size | None:
    """The option ``name`` as one side or as ``(height, width)``, in plain integers."""
    if size is None:
        return None
    sides = tuple(size) if isinstance(size, tuple | list) else (size,)
    if len(sides) not in (1, 2) or not all(isinstance(n, Integral) and n > 1 for n in sides):
        raise InputError(f"{name} must be a number of pixels or (height, width), not {size!r}")
    return int(sides[0]) if len(sides) == 1 else (int(sides[0]), int(sides[1]))


def prepared(
    image: "Image", *, crop: Size | None = None, resize: Size | None = None
) -> tuple["Image", frozenset[str]]:
    """``image`` cropped and then resized, each only if asked, and the flags of the resizing."""
    if crop is not None:
        image = centre_crop(image, crop)
    if resize is None:
        return image, frozenset()
    small = resized(image, resize)
    low, high = factors = sorted(
        old / new for old, new in zip(image.shape, small.shape, strict=True)
    )
    flags = {
        # A cut pixel is taken for uniform, though it was a mean over its area already.
        "resize_blur": any(factor % 1 and factor < _BLURRING_FACTOR for factor in factors),
        "squashed": image.unit == "pixel" and high > _MOST_SQUASH * low,
    }
    return small, frozenset(flag for flag, is_raised in flags.items() if is_raised)


def centre_crop(image: "Image", size: Size) -> "Image":
    """The central square of side ``size``, or the central ``(height, width)``."""
    height, width = size if isinstance(size, tuple) else (size, size)
    if (height, width) == image.shape:
        return image
    _require_room(image, (height, width), "crop")
    top, left = (image.shape[0] - height) // 2, (image.shape[1] - width) // 2
    return image.crop(slice(top, top + height), slice(left, left + width))


def resized(image: "Image", size: Size) -> "Image":
    """``image`` shrunk until its shorter side is ``size``, or to ``(height, width)``.

    A new pixel is the mean of the area that it covers, so luminance stays positive and keeps its
    mean. It is missing if more than half of that area is. Enlarging is refused: it would make up
    the fine scales. A physical spacing grows to match; a spacing in pixels counts the new ones.
    """
    height, width = size if isinstance(size, tuple) else _with_shorter_side(image.shape, size)
    if (height, width) == image.shape:
        return image
    _require_room(image, (height, width), "resize")
    dy, dx = image.spacing
    if image.unit != "pixel":
        dy, dx = dy * image.shape[0] / height, dx * image.shape[1] / width
    averaged = image.pixels.size / (height * width)
    return image.derive(_valid_means(image, (height, width)), spacing=(dy, dx), averaged=averaged)


def block_mean(image: "Image", factor: int) -> "Image":
    """Means of ``factor x factor`` blocks, over the largest central part that they tile."""
    height, width = image.shape[0] // factor, image.shape[1] // factor
    return resized(centre_crop(image, (height * factor, width * factor)), (height, width))


def _require_room(image: "Image", shape: tuple[int, int], verb: str) -> None:
    if image.shape[0] < shape[0] or image.shape[1] < shape[1] or 0 in shape:
        raise InputError(
            f"the image is too small to {verb} to {shape[0]} x {shape[1]}: "
            f"it has {image.shape[0]} x {image.shape[1]} pixels"
        )


def _with_shorter_side(shape: tuple[int, int], side: int) -> tuple[int, int]:
    return round(shape[0] * side / min(shape)), round(shape[1] * side / min(shape))


def _valid_means(image: "Image", shape: tuple[int, int]) -> np.ndarray:
    from natscene.study.shrinking import area_means  # Numba stays out of a batch's parent.

    pixels = image.rows()
    if not image.has_gaps:
        return area_means(pixels, shape)
    valid = ~np.isnan(pixels)
    share = area_means(valid, shape)
    return area_means(np.where(valid, pixels, 0), shape) / np.where(share < 0.5, np.nan, share)
