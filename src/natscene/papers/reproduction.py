"""`reproduce`: the three papers on one page, with a verdict for each number."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from natscene.core.results import Result
from natscene.papers import scenes_2000, similarity_1998, spectra_1996
from natscene.papers.corpus import Corpus
from natscene.papers.exhibits import Paper
from natscene.report.html import write_page
from natscene.report.summary import REFERENCES
from natscene.study.outputs import AnyPath, check_writable, frame_rows, make_folder, write_csv
from natscene.study.samples import sample_paths
from natscene.study.sources import Sources, list_sources

_COLUMNS = ["paper", "exhibit", "quantity", "published", "ours", "accepted", "verdict"]


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction(Result):
    """A ``table`` with a row for each check, the ``page``, and each paper's ``settings``."""

    table: pd.DataFrame
    page: Path
    settings: dict[int, str]
    images: int
    failures: list[tuple[str, str]]

    _shown = ("images", "verdicts")
    _exported = ("table", "settings", "failures")

    @property
    def verdicts(self) -> dict[str, int]:
        return dict(Counter(self.table["verdict"]).most_common())


def reproduce(
    sources: Sources | None = None,
    *,
    out: AnyPath,
    encoding: str | float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Reproduction:
    """Draw every figure and table of the three papers from ``sources``, with their settings.

    Parameters
    ----------
    sources
        As in `analyze`, with sides of 256 pixels or more; by default the sample photographs.
        van Hateren files are placed in the ensembles of 2000 Table 1 by their names.
    out
        A folder for reproduction.html, reproduction.csv and the figures.
    encoding, workers, progress
        As in `analyze`.
    """
    listing = list_sources(sample_paths() if sources is None else sources)
    page = make_folder(Path(out).expanduser()) / "reproduction.html"
    check_writable([page, page.with_suffix(".csv")])
    corpus = Corpus.of(listing, encoding=encoding, workers=workers, progress=progress)
    papers = [module.paper(corpus) for module in (spectra_1996, similarity_1998, scenes_2000)]
    settings = {paper.year: paper.settings for paper in papers}
    result = Reproduction(_table(papers), page, settings, len(corpus.scenes), corpus.failures)
    write_csv(page.with_suffix(".csv"), _COLUMNS, frame_rows(result.table))
    pictures = [p for paper in papers for exhibit in paper.exhibits for p in exhibit.pictures]
    write_page(
        page,
        "reproduction.html",
        pictures,
        result=result,
        papers=zip(papers, REFERENCES, strict=True),
        are_samples=sources is None,
    )
    return result


def _table(papers: list[Paper]) -> pd.DataFrame:
    rows = [
        (paper.year, exhibit.label, c.quantity, c.published, float(c.ours), c.accepted, c.verdict)
        for paper in papers
        for exhibit in paper.exhibits
        for c in exhibit.checks
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)
