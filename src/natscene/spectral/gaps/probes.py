"""Probes: Gaussian fields whose power is measured before and after they go through the gaps.

Small ones are transformed together, and large ones a strip at a time while it is in cache.
"""

from typing import Any

import numpy as np
import scipy.fft

from natscene.core.kernels import bare_kernel
from natscene.core.threads import aligned_strips, map_threads, strips, thread_count
from natscene.spectral.cache import geometry_cache
from natscene.spectral.gaps.bins import bins_of
from natscene.spectral.gaps.fill import Filler
from natscene.spectral.grid import Grid
from natscene.spectral.windowing import axis_window, weigh_rows, window_rows
from natscene.spectral.windows import Window

_STRIP_PIXELS = 1 << 17
_MOST_SIDE_BY_SIDE = 1 << 22  # Pixels of the probes that threads may hold at once.
_TURNS = np.exp(2j * np.pi * np.arange(256) / 256).astype(np.complex64)
_ZERO: Any = np.float32(0)
_SLACK = 8  # After each column: a stride that is a power of two makes poor use of the cache.


class Prober:
    """Passes fields through ``filler``. They take the phases of ``image``, turned by fixed angles.

    The probes then differ between images, so that their noise averages out over a set with one
    mask, and yet change only a little when the image does.
    """

    def __init__(self, image: np.ndarray, grid: Grid, window: Window, filler: Filler) -> None:
        self.grid, self.bins, self.filler = grid, bins_of(grid), filler
        self._windows = _single_window(window, grid.shape[0]), _single_window(window, grid.shape[1])
        self._rows = aligned_strips(grid.shape[0], grid.padded[1], _STRIP_PIXELS)
        self._columns = aligned_strips(grid.plane_shape[0], grid.padded[0], _STRIP_PIXELS)
        self._phases = self._phases_of(image)
        self._spaces: dict[tuple[int, int], np.ndarray] = {}

    def respond(self, powers: np.ndarray, seeds: range) -> np.ndarray:
        """``[power, (complete, filled, cross), ring, sector]``, summed over draws.

        Each of ``seeds`` draws one field, from the tables in ``powers`` by turns.
        """
        peaks = powers.max(axis=(1, 2), keepdims=True)
        amplitudes = np.sqrt(powers / peaks).astype(np.float32).reshape(len(powers), -1)
        pixels = self.filler.missing.size
        size = max(1, min(_STRIP_PIXELS // pixels, len(seeds)))
        batches = strips(len(seeds), size if size < len(powers) else size - size % len(powers))
        teams = max(1, min(thread_count(), len(batches), _MOST_SIDE_BY_SIDE // pixels))

        def run(team: int) -> list[np.ndarray]:
            # One allocation, made once: fresh pages cost as much as a transform of them.
            if (team, size) not in self._spaces:
                self._spaces[team, size] = self._new_spectra(3 * size)
            space = self._spaces[team, size].reshape(3, size, *self._phases.shape)
            fields = np.ndarray((size, *self.grid.shape), np.float32, space[2])
            return [
                self._probe(amplitudes, seeds[batch], fields, space[:2])
                for batch in batches[team::teams]
            ]

        by_team = map_threads(run, range(teams))
        parts = [by_team[number % teams][number // teams] for number in range(len(batches))]
        draws = np.concatenate(parts).reshape(-1, len(powers), 3, *powers.shape[1:])
        return np.einsum("dpqrs,p->pqrs", draws, peaks.ravel())

    def _probe(
        self,
        amplitudes: np.ndarray,
        seeds: range,
        fields: np.ndarray,
        spectra: np.ndarray,
    ) -> np.ndarray:
        fields, complete, filled = (space[: len(seeds)] for space in (fields, *spectra))
        self._draw(amplitudes, seeds, complete, fields)
        self._transform_rows(fields, self._means(fields), complete)
        self.filler.fill(fields)
        self._transform_rows(fields, self._means(fields), filled)

        def compare(columns: slice) -> np.ndarray:
            sums = np.zeros((min(len(amplitudes), len(seeds)), 3, amplitudes.shape[1]))
            self._transform_columns(complete, columns)
            self._transform_columns(filled, columns)
            _add_products(self.bins.of_cell, complete, filled, columns.start, columns.stop, sums)
            return sums

        parts = map_threads(compare, self._columns)
        return sum(parts[1:], parts[0])

    def _draw(
        self, amplitudes: np.ndarray, seeds: range, spectra: np.ndarray, fields: np.ndarray
    ) -> None:
        grid, (height, width) = self.grid, self.grid.padded
        is_small = fields[0].size < _STRIP_PIXELS
        angles = (_kept_angles if is_small else _random_angles)(grid.plane_shape, seeds)

        # A low band leaves most columns empty. Each column is nearest to zero at its first cell.
        amplitudes = amplitudes[np.array(seeds[: len(amplitudes)]) % len(amplitudes)]
        highest = np.flatnonzero(amplitudes.any(axis=0))[-1]
        used = spectra[:, : np.count_nonzero(self.bins.of_cell[:, 0] <= highest)]

        def invert_columns(columns: slice) -> None:
            span = columns.start, columns.stop
            _set_coefficients(self.bins.of_cell, amplitudes, self._phases, angles, *span, spectra)
            part = spectra[:, columns, :height]
            part[...] = scipy.fft.ifft(part, norm="ortho", overwrite_x=True, workers=1)

        def invert_rows(rows: slice) -> None:
            part = scipy.fft.irfft(used[..., rows].swapaxes(1, 2), width, norm="ortho", workers=1)
            fields[:, rows] = part[..., : grid.shape[1]]

        map_threads(invert_columns, aligned_strips(used.shape[1], height, _STRIP_PIXELS))
        map_threads(invert_rows, self._rows)

    def _phases_of(self, image: np.ndarray) -> np.ndarray:
        phases, height = self._new_spectra(1), self.grid.padded[0]
        self._transform_rows(image[None], np.zeros(1, np.float32), phases)
        # The columns that are their own mirror image keep only half of their power otherwise.
        moduli = np.sqrt(2 / self.grid.multiplicity).astype(np.float32)[:, None]

        def normalise(columns: slice) -> None:
            self._transform_columns(phases, columns)
            part = phases[0, columns, :height]
            part += np.float32(1e-15)
            part *= moduli[columns] / np.abs(part)

        map_threads(normalise, self._columns)
        return phases[0]

    def _new_spectra(self, count: int) -> np.ndarray:
        columns, height = self.grid.plane_shape
        return np.empty((count, columns, height + _SLACK), np.complex64)

    def _means(self, fields: np.ndarray) -> np.ndarray:
        sums = np.empty((len(self._rows), len(fields)), np.float32)

        def weigh(strip: int) -> None:
            rows = self._rows[strip]
            _weigh_fields(fields, rows.start, rows.stop, *self._windows, sums[strip])

        map_threads(weigh, range(len(sums)))
        return sums.sum(axis=0)

    def _transform_rows(self, fields: np.ndarray, means: np.ndarray, spectra: np.ndarray) -> None:
        def transform(rows: slice) -> None:
            shape = len(fields), rows.stop - rows.start, self.grid.padded[1]
            windowed = np.empty(shape, np.float32)
            _window_fields(fields, rows.start, means, *self._windows, windowed)
            spectra[..., rows] = scipy.fft.rfft(windowed.swapaxes(1, 2), axis=1, workers=1)

        map_threads(transform, self._rows)

    def _transform_columns(self, spectra: np.ndarray, columns: slice) -> None:
        part = spectra[:, columns, : self.grid.padded[0]]
        part[..., self.grid.shape[0] :] = 0
        part[...] = scipy.fft.fft(part, overwrite_x=True, workers=1)


@geometry_cache
def _single_window(window: Window, length: int) -> np.ndarray:
    return axis_window(window, length).astype(np.float32)


def _random_angles(plane_shape: tuple[int, int], seeds: range) -> np.ndarray:
    """``[seed, v, u]``, in 256ths of a turn."""
    cells = plane_shape[0] * plane_shape[1]
    words = (
        np.random.PCG64(seed).random_raw(cells // 8 + 1).astype("<u8", copy=False) for seed in seeds
    )
    angles = np.array([word.view(np.uint8)[:cells] for word in words])
    angles.flags.writeable = False
    return angles.reshape(len(seeds), *plane_shape[::-1])


_kept_angles = geometry_cache(_random_angles)  # Seeding takes as long as a small probe.


@bare_kernel
def _set_coefficients(
    of_cell: np.ndarray,
    amplitudes: np.ndarray,
    phases: np.ndarray,
    angles: np.ndarray,
    start: int,
    stop: int,
    spectra: np.ndarray,
) -> None:
    for field in range(len(spectra)):
        amplitude = amplitudes[field % len(amplitudes)]
        for u in range(start, stop):
            place, phase, out = of_cell[u], phases[u], spectra[field, u]
            for v in range(len(place)):
                turned, size = phase[v] * _TURNS[angles[field, v, u]], amplitude[place[v]]
                out[v] = complex(size * turned.real, size * turned.imag)


@bare_kernel
def _weigh_fields(
    fields: np.ndarray, start: int, stop: int, wy: np.ndarray, wx: np.ndarray, sums: np.ndarray
) -> None:
    for field in range(len(fields)):
        sums[field] = weigh_rows(fields[field][start:stop], start, _ZERO, wy, wx)[0]


@bare_kernel
def _window_fields(
    fields: np.ndarray,
    start: int,
    means: np.ndarray,
    wy: np.ndarray,
    wx: np.ndarray,
    windowed: np.ndarray,
) -> None:
    gain: Any = np.float32(np.sqrt(fields[0].size))  # Keeps faint power clear of underflow.
    for field in range(len(fields)):
        rows, level = fields[field][start:], (_ZERO, _ZERO, _ZERO)
        window_rows(rows, start, means[field], gain, level, wy, wx, windowed[field])


@bare_kernel
def _add_products(
    of_cell: np.ndarray,
    complete: np.ndarray,
    filled: np.ndarray,
    start: int,
    stop: int,
    sums: np.ndarray,
) -> None:
    for field in range(len(complete)):
        table = sums[field % len(sums)]
        for u in range(start, stop):
            place, before, after = of_cell[u], complete[field, u], filled[field, u]
            power = filled_power = cross = 0.0
            for v in range(len(place)):
                a, b, at = before[v], after[v], place[v]
                power += a.real * a.real + a.imag * a.imag
                filled_power += b.real * b.real + b.imag * b.imag
                cross += a.real * b.real + a.imag * b.imag
                if v + 1 == len(place) or place[v + 1] != at:
                    table[0, at] += power
                    table[1, at] += filled_power
                    table[2, at] += cross
                    power = filled_power = cross = 0.0
