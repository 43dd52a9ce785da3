"""The user's images, measured once with the settings of the 1998 and 2000 papers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from natscene.core.errors import InputError
from natscene.image import Image, ImageLike, as_image
from natscene.io.options import ReadOptions
from natscene.multiscale.estimate import multiscaling
from natscene.multiscale.pooling import pool
from natscene.multiscale.result import Multiscaling
from natscene.study.running.mapping import iter_images, map_images
from natscene.study.sources import Listing

DIRECTIONS = ("horizontal", "vertical")
SMALLEST_SIDE = 256
"""That of the 1998 paper's images, whose largest scale is a quarter of it."""


@dataclass(frozen=True)
class Scene:
    """One image: its shorter side, and its moments as each paper takes them."""

    name: str
    group: str
    side: int
    as_1998: Multiscaling
    as_2000: Multiscaling


@dataclass(frozen=True)
class Corpus:
    """The images that could be used, and the name and cause of each that could not."""

    scenes: list[Scene]
    failures: list[tuple[str, str]]
    listing: Listing
    options: dict[str, Any]
    """For the functions that take ``listing`` as their sources."""

    @classmethod
    def of(
        cls, listing: Listing, *, encoding: str | float | None, workers: int | None, progress: bool
    ) -> Corpus:
        listing = replace(listing, arrays=list(listing.arrays))  # Each paper reads them again.
        running: dict[str, Any] = {"workers": workers, "progress": progress}
        scenes, failures = [], []
        for one in map_images(_measure, listing, reading=ReadOptions(encoding=encoding), **running):
            if one.value is None:
                failures.append((one.label, str(one.error)))
            else:
                scenes.append(Scene(one.name, one.group, *one.value))
        if not scenes:
            raise InputError("no image could be used; {}: {}".format(*failures[0]))
        used = {scene.name for scene in scenes}
        files, arrays = (
            [s for s in each if s.name in used] for each in (listing.files, listing.arrays)
        )
        listing = replace(listing, files=files, arrays=arrays, total=len(files) + len(arrays))
        return cls(scenes, failures, listing, running | {"encoding": encoding})

    def first_image(self) -> Image:
        loaded = iter_images(self.listing, reading=ReadOptions(encoding=self.options["encoding"]))
        failed = {label for label, _ in self.failures}
        return next(o.value for o in loaded if o.value is not None and o.label not in failed)


def _measure(image: Image) -> tuple[int, Multiscaling, Multiscaling]:
    side = min(as_image(image).shape)
    if side < SMALLEST_SIDE:
        raise InputError(f"its shorter side is {side} pixels, and the papers need {SMALLEST_SIDE}")
    return side, multiscaling_1998(image), multiscaling(image)


def multiscaling_1998(image: ImageLike) -> Multiscaling:
    return multiscaling(image, scales=range(8, 65), orders=range(1, 11))


def by_direction(results: Iterable[Multiscaling]) -> list[Multiscaling]:
    """Each image as two elements, one per direction, as the 2000 paper counts them."""
    return [
        pool([result], direction=direction, resamples=0)
        for result in results
        for direction in DIRECTIONS
    ]
