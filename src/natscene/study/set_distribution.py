"""The distribution test of one image or a set: sources are resolved here."""

from functools import partial
from numbers import Real
from typing import Any

from natscene.core.errors import InputError
from natscene.io.limits import MAX_PIXELS
from natscene.multiscale.distribution.prediction import DistributionTest, Sample, compare_scales
from natscene.multiscale.log_poisson import BETA_LIMIT
from natscene.multiscale.variables import fields_of
from natscene.spectral.members import nothing_usable
from natscene.study.running.runner import check_count
from natscene.study.set_spectra import measure_each
from natscene.study.sources import Sources


def distribution_test(
    sources: Sources,
    *,
    small: int = 16,
    large: int = 64,
    beta: float | None = None,
    variable: str = "both",
    groups: int = 9,
    every: int = 1,
    encoding: str | float | None = None,
    channel: str | int | None = None,
    channel_axis: int | None = None,
    dataset: str | None = None,
    nodata: float | None = None,
    mask: Any = None,
    max_pixels: float = MAX_PIXELS,
    workers: int | None = None,
    executor: Any = None,
    progress: bool = False,
) -> DistributionTest:
    """Predict the distribution of ε at one scale from that at a larger one (1998 eq. 6, Fig. 4).

    Under the log-Poisson law ``ε_r`` is distributed as ``ε_L · βⁿ · exp(s(1 − β))``, where ``n``
    is Poisson with mean ``s = ln(M₂(r)/M₂(L)) / (1 − β)²``. Each image is predicted from its own
    ``ε_L`` and ``s``, so its units do not matter.

    Parameters
    ----------
    sources
        One image, or a set as in `analyze`. An image that is too small or unreadable is left
        out, and named in the result's ``skipped``.
    small, large
        The scales r and L in pixels.
    beta
        By default that of `multiscaling` for one image, and of `pool` for a set.
    variable
        As in `multiscaling`; ``"both"`` puts the two directions' windows in one histogram.
    groups
        The error bars come from this many groups of consecutive images, or one for each image.
    every, encoding, channel, channel_axis, dataset, nodata, mask, max_pixels
    workers, executor, progress
        As in `analyze`. The result is the same for any workers.

    Raises
    ------
    InputError
        If an option is impossible, or no image can be used.
    """
    options = dict(locals())
    fields_of(variable)
    small, large = check_count("small", small), check_count("large", large)
    groups = check_count("groups", groups)
    if small >= large:
        raise InputError(f"small must be less than large, not {small} and {large}")
    if beta is not None and not (isinstance(beta, Real) and 0 <= beta <= BETA_LIMIT):
        raise InputError(f"beta must be from 0 to {BETA_LIMIT:g}, not {beta!r}")
    measure = partial(Sample.of, variable=variable, small=small, large=large, fit=beta is None)
    skipped: list[tuple[str, str]] = []
    named = list(measure_each(measure, options, skipped))
    if not named:
        raise nothing_usable(skipped)
    return compare_scales(
        named,
        variable=variable,
        small=small,
        large=large,
        beta=beta,
        groups=groups,
        skipped=skipped,
    )
