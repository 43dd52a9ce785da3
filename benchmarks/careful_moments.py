"""Multiscaling in careful NumPy: the rival, and the floor.

One cumulative sum per direction, one subtraction per scale, powers by in-place multiplication.
"""

import numpy as np

SCALES = np.arange(8, 26)
ORDERS = np.arange(1, 8)


def careful_multiscaling(image, variable="both", scales=SCALES, orders=ORDERS):
    """The β of a 2-D array that has no gaps."""
    return careful_beta(np.log(careful_moments(image, variable, scales, orders)), orders)


def careful_moments(image, variable="both", scales=SCALES, orders=ORDERS):
    """M[scale, order]."""
    image = np.asarray(image, dtype=np.float64)
    if variable == "both":
        windows = [_line_sums(image, axis, scales) for axis in (1, 0)]
    else:
        windows = [_box_sums(image, variable, scales)]
    whole = np.array_equal(orders, np.arange(1, len(orders) + 1))
    powers = _whole_powers if whole else _any_powers
    means = np.mean([[powers(sums, orders) for sums in each] for each in windows], axis=0)
    return means / np.power.outer(
        np.asarray(scales) ** (1.0 if variable == "both" else 2.0), orders
    )


def careful_beta(log_moments, orders=ORDERS):
    from scipy.optimize import minimize_scalar  # A script that needs no β must not pay for it.

    second = log_moments[:, list(orders).index(2)]
    second = second - second.mean()
    rho, orders = second @ log_moments / (second @ second), np.asarray(orders)

    def chi2(beta):
        return np.sum((rho - orders / (1 - beta) + (1 - beta**orders) / (1 - beta) ** 2) ** 2)

    return minimize_scalar(chi2, bounds=(0, 2), method="bounded").x


def multiplications(shape):
    """A job of one multiplication for each window of the default moments, at the pace of BLAS."""
    count = sum((shape[0] - r) * shape[1] + (shape[1] - r) * shape[0] for r in SCALES.tolist())
    side = 32 if count < 1 << 23 else 128
    factor, product = np.ones((side, side)), np.empty((side, side))
    return lambda: [np.matmul(factor, factor, out=product) for _ in range(count // side**3)]


def _line_sums(image, axis, scales):
    shape = list(image.shape)
    running = np.moveaxis(np.zeros(shape), axis, 0)
    np.cumsum(np.moveaxis(np.diff(image, axis=axis) ** 2, axis, 0), axis=0, out=running[1:])
    return (running[scale:] - running[:-scale] for scale in scales)


def _box_sums(image, variable, scales):
    if variable == "gradient":
        across, down = image[1:-1, 2:] - image[1:-1, :-2], image[2:, 1:-1] - image[:-2, 1:-1]
        image = np.sqrt(across * across + down * down) / 2
    running = np.pad(image.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    for scale in scales:
        bands = running[scale:] - running[:-scale]
        yield bands[:, scale:] - bands[:, :-scale]


def _whole_powers(sums, orders):
    power, means = sums.copy(order="K"), [sums.mean()]
    for _ in orders[1:]:
        power *= sums
        means.append(power.mean())
    return means


def _any_powers(sums, orders):
    """One logarithm, then one exponential for each order."""
    logs, power = np.log(sums, out=sums), np.empty_like(sums)
    return [np.exp(np.multiply(logs, order, out=power), out=power).mean() for order in orders]
