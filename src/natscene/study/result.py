"""`Study`: the table of many images, and what is stored behind it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from natscene.core.errors import InputError
from natscene.core.plotting import COLOURS, axes_or_new, literal
from natscene.core.results import Result
from natscene.core.text import counted, listed
from natscene.study.outputs import AnyPath, frame_rows, write_csv
from natscene.study.sources.listing import UNGROUPED
from natscene.study.sources.search import STORE_NAME
from natscene.study.store.reading import Stored
from natscene.study.store.records import COLUMNS, TEXT_COLUMNS, WHOLE_COLUMNS, Details

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from natscene.study.comparison.result import Comparison

_ENCODING_NAMES = {"srgb": "sRGB"}


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """The statistics of a set of images, as returned by `analyze` and `open_study`.

    Attributes
    ----------
    reused
        How many of the rows an earlier run had already measured.
    """

    _stored: Stored
    _facts: dict[str, Any]
    _ids: list[int]
    _rows: list[tuple[Any, ...]]
    reused: int

    _shown = ("images", "failed", "directory")
    _exported = ("settings", "versions", "notes")

    @property
    def table(self) -> "DataFrame":
        """One row per image, as in table.csv."""
        return self._joined[0]

    @property
    def images(self) -> int:
        """The number of rows."""
        return len(self._rows)

    @property
    def failed(self) -> int:
        """The number of rows with an error."""
        return sum(map(bool, self.column("error")))

    @property
    def settings(self) -> dict[str, Any]:
        """Every option that decides a number, and the version of natscene that measured it."""
        return dict(self._facts["settings"])

    @property
    def versions(self) -> dict[str, str]:
        """The versions of Python and of the libraries, in the latest run."""
        return dict(self._facts["versions"])

    @property
    def directory(self) -> Path | None:
        """The folder that holds the study, if one does."""
        return self._stored.path and self._stored.path.parent

    @property
    def root(self) -> Path | None:
        """The folder or zip from which the table's paths start."""
        return self._facts["root"] and Path(self._facts["root"])

    @property
    def notes(self) -> list[str]:
        """Sentences on skipped files, assumed encodings and metadata that did not match."""
        unfinished = "The run has not finished, so images may be missing; running it again resumes."
        first, latest = self.settings["natscene"], self.versions["natscene"]
        upgraded = f"The study was begun with natscene {first}, and resumed with {latest}."
        return [
            *([] if self._facts["finished"] else [unfinished]),
            *([] if first == latest else [upgraded]),
            *self._facts["notes"],
            *self._encoding_notes(),
            *self._mixture_notes(),
            *(self._joined[1] if self._facts["metadata"] else []),
        ]

    def column(self, name: str) -> list[Any]:
        """One of natscene's own columns as a list, with None for a missing value."""
        at = COLUMNS.index(name)
        return [row[at] for row in self._rows]

    def details(self) -> Iterator[Details | None]:
        """Each row's rings, sectors, moments and thumbnail, or None if it has none."""
        return self._stored.details(self._ids, self._facts["id"])

    def to_csv(self, path: AnyPath) -> Path:
        """Write the table in full precision, with no text that a spreadsheet would run."""
        if self._facts["metadata"]:
            return write_csv(path, list(self.table.columns), frame_rows(self.table))
        return write_csv(path, COLUMNS, self._rows)

    def to_dict(self) -> dict[str, Any]:
        """The table by column, the settings and the notes, as plain Python values."""
        columns = zip(self.table.columns, zip(*frame_rows(self.table), strict=True), strict=False)
        table = {str(name): list(values) for name, values in columns}
        return super().to_dict() | {
            "directory": self.directory and str(self.directory),
            "table": table,
        }

    def compare(
        self,
        *,
        by: str = "group",
        groups: Sequence[Any] | None = None,
        cluster: str | None = None,
        statistics: Sequence[str] | None = None,
        margins: Mapping[str, float] | None = None,
        band: tuple[float, float] | None = None,
        cycles: tuple[float, float] | None = None,
        resamples: int | None = None,
        rng: Any = 0,
    ) -> "Comparison":
        """Compare groups of images, or correlate their statistics with a column of numbers.

        Differences of means get Welch intervals, Hedges' g, equivalence tests, and permutation
        p-values corrected over the whole table. α is compared on a band that all images share.

        Parameters
        ----------
        by
            A column of the table. Names give groups. More than two different numbers give
            Spearman correlations, unless ``groups`` is set.
        groups
            Only these, in this order; at most 20. By default all, sorted.
        cluster
            A column, such as site or artist, whose images count as one unit. A cluster with
            images in two groups is a pair. By default each file is one, with all its frames.
        statistics
            The columns to compare. By default alpha, rms_contrast, whitened_contrast,
            anisotropy, curvature, beta, tau2 and d_inf.
        margins
            The largest difference that counts as none, by statistic. By default 0.1 for alpha and
            d_inf, 0.05 for beta, and half the pooled standard deviation for the rest.
        band, cycles
            Refit α from the stored rings between these limits, in cycles per unit or per
            shorter side.
        resamples
            How many permutations to draw. By default 1,999, or more for many groups.
        rng
            Their seed or generator.

        Returns
        -------
        Comparison
            Its ``table`` has a row for each statistic and pair of groups, where ``difference``
            is ``group_b − group_a``. Its ``findings`` and ``notes`` are sentences.

        Raises
        ------
        InputError
            If a column or group is unknown, or there are not two groups with analysed images.
        """
        from natscene.study.comparison.groups import compare

        return compare(
            self,
            by=by,
            groups=groups,
            cluster=cluster,
            statistics=statistics,
            margins=margins,
            band=band,
            cycles=cycles,
            resamples=resamples,
            rng=rng,
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """β against α for every image, coloured by group if the groups are few."""
        ax = axes_or_new(ax)
        groups = list(self.table.groupby("group"))
        is_grouped = 1 < len(groups) <= len(COLOURS)
        points = [
            ax.scatter(rows["alpha"], rows["beta"], s=14, color=colour, alpha=0.7, linewidths=0)
            for (_, rows), colour in zip(
                groups if is_grouped else [("", self.table)], COLOURS, strict=False
            )
        ]
        if is_grouped:
            ax.legend(points, [literal(name) for name, _ in groups])
        ax.set(xlabel="spectral exponent α", ylabel="log-Poisson β")
        return ax

    @cached_property
    def _joined(self) -> tuple["DataFrame", list[str]]:
        import pandas as pd

        cells = np.array(self._rows, object).reshape(-1, len(COLUMNS))
        columns = {name: _typed(name, cells[:, at]) for at, name in enumerate(COLUMNS)}
        table = pd.DataFrame(columns)
        if not self._facts["metadata"]:
            return table, []
        from natscene.study.metadata import Metadata, join_metadata

        return join_metadata(
            table, Metadata.from_json(self._facts["metadata"]), self._facts["root"] or ""
        )

    def _encoding_notes(self) -> list[str]:
        rows = zip(self.column("encoding"), self.column("flags"), strict=True)
        assumed = Counter(encoding for encoding, flags in rows if "assumed_encoding" in flags)
        parts = [
            f"{_ENCODING_NAMES.get(name, name)} for {counted(count, 'image')}"
            for name, count in assumed.most_common()
        ]
        sentence = (
            f"Where no encoding was declared, natscene assumed {' and '.join(parts)}; "
            "to change that, give --encoding (in Python, encoding=) srgb, linear or a gamma."
        )
        return [sentence] if parts else []

    def _mixture_notes(self) -> list[str]:
        pairs = set(zip(self.column("group"), self.column("encoding"), strict=True))
        decoded = {group for group, encoding in pairs if encoding not in ("", "linear")}
        mixed = sorted(group for group in decoded if (group, "linear") in pairs)
        where = "" if mixed == [UNGROUPED] else f" in {listed(mixed)}"
        sentence = (
            f"Some images{where} were taken as linear and others were decoded, which changes "
            "contrast; see the column encoding."
        )
        return [sentence] if mixed else []


def _typed(name: str, values: np.ndarray) -> Any:
    import pandas as pd

    if name in TEXT_COLUMNS:
        return pd.Series(values, dtype="str").array
    numbers = values.astype(bool if name == "log_poisson" else float)
    if name in WHOLE_COLUMNS:
        missing = np.isnan(numbers)
        return pd.arrays.IntegerArray(np.where(missing, 0, numbers).astype(np.int64), missing)
    return numbers


def open_study(directory: AnyPath) -> Study:
    """The study that `analyze` stored in ``directory``. The images themselves are not needed.

    Raises
    ------
    InputError
        If there is no study there, or its format is newer than this version of natscene knows.
    """
    given = Path(directory).expanduser()
    if given.is_file() and given.suffix != Path(STORE_NAME).suffix:
        raise InputError(f"{directory} is not a study: give the folder that holds {STORE_NAME}")
    path = given if given.is_file() else given / STORE_NAME
    if not path.is_file():
        raise InputError(f"no study in {directory}: {STORE_NAME} is not found there")
    return load_study(Stored(path.absolute()))


def stacked_details(study: Study, *names: str) -> Iterator[tuple[np.ndarray, Details]]:
    """Positions in the table, in no order, with those rows' arrays of these names as stacks."""
    return study._stored.stacks(study._ids, study._facts["id"], names)


def thumbnails_of(study: Study) -> Iterator[bytes | None]:
    """Each row's JPEG, in order."""
    batches = study._stored.packed(study._ids, study._facts["id"], ["thumbnail"])
    return (jpeg for _, batch in batches for (jpeg,) in batch)


def load_study(stored: Stored, *, last_reused: int = 0) -> Study:
    """The study in a store; images up to the id ``last_reused`` come from earlier runs."""
    facts, ids, rows = stored.contents()
    if not facts:
        raise InputError(f"{stored.path} is empty: its run stopped before it began")
    return Study(stored, facts, ids, rows, sum(image <= last_reused for image in ids))
