"""Sets of stimuli made from nothing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from natscene import synth
from natscene.core.errors import InputError
from natscene.image import MIN_SIDE
from natscene.stimuli.drawing import (
    ALPHA_TOLERANCE,
    LEVEL_TOLERANCES,
    Order,
    as_seed,
    check_count,
    fulfil,
    numbered,
    with_margin,
)
from natscene.stimuli.folder import Folder, Job, open_folder
from natscene.stimuli.labels import Label
from natscene.stimuli.manifest import Manifest
from natscene.stimuli.saving import Saving, Stimulus
from natscene.stimuli.settings import complete_settings
from natscene.study.outputs import AnyPath
from natscene.synth.gaussian import band_limits
from natscene.synth.layers import split
from natscene.synth.levels import HEADROOM, PREFERRED, Levels, Reach, check_levels, choose_levels
from natscene.synth.multipliers import check_cascade
from natscene.synth.shapes import as_shape
from natscene.synth.steering.targets import INTERMITTENT_TOLERANCES

_PILOTS = 4
_MARGINS = {"intermittent": 1.25, "wavelet_cascade": 1.5}
_NOISE_ALPHA_TOLERANCE = 0.01
_CASCADE_TOLERANCES = {"alpha": ALPHA_TOLERANCE, "beta": 0.03, "tau2": 0.03}


def generate(
    generator: str,
    out: AnyPath,
    *,
    settings: Mapping[str, Any],
    count: int = 1,
    mean: float | None = None,
    rms_contrast: float | None = None,
    saving: Saving | None = None,
    rng: np.random.Generator | int | None = None,
    progress: bool = False,
) -> Manifest:
    """Write ``count`` images of a generator to the folder ``out``, with a manifest.

    Image ``k`` is the same file for any ``count``. If a file would not measure what was asked
    for, nothing is written.

    Parameters
    ----------
    generator
        ``"noise"``, ``"intermittent"``, ``"wavelet_cascade"``, ``"multiplicative_cascade"`` or
        ``"wavelet_catalogue"``, of `natscene.synth`.
    settings
        The generator's own arguments, such as ``{"shape": 512, "alpha": 2}``. Noise without band
        limits has an ``alpha_tolerance`` of 0.01 unless told.
    mean, rms_contrast
        For every image. Unless given, they are chosen so that nothing clips.
    saving
        By default 16-bit PNG for an sRGB display.
    rng
        The seed. If there is none, one is drawn; the manifest records it.

    Raises
    ------
    InputError
        If an option is impossible, a file would be mislabelled, or one would be overwritten.
    """
    name = str(generator).replace("-", "_")
    if name not in _WRITERS:
        raise InputError(f"generator must be one of {', '.join(_WRITERS)}, not {generator!r}")
    check_levels(mean, rms_contrast)
    check_count(count)
    function, seed = getattr(synth, name), as_seed(rng)
    if name == "noise" and settings.get("band") is None and settings.get("cycles") is None:
        settings = {"alpha_tolerance": _NOISE_ALPHA_TOLERANCE, **settings}
    options = complete_settings(function, settings)
    options["shape"] = as_shape(options["shape"], min_side=MIN_SIDE)
    recorded = options | {"mean": mean, "rms_contrast": rms_contrast}
    with open_folder(out, Job(name, seed, recorded), saving, progress) as folder:
        folder.expect(math.prod(options["shape"]))
        make = partial(function, **options)
        return _WRITERS[name](_Batch(folder, make, options, seed, count, mean, rms_contrast))


@dataclass(frozen=True)
class _Batch:
    folder: Folder
    make: Callable[..., np.ndarray]
    options: dict[str, Any]
    seed: int
    count: int
    mean: float | None
    rms_contrast: float | None

    def draw(self, seed: list[int]) -> np.ndarray:
        return self.make(rng=np.random.default_rng(seed))

    def claim(self) -> list[str]:
        stems = [numbered(self.folder.job.generator, number) for number in range(self.count)]
        self.folder.claim(stems)
        return stems

    def write(self, label: Label, reach: Reach | None = None) -> Manifest:
        """Write the set at the levels that suit ``reach``, or else its first few draws."""
        stems, pilots = self.claim(), self.folder.shelf("pilots")

        def pilot(index: int) -> Reach:
            pilots[index] = layers = split(self.draw([self.seed, index, 0]))
            return layers.reach()

        def make(index: int) -> Stimulus:
            first = partial(pilots.__getitem__, index) if index in pilots else None
            order = Order(stems[index], [self.seed, index], self.draw, label, first)
            return fulfil(order, levels, mean=self.mean, rms_contrast=self.rms_contrast)

        if self.mean is not None and self.rms_contrast is not None:
            levels = Levels(self.mean, self.rms_contrast)
        else:
            if reach is None:
                reaches = self.folder.each(pilot, range(_PILOTS), "Drawing")
                reach = with_margin(reaches, _MARGINS[self.folder.job.generator])
            levels = choose_levels(reach, mean=self.mean, rms_contrast=self.rms_contrast)
        self.folder.stage(make, range(self.count))
        return self.folder.publish(mean=levels.mean, rms_contrast=levels.rms_contrast)


def _noise(batch: _Batch) -> Manifest:
    options = batch.options
    band = band_limits(options["shape"], options["band"], options["cycles"])
    if band is not None:
        band = max(band[0], 1 / min(options["shape"])), band[1]
    is_matched = (options["alpha_tolerance"] or math.inf) < ALPHA_TOLERANCE
    wanted = {"alpha": options["alpha"]} if is_matched else {}
    # Noise is symmetric, so a mean of 0.5 leaves as much room above as there can be below.
    deviations = 0.99 / max(batch.rms_contrast or 0, PREFERRED.rms_contrast)
    return batch.write(
        Label({"alpha": ALPHA_TOLERANCE}, wanted, band), Reach(deviations, deviations)
    )


def _intermittent(batch: _Batch) -> Manifest:
    wanted = {name: batch.options[name] for name in INTERMITTENT_TOLERANCES}
    return batch.write(Label(INTERMITTENT_TOLERANCES, wanted))


def _wavelet_cascade(batch: _Batch) -> Manifest:
    return batch.write(Label(_CASCADE_TOLERANCES))


def _multiplicative_cascade(batch: _Batch) -> Manifest:
    """Floats hold the bare product. For PNG it is divided by the largest that it can be."""
    if batch.mean is not None or batch.rms_contrast is not None:
        raise InputError("a multiplicative cascade has its own mean and contrast")
    stems, gain = batch.claim(), 1.0
    label = Label(LEVEL_TOLERANCES | _CASCADE_TOLERANCES, variable="values")
    if batch.folder.saving.format == "png":
        check_cascade(batch.options["beta"], batch.options["d_inf"])
        delta = (2 - batch.options["d_inf"]) * (1 - batch.options["beta"])
        gain = HEADROOM * 2 ** (-delta * (max(batch.options["shape"]) - 1).bit_length())
        batch.folder.notes.append(f"To fit in [0, 1], every cascade was multiplied by {gain!r}.")

    def make(index: int) -> Stimulus:
        seed = [batch.seed, index, 0]
        return Stimulus(stems[index], gain * batch.draw(seed), label, {"rng": seed, "gain": gain})

    batch.folder.stage(make, range(batch.count))
    return batch.folder.publish(mean=None, rms_contrast=None)


def _wavelet_catalogue(batch: _Batch) -> Manifest:
    if batch.count != 1:
        raise InputError("a catalogue is made once; give another seed for another")
    images = batch.make(mean=batch.mean, rms_contrast=batch.rms_contrast, rng=batch.seed)
    images = images.reshape(-1, *batch.options["shape"])
    pairs = [(beta, d_inf) for beta in batch.options["betas"] for d_inf in batch.options["d_infs"]]
    stems = [f"catalogue_beta{beta:g}_dinf{d_inf:g}" for beta, d_inf in pairs]
    if len(set(stems)) < len(stems):
        raise InputError("betas and d_infs must not repeat a value")
    batch.folder.claim(stems)

    def make(index: int) -> Stimulus:
        label = Label(LEVEL_TOLERANCES)  # Some are almost flat, and their α means nothing.
        parameters = {"rng": batch.seed, "beta": pairs[index][0], "d_inf": pairs[index][1]}
        return Stimulus(stems[index], images[index], label, parameters)

    batch.folder.stage(make, range(len(stems)))
    wanted = batch.folder.files[0]["wanted"]
    return batch.folder.publish(mean=wanted["mean"], rms_contrast=wanted["rms_contrast"])


_WRITERS = {
    "noise": _noise,
    "intermittent": _intermittent,
    "wavelet_cascade": _wavelet_cascade,
    "multiplicative_cascade": _multiplicative_cascade,
    "wavelet_catalogue": _wavelet_catalogue,
}
