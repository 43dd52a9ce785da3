"""What every ``plot`` shares. Matplotlib is imported only when something is drawn."""

from typing import TYPE_CHECKING, Any

from natscene.core.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
GREY = "#777777"


def axes_or_new(ax: "Axes | None", **subplot_options: Any) -> "Axes":
    """The caller's axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained", subplot_kw=subplot_options)[1]


def add_colour_bar(ax: "Axes", picture: Any, label: str, **options: Any) -> None:
    """A bar that keeps the picture's height."""
    ax.figure.colorbar(picture, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label, **options)


def label_frequency_plane(ax: "Axes", unit: str) -> None:
    per = f"frequency (cycles/{literal(unit)})"
    ax.set(xlabel=f"horizontal {per}", ylabel=f"vertical {per}")


def literal(text: object) -> str:
    """A user's text as a label: Matplotlib would read ``$…$`` as mathematics."""
    return printable(text).replace("$", r"\$")
