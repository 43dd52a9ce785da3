"""How the measured τ_p change with each pixel."""

import math

import numpy as np

from natscene.core.kernels import bare_kernel, inlined
from natscene.core.summary import for_kernel
from natscene.core.threads import aligned_strips, map_threads
from natscene.spectral.fits import slope_coefficients

ORDERS = np.arange(1, 8)
SCALES = np.array([8, 11, 17, 24])
"""These stand in for every scale from 8 to 25: only the direction of a step depends on them."""
_SHARES_STOOD_FOR = np.array([1.5, 4.5, 7.0, 5.0]) / 18
_PER_SCALE = slope_coefficients(np.log(SCALES), _SHARES_STOOD_FOR)[:, None]
_LANES = 16
_MARGIN = 24
"""The zeros before and after a line's windows, which are as many as the longest has samples."""
_STRIP_PIXELS = 1 << 17


def tau_gradients(
    pixels: np.ndarray, log_moments: np.ndarray, mixes: np.ndarray, *, with_summit: bool = False
) -> np.ndarray:
    """The gradient of ``Σ_p mixes[k, p]·τ_p`` for each ``k``, of shape ``(k, height, width)``.

    ``log_moments[scale, order]`` are those of the float32 ``pixels`` at `SCALES` and `ORDERS`.
    ``∂ ln M_p / ∂ε = p·ε^(p−1) / (M_p · windows)``, so each mix is a polynomial in ε.
    ``with_summit`` appends the gradient of ``ln M₁₄(8)``, which only the strongest patches feel.
    """
    # In this unit no power of ε overflows float32.
    log_unit = log_moments[0, -1] / ORDERS[-1]
    polynomials = np.zeros((len(mixes) + with_summit, len(SCALES), len(ORDERS) + 1))
    polynomials[: len(mixes), :, :-1] = mixes[:, None] * (
        _PER_SCALE * ORDERS * np.exp((ORDERS - 1) * log_unit - log_moments)
    )
    polynomials[len(mixes) :, 0, -1] = math.exp(-log_unit)
    gradients = np.zeros((len(polynomials), *pixels.shape), np.float32)
    for vertical in (False, True):
        _add_lines(for_kernel(pixels), vertical, polynomials, math.exp(-log_unit), gradients)
    if with_summit:  # M₁₄ is homogeneous of degree 28 in the pixels: Euler's theorem gives it.
        gradients[-1] *= 28 / (gradients[-1] * pixels).sum()
    return gradients


def _add_lines(
    pixels: np.ndarray, vertical: bool, polynomials: np.ndarray, gain: float, gradients: np.ndarray
) -> None:
    length, lines = pixels.shape if vertical else pixels.shape[::-1]
    # The ½ of the mean over two directions cancels the 2 of a square's slope.
    terms = (polynomials / (lines * (length - SCALES) * SCALES)[:, None]).astype(np.float32)
    gains, lanes = (gain / SCALES).astype(np.float32), _LANES if vertical else 1
    flat, width = (pixels.ravel(), gradients.reshape(len(terms), -1)), pixels.shape[1]

    def add(strip: slice) -> None:
        work = np.empty((8, (length + 2 * _MARGIN) * lanes), np.float32)
        _add_strip(*flat, width, vertical, strip.start, strip.stop, terms, gains, work)

    map_threads(add, aligned_strips(lines, length, _STRIP_PIXELS, _LANES))


@bare_kernel
def _add_strip(
    pixels: np.ndarray, gradients: np.ndarray, width: int, vertical: bool, start: int, stop: int,
    terms: np.ndarray, gains: np.ndarray, work: np.ndarray,
) -> None:  # fmt: skip
    """Take one row at a time, or `_LANES` columns laid end to end, so that every loop is flat."""
    height, panel, changes = pixels.size // width, work[0], work[1]
    for line in range(start, stop, _LANES if vertical else 1):
        lanes = min(_LANES, stop - line) if vertical else 1
        origin, rows, run = (line, height, lanes) if vertical else (line * width, 1, width)
        for y in range(rows):
            for x in range(run):
                panel[np.uintp(y * run + x)] = pixels[np.uintp(origin + y * width + x)]
        _sum_energies(panel[: rows * run], lanes, work[2], work[3])
        for mix in range(len(terms)):
            _pull_back(panel[: rows * run], lanes, terms[mix], gains, work[2:], changes)
            gradient, ahead = gradients[mix], changes[lanes:]
            for y in range(rows):
                for x in range(run):
                    at = np.uintp(y * run + x)
                    gradient[np.uintp(origin + y * width + x)] += changes[at] - ahead[at]


@bare_kernel
def _sum_energies(lines: np.ndarray, lanes: int, ones: np.ndarray, eights: np.ndarray) -> None:
    """The squared differences, and their sums in eights, of which every window is made."""
    for at in range(lines.size - lanes):
        difference = _at(lines, at + lanes) - lines[at]
        ones[at] = difference * difference
    for at in range(lines.size - 8 * lanes):
        eights[at] = _four(ones, at, lanes) + _four(ones, at + 4 * lanes, lanes)


@bare_kernel
def _pull_back(
    lines: np.ndarray, lanes: int, terms: np.ndarray, gains: np.ndarray, work: np.ndarray,
    changes: np.ndarray,
) -> None:  # fmt: skip
    """Spread a polynomial of each window's ε over its differences, between two rows of zeros.

    The `SCALES` are 8, 8 + 3, 8 + 8 + 1 and 8 + 8 + 8. Nothing is subtracted, so float32 will do.
    """
    ones, eights, v8, v11, v17, v24 = work[0], work[1], work[2], work[3], work[4], work[5]
    size, eight, margin = lines.size, 8 * lanes, _MARGIN * lanes
    for index in range(4):
        for at in range(margin):
            work[2 + index, at] = work[2 + index, margin + size - SCALES[index] * lanes + at] = 0
    c, c13, gain = _coefficients(terms[0]), terms[0, -1], gains[0]
    for at in range(size - eight):
        e = eights[at] * gain
        sixth = (e * e * e) * (e * e * e) if c13 else e
        v8[np.uintp(margin + at)] = c13 * e * sixth * sixth if c13 else _polynomial(c, e)
    c, gain = _coefficients(terms[1]), gains[1]
    for at in range(size - 11 * lanes):
        e = _at(ones, at + eight) + _at(ones, at + 9 * lanes) + _at(ones, at + 10 * lanes)
        v11[np.uintp(margin + at)] = _polynomial(c, (eights[at] + e) * gain)
    c, gain = _coefficients(terms[2]), gains[2]
    for at in range(size - 17 * lanes):
        e = eights[at] + _at(eights, at + eight) + _at(ones, at + 2 * eight)
        v17[np.uintp(margin + at)] = _polynomial(c, e * gain)
    c, gain = _coefficients(terms[3]), gains[3]
    for at in range(size - 3 * eight):
        e = eights[at] + _at(eights, at + eight) + _at(eights, at + 2 * eight)
        v24[np.uintp(margin + at)] = _polynomial(c, e * gain)
    for offset in range(size - eight):
        at = margin + offset
        once = _at(v11, at) + _at(v17, at) + _at(v24, at)
        again = _at(v17, at - eight) + _at(v24, at - eight) + _at(v24, at - 2 * eight)
        v8[np.uintp(at)] += once + again
    for offset in range(size - lanes):
        at = margin + offset
        total = _four(v8, at - 7 * lanes, lanes) + _four(v8, at - 3 * lanes, lanes)
        total += _at(v11, at - eight) + _at(v11, at - 9 * lanes) + _at(v11, at - 10 * lanes)
        difference = _at(lines, offset + lanes) - lines[offset]
        changes[np.uintp(offset + lanes)] = (total + _at(v17, at - 2 * eight)) * difference
    for at in range(lanes):
        changes[at] = changes[size + at] = 0


@inlined
def _coefficients(terms: np.ndarray) -> tuple[float, ...]:
    """A tuple stays in registers."""
    return terms[0], terms[1], terms[2], terms[3], terms[4], terms[5], terms[6]


@inlined
def _polynomial(c: tuple[float, ...], e: float) -> float:
    return c[0] + e * (c[1] + e * (c[2] + e * (c[3] + e * (c[4] + e * (c[5] + e * c[6])))))


@inlined
def _four(values: np.ndarray, at: int, stride: int) -> float:
    near = _at(values, at) + _at(values, at + stride)
    return near + _at(values, at + 2 * stride) + _at(values, at + 3 * stride)


@inlined
def _at(values: np.ndarray, index: int) -> float:
    """An index that cannot be negative needs no test, so its loop vectorises."""
    return values[np.uintp(index)]
