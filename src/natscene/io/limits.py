"""The limit on an image's size, which is checked from the header before any pixel is decoded."""

from natscene.core.errors import InputError

MAX_PIXELS = 300_000_000
_BANDS_PER_PIXEL = 4


class TooManyPixels(InputError):
    """An image over ``max_pixels``; a limit of ``pixels`` would admit it."""

    pixels: int = 0


def check_size(limit: float, height: int, width: int, bands: int = 1) -> None:
    """Refuse an empty or oversized image. Every four bands count as one image."""
    if min(height, width, bands) < 1:
        raise InputError(f"it has no pixels: its size is {height} x {width}")
    pixels = int(height) * int(width) * -(-int(bands) // _BANDS_PER_PIXEL)
    if pixels > limit:
        layers = f" in {bands:,} layers" if bands > _BANDS_PER_PIXEL else ""
        error = TooManyPixels(
            f"it is too large: {height:,} x {width:,} pixels{layers} is over the limit of "
            f"{limit / 1e6:g} megapixels; max_pixels= raises the limit"
        )
        error.pixels = pixels
        raise error
