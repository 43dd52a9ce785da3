"""Figures and a page in plain Matplotlib and pandas. They do less: every panel is one curve."""

import base64
import io

import numpy as np
from matplotlib.figure import Figure


def panels(count, layout="constrained"):
    """So many SVG files' bytes."""
    x, drawn = np.arange(1.0, 50), []
    for _ in range(count):
        figure, file = Figure((4.4, 3.3), layout=layout), io.BytesIO()
        ax = figure.subplots()
        ax.plot(x, np.log(x), "o-", label="measured")
        ax.set(xlabel="scale r (pixels)", ylabel="ln $M_p$")
        ax.legend()
        figure.savefig(file, format="svg")
        drawn.append(file.getvalue())
    return drawn


def page(table, figures, thumbnails=()):
    """One file with the table, the figures and the thumbnails."""
    embedded = [("svg+xml", each) for each in panels(figures)] + [("jpeg", t) for t in thumbnails]
    tags = (
        f'<img src="data:image/{k};base64,{base64.b64encode(b).decode()}">' for k, b in embedded
    )
    return "".join(tags) + table.to_html()
