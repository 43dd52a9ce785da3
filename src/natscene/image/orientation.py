"""The eight ways in which an image can be stored, numbered as in Exif."""

import numpy as np

_STEPS = (
    (False, False, False),
    (False, False, True),
    (False, True, True),
    (False, True, False),
    (True, False, False),
    (True, False, True),
    (True, True, True),
    (True, True, False),
)


def orientation_of(transpose: bool, reverse_rows: bool, reverse_columns: bool) -> int:
    """The orientation that these steps, in this order, make upright."""
    return _STEPS.index((transpose, reverse_rows, reverse_columns)) + 1


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    """``stored`` as it is to be displayed, without a copy."""
    if orientation == 1:
        return stored
    transpose, reverse_rows, reverse_columns = _STEPS[orientation - 1]
    turned = stored.swapaxes(0, 1) if transpose else stored
    return turned[:: -1 if reverse_rows else 1, :: -1 if reverse_columns else 1]


def as_stored(displayed: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`."""
    return upright(displayed, {6: 8, 8: 6}.get(orientation, orientation))
