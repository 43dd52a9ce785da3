"""The options of reading, checked once, before any file is opened."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike

from natscene.colour import Channel, parse_channel, parse_encoding
from natscene.core.errors import InputError
from natscene.io.limits import MAX_PIXELS


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `natscene.read` that hold for every frame of every file."""

    encoding: str | float | None = None
    channel: Channel = None
    dataset: str | None = None
    nodata: float | None = None
    mask: ArrayLike | None = None
    spacing: float | tuple[float, float] | None = None
    unit: str | None = None
    pixels_per_degree: float | None = None
    max_pixels: float = MAX_PIXELS

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> ReadOptions:
        """From the arguments of a function that takes any of these options."""
        return cls(**{name: arguments[name] for name in cls.__annotations__ if name in arguments})

    @cached_property
    def for_arrays(self) -> dict[str, Any]:
        """Those that were given and that `Image.from_array` takes."""
        names = ("encoding", "channel", "spacing", "unit", "pixels_per_degree", "mask", "nodata")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def __post_init__(self) -> None:
        object.__setattr__(self, "channel", parse_channel(self.channel))
        if self.encoding is not None:
            parse_encoding(self.encoding)
        if self.nodata is not None and not isinstance(self.nodata, Real):
            raise InputError(f"nodata must be a number, not {self.nodata!r}")
        if not isinstance(self.max_pixels, Real) or not self.max_pixels >= 1:
            raise InputError(f"max_pixels must be a positive number, not {self.max_pixels!r}")
        if self.has_spacing:
            from natscene.image.grid import Grid, geometry  # Slow to import: it loads Numba.

            geometry(Grid(), self.spacing, self.unit, self.pixels_per_degree)

    @property
    def has_spacing(self) -> bool:
        return self.spacing is not None or self.pixels_per_degree is not None
