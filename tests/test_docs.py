"""The manual's examples run, its links lead somewhere, and its references are complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import natscene as ns
from natscene.cli.app import app
from natscene.report.glossary import FLAG_MEANINGS
from natscene.study.samples import copy_samples
from natscene.study.store.records import COLUMNS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_examples_run(page, tmp_path, monkeypatch):
    """In order, in a folder that holds the demo's photos/."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    copy_samples(Path("photos"))
    namespace = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, name_of(page), "exec"), namespace)
        else:
            done = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", text_of(page), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_column_and_flag_is_documented():
    page = text_of("docs/columns.md")
    assert [name for name in (*COLUMNS, *FLAG_MEANINGS) if f"`{name}`" not in page] == []


def test_every_public_name_is_documented():
    page = text_of("docs/api.md")
    names = [f"ns.{name}" for name in ns.__all__]
    names += [
        f"ns.{sub}.{name}" for sub in ("synth", "stimuli") for name in getattr(ns, sub).__all__
    ]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []


def test_every_command_is_documented():
    page, commands = text_of("docs/commands.md"), typer.main.get_command(app).commands
    assert [name for name in commands if f"`natscene {name}" not in page] == []
