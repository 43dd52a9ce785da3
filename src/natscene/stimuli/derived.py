"""Sets of random stimuli made from images: scrambled, or new with the same statistics."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from natscene import synth
from natscene.core.errors import InputError
from natscene.core.summary import Summary
from natscene.io.options import ReadOptions
from natscene.spectral.estimate import spectrum
from natscene.stimuli.drawing import (
    ALPHA_TOLERANCE,
    Order,
    as_seed,
    check_count,
    fulfil,
    numbered,
    with_margin,
)
from natscene.stimuli.folder import Folder, Job, open_folder
from natscene.stimuli.inputs import Inputs
from natscene.stimuli.labels import Label
from natscene.stimuli.manifest import Manifest
from natscene.stimuli.saving import Saving, Stimulus
from natscene.stimuli.settings import complete_settings
from natscene.study.outputs import AnyPath
from natscene.study.prepare import Size
from natscene.study.sources import Sources
from natscene.synth.layers import split
from natscene.synth.levels import Levels, Reach, check_levels, choose_levels, preferred_levels
from natscene.synth.steering.targets import LIKE_TOLERANCES, Statistics

_MARGINS = {"scramble": 1.2, "like": 1.5}


def derive(
    generator: str,
    sources: Sources,
    out: AnyPath,
    *,
    settings: Mapping[str, Any] | None = None,
    count: int = 1,
    mean: float | None = None,
    rms_contrast: float | None = None,
    crop: Size | None = None,
    reading: ReadOptions | None = None,
    saving: Saving | None = None,
    rng: np.random.Generator | int | None = None,
    progress: bool = False,
) -> Manifest:
    """Write ``count`` stimuli for each image of ``sources`` to ``out``, with a manifest.

    All get one mean. Scrambled images also get one contrast, the inputs' average if that fits;
    a likeness has that of its image. An input that cannot be read or matched is listed in the
    manifest's ``failures``. See `generate` for the rest.

    Parameters
    ----------
    generator
        ``"scramble"`` or ``"like"``, of `natscene.synth`.
    crop
        Use the central square of this side, or the central ``(height, width)``, of each input.
    reading
        How the inputs are read.
    """
    if generator not in _MARGINS:
        raise InputError(f'generator must be "scramble" or "like", not {generator!r}')
    check_levels(mean, rms_contrast)
    check_count(count)
    seed, options = as_seed(rng), complete_settings(getattr(synth, generator), settings or {})
    recorded = options | {"mean": mean, "rms_contrast": rms_contrast}
    with open_folder(out, Job(generator, seed, recorded), saving, progress) as folder:
        inputs = Inputs(sources, folder, reading, crop)
        stems = (
            numbered(f"{stem}_{generator}", k) for stem in inputs.all_stems for k in range(count)
        )
        folder.claim(stems, inputs=inputs.paths)
        inputs.load()
        return _Batch(generator, folder, inputs, options, mean, rms_contrast).write(seed, count)


@dataclass(frozen=True)
class _Pilot:
    """What the first draw for one input shows."""

    index: int
    key: list[int]
    original: Summary
    reach: Reach
    contrast: float
    label: Label
    source_alpha: float


class _Batch:
    def __init__(
        self,
        generator: str,
        folder: Folder,
        inputs: Inputs,
        options: dict[str, Any],
        mean: float | None,
        rms_contrast: float | None,
    ) -> None:
        self.generator, self.folder, self.inputs = generator, folder, inputs
        self.options, self.mean, self.rms_contrast = options, mean, rms_contrast
        self.first_draws = folder.shelf("pilots")
        self.causes: dict[tuple[int, int], str] = {}
        """Of failures, by input and number."""

    def write(self, seed: int, count: int) -> Manifest:
        drawn = self.folder.each(partial(self._pilot, seed), range(len(self.inputs)), "Drawing")
        pilots = [pilot for pilot in drawn if pilot]
        self._report_failures()
        self.folder.require(pilots)
        mean, contrast = self._shared_levels(pilots)

        def make(order: tuple[_Pilot, int]) -> Stimulus | None:
            return self._stimulus(*order, Levels(mean, contrast or order[0].contrast))

        self.folder.stage(make, [(pilot, number) for pilot in pilots for number in range(count)])
        self._report_failures()
        return self.folder.publish(mean=mean, rms_contrast=contrast)

    def _report_failures(self) -> None:
        """In the order of the inputs, whichever thread met them."""
        for (index, _), cause in sorted(self.causes.items()):
            self.folder.fail(self.inputs.name(index), cause)
        self.causes.clear()

    def _draw(self, index: int, seed: list[int]) -> np.ndarray:
        layers, rng = self.inputs[index], np.random.default_rng(seed)
        if self.generator == "scramble":
            return synth.scramble(layers, **self.options, rng=rng)
        return synth.like(layers.luminance, **self.options, rms_contrast=self.rms_contrast, rng=rng)

    def _pilot(self, seed: int, index: int) -> _Pilot | None:
        image = self.inputs[index].luminance
        # The pixels name the series, so it does not change when other inputs come and go.
        key = [seed, zlib.crc32(image.rows().data)]
        try:
            self.first_draws[index] = drawn = split(self._draw(index, [*key, 0, 0]))
            reach, summary = drawn.reach(), drawn.luminance.summary
        except InputError as error:
            self.causes[index, 0] = str(error)
            return None
        if self.generator == "scramble":
            alpha, label = spectrum(image).alpha, Label({"alpha": ALPHA_TOLERANCE})
        else:
            wanted = Statistics.of(image)
            alpha = wanted.alpha
            names = LIKE_TOLERANCES if self.options["strict"] else ()
            label = Label(LIKE_TOLERANCES, {name: getattr(wanted, name) for name in names})
        return _Pilot(index, key, image.summary, reach, summary.sd / summary.mean, label, alpha)

    def _shared_levels(self, pilots: list[_Pilot]) -> tuple[float, float | None]:
        margin = _MARGINS[self.generator]
        if self.generator == "like":
            reaches = (replace(p.reach, above=margin * p.reach.above) for p in pilots)
            means = (
                choose_levels(reach, mean=self.mean, rms_contrast=pilot.contrast).mean
                for reach, pilot in zip(reaches, pilots, strict=True)
            )
            return min(means), self.rms_contrast
        levels = choose_levels(
            with_margin([pilot.reach for pilot in pilots], margin),
            mean=self.mean,
            rms_contrast=self.rms_contrast,
            preferred=preferred_levels([pilot.original for pilot in pilots]),
        )
        return levels.mean, levels.rms_contrast

    def _stimulus(self, pilot: _Pilot, number: int, levels: Levels) -> Stimulus | None:
        order = Order(
            stem=numbered(f"{self.inputs.stem(pilot.index)}_{self.generator}", number),
            key=[*pilot.key, number],
            draw=partial(self._draw, pilot.index),
            label=pilot.label,
            first=None if number else partial(self.first_draws.__getitem__, pilot.index),
        )
        fixed = levels.rms_contrast if self.generator == "like" else self.rms_contrast
        try:
            stimulus = fulfil(order, levels, mean=self.mean, rms_contrast=fixed)
        except InputError as error:
            self.causes[pilot.index, number] = str(error)
            return None
        stimulus.about.update(source=self.inputs.name(pilot.index), source_alpha=pilot.source_alpha)
        return stimulus
