"""Matplotlib figures in natscene's style, as bytes, with no pyplot state."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from natscene.report.layout import fit_panels, gridded_figure

PANEL_INCHES = (4.4, 3.3)

_STYLE = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",  # Text stays editable, and in any script.
    "svg.hashsalt": "natscene",  # The same figure gives the same bytes.
    "pdf.fonttype": 42,
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled_figure(inches: tuple[float, float] = PANEL_INCHES) -> Iterator[Figure]:
    """A new figure. Draw on it and `encode` it inside the block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield gridded_figure(inches)


def encode(figure: Figure, kind: str) -> bytes:
    """The figure as a file of a ``kind`` such as svg, pdf or png."""
    fit_panels(figure)
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=130, metadata=_UNDATED.get(kind))
    return file.getvalue()


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True)
class Picture:
    """A figure of a page: the stem of its file, its caption, and its SVG."""

    name: str
    caption: str
    svg: bytes
    wide: bool = False

    @classmethod
    def of(cls, name: str, caption: str, plot: Callable[[Axes], object]) -> Picture:
        """One panel, drawn by ``plot``."""
        with styled_figure() as figure:
            plot(figure.subplots())
            return cls(name, caption, encode(figure, "svg"))

    @cached_property
    def uri(self) -> str:
        return data_uri(self.svg, "image/svg+xml")
