"""Slow, obvious twins of what equating and scrambling do."""

import numpy as np


def luminance(rgb):
    return 0.2126 * rgb[..., 0] + 0.7152 * rgb[..., 1] + 0.0722 * rgb[..., 2]


def contrast(image):
    return np.nanstd(image) / np.nanmean(image)


def amplitudes(image):
    """Of the whole plane, at unit SD and without the mean."""
    return np.abs(np.fft.fft2((image - image.mean()) / image.std()))


def frequencies(shape):
    """fy with y upwards, and fx, of every cell of ``fft2``."""
    return np.meshgrid(-np.fft.fftfreq(shape[0]), np.fft.fftfreq(shape[1]), indexing="ij")


def ring_amplitudes(image):
    """The r.m.s. amplitude in rings 1 to Nyquist."""
    side = min(image.shape)
    rings = np.rint(np.round(np.hypot(*frequencies(image.shape)) * side, 9))
    power = amplitudes(image) ** 2
    return np.array([np.sqrt(power[rings == ring].mean()) for ring in range(1, side // 2)])


def cross_strength(image):
    """Power on the axes of the spectrum over that three cells away, at high frequencies."""
    power, high = amplitudes(image) ** 2, slice(min(image.shape) // 8, min(image.shape) // 2)
    return (power[0, high].mean() + power[high, 0].mean()) / (
        power[3, high].mean() + power[high, 3].mean()
    )
