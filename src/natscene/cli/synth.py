"""``natscene synth``: one subcommand for each generator."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from natscene.cli import options
from natscene.cli import stimulus_options as shared
from natscene.cli.options import parse_size
from natscene.cli.stimulus_options import Mean, RmsContrast

if TYPE_CHECKING:
    from natscene.io.options import ReadOptions
    from natscene.stimuli import Saving

app = typer.Typer(
    help="Make sets of images with chosen statistics, each with a manifest.", no_args_is_help=True
)

_BETAS, _D_INFS = [0.0, 0.25, 0.5, 0.75], [2.0, 1.5, 1.0, 0.5]

Limits = tuple[float, float] | None
Shape = Annotated[str, Option("--shape", "--size", metavar="SIZE", help="A side, or HEIGHTxWIDTH.")]
Count = Annotated[int, Option("--count", "-n", metavar="N", help="How many images.")]
CountEach = Annotated[int, Option("--count", "-n", metavar="N", help="Images for each input.")]
Seed = Annotated[
    int | None,
    Option("--seed", "--rng", metavar="N", help="Else one is drawn, and shown and recorded."),
]
Alpha = Annotated[float, Option(help="Power falls as f^−α: 0 is white, 2 has 1/f amplitudes.")]
Beta = Annotated[float, Option(help="Log-Poisson β, from 0 to 1; not the spectral exponent.")]
DInf = Annotated[float, Option(help="D∞, the dimension of the most singular set, from 0 to 2.")]
Hurst = Annotated[float, Option("--H", help="Coefficients shrink by 2^−H a level.")]


def _limits(text: str) -> Any:
    return Option(metavar="LOW HIGH", help=text)


@app.command()
@shared.with_groups
def noise(
    out: options.Out,
    *,
    shape: Shape = "512",
    alpha: Alpha = 2.0,
    count: Count = 1,
    seed: Seed = None,
    band: Annotated[Limits, _limits("Keep only these cycles per pixel.")] = None,
    cycles: Annotated[Limits, _limits("Keep only these cycles per shorter side.")] = None,
    orientation: Annotated[
        Limits, _limits("Keep only these wave vectors, in degrees: -15 15 is vertical stripes.")
    ] = None,
    periodic: Annotated[bool, options.switch("Whether opposite borders join.")] = True,
    amplitudes: Annotated[
        str, Option(metavar="NAME", help="fixed on the power law, or rayleigh about it.")
    ] = "fixed",
    alpha_tolerance: Annotated[
        float | None,
        Option(help="Keep draws that measure within this of α; else 0.01. inf keeps all."),
    ] = None,
    mean: Mean = None,
    rms_contrast: RmsContrast = None,
    saving: "Saving",
) -> None:
    """Random-phase noise with a power-law spectrum."""
    settings = options.given(
        alpha=alpha,
        band=band,
        cycles=cycles,
        orientation=orientation,
        periodic=periodic,
        amplitudes=amplitudes,
        alpha_tolerance=alpha_tolerance,
    )
    _generate("noise", out, shape, settings, count, seed, saving, mean, rms_contrast)


@app.command()
@shared.with_groups
def intermittent(
    out: options.Out,
    *,
    shape: Shape = "512",
    alpha: Alpha = 2.0,
    beta: Beta = 0.4,
    d_inf: Annotated[
        float, Option(help="D∞ as measured: under 2, and negative in some photographs.")
    ] = 1.0,
    count: Count = 1,
    seed: Seed = None,
    mean: Mean = None,
    rms_contrast: RmsContrast = None,
    saving: "Saving",
) -> None:
    """Textures that measure the α, β and D∞ asked for."""
    settings = {"alpha": alpha, "beta": beta, "d_inf": d_inf}
    _generate("intermittent", out, shape, settings, count, seed, saving, mean, rms_contrast)


@app.command()
@shared.with_groups
def like(
    paths: options.Paths,
    out: options.Out,
    *,
    shape: Annotated[
        str | None,
        Option("--shape", "--size", metavar="SIZE", help="A side, or HEIGHTxWIDTH; else as input."),
    ] = None,
    spectrum: Annotated[
        str, Option(metavar="NAME", help="alpha, or full for every Fourier amplitude.")
    ] = "alpha",
    strict: Annotated[
        bool, options.switch("Leave out an input that cannot be matched, or write the nearest.")
    ] = True,
    count: CountEach = 1,
    seed: Seed = None,
    mean: Mean = None,
    rms_contrast: Annotated[
        float | None, Option(help="SD / mean; else each input's.", rich_help_panel="Levels")
    ] = None,
    saving: "Saving",
    crop: options.Crop = None,
    reading: "ReadOptions",
) -> None:
    """New textures with each photograph's α, β, τ₂ and contrast."""
    settings = {"shape": parse_size(shape), "spectrum": spectrum, "strict": strict}
    _derive("like", paths, out, settings, count, seed, saving, mean, rms_contrast, crop, reading)


@app.command()
@shared.with_groups
def scramble(
    paths: options.Paths,
    out: options.Out,
    *,
    amount: Annotated[float, Option(help="From 0, intact, to 1.")] = 1.0,
    periodic: Annotated[
        bool | None, options.switch("Take the borders to join; else judged from each image.")
    ] = None,
    count: CountEach = 1,
    seed: Seed = None,
    mean: Mean = None,
    rms_contrast: RmsContrast = None,
    saving: "Saving",
    crop: options.Crop = None,
    reading: "ReadOptions",
) -> None:
    """Phase-scrambled images, without the streaks that borders leave."""
    settings = {"amount": amount, "periodic": periodic}
    _derive(
        "scramble", paths, out, settings, count, seed, saving, mean, rms_contrast, crop, reading
    )


@app.command()
@shared.with_groups
def multiplicative_cascade(
    out: options.Out,
    *,
    shape: Shape = "512",
    beta: Beta = 0.5,
    d_inf: DInf = 1.0,
    count: Count = 1,
    seed: Seed = None,
    saving: "Saving",
) -> None:
    """Bare products of log-Poisson multipliers: of expected value 1 in floats, scaled in PNG."""
    settings = {"beta": beta, "d_inf": d_inf}
    _generate("multiplicative_cascade", out, shape, settings, count, seed, saving, None, None)


@app.command()
@shared.with_groups
def wavelet_cascade(
    out: options.Out,
    *,
    shape: Shape = "256",
    beta: Beta = 0.4,
    d_inf: DInf = 1.0,
    hurst: Hurst = 1.0,
    count: Count = 1,
    seed: Seed = None,
    mean: Mean = None,
    rms_contrast: RmsContrast = None,
    saving: "Saving",
) -> None:
    """The generator of Nevado, Turiel & Parga (2000). It does not measure its own β."""
    settings = {"beta": beta, "d_inf": d_inf, "H": hurst}
    _generate("wavelet_cascade", out, shape, settings, count, seed, saving, mean, rms_contrast)


@app.command()
@shared.with_groups
def wavelet_catalogue(
    out: options.Out,
    *,
    shape: Shape = "256",
    betas: Annotated[
        list[float], Option("--betas", "--beta", metavar="VALUE", help="A row's β; repeat it.")
    ] = _BETAS,
    d_infs: Annotated[
        list[float],
        Option("--d-infs", "--d-inf", metavar="VALUE", help="A column's D∞; repeat it."),
    ] = _D_INFS,
    hurst: Hurst = 1.0,
    seed: Seed = None,
    mean: Mean = None,
    rms_contrast: RmsContrast = None,
    saving: "Saving",
) -> None:
    """Wavelet cascades from one set of random numbers, as in that paper's Table 3."""
    settings = {"betas": betas, "d_infs": d_infs, "H": hurst}
    _generate("wavelet_catalogue", out, shape, settings, 1, seed, saving, mean, rms_contrast)


def _generate(
    generator: str,
    out: Path,
    shape: str,
    settings: dict[str, Any],
    count: int,
    seed: int | None,
    saving: "Saving",
    mean: float | None,
    rms_contrast: float | None,
) -> None:
    from natscene.stimuli import generate

    manifest = generate(
        generator,
        out,
        settings={"shape": parse_size(shape), **settings},
        count=count,
        mean=mean,
        rms_contrast=rms_contrast,
        saving=saving,
        rng=seed,
        progress=shared.shows_progress(),
    )
    shared.conclude(manifest)


def _derive(
    generator: str,
    paths: list[str],
    out: Path,
    settings: dict[str, Any],
    count: int,
    seed: int | None,
    saving: "Saving",
    mean: float | None,
    rms_contrast: float | None,
    crop: str | None,
    reading: "ReadOptions",
) -> None:
    from natscene.stimuli import derive

    manifest = derive(
        generator,
        paths,
        out,
        settings=settings,
        count=count,
        mean=mean,
        rms_contrast=rms_contrast,
        crop=parse_size(crop),
        reading=reading,
        saving=saving,
        rng=seed,
        progress=shared.shows_progress(),
    )
    shared.conclude(manifest)
