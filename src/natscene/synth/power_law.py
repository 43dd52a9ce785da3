"""Fourier synthesis of a power law with random phases, in blocks that stay in the cache."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft

from natscene.core.kernels import kernel
from natscene.core.threads import map_threads, strips
from natscene.spectral.cache import geometry_cache

_PHASES = 4096
_BLOCK = 1 << 16  # Coefficients in a block.
_EDGE = 1e-9  # A frequency that lies on a limit is inside it, however it was rounded.


@dataclass(frozen=True)
class PowerLaw:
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
    height, width = law.grid
    half = np.empty((shape[0], width // 2 + 1), np.result_type(law.dtype, np.complex64))
    count = height * half.shape[1]
    phases = rng.integers(1 << 64, size=-(-count // 4), dtype=np.uint64).view(np.uint16)
    moduli = np.sqrt(rng.standard_exponential(count, np.float32)) if rayleigh else None

    def transform_columns(columns: slice) -> None:
        draws = slice(columns.start * height, columns.stop * height)
        block = np.empty((height, columns.stop - columns.start), half.dtype)
        amplitudes = law.amplitudes(columns.start, columns.stop)
        _turn(amplitudes, phases[draws], _phasors(half.dtype), block)
        if moduli is not None:
            block *= moduli[draws].reshape(block.shape)
        if columns.start == 0:
            _mirror(block[:, 0])
        if 2 * (columns.stop - 1) == width:
            _mirror(block[:, -1])
        half[:, columns] = scipy.fft.ifft(block, None, 0, "forward", True)[: shape[0]]

    def transform_rows(rows: slice) -> None:
        field[rows] = scipy.fft.irfft(half[rows], width, 1, "forward")[:, : shape[1]]

    map_threads(transform_columns, _blocks(half.shape[1], height))
    field = np.empty(shape, law.dtype)
    map_threads(transform_rows, _blocks(shape[0], half.shape[1]))
    return field


def _blocks(lines: int, length: int) -> list[slice]:
    """Nearly equal groups of lines. A multiple of 8 would fill the FFT's vector lanes."""
    groups = max(1, round(lines * length / _BLOCK))
    return strips(lines, 8 * math.ceil(lines / groups / 8))


@cache
def _phasors(dtype: np.dtype) -> np.ndarray:
    return np.exp(2j * np.pi * (np.arange(_PHASES) + 0.5) / _PHASES).astype(dtype)


@kernel
def _turn(amplitudes: np.ndarray, phases: np.ndarray, phasors: np.ndarray, out: np.ndarray) -> None:
    height, width = out.shape
    for row in range(height):
        source = amplitudes[row if row < len(amplitudes) else height - row]
        drawn = phases[row * width : (row + 1) * width]
        for column in range(width):
            out[row, column] = source[column] * phasors[drawn[column] & (_PHASES - 1)]


def _mirror(column: np.ndarray) -> None:
    """Make a column that holds its own conjugates that of a real image, keeping its moduli."""
    height = len(column)
    column[: height // 2 : -1] = column[1 : (height + 1) // 2].conj()
    for row in (0, height // 2) if height % 2 == 0 else (0,):
        value = complex(column[row])
        column[row] = math.copysign(abs(value), value.real)
