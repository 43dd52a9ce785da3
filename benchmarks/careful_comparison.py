"""Two groups compared in SciPy."""

import numpy as np
from scipy import stats

STATISTICS = [
    *("alpha", "rms_contrast", "whitened_contrast", "anisotropy", "curvature"),
    *("beta", "tau2", "d_inf"),
]


def scipy_test(table):
    """Welch's t of every statistic, permuted as often, with no correction over them."""
    a, b = (rows[STATISTICS].dropna().to_numpy().T for _, rows in table.groupby("group"))

    def welch(x, y, axis):
        error = x.var(axis, ddof=1) / x.shape[axis] + y.var(axis, ddof=1) / y.shape[axis]
        return (y.mean(axis) - x.mean(axis)) / np.sqrt(error)

    return stats.permutation_test((a, b), welch, n_resamples=1999, batch=50, axis=-1, rng=0)
