"""The mean spectrum and the calibration in careful NumPy; the reference has the gains."""

import numpy as np
import scipy.fft

from tests.reference import set_spectra as plain


def numpy_mean_spectrum(images, cycles):
    inside, f, ring, weight, sectors = plain.band_geometry(images[0].shape, cycles, 3)
    cell, sector, area = sectors[3]
    window, sums, rows = plain.hann(images[0].shape), 0, []
    fy, fx = np.fft.fftfreq(window.shape[0])[:, None], np.fft.rfftfreq(window.shape[1])
    rings = np.rint(min(window.shape) * np.hypot(fy, fx)).astype(np.intp).ravel()
    counts, k = np.bincount(rings), np.arange(cycles[0], cycles[1] + 1)
    for image in images:
        plane = plain.relative_power(image, window)
        logs, power = np.log(plane + 1e-300), plane[inside]
        sums = sums + np.array([plane, logs, logs * logs])
        radial = np.bincount(rings, plane.ravel()) / counts
        fit = np.polyfit(np.log(k), np.log(radial[k]), 1, w=k**-0.5, full=True)[:2]
        contrasts = image.std() / image.mean(), power @ weight, power @ (weight * f * f)
        contrasts += (logs[inside] @ weight,)
        by_sector = plain.sector_alphas(power[cell], f[cell], ring[cell], sector, area)
        rows.append((radial, fit, contrasts, by_sector, np.bincount(sector, area * power[cell])))
    return sums / len(images), rows


def numpy_calibration(images, radius=12):
    """With the checks, and the noise's subtraction and floor, that natscene documents."""
    total, noises, skipped = 0, [], []
    for index, image in enumerate(images):
        y, x = divmod(int(image.argmax()), image.shape[1])
        top, left = max(y - 4 * radius, 0), max(x - 4 * radius, 0)
        around = image[top : y + 4 * radius, left : x + 4 * radius]
        y, x, outside = y - top, x - left, np.ones(around.shape, bool)
        box = np.s_[y - radius : y + radius + 1, x - radius : x + radius + 1]
        outside[box] = False
        background = around[outside]
        patch, noise = around[box] - background.mean(), background.std()
        peak, light = patch[radius, radius], patch.sum()
        rim = (light - patch[1:-1, 1:-1].sum()) / (8 * radius)
        if peak < 10 * noise or np.count_nonzero(patch == peak) > 4 or rim > peak / 100 + noise:
            skipped.append(index)
            continue
        transform = scipy.fft.rfft2(patch / light, image.shape)
        total = total + transform.real**2 + transform.imag**2
        noises.append(patch.size * (noise / light) ** 2)
    floor = sum(noises) / len(noises) ** 1.5
    return np.maximum((total - sum(noises)) / len(noises), floor), floor, skipped
