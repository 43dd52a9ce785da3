"""``equate``, and its passes over a set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from natscene.core.errors import InputError
from natscene.core.summary import summarise
from natscene.core.threads import map_threads
from natscene.image import Image, ImageLike
from natscene.spectral.estimate import spectrum
from natscene.synth.batches import in_batches
from natscene.synth.chromaticity import recolour
from natscene.synth.equating.amplitudes import FullSpectrum, RadialSpectrum
from natscene.synth.equating.histograms import resample, sorted_values
from natscene.synth.equating.reshaping import Reshaper, SpectrumKind, coefficients_of
from natscene.synth.equating.shared_levels import Member, choose_set_levels
from natscene.synth.layers import Layers, split
from natscene.synth.levels import check_levels, rescale

Steps = Callable[[Callable[[int], Any], range, str], Iterator[Any]]
"""Like `in_batches`, and told the name of the pass."""
MATCHES = ("mean", "contrast", "histogram", "radial_spectrum", "spectrum")
DEFAULT_MATCH = ("mean", "contrast")


def equate(
    images: Iterable[ImageLike],
    *,
    match: str | Iterable[str] = DEFAULT_MATCH,
    mean: float | None = None,
    rms_contrast: float | None = None,
) -> list[np.ndarray]:
    """Copies of ``images`` that share the statistics in ``match``, as SHINE makes them.

    Each target is the set's average. Missing and fully transparent pixels stay out of every
    statistic and stay as they are. A colour image is equated in luminance and keeps each pixel's
    chromaticity.

    Parameters
    ----------
    images
        `Image` objects, 2-D arrays, or linear floats with channels last: grey and opacity, RGB,
        or RGBA.
    match
        Any of ``"mean"``, ``"contrast"`` (SD / mean), ``"histogram"``, ``"radial_spectrum"`` (the
        power in each ring) and ``"spectrum"`` (every Fourier amplitude). The last three imply
        the first two. Spectra need images of one size, and also equate the α that
        `natscene.spectrum` measures. With a histogram as well, that is exact and the spectrum
        is close.
    mean, rms_contrast
        For every image, in place of the set's average. An average is lowered as far as it takes
        to keep the whole set in [0, 1]; a given value is kept. Nothing is clipped.

    Returns
    -------
    list of numpy.ndarray
        Linear float64 images, each in the layout of its input.
    """
    if isinstance(images, str | Image) or not isinstance(images, Iterable) or _is_plane(images):
        raise InputError("images must be a list of images; read files with natscene.read")
    recipe = Recipe.of(match, mean, rms_contrast)
    layers = []
    for number, image in enumerate(images):
        try:
            # A generator may refill one buffer, so what it yields is copied.
            layers.append(split(_kept(image) if isinstance(images, Iterator) else image))
        except InputError as error:
            raise InputError(f"image {number}: {error}") from None
    equation = Equation(recipe, layers, {})
    return map_threads(equation.finish, range(len(layers)))


def _is_plane(images: object) -> bool:
    return getattr(images, "ndim", 3) < 3


def _kept(image: ImageLike) -> ImageLike:
    return image if isinstance(image, Image) else np.array(image, subok=True)


@dataclass(frozen=True)
class Recipe:
    """What is to be equated, with all that it implies."""

    match: tuple[str, ...]
    mean: float | None
    rms_contrast: float | None

    @classmethod
    def of(
        cls, match: str | Iterable[str], mean: float | None, rms_contrast: float | None
    ) -> Recipe:
        check_levels(mean, rms_contrast)
        asked = (
            list(match) if isinstance(match, Iterable) and not isinstance(match, str) else [match]
        )
        words = {str(word).replace("-", "_") for word in asked}
        if not words or not words <= set(MATCHES):
            raise InputError(f"match must be one or more of {', '.join(MATCHES)}, not {match!r}")
        reshapes = bool(words - set(DEFAULT_MATCH))
        words |= {"mean"} if reshapes or mean is not None else set()
        words |= {"contrast"} if reshapes or rms_contrast is not None else set()
        return cls(tuple(word for word in MATCHES if word in words), mean, rms_contrast)

    @property
    def spectrum_kind(self) -> SpectrumKind | None:
        if "spectrum" in self.match:
            return FullSpectrum
        return RadialSpectrum if "radial_spectrum" in self.match else None


class Fields(Protocol):
    """Where each image's luminance waits between passes: a dict, or files."""

    def __getitem__(self, index: int, /) -> np.ndarray: ...

    def __setitem__(self, index: int, field: np.ndarray, /) -> None: ...


class Equation:
    """The passes over a set. Only a few images are held at a time; sums go in the set's order."""

    def __init__(
        self, recipe: Recipe, images: Sequence[Layers], fields: Fields, steps: Steps | None = None
    ) -> None:
        if not images:
            raise InputError("there are no images to equate")
        self._recipe, self._images, self._fields, self._steps = recipe, images, fields, steps
        self._shape = images[0].luminance.shape
        self.alpha: float | None = None
        """The α that every image was given, if spectra were equated."""
        self._is_reshaped = recipe.match[-1] not in DEFAULT_MATCH
        if self._is_reshaped:
            self._reshape(self._survey())
        self._members = list(in_batches(self._member, range(len(images))))
        self.levels = choose_set_levels(
            self._members,
            same_mean="mean" in recipe.match,
            same_contrast="contrast" in recipe.match,
            mean=recipe.mean,
            rms_contrast=recipe.rms_contrast,
        )

    def finish(self, index: int) -> np.ndarray:
        """The equated image. Ask once for each: its field is scaled in place."""
        layers, levels = self._images[index], self.levels[index]
        field = rescale(self._field(index), self._members[index].summary, levels)
        channels = field[..., None] if layers.rgb is None else recolour(layers.rgb, field)
        return layers.joined(channels, background=levels.mean)

    def _field(self, index: int) -> np.ndarray:
        """The luminance whose levels are to be set. Only a reshaped one is stored."""
        return self._fields[index] if self._is_reshaped else self._copy(index)

    def _copy(self, index: int) -> np.ndarray:
        return np.array(self._images[index].luminance.pixels, np.float64, order="C")

    def _each[Outcome](self, job: Callable[[int], Outcome], stage: str) -> Iterator[Outcome]:
        indices = range(len(self._images))
        return in_batches(job, indices) if self._steps is None else self._steps(job, indices, stage)

    def _survey(self) -> Reshaper:
        amplitudes: Any = None
        quantiles: Any = None
        for own_amplitudes, own_quantiles in self._each(self._measure, "Measuring"):
            if amplitudes is None:
                amplitudes = own_amplitudes
            else:
                amplitudes += own_amplitudes
            if own_quantiles is not None and quantiles is None:
                quantiles = resample(own_quantiles, max(len(own_quantiles), 1024))
            elif own_quantiles is not None:
                quantiles += resample(own_quantiles, len(quantiles))
        # Sums serve as well as averages, since the levels are set last.
        return Reshaper(self._recipe.spectrum_kind, amplitudes, quantiles)

    def _measure(self, index: int) -> tuple[np.ndarray | None, np.ndarray | None]:
        luminance, kind = self._images[index].luminance, self._recipe.spectrum_kind
        self._fields[index] = field = self._copy(index)
        amplitudes = quantiles = None
        if kind is not None:
            self._check_size(luminance.shape)
            amplitudes = kind.measure(coefficients_of(field), luminance.shape)
        if "histogram" in self._recipe.match:
            quantiles = sorted_values(field, luminance.summary)
        return amplitudes, quantiles

    def _check_size(self, shape: tuple[int, int]) -> None:
        turned = self._recipe.spectrum_kind is RadialSpectrum and shape[::-1] == self._shape
        if shape != self._shape and not turned:
            sizes = " and ".join(f"{height} x {width}" for height, width in (self._shape, shape))
            raise InputError(
                f"spectra can be equated only among images of one size, not {sizes}; "
                "crop them alike"
            )

    def _reshape(self, reshaper: Reshaper) -> None:
        def reshape(index: int) -> float:
            self._fields[index] = field = reshaper.reshape(self._fields[index])
            return np.nan if reshaper.kind is None else spectrum(field).alpha

        measured = list(self._each(reshape, "Equating"))
        if reshaper.kind is None:
            return
        if np.isnan(measured).any():
            raise InputError(
                "an image has too little detail, or too few opaque pixels, to have an α"
            )
        self.alpha = alpha = float(np.median(measured))

        def tune(index: int) -> None:
            self._fields[index] = reshaper.tune(self._fields[index], measured[index], alpha)

        list(self._each(tune, "Matching α"))

    def _member(self, index: int) -> Member:
        def load() -> tuple[Any, np.ndarray]:
            return self._images[index].rgb, self._field(index)

        layers = self._images[index]
        original = layers.luminance.summary
        summary = summarise(self._fields[index]) if self._is_reshaped else original
        return Member(original, summary, None if layers.rgb is None else load)
