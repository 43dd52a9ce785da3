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
    ax.set(xlabel=f"fx (cycles/{literal(unit)})", ylabel=f"fy (cycles/{literal(unit)})")


def shortened(name: str, most: int = 30) -> str:
    """A `literal` of at most so many characters, which keeps both ends."""
    half = (most - 1) // 2
    return literal(name if len(name) <= most else f"{name[:half]}…{name[-half:]}")


def literal(text: object) -> str:
    """A user's text as a label: Matplotlib would read ``$…$`` as mathematics."""
    return printable(text).replace("$", r"\$")
