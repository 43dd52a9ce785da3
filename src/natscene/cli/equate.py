"""``natscene equate``."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from natscene.cli import options
from natscene.cli import stimulus_options as shared

if TYPE_CHECKING:
    from natscene.io.options import ReadOptions
    from natscene.stimuli import Saving

Match = Annotated[
    list[str] | None,
    Option(
        metavar="LIST",
        help="Any of mean, contrast, histogram, radial-spectrum and spectrum, with commas; "
        "else mean,contrast. The last three imply the first two.",
        show_default=False,
    ),
]


@shared.with_groups
def equate(
    paths: options.Paths,
    out: options.Out,
    *,
    match: Match = None,
    mean: shared.Mean = None,
    rms_contrast: shared.RmsContrast = None,
    saving: "Saving",
    crop: options.Crop = None,
    reading: "ReadOptions",
) -> None:
    """Write copies of images that share their mean, contrast, histogram or spectrum."""
    from natscene import stimuli

    manifest = stimuli.equate(
        paths,
        out,
        match=",".join(match or ["mean,contrast"]).lower().replace(" ", "").split(","),
        mean=mean,
        rms_contrast=rms_contrast,
        crop=options.parse_size(crop),
        reading=reading,
        saving=saving,
        progress=shared.shows_progress(),
    )
    shared.conclude(manifest)
