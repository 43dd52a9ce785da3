"""Γ, the power that a camera passes, from its images of a point source (1996 eq. 2.3)."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.core.results import Result
from natscene.spectral.grid import Grid
from natscene.spectral.members import nothing_usable
from natscene.spectral.point_spread import PointSpread
from natscene.spectral.unfolding import unfold

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BATCH_CELLS = 1 << 16
_RESOLUTION = 1e-12
_TABLE_STEPS = 512
_VECTORS = 16  # Sums run on into zeros up to a multiple of this, which leaves no slow remainder.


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
        return unfold(np.maximum(plane, self.floor), grid)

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
    points: Iterable[tuple[str, PointSpread]], skipped: list[tuple[str, str]], *, radius: int
) -> PointCalibration:
    """The mean power of named points. Those unlike the first in spacing join ``skipped``."""
    side = scipy.fft.next_fast_len(4 * radius + 1, real=True)
    alike, count, noise, flags, encodings = _alike(points, skipped), 0, 0.0, set[str](), set[str]()
    by_lag = np.zeros((2 * radius + 1, side // 2 + 1), complex)
    while batch := list(islice(alike, 1 + _BATCH_CELLS // side**2)):
        patches, noises, geometries, their_flags, their_encodings = zip(*batch, strict=True)
        _correlate_rows(patches, side, by_lag)
        count, noise = count + len(batch), noise + sum(noises)
        flags.update(*their_flags)
        encodings.update(their_encodings)
    if not count:
        raise nothing_usable(skipped)
    by_lag[0] -= noise
    lower = scipy.fft.irfft(by_lag, side).take(np.arange(-2 * radius, 2 * radius + 1), 1) / count
    spacing, unit = geometries[0]
    return PointCalibration(
        count,
        tuple(skipped),
        radius,
        spacing,
        unit,
        max(noise / count**1.5, _RESOLUTION),
        ", ".join(sorted(encodings)),
        frozenset(flags | ({"skipped"} if skipped else set())),
        np.concatenate([lower[:0:-1, ::-1], lower]),
    )


def _alike(
    points: Iterable[tuple[str, PointSpread]], skipped: list[tuple[str, str]]
) -> Iterator[PointSpread]:
    geometry = None
    for name, point in points:
        geometry = geometry or point.geometry
        if point.geometry == geometry:
            yield point
        else:
            skipped.append((name, "its spacing or unit is not that of the first image"))


def _correlate_rows(patches: tuple[np.ndarray, ...], side: int, by_lag: np.ndarray) -> None:
    """Add the spectrum of each row of the autocorrelation, from its middle one down.

    A patch is so short that multiplying its rows is quicker than transforming its columns.
    """
    height = len(by_lag)
    padded = np.zeros((len(patches), height, side))
    padded[..., :height] = patches
    scratch = np.zeros((2, height * len(patches) + _VECTORS))
    _add_products(scipy.fft.rfft(padded), scratch, by_lag)


@bare_kernel
def _add_products(spectra: np.ndarray, scratch: np.ndarray, by_lag: np.ndarray) -> None:
    """For each frequency of ``spectra[patch, y]``, add its products with the rows below."""
    count, height, frequencies = spectra.shape
    real, imag = scratch[0], scratch[1]
    for u in range(frequencies):
        for y in range(height):
            for patch in range(count):
                place, value = np.uint64(y * count + patch), spectra[patch, y, u]
                real[place], imag[place] = value.real, value.imag
        for lag in range(height):
            real_below, imag_below, even, odd = real[lag * count :], imag[lag * count :], 0.0, 0.0
            for at in range(-(-(height - lag) * count // _VECTORS) * _VECTORS):
                even += real_below[at] * real[at] + imag_below[at] * imag[at]
                odd += imag_below[at] * real[at] - real_below[at] * imag[at]
            by_lag[lag, u] += complex(even, odd)
