"""Pages from the templates, with every value escaped, and the figures saved beside them."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

import natscene
from natscene.report.drawing import Picture
from natscene.study.outputs import check_writable, results_in, write_file


def number(value: Any, digits: int = 3) -> str:
    """A number for reading, or a dash where it is undefined."""
    return "–" if value is None or value != value else _significant(value, digits)


def _significant(value: float, digits: int) -> str:
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e7 else f"{value:#.{digits}g}"
    return text.removesuffix(".").replace("-", "−")


def figure_folder(page: Path) -> Path:
    return page.with_name("figures" if page.stem == "report" else f"{page.stem}-figures")


def write_page(path: Path, template: str, pictures: Iterable[Picture], **values: Any) -> Path:
    """Write the page, and each of ``pictures`` as an SVG file in its `figure_folder`.

    The figures of the page that it replaces go with that page.
    """
    files = {figure_folder(path) / f"{picture.name}.svg": picture.svg for picture in pictures}
    check_writable([path, *files])
    page = _templates().get_template(template).render(version=natscene.__version__, **values)
    for file in _figures_of(path) - files.keys():
        file.unlink()
    for file, svg in files.items():
        write_file(file, svg)
    return write_file(path, page)


def _figures_of(page: Path) -> set[Path]:
    """The files that were saved with the page now at this path, and have not been edited."""
    if not page.exists():
        return set()
    folder, text = figure_folder(page), page.read_text("utf-8")
    saved = {folder / name for name, _ in results_in(folder)} & set(folder.glob("*.svg"))
    return {file for file in saved if Picture(file.stem, "", file.read_bytes()).uri + '"' in text}


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("natscene.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "allow_nan": False,
        "ensure_ascii": False,
    }
    return environment
