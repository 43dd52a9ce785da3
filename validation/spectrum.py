"""The accuracy of one image's spectrum, as quoted in docs/spectra.md.

``python -m validation.spectrum [PART...]`` runs the named parts, or all: bias, coverage,
narrow, tiles, orientation, breaks.
"""

import numpy as np
import scipy.fft

import natscene as ns
from tests.reference.spectra import broken_law, filtered_noise, grating
from validation.parts import run_parts


def crops(shape, alphas, draws, *, periodic=False):
    """Gaussian fields of each exponent: whole, or the four quarters of one twice the size."""
    rng, parts = np.random.default_rng(0), 1 if periodic else 2
    whole = (parts * shape[0], parts * shape[1])
    f = np.hypot(np.fft.fftfreq(whole[0])[:, None], np.fft.rfftfreq(whole[1]))
    f[0, 0] = np.inf
    amplitudes = {alpha: f ** (-alpha / 2) for alpha in alphas}
    for _ in range(draws // parts**2):
        white = scipy.fft.rfft2(rng.standard_normal(whole))
        for alpha, amplitude in amplitudes.items():
            field = scipy.fft.irfft2(white * amplitude, whole)
            for i, j in np.ndindex(parts, parts):
                yield alpha, field[i * shape[0] :, j * shape[1] :][: shape[0], : shape[1]]


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def bias():
    print("Mean error of α ± SD on non-periodic crops, 200 draws")
    alphas = range(6)
    print_row("pixels", "window", *alphas)
    for shape, windows in [((384, 512), ["hann", "kaiser", None]), ((64, 64), ["hann"])]:
        errors = {(window, alpha): [] for window in windows for alpha in alphas}
        for alpha, field in crops(shape, alphas, 200):
            for window in windows:
                errors[window, alpha].append(ns.spectrum(field, window=window).alpha - alpha)
        for window in windows:
            found = [errors[window, alpha] for alpha in alphas]
            print_row(shape, window, *(f"{np.mean(e):+.3f} ± {np.std(e):.2f}" for e in found))


def coverage(*sides):
    print("Share of 95% intervals that hold the true α, in %")
    alphas = range(1, 5)
    print_row("side", "draws", "window", "half-width", *alphas)
    for side in sides or (128, 256, 512, 1024):
        draws = {128: 2000, 256: 2000, 512: 600, 1024: 400}[side]
        for periodic, windows in [(False, ["hann", "kaiser"]), (True, [None])]:
            intervals = {(window, alpha): [] for window in windows for alpha in alphas}
            for alpha, field in crops((side, side), alphas, draws, periodic=periodic):
                image = ns.Image(field)
                for window in windows:
                    intervals[window, alpha].append(ns.spectrum(image, window=window).alpha_ci)
            for window in windows:
                errors = np.array([np.subtract(intervals[window, a], a) for a in alphas])
                covered = 100 * (errors.prod(axis=2) < 0).mean(axis=1)
                reach = np.ptp(errors, axis=2).mean() / 2
                print_row(side, draws, window, f"{reach:.2f}", *covered.round(1))


def narrow():
    print("Mean error of α, and in brackets coverage and the share flagged leakage. 100 draws")
    alphas = range(2, 6)
    print_row("pixels", *alphas)
    for shape in [(32, 32), (32, 512), (64, 1024), (61, 1024), (127, 2048)]:
        found = {alpha: [] for alpha in alphas}
        for alpha, field in crops(shape, alphas, 100):
            found[alpha].append(ns.spectrum(field))
        print_row(shape, *(leakage_cell(found[alpha], alpha) for alpha in alphas))


def tiles():
    print("The same for 200 tiles, at random places in eight fields of 4096 pixels")
    rng, alphas = np.random.default_rng(0), (3, 4, 4.5, 5)
    found = {(side, detrend): {} for side in (64, 128, 256, 512) for detrend in (False, True)}
    for alpha, field in crops((4096, 4096), alphas, 8, periodic=True):
        for (side, detrend), spectra in found.items():
            for y, x in rng.integers(0, 4096 - side, (25, 2)):
                tile = field[y : y + side, x : x + side]
                spectra.setdefault(alpha, []).append(ns.spectrum(tile, detrend=detrend))
    print_row("side", "detrend", *alphas)
    for key, spectra in found.items():
        print_row(*key, *(leakage_cell(spectra[alpha], alpha) for alpha in alphas))


def leakage_cell(spectra, alpha):
    error = np.mean([s.alpha for s in spectra]) - alpha
    coverage = np.mean([s.alpha_ci[0] <= alpha <= s.alpha_ci[1] for s in spectra])
    return f"{error:+.2f} ({coverage:.0%}, {np.mean(['leakage' in s.flags for s in spectra]):.0%})"


def orientation():
    rng, errors = np.random.default_rng(0), {"inside": [], "on the rim": []}
    for _ in range(400):
        shape, spacing = tuple(rng.integers(128, 400, 2)), tuple(rng.uniform(1, 2, 2))
        low, high = ns.spectrum(ns.Image(rng.random(shape), spacing=spacing)).band
        ring = 1 / min(np.multiply(shape, spacing))
        places = {"inside": rng.uniform(low + ring, high - ring), "on the rim": low}
        for place, frequency in places.items():
            degrees = rng.uniform(0, 180)
            image = ns.Image(grating(shape, frequency, degrees, spacing=spacing), spacing=spacing)
            errors[place].append((ns.spectrum(image).wavevector_angle - degrees + 90) % 180 - 90)
    for place, found in errors.items():
        print(f"400 gratings {place}: largest error of the angle {np.abs(found).max():.2f}°")
    for alpha in (0, 2, 3):
        fields = (field - field.min() for _, field in crops((384, 512), [alpha], 100))
        sectors = [ns.spectrum(field).oriented(3) for field in fields]
        for name in ("band_contrast", "whitened_contrast"):
            mean = np.mean([getattr(one, name) for one in sectors], axis=0)
            departure = np.abs(mean / mean.mean() - 1).max()
            print(f"α = {alpha}, {name} in 3° sectors, mean of 100: within {departure:.1%}")
        error = np.mean([one.alpha for one in sectors]) - alpha
        print(f"α = {alpha}, mean error of a 3° sector's α: {error:+.2f}")


def breaks():
    law = broken_law(2, 3.5, 1 / 32)
    fields = (filtered_noise(2048, law, seed)[:1024, :1024] for seed in range(20))
    found = [ns.spectrum(field).scale_break() for field in fields]
    for name in ("alpha_below", "alpha_above", "wavelength"):
        values = [getattr(one, name) for one in found]
        print(f"2 and 3.5, break at 32 pixels: {name} {np.mean(values):.2f} ± {np.std(values):.2f}")
    for side, draws in [(128, 500), (256, 250), (1024, 40)]:
        fields = crops((side, side), range(1, 5), draws)
        false = [np.isfinite(ns.spectrum(field).scale_break().frequency) for _, field in fields]
        print(f"False breaks at {side} pixels, α 1 to 4: {sum(false)} of {len(false)}")


if __name__ == "__main__":
    run_parts(bias, coverage, narrow, tiles, orientation, breaks)
