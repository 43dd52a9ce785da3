"""The distribution test. No package has it, so the rival is careful NumPy."""

from functools import partial

import numpy as np
from scipy import stats

import natscene as ns
from benchmarks.careful_moments import careful_multiscaling, multiplications
from benchmarks.harness import Race, case
from tests.reference.fields import dead_leaves


def careful_distribution_test(image, small, large):
    beta = min(careful_multiscaling(image), 0.99)
    edges = np.linspace(-40, 0, 1801)
    totals = [np.cumsum(np.diff(lines) ** 2, axis=1) for lines in (image, image.T)]
    cdfs, second_moments = [], []
    for side in (small, large):
        means = np.concatenate([(t[:, side:] - t[:, :-side]).ravel() for t in totals]) / side
        bins = np.clip((np.log(means) - edges[0]) / (edges[1] - edges[0]) + 1, 0, len(edges) - 1)
        cdfs.append(np.bincount(bins.astype(np.intp), minlength=len(edges)).cumsum() / means.size)
        second_moments.append(means @ means / means.size)
    mean = abs(np.log(second_moments[0] / second_moments[1])) / (1 - beta) ** 2
    counts = np.arange(int(mean + 5 * np.sqrt(mean) + 5))
    shifts = counts * np.log(max(beta, 1e-9)) + mean * (1 - beta)
    predicted = stats.poisson.pmf(counts, mean) @ np.interp(edges - shifts[:, None], edges, cdfs[1])
    return np.abs(predicted - cdfs[0]).max()


@case("distribution_test")
def distribution_test(shape):
    image, large = dead_leaves(shape, 0), min(64, min(shape) // 4)
    return Race(
        partial(ns.distribution_test, image, small=large // 4, large=large),
        {"NumPy": partial(careful_distribution_test, image, large // 4, large)},
        ("a product for each window", multiplications(shape)),
    )
