"""The images that stimuli are made from: each read once, with its colour and transparency."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from natscene.core.errors import InputError
from natscene.core.text import counted
from natscene.image import Image
from natscene.io.options import ReadOptions
from natscene.io.reading import read_colour
from natscene.stimuli.folder import Folder, threads_for
from natscene.study.prepare import Size, centre_crop, check_size
from natscene.study.sources import Source, Sources, archives, list_sources
from natscene.study.sources.arrays import Array
from natscene.synth.layers import Layers, split

_STEM_BYTES = 180
_OPAQUE = 0.95
_RECORDED = ("encoding", "channel", "dataset", "nodata")


class Inputs(Sequence[Layers]):
    """The images of ``sources`` that could be read; the others become the folder's failures."""

    def __init__(
        self, sources: Sources, folder: Folder, reading: ReadOptions | None, crop: Size | None
    ) -> None:
        self._crop = check_size("crop", crop)
        self._folder, self._reading = folder, reading or ReadOptions()
        listing = list_sources(sources, reading=reading, exclude=folder.directory)
        self._sources = list(listing)
        self._shelf = folder.shelf("inputs")
        self._kept: list[int] = []
        self.paths = listing.paths
        self.all_stems = _distinct_stems([source.name for source in self._sources])
        folder.notes += listing.notes
        options = {name: getattr(self._reading, name) for name in _RECORDED}
        folder.job.settings.update(crop=self._crop, reading=options)

    def load(self) -> None:
        """Read every image, and cut out its centre if asked."""
        assumed = soft = largest = 0
        # Until they are read, the bytes of the files stand for their pixels.
        with threads_for(max((source.content.size for source in self._sources), default=0)):
            outcomes = self._folder.each(self._load, range(len(self._sources)), "Reading")
        for index, outcome in enumerate(outcomes):
            if isinstance(outcome, InputError):
                self._folder.fail(self._sources[index].name, outcome)
            else:
                self._kept.append(index)
                flags, size, is_soft = outcome
                soft += is_soft
                assumed, largest = assumed + ("assumed_encoding" in flags), max(largest, size)
        self._folder.require(self._kept)
        self._folder.expect(largest)
        if assumed:
            self._folder.notes.append(
                f"{counted(assumed, 'input')} declared no encoding: 8-bit files were taken as sRGB "
                "and the rest as linear. --input-encoding changes that."
            )
        if soft:
            self._folder.notes.append(
                f"{counted(soft, 'input')} had many partly transparent pixels, which count in "
                "full. The statistics do not hold once such an image lies on a background."
            )

    def name(self, index: int) -> str:
        return self._sources[self._kept[index]].name

    def stem(self, index: int) -> str:
        return self.all_stems[self._kept[index]]

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, index: Any) -> Any:
        return self._shelf[self._kept[index]]

    def _load(self, index: int) -> tuple[frozenset[str], int, bool] | InputError:
        """An image's flags, its number of pixels, and whether many are partly transparent."""
        try:
            pixels, image = _read(self._sources[index], self._reading)
            if self._crop is not None:
                pixels = _cropped(pixels, self._crop).copy()  # A view would keep the whole alive.
            layers = split(pixels)
        except InputError as error:
            return InputError(str(error))  # Its traceback would keep the pixels alive.
        self._shelf[index] = layers
        return image.flags, pixels.shape[0] * pixels.shape[1], _is_soft(layers.opacity)


def _is_soft(opacity: np.ndarray | None) -> bool:
    return opacity is not None and bool(opacity.sum() < _OPAQUE * np.count_nonzero(opacity))


def _read(source: Source, reading: ReadOptions) -> tuple[np.ndarray, Image]:
    """Linear values with 1 for the file's white, as `split` takes them, and their luminance."""
    content = source.content
    if isinstance(content, Array):
        image = content.load(reading)
        plane = np.asarray(image)
        return (np.dstack([plane, ~np.isnan(plane)]) if image.has_gaps else plane), image
    if content.error:
        raise InputError(content.error)
    path, member = content.path, content.member
    with nullcontext(path) if member is None else archives.unpacked(path, member) as file:
        try:
            picture = read_colour(file, reading)
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{file}: ")) from None
    pixels = picture.linear
    if picture.white != 1:
        pixels /= picture.white
    if picture.alpha is not None:
        pixels = np.dstack([pixels, picture.alpha])
    return (pixels[..., 0] if pixels.shape[2] == 1 else pixels), picture.image


def _cropped(pixels: np.ndarray, crop: Size) -> np.ndarray:
    if pixels.ndim == 2:
        return centre_crop(Image(pixels), crop).pixels
    return np.dstack([_cropped(band, crop) for band in np.moveaxis(pixels, 2, 0)])


def _distinct_stems(names: list[str]) -> list[str]:
    """File names that differ even where case does not count: ``a/x.png`` gives ``a_x``.

    Two that differ only in their suffix keep it, and any that still collide are numbered.
    """
    short = [_safe(name.removesuffix(PurePosixPath(name).suffix)) for name in names]
    uses = Counter(stem.casefold() for stem in short)
    stems, taken = [], set()
    for name, stem in zip(names, short, strict=True):
        stem = candidate = _safe(name.replace(".", "_")) if uses[stem.casefold()] > 1 else stem
        while candidate.casefold() in taken:
            uses[f"/{stem.casefold()}"] += 1
            candidate = f"{stem}_{uses[f'/{stem.casefold()}'] + 1}"
        taken.add(candidate.casefold())
        stems.append(candidate)
    return stems


def _safe(text: str) -> str:
    tail = re.sub(r'[/\\:*?"<>|]', "_", text).encode()[-_STEM_BYTES:].decode(errors="ignore")
    return tail.lstrip(". ") or "image"
