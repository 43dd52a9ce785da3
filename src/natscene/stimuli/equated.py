"""Sets of equated files."""

from collections.abc import Iterable

from natscene.io.options import ReadOptions
from natscene.stimuli.drawing import ALPHA_TOLERANCE, LEVEL_TOLERANCES
from natscene.stimuli.folder import Job, open_folder
from natscene.stimuli.inputs import Inputs
from natscene.stimuli.labels import Label
from natscene.stimuli.manifest import Manifest
from natscene.stimuli.saving import Saving, Stimulus
from natscene.study.outputs import AnyPath
from natscene.study.prepare import Size
from natscene.study.sources import Sources
from natscene.synth.equating.equation import DEFAULT_MATCH, Equation, Recipe

# Files within half a tolerance of the target agree with each other within a whole one.
_TOLERANCES = {
    name: 0.49 * value for name, value in (LEVEL_TOLERANCES | {"alpha": ALPHA_TOLERANCE}).items()
}


def equate(
    sources: Sources,
    out: AnyPath,
    *,
    match: str | Iterable[str] = DEFAULT_MATCH,
    mean: float | None = None,
    rms_contrast: float | None = None,
    crop: Size | None = None,
    reading: ReadOptions | None = None,
    saving: Saving | None = None,
    progress: bool = False,
) -> Manifest:
    """Write equated copies of ``sources`` to the folder ``out``, with a manifest.

    Read back, the files agree in mean within 0.5%, in contrast within 1% and, if spectra were
    equated, in α within 0.03; otherwise nothing is written. Memory does not grow with the number
    of images. See `natscene.synth.equate` and `derive` for the options.
    """
    recipe = Recipe.of(match, mean, rms_contrast)
    settings = {"match": recipe.match, "mean": mean, "rms_contrast": rms_contrast}
    with open_folder(out, Job("equate", None, settings), saving, progress) as folder:
        inputs = Inputs(sources, folder, reading, crop)
        folder.claim(inputs.all_stems, inputs=inputs.paths)
        inputs.load()
        equation = Equation(recipe, inputs, folder.spool("fields"), folder.steps)

        def make(index: int) -> Stimulus:
            levels = equation.levels[index]
            wanted = {"mean": levels.mean, "rms_contrast": levels.rms_contrast}
            wanted |= {} if equation.alpha is None else {"alpha": equation.alpha}
            label = Label({name: _TOLERANCES[name] for name in wanted}, wanted)
            about = {"source": inputs.name(index)}
            return Stimulus(inputs.stem(index), equation.finish(index), label, about)

        folder.stage(make, range(len(inputs)))
        shared = equation.levels[0]
        return folder.publish(
            mean=shared.mean if "mean" in recipe.match else None,
            rms_contrast=shared.rms_contrast if "contrast" in recipe.match else None,
        )
