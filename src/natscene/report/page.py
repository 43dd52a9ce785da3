"""`write_report`: one offline page on a study."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from natscene.core.errors import InputError
from natscene.core.plotting import COLOURS
from natscene.report import figures, summary
from natscene.report.drawing import Picture
from natscene.report.glossary import FLAG_MEANINGS
from natscene.report.html import write_page
from natscene.report.rows import table_data
from natscene.study.comparison.caveats import lost_groups
from natscene.study.comparison.findings import margin_text, name_of, p_text
from natscene.study.comparison.membership import analysed_rows, membership
from natscene.study.comparison.profiles import group_profiles
from natscene.study.comparison.result import Comparison
from natscene.study.outputs import AnyPath, check_writable
from natscene.study.result import Study

_FAILURES_LISTED = 200


def write_report(study: Study, path: AnyPath, *, comparison: Comparison | None = None) -> Path:
    """Write a study's report as one HTML file that works offline.

    Its figures are also saved as SVG, in ``figures/`` beside ``report.html`` and in
    ``NAME-figures/`` beside a page of any other name.

    Parameters
    ----------
    study
        From `analyze` or `open_study`.
    path
        The page. A file there that natscene did not write is never replaced.
    comparison
        From `Study.compare`. By default, a study's groups are compared if it has several.
    """
    if not isinstance(study, Study):
        raise InputError(f"expected a Study from analyze or open_study, not {type(study).__name__}")
    if comparison is not None and not (
        isinstance(comparison, Comparison) and comparison.is_of(study)
    ):
        raise InputError("comparison must come from this study's compare")
    path = Path(path).expanduser()
    check_writable([path])
    table, notes = analysed_rows(study.table), study.notes
    if comparison is None:
        comparison, omitted = _default_comparison(study, table)
        notes += omitted
    findings, sections = _results(study, table, comparison) if len(table) else ([], {})
    failures = study.table[study.table["error"] != ""]
    return write_page(
        path,
        "report.html",
        [picture for pictures in sections.values() for picture in pictures],
        title=_title(study),
        analysed=len(table),
        findings=findings,
        comparison=comparison,
        notes=[*(comparison.notes if comparison else []), *notes],
        sections=sections,
        failed=len(failures),
        in_part=int((table["error"] != "").sum()),
        failures=failures.head(_FAILURES_LISTED)[["path", "frame", "error"]].to_dict("records"),
        flags=_flag_counts(study.table),
        methods=len(table) and summary.methods(table, study.settings, study.versions, comparison),
        references=summary.REFERENCES,
        versions=study.versions,
        data=table_data(study),
        name_of=name_of,
        p_text=p_text,
        margin_text=margin_text,
    )


def _title(study: Study) -> str:
    """The one file, or else the folder."""
    if study.root is None:
        return ""
    paths = study.table["path"].unique()
    return str(paths[0]) if len(paths) == 1 else study.root.name


def _default_comparison(study: Study, table: pd.DataFrame) -> tuple[Comparison | None, list[str]]:
    sizes = table["group"][table["group"] != ""].value_counts().sort_index()
    if len(sizes) < 2:
        return None, lost_groups(study.table["group"], table["group"]) if len(table) else []
    largest = sorted(sizes.nlargest(len(COLOURS)).index)
    notes = [
        f"Of the {len(sizes):,} groups, the {len(largest)} largest are compared and drawn; "
        "natscene compare --groups chooses others."
    ] * (len(sizes) > len(largest))
    try:
        return study.compare(groups=largest), notes
    except InputError as error:
        return None, [f"The groups were not compared: {error}"]


def _results(
    study: Study, table: pd.DataFrame, comparison: Comparison | None
) -> tuple[list[str], dict[str, list[Picture]]]:
    """The findings, and the figures under their headings."""
    if comparison is None:
        members = membership(table, pd.Series("all", index=table.index))
        profiles, values, sections = group_profiles(study, members), table, {}
    else:
        members, profiles = comparison.members, comparison.profiles
        values = members.table.assign(**comparison.values.filter(["alpha"]))
        sections = {"Comparison": figures.comparison_pictures(comparison)}
    sections["Spectra and exponents"] = figures.overview_pictures(profiles, values, members.groups)
    for index, (name, profile) in enumerate(profiles.items(), 1):
        where, suffix = (f" in “{name}”", f"-{index}") if len(profiles) > 1 else ("", "")
        sections[f"Multiscaling{where}"] = figures.scaling_pictures(profile, suffix)
    return summary.overview(table, profiles), {key: each for key, each in sections.items() if each}


def _flag_counts(table: pd.DataFrame) -> list[dict[str, Any]]:
    counts = Counter(flag for flags in table["flags"] for flag in flags.split())
    return [
        {"name": flag, "count": count, "meaning": FLAG_MEANINGS.get(flag, "")}
        for flag, count in counts.most_common()
    ]
