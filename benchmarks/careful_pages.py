"""Figures and a page in plain Matplotlib and pandas. The figures are copies of natscene's own."""

import base64
import io
import pickle

import matplotlib
from matplotlib.figure import Figure


def figures_of(job):
    """Each figure that ``job`` saves, with how it is saved, in one pickle."""
    from unittest import mock

    import cloudpickle

    saved, save = [], Figure.savefig

    def keep(figure, file, **options):
        if "format" in options:  # Matplotlib also calls this to get a renderer.
            saved.append((cloudpickle.dumps(figure), options))
        save(figure, file, **options)

    with mock.patch.object(Figure, "savefig", keep):
        job()
    return pickle.dumps(saved)


def redraw(figures, layout="constrained"):
    """The bytes of each figure's file."""
    drawn = []
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        for pickled, options in pickle.loads(figures):
            figure, file = pickle.loads(pickled), io.BytesIO()
            figure.set_layout_engine(layout)
            for ax in figure.axes:
                ax.set_in_layout(True)  # natscene has placed it, which would exempt it.
            figure.savefig(file, **options)
            drawn.append(file.getvalue())
    return drawn


def page(table, figures, thumbnails):
    """One file with the table, the figures and the thumbnails."""
    embedded = [("svg+xml", each) for each in redraw(figures)] + [("jpeg", t) for t in thumbnails]
    tags = (
        f'<img src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'
        for kind, content in embedded
    )
    return "".join(tags) + table.to_html()
