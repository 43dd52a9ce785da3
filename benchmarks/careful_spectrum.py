"""α of one image in careful NumPy."""

import numpy as np
import scipy.fft


def fft_workers(shape):
    """Threads only slow a small transform."""
    return -1 if shape[0] * shape[1] > 1 << 17 else 1


def hann(shape):
    return np.outer(*(np.sin(np.pi * (np.arange(side) + 0.5) / side) ** 2 for side in shape))


def exponent(ring_power, side):
    """α from the power of rings 0, 1, 2…, over the default band."""
    k = np.arange(np.clip(side // 16, 2, 8), side // 4 + 1)
    return -np.polyfit(np.log(k), np.log(ring_power[k]), 1, w=k**-0.5)[0]


def numpy_plane(image):
    """Windowed power, and the frequency along each axis in cycles per shorter side."""
    window, side = hann(image.shape), min(image.shape)
    transform = scipy.fft.rfft2(window * (image - np.average(image, weights=window)))
    fy, fx = np.fft.fftfreq(image.shape[0])[:, None], np.fft.rfftfreq(image.shape[1])
    return transform.real**2 + transform.imag**2, side * fy, side * fx


def ring_power(power, fy, fx):
    ring = np.rint(np.sqrt(fy**2 + fx**2)).astype(np.intp).ravel()
    return np.bincount(ring, power.ravel()) / np.maximum(np.bincount(ring), 1)


def numpy_alpha(image):
    """The ten-line script: Hann, rfft2, bincount."""
    return exponent(ring_power(*numpy_plane(image)), min(image.shape))
