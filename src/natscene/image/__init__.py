"""``Image``, and the one place where input is checked."""

from natscene.image.flags import FLAG_MEANINGS
from natscene.image.grid import Spacing
from natscene.image.linear import MIN_SIDE, Image, ImageLike, as_image

__all__ = ["FLAG_MEANINGS", "MIN_SIDE", "Image", "ImageLike", "Spacing", "as_image"]
