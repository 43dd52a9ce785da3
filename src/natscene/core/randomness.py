"""The one place where ``rng=`` becomes a generator."""

from typing import Any

import numpy as np

from natscene.core.errors import InputError


def as_generator(rng: Any) -> np.random.Generator:
    """A generator as it is, or one from a seed; None draws a fresh seed."""
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(
            f"rng must be a whole number from 0, or a NumPy generator, not {rng!r}"
        ) from None
