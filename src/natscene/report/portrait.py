"""One image on one figure: the picture and its edges, its spectrum, and its multiscaling."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from natscene.core.plotting import literal, show_plane
from natscene.image import Image
from natscene.multiscale.estimate import multiscaling
from natscene.multiscale.singular import singularities
from natscene.report.drawing import encode, styled_figure
from natscene.spectral.estimate import spectrum
from natscene.study.thumbnails import display_greys

_MISSING_COLOUR = "#f3dfb0"


def portrait(
    image: Image,
    name: str,
    kind: str,
    *,
    spectral: Mapping[str, Any],
    multiscale: Mapping[str, Any],
) -> bytes:
    """The figure as a file of a ``kind`` such as png, given the options of the two analyses."""
    power, scaling = spectrum(image, **spectral), multiscaling(image, **multiscale)
    variable = "values" if scaling.variable == "values" else "gradient"
    singular = singularities(image, variable=variable, partial=True)
    with styled_figure((13.5, 10.5)) as figure:
        picture, exponents, edges, rings, plane, directions, ss, ess, rho = (
            figure.add_subplot(3, 3, place, polar=place == 6) for place in range(1, 10)
        )
        plot_picture(image, picture).set_title(literal(name))
        singular.plot(exponents)
        singular.plot_edges(edges)
        power.plot(rings).set_title("Power spectrum")
        power.plot_2d(plane).set_title("Over the plane")
        power.oriented().plot(directions)
        scaling.plot_ss(ss).set_title("Self-similarity")
        scaling.plot_ess(ess).set_title("Extended self-similarity")
        verdict = "holds" if scaling.log_poisson else "is not accepted"
        scaling.plot(rho).set_title(f"The log-Poisson law {verdict}")
        return encode(figure, kind)


def plot_picture(image: Image, ax: Axes) -> Axes:
    """The image in the greys of its thumbnail, and a colour where it is missing."""

    def greys(pixels: np.ndarray) -> np.ndarray:
        return np.ma.masked_where(np.isnan(pixels), display_greys(pixels, image))

    show_plane(ax, image.pixels, image.spacing, greys, cmap="gray", vmin=0, vmax=255)
    ax.set(facecolor=_MISSING_COLOUR)
    return ax
