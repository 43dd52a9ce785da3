"""``pool``: the multiscaling of a set of images."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from natscene.core.errors import InputError
from natscene.core.randomness import as_generator
from natscene.multiscale.averaging import Average
from natscene.multiscale.exponents import fit_exponents
from natscene.multiscale.flags import pooled_flags, raised
from natscene.multiscale.intervals import bootstrap_intervals
from natscene.multiscale.log_poisson import rho_model
from natscene.multiscale.options import check_orders, check_scales, with_second_order
from natscene.multiscale.result import Multiscaling, fitted_fields
from natscene.multiscale.variables import fields_of

Labels = Sequence[Hashable] | np.ndarray
MOST_RESAMPLES = 100_000
_SAME_RHO = 1e-12


def pool(
    results: Iterable[Multiscaling],
    *,
    how: str = "log",
    direction: str | None = None,
    clusters: Labels | None = None,
    dispersion_groups: int | Labels | None = None,
    resamples: int = 1000,
    rng: np.random.Generator | int | None = 0,
) -> Multiscaling:
    """The multiscaling of a set of images, from the result of each.

    Parameters
    ----------
    results
        Results of `multiscaling` with the same variable, scales and orders.
    how
        ``"log"`` averages ``ln M`` over images and directions: each counts alike, whatever its
        units. ``"mean"`` averages the moments, as the papers do (2000 §4.4), so the brightest
        edge in the set can decide.
    direction
        ``"horizontal"`` or ``"vertical"``, to pool only that half of ``"both"``.
    clusters
        A label for each image. The bootstrap draws images that share one (a scene) together.
    dispersion_groups
        For 1998's fit (Fig. 3): a number of consecutive groups, or a label for each image. Each
        squared residual is divided by the SD of that order's ρ between the groups.
    resamples, rng
        The bootstrap over images that gives the intervals; 0 resamples skips it.

    Returns
    -------
    Multiscaling
        ``largest_image`` indexes the image that carries most of the highest moment at the
        smallest scale, and ``largest_share`` is its share: ``1 / n_images`` under ``"log"``.
    """
    members = same_settings(results)
    first, encodings = members[0], {member.encoding for member in members}
    if any(member.how for member in members):
        raise InputError("pool takes the results of single images, not of sets")
    pooled = pool_log_moments(
        np.array([member.tables[1:] for member in members]),
        first.scales,
        first.orders,
        variable=first.variable,
        flags=[member.flags for member in members],
        how=how,
        direction=direction,
        clusters=clusters,
        dispersion_groups=dispersion_groups,
        resamples=resamples,
        rng=rng,
    )
    return replace(pooled, encoding=first.encoding if len(encodings) == 1 else "mixed")


def pool_log_moments(
    stack: ArrayLike,
    scales: ArrayLike,
    orders: ArrayLike,
    *,
    variable: str = "both",
    flags: Sequence[Collection[str]] | None = None,
    how: str = "log",
    direction: str | None = None,
    clusters: Labels | None = None,
    clusters_alike: bool = False,
    dispersion_groups: int | Labels | None = None,
    resamples: int = 1000,
    rng: np.random.Generator | int | None = 0,
) -> Multiscaling:
    """`pool`, from stored ``ln M[image, direction, scale, order]`` and each image's ``flags``.

    Where ``orders`` lacks 2, the stack holds that order in one more column, at the end. With
    ``clusters_alike``, a mean of logs counts each cluster once, in place of each image.
    """
    scales, orders = check_scales(scales), check_orders(orders)
    measured = with_second_order(orders)
    stack = np.asarray(stack, dtype=np.float64)
    expected = len(fields_of(variable)), len(scales), len(measured)
    if stack.shape[1:] != expected or len(stack) == 0:
        raise InputError(
            f"expected log moments of shape (images, {str(expected)[1:]}, order 2 included, "
            f"not {stack.shape}"
        )
    if not isinstance(resamples, int | np.integer) or not 0 <= resamples <= MOST_RESAMPLES:
        raise InputError(f"resamples must be a whole number from 0 to {MOST_RESAMPLES}")
    if direction not in (None, variable):
        stack, variable = _one_direction(stack, variable, direction), direction
    usable = np.isfinite(stack[..., measured.tolist().index(2)]).all(axis=-1)
    if not usable.any():
        raise InputError("no image of the set has a second moment that is positive at every scale")
    units = np.arange(len(stack)) if clusters is None else _codes("clusters", clusters, len(stack))
    average = Average.of(stack, usable, how)
    average = average.with_units_alike(units) if clusters_alike else average

    tables = average.tables()
    dispersion = _dispersion(average, dispersion_groups, scales, measured)
    weights = 1.0 if dispersion is None else 1 / np.where(dispersion > 0, dispersion, np.inf)
    resampled = average.resampled(units, resamples, as_generator(rng))
    fits = fit_exponents(np.concatenate([tables, resampled]), scales, measured, weights=weights)
    if dispersion is not None and not math.isnan(fits.beta[0]):
        # The verdict's limit is on the plain sum of squares.
        fits.chi2[0] = np.nansum((fits.rho[0] - rho_model(measured, fits.beta[0])) ** 2)
    intervals = bootstrap_intervals(
        float(fits.beta[0]),
        float(fits.tau2[0]),
        fits.beta[len(tables) :],
        fits.tau2[len(tables) :],
        units=len(np.unique(units[usable.any(axis=1)])),
    )

    shares = average.shares(int(scales.argmin()), int(measured.argmax()))
    own = raised(
        {
            "one_image": how == "mean" and len(shares) > 2 and shares.max() > 0.5,
            "left_out": not usable.all(),
        }
    )
    own |= pooled_flags(flags, shares)
    return Multiscaling(
        **fitted_fields(variable, scales, orders, tables, fits, intervals, own),
        encoding="as read",
        n_images=int(usable.any(axis=1).sum()),
        how=how,
        largest_image=int(shares.argmax()),
        largest_share=float(shares.max()),
        rho_dispersion=None if dispersion is None else dispersion[: len(orders)],
    )


def same_settings(results: Iterable[Multiscaling], *, variable: bool = True) -> list[Multiscaling]:
    """``results`` as a list, checked to share scales, orders and, if asked, the ``variable``."""
    members = list(results) if isinstance(results, Iterable) else []
    if not members or not all(issubclass(kind, Multiscaling) for kind in set(map(type, members))):
        raise InputError("expected a list of one or more results of multiscaling")
    first = members[0]
    for index, member in enumerate(members):
        is_shared = member.scales is first.scales and member.orders is first.orders
        if not (is_shared and member.variable == first.variable):
            _check_same(first, member, index, ("scales", "orders", "variable")[: 2 + variable])
    return members


def _check_same(first: Multiscaling, other: Multiscaling, index: int, names: Iterable[str]) -> None:
    for name in names:
        a, b = (np.asarray(getattr(member, name)).tolist() for member in (first, other))
        if a != b:
            raise InputError(f"results 0 and {index} differ in their {name}: {a} and {b}")


def _one_direction(stack: np.ndarray, variable: str, direction: str) -> np.ndarray:
    names = [field.name for field in fields_of(variable)]
    if direction not in names:
        raise InputError(f"direction must be {' or '.join(names)} here, not {direction!r}")
    return stack[:, [names.index(direction)]]


def _dispersion(
    average: Average, groups: int | Labels | None, scales: np.ndarray, orders: np.ndarray
) -> np.ndarray | None:
    """The SD of each order's ρ between groups of images (1998's b_p)."""
    if groups is None:
        return None
    images = len(average.counts)
    if isinstance(groups, int | np.integer):
        if not 2 <= groups <= images:
            raise InputError(f"{images} images cannot be divided into {groups} dispersion_groups")
        groups = np.arange(images) * groups // images
    rho = fit_exponents(
        average.by_group(_codes("dispersion_groups", groups, images)), scales, orders
    ).rho
    rho = rho[~np.isnan(rho).all(axis=1)]
    if len(rho) < 2:
        raise InputError("dispersion_groups needs two groups whose exponents are defined")
    dispersion = np.where(np.isin(orders, (0, 2)), 0.0, rho.std(axis=0, ddof=1))
    if np.any(dispersion[~np.isin(orders, (0, 1, 2))] < _SAME_RHO):
        raise InputError("the dispersion_groups have the same exponents, so they give no weights")
    return dispersion


def _codes(name: str, labels: Labels, images: int) -> np.ndarray:
    """Labels as the numbers 0, 1, … in the order in which they first appear."""
    is_complete = isinstance(labels, Collection) and len(labels) == images
    if not (is_complete and all(isinstance(label, Hashable) for label in labels)):
        raise InputError(f"{name} must hold one label for each of the {images} images")
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(label, len(seen)) for label in labels])
