"""A generator's own arguments, with the defaults written out for the manifest."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from natscene.core.errors import InputError

_OF_THE_SET = ("image", "mean", "rms_contrast", "rng", "dtype")


def complete_settings(function: Callable[..., object], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every argument of ``function`` that is not the set's own business."""
    defaults = _defaults(function)
    if unknown := given.keys() - defaults.keys():
        raise InputError(
            f"the settings of {function.__name__} are {', '.join(defaults)}, not {min(unknown)!r}"
        )
    settings = defaults | dict(given)
    if missing := [name for name, value in settings.items() if value is inspect.Parameter.empty]:
        raise InputError(f"the settings of {function.__name__} must give {missing[0]!r}")
    return settings


@cache
def _defaults(function: Callable[..., object]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    return {name: p.default for name, p in parameters.items() if name not in _OF_THE_SET}
