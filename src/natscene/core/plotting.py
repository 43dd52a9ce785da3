"""What every ``plot`` shares. Matplotlib is imported only when something is drawn."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from natscene.core.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage
    from numpy import ndarray

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
GREY = "#777777"

_LONGEST_SHOWN = 2048
_MOST_ELONGATED = 6


def axes_or_new(ax: "Axes | None", **subplot_options: Any) -> "Axes":
    """The caller's axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained", subplot_kw=subplot_options)[1]


def show_plane(
    ax: "Axes",
    values: "ndarray",
    spacing: tuple[float, float],
    convert: Callable[["ndarray"], "ndarray"] = lambda thinned: thinned.astype("float32"),
    **style: Any,
) -> "AxesImage":
    """A value for each pixel, thinned and then converted. Only a thin strip is out of shape."""
    height, width = values.shape
    rows, columns = (math.ceil(side / _LONGEST_SHOWN) for side in values.shape)
    tallness = height * spacing[0] / (width * spacing[1])
    tallness = min(max(tallness, 1 / _MOST_ELONGATED), _MOST_ELONGATED)
    ax.set(xlabel="x (pixels)", ylabel="y (pixels)")
    ax.grid(False)
    return ax.imshow(
        convert(values[::rows, ::columns]),
        extent=(-0.5, width - 0.5, height - 0.5, -0.5),
        aspect=tallness * width / height,
        **style,
    )


def add_colour_bar(ax: "Axes", picture: Any, label: str, **options: Any) -> None:
    """A bar that keeps the picture's height."""
    ax.figure.colorbar(picture, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label, **options)


def label_frequency_plane(ax: "Axes", unit: str) -> None:
    ax.set(xlabel=f"fx (cycles/{literal(unit)})", ylabel=f"fy (cycles/{literal(unit)})")


def shortened(name: str, most: int = 30) -> str:
    """A `literal` of at most so many characters, which keeps both ends."""
    half = (most - 1) // 2
    return literal(name if len(name) <= most else f"{name[:half]}…{name[-half:]}")


def literal(text: object) -> str:
    """A user's text as a label: Matplotlib would read ``$…$`` as mathematics."""
    return printable(text).replace("$", r"\$")
