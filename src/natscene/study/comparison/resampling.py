"""p-values from resampled statistics."""

import numpy as np

from natscene.core.threads import strips

_BATCH_ELEMENTS = 1 << 21


def batches(resamples: int, units: int) -> list[int]:
    """How many resamples to draw at a time, so that memory does not grow with their number."""
    size = max(1, _BATCH_ELEMENTS // max(units, 1))
    return [strip.stop - strip.start for strip in strips(resamples, size)]


def permutation_p_values(observed: np.ndarray, null: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each statistic's own p-value, and Westfall and Young's step-down maximum over them all.

    ``observed[statistic]`` and ``null[resample, statistic]`` are sizes on a common scale.
    """
    defined = np.flatnonzero(~np.isnan(observed))
    order = defined[np.argsort(observed[defined])]
    bar = observed[order] * (1 - 1e-9)  # Ties count, whatever their rounding.
    null = np.nan_to_num(null[:, order])
    own, corrected = np.full((2, len(observed)), np.nan)
    own[order] = (1 + (null >= bar).sum(0)) / (1 + len(null))
    stepwise = (1 + (np.maximum.accumulate(null, axis=1) >= bar).sum(0)) / (1 + len(null))
    corrected[order] = np.maximum.accumulate(stepwise[::-1])[::-1]
    return own, corrected
