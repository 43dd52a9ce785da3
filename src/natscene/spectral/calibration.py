"""Γ, the power that a camera passes, from its images of a point source (1996 eq. 2.3)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.results import Result
from natscene.image import Image
from natscene.spectral.grid import Grid
from natscene.spectral.members import nothing_usable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEAST_PEAK = 10  # In standard deviations of the background.
_MOST_RIM = 0.01  # Of the peak: more light than this at the patch's rim means that it is cut off.
_MOST_TIED = 4  # A point on the corner of a pixel lights four equally.
_RESOLUTION = 1e-12
_TABLE_STEPS = 512


@dataclass(frozen=True)
class PointSpread:
    """One image of the point: the autocorrelation of its light, whose total is 1."""

    autocorrelation: np.ndarray
    noise: float
    """The white power that noise in the patch adds."""
    geometry: tuple[tuple[float, float], str]
    flags: frozenset[str]
    encoding: str


def measure_point(image: Image, *, radius: int) -> PointSpread:
    """Cut out the brightest point, less the background, which masks the noise further away."""
    pixels = image.pixels
    if min(image.shape) <= 2 * radius + 2 or image.summary.count == 0:
        raise InputError(f"the image needs a border round a patch of radius {radius}")
    y, x = divmod(int(np.argmax(pixels == image.summary.high)), image.shape[1])
    if not (radius <= y < image.shape[0] - radius and radius <= x < image.shape[1] - radius):
        raise InputError(f"the brightest point is within {radius} pixels of the border")
    box = np.s_[y - radius : y + radius + 1, x - radius : x + radius + 1]
    around = pixels[
        max(y - 4 * radius, 0) : y + 4 * radius, max(x - 4 * radius, 0) : x + 4 * radius
    ]
    level, noise = _background(
        around.astype(float), (min(y, 4 * radius), min(x, 4 * radius)), radius
    )
    patch = pixels[box].astype(float) - level
    _check_point(patch, noise, image)
    total, side = patch.sum(), 4 * radius + 1
    power = np.abs(scipy.fft.rfft2(patch / total, (side, side))) ** 2
    return PointSpread(
        scipy.fft.fftshift(scipy.fft.irfft2(power, (side, side))),
        patch.size * (noise / total) ** 2,
        (image.spacing, image.unit),
        image.flags,
        image.encoding,
    )


def _background(around: np.ndarray, centre: tuple[int, int], radius: int) -> tuple[float, float]:
    y, x = np.ogrid[: around.shape[0], : around.shape[1]]
    is_outside = np.maximum(abs(y - centre[0]), abs(x - centre[1])) > radius
    values = around[is_outside & ~np.isnan(around)]
    return (float(values.mean()), float(values.std())) if values.size else (math.nan, math.nan)


def _check_point(patch: np.ndarray, noise: float, image: Image) -> None:
    if np.isnan(patch).any():
        raise InputError("pixels are missing round the point")
    peak = patch.max()
    if not (peak > _LEAST_PEAK * noise and patch.sum() > 0):
        raise InputError("no point source stands out from the background")
    is_integer = image.pixels.dtype.kind in "iu"
    is_full = is_integer and image.summary.high == np.iinfo(image.pixels.dtype).max
    if is_full or np.count_nonzero(patch == peak) > _MOST_TIED:
        raise InputError("the point is saturated")
    rim = np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])
    if rim.mean() > _MOST_RIM * peak + noise:
        raise InputError("the point's light reaches past the patch; give a larger radius")


@dataclass(frozen=True, eq=False, repr=False)
class PointCalibration(Result):
    """The result of `estimate_calibration`: Γ, which is 1 at zero frequency.

    Give it as ``calibration=`` to use its mean over orientation, or give ``power_2d(shape)`` to use
    the whole plane. The noise in the images is taken off, but Γ is never less than ``floor``, what
    that noise leaves uncertain.
    """

    count: int
    skipped: tuple[tuple[str, str], ...]
    radius: int
    spacing: tuple[float, float]
    unit: str
    floor: float
    encoding: str
    flags: frozenset[str]
    _autocorrelation: np.ndarray

    _shown = ("count", "radius", "unit", "flags")
    _exported = ("frequency", "power", "floor", "spacing", "encoding", "skipped")

    @cached_property
    def frequency(self) -> np.ndarray:
        """In cycles per ``unit``, out to the corners of the plane."""
        return np.linspace(0, math.hypot(*(0.5 / step for step in self.spacing)), _TABLE_STEPS)

    @cached_property
    def power(self) -> np.ndarray:
        """The mean of Γ round each `frequency`, over the directions that the pixels can hold."""
        nyquist_y, nyquist_x = (0.5 / step for step in self.spacing)
        radius = np.maximum(self.frequency, self.frequency[1])
        first = np.arccos(np.minimum(nyquist_x / radius, 1))
        last = np.arcsin(np.minimum(nyquist_y / radius, 1))
        angle = first + (last - first) * ((np.arange(8) + 0.5) / 8)[:, None]
        down = self._waves(self.frequency * np.sin(angle), 0).real
        across = self._waves(self.frequency * np.cos(angle), 1).real
        # Cosines alone give the mean of a direction and its mirror image.
        rows = np.einsum("afy,yx->afx", down, self._autocorrelation)
        return np.maximum((rows * across).sum(axis=-1).mean(axis=0), self.floor)

    def __call__(self, frequency: ArrayLike) -> np.ndarray:
        """`power` at any frequencies, in cycles per ``unit``."""
        frequency = np.asarray(frequency, dtype=float)
        if frequency.max(initial=0) > self.frequency[-1] * (1 + 1e-9):
            raise InputError(
                f"the calibration reaches {self.frequency[-1]:.3g} cycles per {self.unit}, not "
                f"{frequency.max():.3g}; give its images the same spacing as the others"
            )
        return np.interp(frequency, self.frequency, self.power)

    def power_2d(self, shape: tuple[int, int]) -> np.ndarray:
        """Γ for an image of ``shape``, laid out as `Spectrum.power_2d`."""
        grid = Grid.of(shape, self.spacing, pad=False)
        rows = np.einsum("vy,yx->vx", self._waves(-grid.fy, 0), self._autocorrelation)
        plane = np.einsum("ux,vx->uv", self._waves(grid.fx, 1), rows).real
        return grid.unfold(np.maximum(plane, self.floor))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Γ against frequency."""
        from natscene.core.plotting import COLOURS, axes_or_new, literal

        ax = axes_or_new(ax)
        ax.semilogy(self.frequency, self.power, COLOURS[0])
        ax.set(
            xlabel=f"frequency (cycles/{literal(self.unit)})", ylabel="Γ (share of power passed)"
        )
        return ax

    def _waves(self, frequency: np.ndarray, axis: int) -> np.ndarray:
        lags = np.arange(-2 * self.radius, 2 * self.radius + 1) * self.spacing[axis]
        return np.exp(-2j * np.pi * frequency[..., None] * lags)


def pool_points(
    points: Iterable[tuple[str, PointSpread]], skipped: list[tuple[str, str]]
) -> PointCalibration:
    """The mean power of named points. Those unlike the first in spacing join ``skipped``."""
    first, count, noise, flags, encodings = None, 0, 0.0, set[str](), set()
    for name, point in points:
        if first is None:
            first, total = point, np.zeros_like(point.autocorrelation)
        if point.geometry != first.geometry:
            skipped.append((name, "its spacing or unit is not that of the first image"))
            continue
        total += point.autocorrelation
        count, noise, flags = count + 1, noise + point.noise, flags | point.flags
        encodings.add(point.encoding)
    if first is None:
        raise nothing_usable(skipped)
    centre = len(total) // 2
    total[centre, centre] -= noise
    return PointCalibration(
        count,
        tuple(skipped),
        centre // 2,
        *first.geometry,
        max(noise / count**1.5, _RESOLUTION),
        ", ".join(sorted(encodings)),
        frozenset(flags | ({"skipped"} if skipped else set())),
        total / count,
    )
