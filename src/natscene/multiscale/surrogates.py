"""Whether an image is more intermittent than Gaussian noise with its spectrum."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from natscene.core.errors import InputError
from natscene.core.kernels import bare_kernel
from natscene.core.plotting import COLOURS, axes_or_new
from natscene.core.randomness import as_generator
from natscene.core.results import Result
from natscene.core.threads import map_threads, strips
from natscene.image import Image, ImageLike, as_image
from natscene.spectral.fourier import to_pixels
from natscene.spectral.gaps import restore_spectrum
from natscene.spectral.periodic import periodic_transform
from natscene.spectral.phase import randomise_phases

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SURROGATES = 100_000
_BATCH_PIXELS = 1 << 16
_LAGS = (1, 2, 4, 8, 16, 32)
_MOST_ROUNDING = 0.05  # As a share of the variance of the differences.
_FEWEST_PAIRS = 100
_RUN = 2048  # Differences that are added in single precision.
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
    generator = as_generator(rng)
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
    inside = _inside_rim(pixels)
    unchanged = np.zeros((1, *inside.shape), np.float32)
    for lag in (lag for lag in _LAGS if lag <= min(pixels.shape) // 8):
        sums = _difference_sums(inside, unchanged, lag)[0]
        count, squares, _ = sums[_usable(sums)].T
        if count.size and np.all(2 * rounding * count <= _MOST_ROUNDING * squares):
            return lag, sums, False
    return lag, sums, True


def _usable(sums: np.ndarray) -> np.ndarray:
    """The directions along which the image changes at all."""
    return (sums[:, 0] >= _FEWEST_PAIRS) & (sums[:, 2] > 0)


def _kurtosis(sums: np.ndarray) -> np.ndarray:
    count, squares, fourths = sums.T
    return (count * fourths / squares**2).prod(axis=0) ** (1 / len(count))


def _surrogate_sums(
    image: Image, pixels: np.ndarray, lag: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """A surrogate is the image plus what turning the phases changes in its periodic component."""
    complete, inside = pixels, _inside_rim(pixels)
    if image.has_gaps:
        complete = _standardised(restore_spectrum(image), image)
        inside = _inside_rim(complete + 0 * pixels)
    periodic = periodic_transform(complete).astype(np.complex64)
    periodic *= 1 / pixels.size
    width, rows = pixels.shape[1], _inner_rows(len(pixels))
    batches = strips(count, max(1, _BATCH_PIXELS // pixels.size))
    seeds = rng.integers(1 << 63, size=len(batches))

    def draw(index: int) -> np.ndarray:
        size = batches[index].stop - batches[index].start
        generator = np.random.default_rng(seeds[index])
        changes = randomise_phases(periodic, width, generator, less=1, draws=size)
        return _difference_sums(inside, to_pixels(changes, width, norm="forward", rows=rows), lag)

    return np.concatenate(map_threads(draw, range(len(batches))))


def _inner_rows(height: int) -> slice:
    return slice(height // _RIM, height - height // _RIM)


def _inside_rim(pixels: np.ndarray) -> np.ndarray:
    """Whole rows with NaN ends, so that they can be run through as one line.

    No lag is longer than the two ends together, so no difference joins two rows.
    """
    inside, rim = pixels[_inner_rows(len(pixels))].copy(), pixels.shape[1] // _RIM
    inside[:, :rim] = inside[:, -rim:] = np.nan
    return inside


def _difference_sums(inside: np.ndarray, changes: np.ndarray, lag: int) -> np.ndarray:
    """The count of valid differences, their squares and their fourth powers.

    They are indexed ``[change, direction]``, for the image plus each of the ``changes``.
    """
    sums, offsets = np.zeros((len(changes), 2, 3)), (lag, lag * inside.shape[1])
    _add_differences(inside.ravel(), changes.reshape(len(changes), -1), offsets, sums)
    return sums


@bare_kernel
def _add_differences(
    pixels: np.ndarray, changes: np.ndarray, offsets: tuple[int, int], sums: np.ndarray
) -> None:
    for index in range(len(changes)):
        for start in range(0, pixels.size, _RUN):
            here, change = pixels[start:], changes[index, start:]
            for direction, offset in enumerate(offsets):
                beyond, change_beyond = here[offset:], change[offset:]
                count, squares, fourths = np.float32(0), np.float32(0), np.float32(0)
                for x in range(min(_RUN, beyond.size)):
                    difference = (beyond[x] - here[x]) + (change_beyond[x] - change[x])
                    is_valid = difference == difference
                    square = difference * difference if is_valid else np.float32(0)
                    count += np.float32(is_valid)
                    squares += square
                    fourths += square * square
                sums[index, direction, 0] += count
                sums[index, direction, 1] += squares
                sums[index, direction, 2] += fourths
