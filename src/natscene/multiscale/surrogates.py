"""Whether an image is more intermittent than Gaussian noise with its spectrum."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.core.plotting import COLOURS, axes_or_new
from natscene.core.results import Result
from natscene.core.threads import map_threads, strips
from natscene.image import Image, ImageLike, as_image
from natscene.spectral.gaps import restore_spectrum
from natscene.spectral.phase import periodic_coefficients, randomise_phases, to_pixels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SURROGATES = 100_000
_BATCH_PIXELS = 1 << 16
_LAGS = (1, 2, 4, 8, 16, 32)
_MOST_ROUNDING = 0.05  # As a share of the variance of the differences.
_FEWEST_PAIRS = 100
# The smooth component is rough at the borders. A surrogate's other component no longer cancels
# that, so counting the rim would make the test reject steep spectra too seldom.
_RIM = 16


@dataclass(frozen=True, eq=False, repr=False)
class GaussianTest(Result):
    """The kurtosis of an image's differences against that of its surrogates."""

    _shown = ("p_value", "kurtosis", "surrogates", "lag", "flags")
    _exported = ("surrogate_kurtosis", "encoding")

    p_value: float
    """Small where the image is more intermittent than Gaussian; at least 1/(surrogates + 1)."""
    kurtosis: float
    """``⟨d⁴⟩/⟨d²⟩²``, the geometric mean of the two directions; 3 for a Gaussian field."""
    surrogate_kurtosis: np.ndarray
    lag: int
    """The pixels between the two ends of a difference ``d``."""
    flags: frozenset[str]
    encoding: str

    @property
    def surrogates(self) -> int:
        return len(self.surrogate_kurtosis)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The share of surrogates that reach each kurtosis, and the image's own."""
        ax = axes_or_new(ax)
        share = np.arange(self.surrogates, 0, -1) / self.surrogates
        ax.step(np.sort(self.surrogate_kurtosis), share, color=COLOURS[0], label="surrogates")
        ax.axvline(self.kurtosis, color=COLOURS[1], label=f"image, p = {self.p_value:.2g}")
        ax.set(xlabel=f"kurtosis of {self.lag}-pixel differences", ylabel="share at or above")
        ax.legend()
        return ax


def gaussian_test(
    image: ImageLike, *, surrogates: int = 99, rng: np.random.Generator | int | None = None
) -> GaussianTest:
    """Test the image against Gaussian fields with its own amplitude spectrum.

    A surrogate is the image's periodic component with random phases, plus its smooth component,
    with the same pixels missing. The statistic is the kurtosis of the differences between
    neighbours, which is ``M₂/M₁²`` of the edge variance at one pixel, leaving out a sixteenth
    of the image at each border. The test is one-sided:
    ``p = (1 + surrogates that reach the image's kurtosis) / (1 + surrogates)``.

    Rounding to a few grey levels raises that kurtosis too, so where it would matter the
    differences are taken between pixels further apart.

    Parameters
    ----------
    image
        An `Image` or a 2-D array.
    surrogates
        How many to draw; 19 are the fewest that can reject at the 5% level.
    rng
        A seed or generator.
    """
    image = as_image(image)
    if not isinstance(surrogates, int | np.integer) or not 1 <= surrogates <= _MOST_SURROGATES:
        raise InputError(
            f"surrogates must be a whole number from 1 to {_MOST_SURROGATES:,}, not {surrogates!r}"
        )
    generator = np.random.default_rng(rng)
    pixels = _standardised(image.pixels, image)
    lag, sums, is_rounded = _choose_lag(pixels, image.rounding_variance)
    used = _usable(sums)
    if not used.any():
        flags, nothing = image.flags | {"no_differences"}, np.full(surrogates, np.nan)
        return GaussianTest(math.nan, math.nan, nothing, lag, flags, image.encoding)
    kurtosis = float(_kurtosis(sums[used]))
    drawn = _kurtosis(_surrogate_sums(image, pixels, lag, surrogates, generator)[:, used])
    p_value = (1 + np.count_nonzero(drawn >= kurtosis)) / (1 + surrogates)
    flags = image.flags | ({"quantised"} if is_rounded else set())
    return GaussianTest(float(p_value), kurtosis, drawn, lag, flags, image.encoding)


def _standardised(pixels: np.ndarray, image: Image) -> np.ndarray:
    """Without their mean and units, single precision holds the differences well enough."""
    deviations = np.subtract(pixels, image.summary.mean, dtype=np.float64)
    return np.divide(deviations, image.summary.sd, out=np.empty(image.shape, np.float32))


def _choose_lag(pixels: np.ndarray, rounding: float) -> tuple[int, np.ndarray, bool]:
    """The shortest lag that rounding does not spoil, its sums, and whether there is none."""
    for lag in (lag for lag in _LAGS if lag <= min(pixels.shape) // 8):
        sums = _difference_sums(pixels[None], lag)[0]
        count, squares, _ = sums[_usable(sums)].T
        if count.size and np.all(2 * rounding * count <= _MOST_ROUNDING * squares):
            return lag, sums, False
    return lag, sums, True


def _usable(sums: np.ndarray) -> np.ndarray:
    """The directions along which the image changes at all."""
    return (sums[:, 0] >= _FEWEST_PAIRS) & (sums[:, 2] > 0)


def _kurtosis(sums: np.ndarray) -> np.ndarray:
    count, squares, fourths = np.moveaxis(sums, -1, 0)
    return np.exp(np.log(count * fourths / squares**2).mean(axis=-1))


def _surrogate_sums(
    image: Image, pixels: np.ndarray, lag: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    complete, holes = pixels, None
    if image.has_gaps:
        complete, holes = _standardised(restore_spectrum(image), image), 0 * pixels
    periodic, smooth = periodic_coefficients(complete)
    width = pixels.shape[1]
    batches = strips(count, max(1, _BATCH_PIXELS // pixels.size))
    seeds = rng.integers(1 << 63, size=len(batches))

    def draw(index: int) -> np.ndarray:
        size = batches[index].stop - batches[index].start
        generator = np.random.default_rng(seeds[index])
        coefficients = randomise_phases(periodic, width, generator, draws=size)
        coefficients += smooth
        fields = to_pixels(coefficients, width)
        if holes is not None:
            fields += holes
        return _difference_sums(fields, lag)

    return np.concatenate(map_threads(draw, range(len(batches))))


def _difference_sums(fields: np.ndarray, lag: int) -> np.ndarray:
    """``[field, direction]``: the count of valid differences, their squares and fourth powers."""
    sums = np.zeros((len(fields), 2, 3))
    _add_differences(fields, lag, fields.shape[1] // _RIM, fields.shape[2] // _RIM, sums)
    return sums


@bare_kernel
def _add_differences(fields: np.ndarray, lag: int, top: int, left: int, sums: np.ndarray) -> None:
    _, height, width = fields.shape
    for index in range(len(fields)):
        for direction in range(2):
            down, right = direction * lag, (1 - direction) * lag
            for y in range(top, height - top - down):
                here, beyond = fields[index, y, left:], fields[index, y + down, left + right :]
                count, squares, fourths = np.float32(0), np.float32(0), np.float32(0)
                for x in range(np.uint64(width - 2 * left - right)):
                    difference = beyond[x] - here[x]
                    is_valid = difference == difference
                    kept = difference if is_valid else np.float32(0)
                    count += np.float32(is_valid)
                    squares += kept * kept
                    fourths += kept * kept * kept * kept
                sums[index, direction, 0] += count
                sums[index, direction, 1] += squares
                sums[index, direction, 2] += fourths
