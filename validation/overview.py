"""The README's picture."""

from pathlib import Path

from skimage import data

import natscene as ns
from natscene.report.drawing import encode, styled_figure
from natscene.report.portrait import plot_picture


def main():
    image = ns.Image.from_array(data.camera(), encoding="srgb")
    with styled_figure((11.5, 2.8)) as figure:
        axes = figure.subplots(1, 4, width_ratios=(3, 3, 4, 4))
        plot_picture(image, axes[0]).set_axis_off()
        ns.singularities(image, partial=True).plot_edges(axes[1]).set_axis_off()
        ns.spectrum(image).plot(axes[2])
        ns.multiscaling(image).plot(axes[3])
        titles = ("A photograph", "Its sharpest edges", "Power spectrum", "Log-Poisson law")
        for ax, title in zip(axes, titles, strict=True):
            ax.set_title(title)
        (Path(__file__).parents[1] / "docs/figures/overview.png").write_bytes(encode(figure, "png"))


if __name__ == "__main__":
    main()
