import csv
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies

from natscene import InputError
from natscene.study.outputs import (
    LEDGER,
    check_writable,
    frame_rows,
    make_folder,
    replacing,
    write_csv,
    write_file,
)


def cells(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_its_own_file_is_replaced(tmp_path):
    path = tmp_path / "new" / "a b.txt"
    for text in ("first", "second", "first"):
        assert write_file(path, text).read_text() == text
    assert {each.name for each in path.parent.iterdir()} == {LEDGER, "a b.txt"}


@pytest.mark.parametrize("once_ours", [False, True])
def test_a_foreign_or_edited_file_is_kept(tmp_path, once_ours):
    path = tmp_path / "table.csv"
    if once_ours:
        write_file(path, "ours")
    path.write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        write_file(path, "ours")
    assert path.read_text() == "mine"


def test_an_input_is_kept_even_if_natscene_wrote_it(tmp_path):
    path = write_file(tmp_path / "figure.png", b"1")
    (tmp_path / "link").symlink_to(tmp_path)
    check_writable([path], inputs=[tmp_path / "other.png"])
    with pytest.raises(InputError, match="is an input"):
        check_writable([path], inputs=[tmp_path / "link" / "figure.png"])


def test_a_stimulus_gives_way_to_another_but_not_to_a_figure(tmp_path):
    for content in (b"1", b"2"):
        path = write_file(tmp_path / "a.png", content, analysable=True)
    with pytest.raises(InputError, match="is a stimulus"):
        write_file(path, b"figure")
    assert path.read_bytes() == b"2"


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = write_file(tmp_path / "a.txt", "old")

    def fail_midway():
        with replacing(path) as draft:
            draft.write_text("ne")
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        fail_midway()
    assert path.read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_file_is_not_a_folder(tmp_path):
    with pytest.raises(InputError, match="is a file"):
        make_folder(write_file(tmp_path / "a", ""))


@pytest.mark.parametrize(
    "text", ["=1+1.png", "+1", "-a", "@SUM(A1)", " =1", "\t=1", "a;=1", "\r=1"]
)
def test_no_cell_starts_a_formula(tmp_path, text):
    path = write_csv(tmp_path / "t.csv", [text, "n"], [[text, -1.5]])
    for row in cells(path):
        assert not any(part.strip().startswith(tuple("=+-@")) for part in row[0].split(";"))
    assert cells(path)[1][1] == "-1.5"


@given(strategies.floats(allow_nan=False))
def test_numbers_read_back_exactly(tmp_path_factory, number):
    path = write_csv(tmp_path_factory.mktemp("csv") / "t.csv", "ab", [[number, np.float64(number)]])
    assert [float(cell) for cell in cells(path)[1]] == [number, number]


def test_missing_values_are_empty(tmp_path):
    table = pd.DataFrame({"a": pd.array([None, -2], "Int64"), "b": [math.nan, 1], "c": [True] * 2})
    path = write_csv(tmp_path / "t.csv", table.columns, frame_rows(table))
    assert path.read_text() == "a,b,c\n,,True\n-2,1.0,True\n"
