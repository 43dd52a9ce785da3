"""Noise whose power spectrum is a power law."""

import numpy as np
import scipy.fft

from natscene.synth.levels import set_levels


def noise(
    shape: int | tuple[int, int],
    *,
    alpha: float = 2.0,
    mean: float | None = None,
    rms_contrast: float | None = None,
    periodic: bool = True,
    rng: np.random.Generator | int | None = None,
) -> np.ndarray:
    """Noise with power ∝ f^−alpha."""
    height, width = (shape, shape) if isinstance(shape, int) else shape
    grid = (height, width) if periodic else (2 * height, 2 * width)
    frequency = np.hypot(np.fft.fftfreq(grid[0])[:, None], np.fft.rfftfreq(grid[1]))
    frequency[0, 0] = 1
    white = scipy.fft.rfft2(np.random.default_rng(rng).standard_normal(grid))
    field = scipy.fft.irfft2(white / np.abs(white) * frequency ** (-alpha / 2), grid)
    return set_levels(field[:height, :width].copy(), mean=mean, rms_contrast=rms_contrast)
