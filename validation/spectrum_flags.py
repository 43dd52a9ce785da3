"""Misses and false alarms of the spectrum's flags, as quoted in docs/spectra.md.

``python -m validation.spectrum_flags`` needs the van Hateren and Kodak images in
``NATSCENE_TEST_DATA``. Each fault is added to a clean image, so its effect on α is known.
"""

import os
from pathlib import Path

import numpy as np
from PIL import Image

import natscene as ns
from tests.reference.spectra import broken_law, filtered_noise, through_jpeg
from validation.spectrum import crops, print_row

DATA = Path(os.environ["NATSCENE_TEST_DATA"])
HARMFUL, HARMLESS = 0.1, 0.02


def scenes():
    """A 512-pixel square of each calibrated image, as floats."""
    paths = sorted((DATA / "vanhateren").glob("*.iml"))
    return [np.asarray(ns.read(path), dtype=float)[400:912, 500:1012] for path in paths]


def fields(side, alphas, draws):
    """Gaussian fields of mean 1 and contrast 0.1."""
    return [1 + 0.1 * (f - f.mean()) / f.std() for _, f in crops((side, side), alphas, draws)]


def eight_bit(linear):
    encoded = np.clip(linear / np.quantile(linear, 0.999), 0, 1) ** (1 / 2.2)
    return np.rint(255 * encoded).astype(np.uint8)


def report(flag, condition, images, **options):
    raised = [flag in ns.spectrum(image, **options).flags for image in images]
    print_row(flag, condition, f"{sum(raised)} of {len(raised)}")


def report_by_effect(flag, condition, pairs):
    """Sort (clean, spoilt) pairs by how far the fault moved α."""
    spectra = ((ns.spectrum(clean), ns.spectrum(spoilt)) for clean, spoilt in pairs)
    effect, raised = np.transpose([(abs(a.alpha - b.alpha), flag in b.flags) for a, b in spectra])
    for label, chosen in [
        (f"over {HARMFUL}", effect > HARMFUL),
        (f"under {HARMLESS}", effect < HARMLESS),
    ]:
        print_row(
            flag, f"{condition}, α moved {label}", f"{raised[chosen].sum():.0f} of {chosen.sum()}"
        )


def saturated(real, noise):
    for name, images in [("scenes", real), ("fields", noise)]:
        report("saturated", f"{name}, as they are", images)
        for share in (0.005, 0.02, 0.1):
            clipped = [np.minimum(image, np.quantile(image, 1 - share)) for image in images]
            shift = [
                ns.spectrum(a).alpha - ns.spectrum(b).alpha
                for a, b in zip(clipped, images, strict=True)
            ]
            condition = f"{name}, {share:.1%} clipped, median |Δα| {np.median(np.abs(shift)):.3f}"
            report("saturated", condition, clipped)


def noise_floor(real, noise):
    rng = np.random.default_rng(0)

    def with_noise(image):
        clean = ns.spectrum(image)
        variance = clean.power[clean.in_band][-8:].mean() * 10 ** rng.uniform(-2, 1.5)
        return image + rng.normal(0, np.sqrt(variance), image.shape)

    def rounded(image):
        return np.rint(image / image.std() * 10 ** rng.uniform(0, 2)).astype(np.int32)

    for name, images in [("scenes", real), ("fields", noise)]:
        report("noise_floor", f"{name}, as they are", images)
        for spoil in (rounded, with_noise):
            pairs = ((image, spoil(image)) for image in images for _ in range(4))
            report_by_effect("noise_floor", f"{name} {spoil.__name__}", pairs)


def curved(real, noise):
    report("curved", "scenes, as they are", real)
    report("curved", "one law, 256 pixels", fields(256, range(1, 5), 200))
    report("curved", "one law, 1024 pixels", fields(1024, range(1, 5), 12))
    for side, draws in [(256, 100), (1024, 40)]:
        middle = np.sqrt(8 / side / 4)
        for step in (0.5, 1, 1.5):
            law = broken_law(2, 2 + step, middle)
            images = (filtered_noise(side, law, seed) for seed in range(draws))
            report("curved", f"α rises by {step} in mid-band, {side} pixels", images)


def leakage(real, noise):
    for window, alphas in [(None, (1, 2, 3.5, 4)), ("kaiser", (2, 4, 4.5, 5))]:
        for alpha in alphas:
            images = fields(384, [alpha], 60)
            error = np.mean([ns.spectrum(image, window=window).alpha for image in images]) - alpha
            condition = f"window {window}, α = {alpha}, not periodic, mean error {error:+.2f}"
            report("leakage", condition, images, window=window)
    periodic = (field for _, field in crops((256, 256), range(6), 100, periodic=True))
    report("leakage", "no window, α 0 to 5, periodic", periodic, window=None)


def jpeg(real, noise):
    kodak = [np.asarray(Image.open(path).convert("RGB")) for path in sorted(DATA.glob("photos/*"))]
    corners = [(0, 0), (0, -256), (-256, 0), (-256, -256)]
    pieces = [photo[y:, x:][:256, :256] for photo in kodak for y, x in corners]
    sets = {
        "photographs": kodak + pieces + [eight_bit(scene) for scene in real],
        "fields": [np.rint(128 * field).astype(np.uint8) for field in noise],
    }

    def decoded(levels):
        axis = -1 if levels.ndim == 3 else None
        return ns.Image.from_array(levels[3:, 5:], channel_axis=axis, encoding="srgb")

    for name, images in sets.items():
        report("jpeg", f"{name}, never compressed", map(decoded, images))
        for quality in (10, 50, 75, 90, 95):
            compressed = [decoded(through_jpeg(levels, quality)) for levels in images]
            shift = [
                ns.spectrum(a).alpha - ns.spectrum(decoded(b)).alpha
                for a, b in zip(compressed, images, strict=True)
            ]
            condition = f"{name}, quality {quality}, median |Δα| {np.median(np.abs(shift)):.3f}"
            report("jpeg", condition, compressed)
    for side in (64, 256):
        report("jpeg", f"never compressed, {side} pixels", fields(side, range(1, 5), 200))


if __name__ == "__main__":
    real, noise = scenes(), fields(256, range(1, 5), 24)
    print_row("flag", "images", "flagged")
    for part in (saturated, noise_floor, curved, leakage, jpeg):
        part(real, noise)
