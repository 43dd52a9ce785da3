"""The natural logarithm for kernels. Unlike a call of ``math.log``, it runs on whole vectors."""

import math

import numpy as np

from natscene.core.kernels import inlined

LEAST_NORMAL = float(np.finfo(np.float64).smallest_normal)
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(np.int64)
_ATANH = tuple(2 / order for order in range(21, 0, -2))
_SHORT_ATANH = _ATANH[-7:]


@inlined
def log_above(value: float, floor: float) -> float:
    """Right to rounding, or NaN if not above both ``floor`` and `LEAST_NORMAL`."""
    return _log(value, _ATANH) if (value > floor) & (value > LEAST_NORMAL) else np.nan


@inlined
def quick_log(value: float) -> float:
    """Right to 1e-12 from `LEAST_NORMAL` up; the caller looks after other values."""
    return _log(value, _SHORT_ATANH)


@inlined
def _log(value: float, coefficients: tuple[float, ...]) -> float:
    bits = np.float64(value).view(np.int64)
    octaves = (bits - _ROOT_HALF_BITS) >> 52
    near_one = np.int64(bits - (octaves << 52)).view(np.float64)
    z, series = (near_one - 1) / (near_one + 1), coefficients[0]
    for coefficient in coefficients[1:]:
        series = series * (z * z) + coefficient
    return np.int32(octaves) * math.log(2) + z * series
