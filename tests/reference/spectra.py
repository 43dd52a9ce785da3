"""The definitions of the power spectrum in plain NumPy, over the whole plane, without padding."""

import cmath
import io
import math
from types import SimpleNamespace

import numpy as np
from PIL import Image


def window_2d(shape, window):
    def along(n):
        if window == "hann":
            return np.sin(np.pi * (np.arange(n) + 0.5) / n) ** 2
        return np.ones(n) if window is None else np.kaiser(n, 2 * np.pi)

    return np.outer(along(shape[0]), along(shape[1]))


def slow_spectrum(pixels, *, spacing=(1, 1), window="hann", weighting="octave", rings=None):
    """Everything that `spectrum` reports. 2-D arrays are in FFT order, with ``fy`` upwards."""
    pixels, (dy, dx) = np.asarray(pixels, dtype=float), spacing
    height, width = pixels.shape
    w = window_2d(pixels.shape, window)
    mean = (w * pixels).sum() / w.sum()
    density = np.abs(np.fft.fft2(w * (pixels - mean))) ** 2 * dx * dy / (w**2).sum()
    fy, fx = np.meshgrid(-np.fft.fftfreq(height, dy), np.fft.fftfreq(width, dx), indexing="ij")
    f, extent = np.hypot(fy, fx), min(height * dy, width * dx)
    ring = np.rint(np.round(f * extent, 9)).astype(int)
    numbers = np.unique(ring)[1:]
    frequency = np.array([f[ring == k].mean() for k in numbers])
    power = np.array([density[ring == k].mean() for k in numbers])
    side = int(extent / max(spacing) + 1e-9)
    first, last = rings or (np.clip(side // 16, 2, 8), side // 4)
    fitted, inside = (numbers >= first) & (numbers <= last), (ring >= first) & (ring <= last)
    x, y = frequency[fitted], power[fitted]
    if weighting == "coordinate":
        x, y = f[inside], density[inside]
    weights = 1 / x if weighting == "octave" else np.ones_like(x)
    line = np.polyfit(np.log10(x), np.log10(y), 1, w=np.sqrt(weights))
    residuals = np.log10(y) - np.polyval(line, np.log10(x))
    area, whitened = 1 / (height * dy * width * dx), (f**2 * density)[inside]
    direction = np.average(np.exp(2j * np.arctan2(fy, fx))[inside], weights=whitened)
    return SimpleNamespace(
        density=density,
        fx=fx,
        fy=fy,
        ring=ring,
        inside=inside,
        windowed_mean=mean,
        frequency=frequency,
        power=power,
        ring_counts=np.bincount(ring.ravel())[numbers],
        in_band=fitted,
        alpha=-line[0],
        fitted_power=10 ** np.polyval(line, np.log10(frequency)),
        fit_rmse=np.sqrt(np.average(residuals**2, weights=weights)),
        rms_contrast=pixels.std() / pixels.mean(),
        band_contrast=np.sqrt(density[inside].sum() * area) / mean,
        whitened_contrast=np.sqrt(whitened.sum() * area) / mean,
        mean_log_power=np.log10(density[inside] / mean**2).mean(),
        anisotropy=abs(direction),
        wavevector_angle=np.degrees(np.angle(direction)) / 2 % 180,
    )


def clipped_shares(fx, fy, cell_width, cell_height, count):
    """shares[cell, sector], by cutting each cell's outline with the edges of each sector."""
    shares, step = np.zeros((len(fx), count)), math.pi / max(count, 2)
    for cell, (x, y) in enumerate(zip(fx.tolist(), fy.tolist(), strict=True)):
        corners = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        outline = [complex(x + i * cell_width / 2, y + j * cell_height / 2) for i, j in corners]
        centre = math.atan2(y, x)
        angles = [centre + cmath.phase(corner / complex(x, y)) for corner in outline]
        for j in range(round(min(angles) / step), round(max(angles) / step) + 1):
            piece = _left_of(outline, cmath.rect(1, (j - 0.5) * step))
            piece = _left_of(piece, cmath.rect(-1, (j + 0.5) * step))
            area = sum((a.conjugate() * b).imag for a, b in _sides(piece)) / 2
            shares[cell, j % count] += area / (cell_width * cell_height)
    return shares


def _sides(polygon):
    return zip(polygon, polygon[1:] + polygon[:1], strict=True)


def _left_of(polygon, direction):
    kept = []
    for a, b in _sides(polygon):
        height_a, height_b = (a / direction).imag, (b / direction).imag
        if height_a >= 0:
            kept.append(a)
        if height_a * height_b < 0:
            kept.append(a + (b - a) * height_a / (height_a - height_b))
    return kept


def grating(shape, frequency, degrees, *, spacing=(1, 1), contrast=0.5):
    """A sinusoid of mean 1 whose wave vector points ``degrees`` anticlockwise from +x."""
    y, x = np.indices(shape)
    along = x * spacing[1] * np.cos(np.radians(degrees)) - y * spacing[0] * np.sin(
        np.radians(degrees)
    )
    return 1 + contrast * np.sin(2 * np.pi * frequency * along + 0.3)


def filtered_noise(side, power, rng):
    """A periodic Gaussian field of mean 1 and contrast 0.1 whose spectrum is ``power(f)``."""
    f = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side))
    f[0, 0] = f[0, 1]
    white = np.random.default_rng(rng).standard_normal((side, side))
    field = np.fft.irfft2(np.fft.rfft2(white) * np.sqrt(power(f)), (side, side))
    return 1 + 0.1 * (field - field.mean()) / field.std()


def broken_law(below, above, frequency):
    return lambda f: np.where(f < frequency, (f / frequency) ** -below, (f / frequency) ** -above)


def through_jpeg(levels, quality):
    """8-bit levels after JPEG compression."""
    file = io.BytesIO()
    Image.fromarray(levels).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))
