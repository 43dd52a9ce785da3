"""Averages of many images' moments: over the set, over groups, and over bootstrap resamples."""

from dataclasses import dataclass

import numpy as np

from natscene.core.errors import InputError
from natscene.multiscale.exponents import weighted_sums

_MOST_UNITS = 400
_UNDERFLOW = 1e-280


@dataclass(frozen=True)
class Average:
    """Totals that can be added over any choice of images, and then turned into ``ln M``."""

    totals: np.ndarray
    """``[image, direction, scale, order]``: ``Σ ln M`` if ``of_logs``, and otherwise ``ln Σ M``."""
    counts: np.ndarray
    """``[image, direction]``: the number of tables in each total."""
    of_logs: bool

    @classmethod
    def of(cls, log_moments: np.ndarray, usable: np.ndarray, how: str) -> Average:
        if how not in ("log", "mean"):
            raise InputError(f'how must be "log" or "mean", not {how!r}')
        if not usable.all():
            nothing = 0.0 if how == "log" else -np.inf
            log_moments = np.where(usable[..., None, None], log_moments, nothing)
        return cls(log_moments, usable.astype(np.float64), how == "log")

    def with_units_alike(self, codes: np.ndarray) -> Average:
        """Of logs: the images that share a code together count as one."""
        assert self.of_logs
        weights = 1 / np.bincount(codes, self.counts.any(axis=1)).clip(min=1)[codes, None]
        return Average(self.totals * weights[..., None, None], self.counts * weights, self.of_logs)

    def tables(self) -> np.ndarray:
        """``ln M[scale, order]`` of the whole set, and then of each direction."""
        totals, counts = self._add(self.totals, axis=0), self.counts.sum(axis=0)
        return self._log_moments(
            np.concatenate([self._add(totals, axis=0)[None], totals]),
            np.append(counts.sum(), counts),
        )

    def by_group(self, codes: np.ndarray) -> np.ndarray:
        """``ln M[group, scale, order]``, for the groups numbered by ``codes``."""
        return self._log_moments(*self._group_totals(codes))

    def resampled(
        self, codes: np.ndarray, count: int, generator: np.random.Generator
    ) -> np.ndarray:
        """``ln M[resample, scale, order]`` for ``count`` bootstrap draws of the units in ``codes``.

        Very many units are first dealt at random into fewer: that keeps the variance of their mean.
        """
        if codes.max() >= _MOST_UNITS:
            codes = generator.permutation(codes.max() + 1)[codes] % _MOST_UNITS
        totals, counts = self._group_totals(codes)
        totals, counts, units = totals[counts > 0], counts[counts > 0], np.count_nonzero(counts)
        if units < 2:
            return totals[:0]
        draws = generator.integers(units, size=(count, units)) + units * np.arange(count)[:, None]
        times = np.bincount(draws.ravel(), minlength=count * units).reshape(count, units) * 1.0
        drawn = weighted_sums(times, totals) if self.of_logs else _log_weighted_sums(times, totals)
        return self._log_moments(drawn, weighted_sums(times, counts))

    def shares(self, scale: int, order: int) -> np.ndarray:
        """Each image's weight in one entry of the pooled table."""
        if self.of_logs:
            return self.counts.sum(axis=1) / self.counts.sum()
        totals = self._add(self.totals[:, :, scale, order], axis=1)
        return np.exp(totals - self._add(totals, axis=0))

    def _group_totals(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        totals, counts = self._add(self.totals, axis=1), self.counts.sum(axis=1)
        if codes.max() + 1 < len(codes):
            members = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
            totals = np.array([self._add(totals[images], axis=0) for images in members])
            return totals, np.bincount(codes, counts)
        order = codes.argsort()
        return totals[order], counts[order]

    def _add(self, totals: np.ndarray, axis: int) -> np.ndarray:
        if self.of_logs:
            return totals.sum(axis=axis)
        largest = np.nan_to_num(totals.max(axis=axis, keepdims=True), neginf=0.0)
        with np.errstate(divide="ignore", over="ignore"):
            return np.log(np.exp(totals - largest).sum(axis=axis)) + largest.squeeze(axis)

    def _log_moments(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        counts = counts[:, None, None]
        with np.errstate(divide="ignore", invalid="ignore"):
            return totals / counts if self.of_logs else totals - np.log(counts)


def _log_weighted_sums(times: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """``ln (times @ exp(logs))``. Rows that lack the largest terms are done again without them."""
    largest = logs.max(axis=0)
    sums = weighted_sums(times, np.exp(logs - largest))
    lost = sums < _UNDERFLOW
    totals = np.log(np.maximum(sums, _UNDERFLOW)) + largest
    for row in np.flatnonzero(lost.any(axis=(1, 2))):
        drawn = times[row] > 0
        totals[row] = _log_weighted_sums(times[[row]][:, drawn], logs[drawn])[0]
    return totals
