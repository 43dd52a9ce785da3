"""Fourier synthesis of a power law with random phases, in blocks that stay in the cache."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from natscene.core.kernels import bare_kernel, inlined
from natscene.core.threads import map_threads, strips
from natscene.spectral.cache import geometry_cache
from natscene.spectral.fourier import invert_rows, to_pixels
from natscene.spectral.phase import draw_turns, turn_table

_COMPLEX: dict[int, np.dtype] = {4: np.dtype(np.complex64), 8: np.dtype(np.complex128)}
_NO_MODULI = np.empty(0, np.float32)
_BLOCK = 1 << 16  # Coefficients in a block.
_EDGE = 1e-9  # A frequency that lies on a limit is inside it, however it was rounded.


class PowerLaw(NamedTuple):
    """Amplitudes ∝ f^(−α/2) on a periodic grid; none outside the band and the orientations."""

    grid: tuple[int, int]
    alpha: float
    band: tuple[float, float] | None
    """Cycles per pixel."""
    orientation: tuple[float, float] | None
    """Degrees of the wave vector, from the first anticlockwise to the second."""
    dtype: np.dtype

    @geometry_cache
    def amplitudes(self, first: int, stop: int) -> np.ndarray:
        """Some columns of the half plane, at most 1. Rows of fy < 0 only if they differ."""
        height, width = self.grid
        rows = np.arange(height // 2 + 1 if self.orientation is None else height)
        fy = np.where(2 * rows > height, rows - height, rows)[:, None] / height
        fx = np.arange(first, stop) / width
        unit = self._strongest_frequency()
        squared = ((fy / unit) ** 2).astype(self.dtype) + ((fx / unit) ** 2).astype(self.dtype)
        if first == 0:
            squared[0, 0] = 1
        outside = self._outside(fy, fx)
        if outside is not None:
            squared[outside] = 1
        amplitudes = np.power(squared, -self.alpha / 4, out=squared)
        if outside is not None:
            amplitudes[outside] = 0
        if first == 0:
            amplitudes[0, 0] = 0
        return amplitudes

    def _strongest_frequency(self) -> float:
        low, high = self.band or (0, 1)
        return max(low, 1 / max(self.grid)) if self.alpha >= 0 else min(high, math.sqrt(0.5))

    def _outside(self, fy: np.ndarray, fx: np.ndarray) -> np.ndarray | None:
        outside = None
        if self.band is not None:
            squared = fy * fy + fx * fx
            low, high = self.band
            outside = (squared < low**2 * (1 - _EDGE)) | (squared > high**2 * (1 + _EDGE))
        if self.orientation is not None:
            first, last = self.orientation
            width = last - first if last >= first else (last - first) % 180
            # Rows run downwards, and angles are those of the image as displayed.
            turned = (np.degrees(np.arctan2(-fy, fx)) - first + _EDGE) % 180 > width + 2 * _EDGE
            outside = turned if outside is None else outside | turned
        return outside


def synthesise(
    law: PowerLaw, shape: tuple[int, int], rng: np.random.Generator, *, rayleigh: bool
) -> np.ndarray:
    """The top left ``shape`` pixels of a field with these amplitudes and random phases."""
    (height, width), precision = law.grid, _COMPLEX[law.dtype.itemsize]
    columns, table = width // 2 + 1, turn_table(1.0, 0.0, precision)
    turns, moduli = draw_turns(rng, height * columns), _NO_MODULI
    if rayleigh:
        moduli = np.sqrt(rng.standard_exponential(height * columns, np.float32))

    def coefficients(part: slice) -> np.ndarray:
        block = np.empty((height, part.stop - part.start), precision)
        _fill(law.amplitudes(part.start, part.stop), turns, table, moduli, part.start, width, block)
        return block

    blocks = _blocks(columns, height)
    if len(blocks) > 1:
        return _invert_blocks(coefficients, blocks, law, shape)
    field = to_pixels(coefficients(blocks[0]), width, norm="forward", rows=slice(shape[0]))
    return field if width == shape[1] else field[:, : shape[1]].copy()


def _invert_blocks(
    coefficients: Callable[[slice], np.ndarray],
    blocks: list[slice],
    law: PowerLaw,
    shape: tuple[int, int],
) -> np.ndarray:
    half = np.empty((shape[0], blocks[-1].stop), _COMPLEX[law.dtype.itemsize])

    def transform_columns(part: slice) -> None:
        half[:, part] = scipy.fft.ifft(coefficients(part), None, 0, "forward", True)[: shape[0]]

    def transform_rows(part: slice) -> None:
        field[part] = invert_rows(half[part], law.grid[1], "forward")[:, : shape[1]]

    map_threads(transform_columns, blocks)
    field = np.empty(shape, law.dtype)
    map_threads(transform_rows, _blocks(*half.shape))
    return field


@lru_cache(maxsize=64)
def _blocks(lines: int, length: int) -> list[slice]:
    """Nearly equal groups of lines. A multiple of 8 would fill the FFT's vector lanes."""
    groups = max(1, round(lines * length / _BLOCK))
    return strips(lines, 8 * math.ceil(lines / groups / 8))


@bare_kernel
def _fill(
    amplitudes: np.ndarray,
    turns: np.ndarray,
    table: np.ndarray,
    moduli: np.ndarray,
    first: int,
    width: int,
    out: np.ndarray,
) -> None:
    """The columns from ``first`` on, of a grid of this ``width``; ``moduli`` may be empty."""
    (height, columns), last = out.shape, np.uint16(len(table) - 1)
    for row in range(height):
        start = first * height + row * columns
        source, line = amplitudes[row if row < len(amplitudes) else height - row], out[row]
        drawn, scales = turns[start:], moduli[start:]
        for x in range(columns):
            line[x] = table[drawn[x] & last]
        for x in range(columns):
            modulus = -source[x] * scales[x] if moduli.size else -source[x]  # Turns start at −π.
            line[x] = complex(line[x].real * modulus, line[x].imag * modulus)
    for x in (0, columns - 1):
        if 2 * (first + x) % width == 0:
            _mirror(out[:, x])


@inlined
def _mirror(column: np.ndarray) -> None:
    """Make a column that holds its own conjugates that of a real image, keeping its moduli."""
    for row in range(len(column) // 2 + 1):
        value, opposite = column[row], -row % len(column)
        is_real = row == opposite
        column[opposite] = math.copysign(abs(value), value.real) if is_real else np.conj(value)
