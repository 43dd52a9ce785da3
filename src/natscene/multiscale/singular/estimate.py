"""The singularity exponent h(x) of each pixel, and the fractal components (2000 §2.3)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.results import Result
from natscene.core.summary import for_kernel
from natscene.image import Image, ImageLike, as_image
from natscene.multiscale.flags import raised
from natscene.multiscale.options import check_scales
from natscene.multiscale.singular import plots
from natscene.multiscale.singular.slopes import box_slopes, whole_boxes
from natscene.multiscale.singular.spectrum import SingularitySpectrum, singularity_spectrum
from natscene.multiscale.variables import Field, fields_of, unit_gain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEFAULT_SIDES = {"gradient": (5, 9, 17, 33), "values": (1, 3, 9, 27, 81, 243)}
# Smaller boxes would measure how thick a component is: about the smallest side of the map.
_DIMENSION_SIDES = (17, 33, 65, 129)
_LEAST_SPREAD = 0.05


def singularities(
    image: ImageLike,
    *,
    variable: str = "gradient",
    scales: ArrayLike | None = None,
    partial: bool = False,
) -> Singularities:
    """The exponent ``h(x)`` of ``ε_r(x) ∝ r^h(x)`` at every pixel (2000 eq. 13).

    It is the least-squares slope of ``ln ε_r`` on ``ln r`` in boxes centred on the pixel:
    −1 on a step edge, 0 where the image changes evenly, and positive beside an edge.

    Parameters
    ----------
    image
        An `Image` or a 2-D array.
    variable
        What a box averages: ``"gradient"``, |∇l| by central differences (eq. 3), or ``"values"``,
        the non-negative pixels themselves.
    scales
        The sides of the boxes in pixels. By default 5, 9, 17 and 33 for ``"gradient"``, and the
        powers of three from 1 to 243 for ``"values"``, less those too large for the image.
        An even box has its centre half a pixel above and to the left of its pixel.
    partial
        By default h is NaN where the largest box crosses the border or touches a missing pixel.
        If true, such boxes average the samples that they do hold, which biases h there.

    Returns
    -------
    Singularities
        Where the smallest box averages to zero there is no exponent: h is NaN, flagged ``flat``.
    """
    image = as_image(image)
    if not isinstance(variable, str) or variable not in _DEFAULT_SIDES:
        raise InputError(f'variable must be "gradient" or "values" here, not {variable!r}')
    (field,) = fields_of(variable, image)
    sides = _sides(scales, field, image.shape)
    h = _exponents(image, field, sides, partial=partial)
    h.flags.writeable = False
    return Singularities(h, variable, sides, bool(partial), image.encoding, image.snapshot())


def _sides(scales: ArrayLike | None, field: Field, shape: tuple[int, int]) -> np.ndarray:
    if scales is None:
        return np.array([side for side in _DEFAULT_SIDES[field.name] if side <= min(shape) / 2 + 1])
    sides, limit = np.sort(check_scales(scales)), min(field.shape(shape))
    if len(sides) < 2:
        raise InputError("a slope needs at least two scales")
    if sides[-1] > limit:
        raise InputError(
            f"the scale {sides[-1]} is too large: this image holds boxes up to {limit}"
        )
    return sides


def _exponents(
    image: Image, field: Field, sides: np.ndarray, *, partial: bool, offset: float = 0.0
) -> np.ndarray:
    gain, margin = unit_gain(image), field.margin[0]

    def samples_of(rows: slice, columns: slice) -> np.ndarray:
        part = image.pixels[rows.start : rows.stop + margin, columns.start : columns.stop + margin]
        samples = field.samples(for_kernel(part), gain)
        return samples + offset if offset else samples

    h = box_slopes(samples_of, image.shape, sides, inset=margin // 2, partial=partial)
    if partial and image.has_gaps:
        h[np.isnan(image.pixels)] = np.nan
    return h


@dataclass(frozen=True, eq=False, repr=False)
class Singularities(Result):
    """The map of singularity exponents of one image."""

    _shown = ("h_min", "threshold", "most_singular_dimension", "variable", "scales", "flags")
    _exported = ("valid_fraction", "partial", "encoding")

    h: np.ndarray
    """Read-only float64 of the image's shape, NaN where there is no exponent."""
    variable: str
    scales: np.ndarray
    partial: bool
    encoding: str
    _image: Image

    @cached_property
    def valid_fraction(self) -> float:
        """The share of pixels that have an exponent."""
        return 1 - np.count_nonzero(np.isnan(self.h)) / self.h.size

    @cached_property
    def flags(self) -> frozenset[str]:
        own = {
            "flat": self._flat_pixels > 0,
            "no_exponents": self.valid_fraction == 0,
            "no_dimension": math.isnan(self.most_singular_dimension),
        }
        return self._image.flags | raised(own)

    @cached_property
    def h_min(self) -> float:
        """The lowest h that half a side's worth of pixels reach, so that no speck decides it."""
        exponents = self.h[~np.isnan(self.h)]
        if exponents.size == 0:
            return math.nan
        rank = min(*self.h.shape, exponents.size) // 2
        exponents.partition(rank)
        return float(exponents[rank])

    @property
    def threshold(self) -> float:
        """The highest h of the most singular set: half of ``h_min``, or 0.05 above it if more."""
        return self.h_min + max(abs(self.h_min) / 2, _LEAST_SPREAD)

    def component(self, h: float, *, width: float = 0.1) -> np.ndarray:
        """The fractal component ``F_h``: a mask of the pixels within ``width`` of ``h``."""
        if not (math.isfinite(h) and width > 0):
            raise InputError(f"h must be a number and width positive, not {h} and {width}")
        return (self.h >= h - width) & (self.h <= h + width)

    def most_singular(self, *, threshold: float | None = None) -> np.ndarray:
        """A mask of the pixels whose h is at most ``threshold``: in a photograph, the edges."""
        if threshold is not None and math.isnan(threshold):
            raise InputError("threshold must be a number, not nan")
        return self.h <= (self.threshold if threshold is None else threshold)

    @cached_property
    def most_singular_dimension(self) -> float:
        """The measured dimension of `most_singular`, to set beside the fitted D∞."""
        return self.dimension(self.most_singular())

    def dimension(self, component: ArrayLike | None = None) -> float:
        """The D of ``N_r ∝ r^D`` (2000 eq. 14) for a mask, by default the most singular set.

        ``N_r`` counts its pixels in a box around one of them. The slope is averaged over the
        pixels whose box lies where h could be measured, then over the steps from side 17 to 33,
        65 and 129. It is NaN if there is no such pixel.
        """
        if component is None:
            return self.most_singular_dimension
        mask = np.asarray(component)
        if mask.shape != self.h.shape or mask.dtype != bool:
            raise InputError(f"a component is a boolean mask of shape {self.h.shape}")

        def members(*part: slice) -> np.ndarray:
            return np.where(self._covered[part], mask[part], np.nan)

        steps = np.column_stack([_DIMENSION_SIDES[:-1], _DIMENSION_SIDES[1:]])
        slopes = [
            box_slopes(members, self._image.shape, step, partial=self.partial)[mask]
            for step in steps
        ]
        means = [np.nanmean(slope) for slope in slopes if not np.isnan(slope).all()]
        return 2 + float(np.mean(means)) if means else math.nan

    def spectrum(self) -> SingularitySpectrum:
        """The dimension D(h) of each component: from the histogram of h, eq. 15 and eq. 16."""
        return self._spectrum

    @cached_property
    def _spectrum(self) -> SingularitySpectrum:
        return singularity_spectrum(self, self._image, self._flat_pixels)

    @cached_property
    def _flat_pixels(self) -> int:
        return int(np.count_nonzero(np.isnan(self.h) & self._covered))

    @cached_property
    def _covered(self) -> np.ndarray:
        """The pixels that would have an exponent if nothing were flat."""
        (field,) = fields_of(self.variable)
        if self._image.has_gaps or self.partial:
            lifted = _exponents(self._image, field, self.scales, partial=self.partial, offset=1)
            return ~np.isnan(lifted)
        covered = np.zeros(self.h.shape, bool)
        covered[whole_boxes(self.h.shape, self.scales[-1], field.margin[0] // 2)] = True
        return covered

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The map of h: red is singular, blue is smoother than its surroundings, grey is NaN."""
        return plots.plot_map(self, self._image.spacing, ax)

    def plot_edges(self, ax: "Axes | None" = None) -> "Axes":
        """The most singular set in black."""
        return plots.plot_edges(self, self._image.spacing, ax)
