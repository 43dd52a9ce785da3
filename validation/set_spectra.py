"""The information gain of the van Hateren images, and the figure of docs/set-spectra.md.

``python -m validation.set_spectra`` reads them from ``$NATSCENE_TEST_DATA/vanhateren``.
"""

import os
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import natscene as ns
from tests.reference.set_spectra import MEASURES, information_gains

PAPER = {"crop": 508, "block": 2, "window": "kaiser", "cycles": (1, 127)}


def departure_from_definition(folder):
    """The largest difference from plain NumPy, which shifts no histogram."""
    images = [np.asarray(ns.read(path), float)[254:766, 510:1022] for path in folder.glob("*.iml")]
    table = ns.information_gain(images, cycles=(1, 127)).table[list(MEASURES)]
    expected = information_gains(images, (1, 127))
    return np.abs(table.to_numpy() - [expected[model] for model in table.index]).max()


def main():
    folder = Path(os.environ["NATSCENE_TEST_DATA"], "vanhateren")
    gain, mean = ns.information_gain(folder, **PAPER), ns.mean_spectrum(folder, **PAPER)
    print(gain, gain.by_bandwidth.round(3), sep="\n")
    print(f"Largest departure from the definition: {departure_from_definition(folder):.4f} bits")
    figure = Figure(figsize=(13, 7), layout="constrained")
    plots = mean.plot, mean.plot_angular, mean.plot_2d
    plots += gain.plot, gain.plot_by_alpha, gain.plot_by_bandwidth
    for plot, ax in zip(plots, figure.subplots(2, 3).flat, strict=True):
        plot(ax)
    figure.savefig("docs/figures/set-spectra.png", dpi=80)


if __name__ == "__main__":
    main()
