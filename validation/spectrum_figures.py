"""The figures of docs/spectra.md: ``python -m validation.spectrum_figures``.

It needs the satellite and turbulence fields in ``NATSCENE_TEST_DATA``.
"""

import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import natscene as ns

FIELDS = Path(os.environ["NATSCENE_TEST_DATA"]) / "fields"
FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def draw_row(figure, image, title, **options):
    """The field, its rings, its plane and its orientation."""
    found = ns.spectrum(image, **options)
    print(title, found, found.scale_break(), sep="\n  ")
    print(f"  anisotropy {found.anisotropy:.2f} at {found.wavevector_angle:.0f}°")
    figure.suptitle(title)
    panels = figure.subplot_mosaic("abcd", per_subplot_kw={"d": {"projection": "polar"}})
    height, width = np.multiply(image.shape, image.spacing)
    low, high = np.nanpercentile(image, [0.5, 99.5])
    panels["a"].imshow(image, extent=(0, width, 0, height), cmap="gray", vmin=low, vmax=high)
    panels["a"].set(xlabel=f"x ({image.unit})", ylabel=f"y ({image.unit})", facecolor="#e69f00")
    found.plot(panels["b"])
    found.plot_2d(panels["c"])
    found.oriented(10).plot(panels["d"])


def save(figure, name):
    path = FIGURES / f"{name}.png"
    figure.savefig(path, dpi=90)
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path)


if __name__ == "__main__":
    figure = Figure((14, 3.6), layout="constrained")
    satellite = ns.read(FIELDS / "toa_brightness_stereographic.nc")
    in_km = ns.Image(np.asarray(satellite), spacing=np.divide(satellite.spacing, 1000), unit="km")
    draw_row(figure, in_km, "Meteosat infrared brightness temperature; gaps in orange")
    save(figure, "spectrum-satellite")

    figure = Figure((14, 7.2), layout="constrained")
    titles = {
        "I_1": "Simulated turbulence: intensity I",
        "Q_1": "Simulated turbulence: Q, which takes both signs",
    }
    for row, (name, title) in zip(figure.subfigures(2), titles.items(), strict=True):
        draw_row(row, ns.read(FIELDS / f"{name}.npy"), title, window=None)
    save(figure, "spectrum-turbulence")
