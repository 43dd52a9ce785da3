"""Statistics of the spectra of a set: sources are resolved here and feed the accumulators."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np

from natscene.core.errors import InputError
from natscene.image import MIN_SIDE, Image, as_image
from natscene.io.limits import MAX_PIXELS
from natscene.io.options import ReadOptions
from natscene.spectral.bands import check_limits, choose_band
from natscene.spectral.calibration import PointCalibration, pool_points
from natscene.spectral.density import Calibration, Wanted
from natscene.spectral.estimate import measure_plane
from natscene.spectral.fits import Weighting, check_weighting
from natscene.spectral.grid import Grid
from natscene.spectral.information import InformationGain
from natscene.spectral.information.models import Residues, measure_residues
from natscene.spectral.information.sums import GainSums
from natscene.spectral.mean import MeanSpectrum
from natscene.spectral.mean.share import Share, measure_share
from natscene.spectral.mean.sums import SpectrumSums
from natscene.spectral.members import Member
from natscene.spectral.point_spread import measure_point
from natscene.spectral.sectors import sector_count
from natscene.spectral.statistics import PlaneStatistics
from natscene.spectral.windows import Window, check_window
from natscene.study.prepare import Size, block_mean, centre_crop, check_size
from natscene.study.running.mapping import map_images
from natscene.study.running.runner import check_count
from natscene.study.sources import Sources

_SPOOLED_IN_MEMORY = 1 << 23
_RUNNING = ("channel_axis", "every", "workers", "executor", "progress")


def mean_spectrum(
    sources: Sources,
    *,
    crop: Size | None = 512,
    block: int = 1,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    window: Window = "hann",
    weighting: Weighting = "octave",
    calibration: Calibration | None = None,
    width: float = 3,
    every: int = 1,
    encoding: str | float | None = None,
    channel: str | int | None = None,
    channel_axis: int | None = None,
    dataset: str | None = None,
    nodata: float | None = None,
    mask: Any = None,
    spacing: float | tuple[float, float] | None = None,
    unit: str | None = None,
    pixels_per_degree: float | None = None,
    max_pixels: float = MAX_PIXELS,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> MeanSpectrum:
    """The mean of ``P/μ²`` over a set, its spread, and the set's distributions of contrast and α.

    These are Fig. 2.1 to 2.3 of van der Schaaf & van Hateren (1996).

    Parameters
    ----------
    sources
        As in `analyze`. An image that is too small, unreadable or unlike the first in spacing is
        left out, and named in the result's ``skipped``.
    crop, block
        Average the pixels in squares of side ``block``, then keep the central ``crop`` x ``crop``
        of those, or ``(height, width)``. With None, images are whole and must be of one size.
    band, cycles, window, weighting, calibration
        As in `spectrum`. A function ``calibration`` is of the frequencies before averaging.
    width
        Of the sectors of orientation, in degrees.
    every, encoding, channel, channel_axis, dataset, nodata, mask, spacing, unit
    pixels_per_degree, max_pixels, workers, executor, progress
        As in `analyze`. The result is the same for any workers.

    Returns
    -------
    MeanSpectrum

    Raises
    ------
    InputError
        If an option is impossible, or no image can be used.
    """
    options = dict(locals())
    check_weighting(weighting)
    sums = SpectrumSums()
    measure = partial(_share_of, _Recipe.of(options), weighting)
    for name, share in measure_each(measure, options, sums.roll.skipped):
        sums.add(name, share)
    return sums.compute()


def information_gain(
    sources: Sources,
    *,
    crop: Size | None = 512,
    block: int = 1,
    band: tuple[float, float] | None = None,
    cycles: tuple[float, float] | None = None,
    window: Window = "hann",
    calibration: Calibration | None = None,
    width: float = 3,
    every: int = 1,
    encoding: str | float | None = None,
    channel: str | int | None = None,
    channel_axis: int | None = None,
    dataset: str | None = None,
    nodata: float | None = None,
    mask: Any = None,
    spacing: float | tuple[float, float] | None = None,
    unit: str | None = None,
    pixels_per_degree: float | None = None,
    max_pixels: float = MAX_PIXELS,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> InformationGain:
    """How many bits each model of the power spectrum explains in a set of images.

    A model ``M`` writes each spectrum as ``S = M·ε`` (van der Schaaf & van Hateren 1996, eq. 2.9).
    Its gain over one flat spectrum for all images is ``h(ln S) − h(ln ε)``, where ``h`` is the
    differential entropy of a histogram pooled over images and coordinates (eq. 2.12).

    The sources are read once. The parameters are those of `mean_spectrum`.

    Returns
    -------
    InformationGain

    Raises
    ------
    InputError
        If an option is impossible, or no image can be used.
    """
    options = dict(locals())
    measure = partial(_residues_of, _Recipe.of(options))
    with SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as spool:
        sums = GainSums(spool)
        for name, residues in measure_each(measure, options, sums.roll.skipped):
            sums.add(name, residues)
        return sums.compute(width=float(width))


def estimate_calibration(
    sources: Sources,
    *,
    radius: int = 12,
    every: int = 1,
    encoding: str | float | None = None,
    channel: str | int | None = None,
    channel_axis: int | None = None,
    dataset: str | None = None,
    spacing: float | tuple[float, float] | None = None,
    unit: str | None = None,
    pixels_per_degree: float | None = None,
    max_pixels: float = MAX_PIXELS,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> PointCalibration:
    """Γ of 1996 eq. 2.3: the mean power spectrum of a camera's images of a point of light.

    Take several, with the point at different places within a pixel. Each is cut down to the pixels
    within ``radius`` of its brightest, less the background, and scaled to a total of 1. One with no
    clear, unsaturated point is left out and named. The other parameters are those of `analyze`.

    Returns
    -------
    PointCalibration
        To give as ``calibration=``.
    """
    options = dict(locals())
    radius = check_count("radius", radius)
    skipped: list[tuple[str, str]] = []
    points = measure_each(partial(measure_point, radius=radius), options, skipped)
    return pool_points(points, skipped, radius=radius)


@dataclass(frozen=True)
class _Recipe:
    """How each image is cut and transformed, checked before any is read."""

    crop: tuple[int, int] | None
    block: int
    sectors: int
    band: tuple[float, float] | None
    cycles: tuple[float, float] | None
    window: Window
    calibration: Calibration | None

    @classmethod
    def of(cls, options: dict[str, Any]) -> _Recipe:
        size = check_size("crop", options["crop"])
        crop = (size, size) if isinstance(size, int) else size
        if crop is not None and min(crop) < MIN_SIDE:
            raise InputError(f"crop must be at least {MIN_SIDE} pixels, not {size}")
        band, cycles, window = options["band"], options["cycles"], options["window"]
        check_window(window)
        check_limits(band=band, cycles=cycles)
        if crop is not None and cycles is not None:
            choose_band(Grid.of(crop, (1, 1), pad=False), cycles=cycles)
        sectors = sector_count(options["width"])
        block = check_count("block", options["block"])
        return cls(crop, block, sectors, band, cycles, window, options["calibration"])

    def measure(
        self, image: Image, weighting: Weighting, *, wanted: Wanted = "plane"
    ) -> tuple[Image, PlaneStatistics]:
        """The image as it is cut, and its spectrum."""
        if self.crop is not None:
            image = centre_crop(image, (self.crop[0] * self.block, self.crop[1] * self.block))
        calibration = self.calibration
        if self.block > 1:
            image = block_mean(image, self.block)
            if callable(calibration) and image.unit == "pixel":
                calibration = partial(_per_old_pixel, calibration, self.block)
        image = as_image(image)
        return image, measure_plane(
            image,
            band=self.band,
            cycles=self.cycles,
            window=self.window,
            weighting=weighting,
            calibration=calibration,
            wanted=wanted,
        )


def _per_old_pixel(calibration: Callable[..., Any], block: int, frequency: np.ndarray) -> Any:
    return calibration(frequency / block)


def _share_of(recipe: _Recipe, weighting: Weighting, image: Image) -> Share:
    return measure_share(*recipe.measure(image, weighting), recipe.sectors)


def _residues_of(recipe: _Recipe, image: Image) -> Residues:
    image, plane = recipe.measure(image, "coordinate", wanted="band")
    return measure_residues(Member.of(image, plane), plane, recipe.sectors)


def measure_each[Value](
    measure: Callable[[Image], Value], options: dict[str, Any], skipped: list[tuple[str, str]]
) -> Iterator[tuple[str, Value]]:
    """The name and value of each image, in order. Those that fail are added to ``skipped``."""
    outcomes = map_images(
        measure,
        options["sources"],
        reading=ReadOptions.among(options),
        **{name: options[name] for name in _RUNNING},
    )
    for outcome in outcomes:
        if outcome.value is None:
            skipped.append((outcome.label, str(outcome.error)))
        else:
            yield outcome.label, outcome.value
