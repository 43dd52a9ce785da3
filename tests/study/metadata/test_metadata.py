import numpy as np
import openpyxl
import pandas as pd
import pytest

import natscene as ns
from natscene.study.metadata import Metadata, join_metadata, read_metadata
from tests.study.samples import folder_of

PATHS = ["city/a.png", "city/b.png", "wood/ñ.png"]
CLEAN = "file,group,rating\na.png,x,1.5\nb.png,y,2.25\nñ.png,x,3\n"


def table_of(paths, frames=None):
    frame = pd.array(frames or [None] * len(paths), dtype="Int64")
    return pd.DataFrame({"path": paths, "frame": frame, "group": ".", "alpha": 2.0})


@pytest.fixture
def join(tmp_path):
    def joined(text, paths=PATHS, frames=None, root="/data/photos"):
        (tmp_path / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        stored = Metadata.from_json(read_metadata(tmp_path / "m.csv").to_json())
        return join_metadata(table_of(paths, frames), stored, root)

    return joined


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("1.5", "1,5").replace("2.25", "2,25"),
        CLEAN.replace("1.5", '"1,5"').replace("2.25", '"2,25"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("1.5", "１．５"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Ratings, second round\n\n" + CLEAN,
        "Ratings;;\n;;\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("a.png", "city\\a.png").replace("b.png", ".\\city\\b.png"),
        CLEAN.replace("a.png", "C:\\Users\\me\\old name\\city\\a.png"),
        CLEAN.replace("a.png", "A.PNG").replace("file,group", "FILE,Group"),
        CLEAN.replace(".png", ""),
        CLEAN.replace("ñ", "n\u0303"),
        CLEAN.replace("file", "which one"),
        CLEAN + "a.png,x,1.5\n",
        CLEAN.replace(",", "\t").replace("1.5", "1.500").replace("25", "250").replace("3", "3.000"),
        "rating,group,image\n3,x,ñ.png\n1.5,x,a.png\n2.25,y,b.png\n",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_clean_result(join, text):
    table, notes = join(text)
    assert table["rating"].tolist() == [1.5, 2.25, 3]
    assert table["group"].tolist() == ["x", "y", "x"]
    assert list(table.columns) == ["path", "frame", "group", "alpha", "rating"]
    assert notes == []


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Ratings"], [], [None, "File", "rating"], [None, "b.png", 1.234], [None, "a", 2]):
        sheet.append(row)
    book.save(tmp_path / "M.XLSX")
    table, _ = join_metadata(table_of(PATHS), read_metadata(tmp_path / "M.XLSX"))
    np.testing.assert_array_equal(table["rating"], [2, 1.234, np.nan])


def test_a_data_frame_indexed_by_file():
    sheet = pd.DataFrame({"rating": [1, None, 3]}, index=["a.png", "b.png", "ñ.png"])
    table, _ = join_metadata(table_of(PATHS), read_metadata(sheet))
    np.testing.assert_array_equal(table["rating"], [1, np.nan, 3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;price\na.png;1.234\n", "'1.234' in column 'price' is ambiguous"),
        ('file,price\na.png,"1,234"\n', "ambiguous"),
        ("file\tprice\na.png\t1.200\nb.png\t950\n", "'1.200' in column 'price' is ambiguous"),
        ("file;version;rating\na.png;1.2;1,234\n", "'1,234' in column 'rating' is ambiguous"),
        ('file,answers,rating\na.png,"1,2",1.234\n', "'1.234' in column 'rating' is ambiguous"),
        ("file,rating\na.png,1,5\n", "line 2 has more cells"),
        ('file,note\na.png,"open\nb.png,2\nñ.png,3\n', "quotation mark"),
        ("a.png,1\nb.png,2\n", "no header"),
        ("", "no header"),
        ("file,rating\n", "no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_read_names_its_cause(join, text, cause):
    with pytest.raises(ns.InputError, match=cause):
        join(text)


def test_unreadable_sources_name_their_cause(tmp_path):
    (tmp_path / "m.xlsx").write_text(CLEAN)
    for source, cause in [(tmp_path / "m.xlsx", "not an xlsx"), ("no.csv", "no.csv"), (3, "int")]:
        with pytest.raises(ns.InputError, match=cause):
            read_metadata(source)


def test_another_column_settles_the_decimal_mark(join):
    table, _ = join("file;price;rating\na.png;1.234;2,5\n", ["a.png"])
    assert table.loc[0, ["price", "rating"]].tolist() == [1234, 2.5]


def test_identifiers_stay_text_and_gaps_stay_missing(join):
    table, notes = join("file,site,land,score\na.png,007,NA,#DIV/0!\nb.png,12,SE,4\nñ.png,7,DE,\n")
    assert table["site"].tolist() == ["007", "12", "7"]
    assert table["land"].tolist() == ["NA", "SE", "DE"]
    np.testing.assert_array_equal(table["score"], [np.nan, 4, np.nan])
    assert "'007' is not a number" in notes[0]


def test_unmatched_and_ambiguous_rows_are_reported_and_not_joined(join):
    text = "file,rating\na.png,1\nzz.png,2\nb.png,3\nb.png,4\nc.png,5\n"
    table, notes = join(text, ["x/a.png", "y/a.png", "x/b.png", "x/c.png"])
    np.testing.assert_array_equal(table["rating"], [np.nan, np.nan, np.nan, 5])
    assert [note.rsplit(": ")[-1] for note in notes[:3]] == ["zz.png.", "a.png.", "x/b.png."]


def test_a_row_for_another_folder_is_not_taken(join):
    text = "file,rating\nwood/a.png,1\ncity/a.png,2\ncity/b.png,3\n"
    for paths, root in [(["a.png", "b.png"], "/data/wood"), (["wood/a.png", "wood/b.png"], "/d")]:
        np.testing.assert_array_equal(join(text, paths, root=root)[0]["rating"], [1, np.nan])


def test_letter_case_decides_only_between_files_that_differ_in_it(join):
    table, _ = join("file,rating\nA.png,1\na.png,2\n", ["a.png", "A.png"])
    assert table["rating"].tolist() == [2, 1]


def test_a_rating_is_not_taken_for_a_numbered_file(join):
    table, _ = join("rating,stimulus\n2,1\n1,2\n", ["1.png", "2.png"])
    assert table["rating"].tolist() == [2, 1]


def test_a_row_number_is_not_taken_for_a_numbered_file(join):
    table, notes = join("id,image,rating\n1,2,20\n2,1,10\n", ["1.png", "2.png"])
    assert (table["rating"].tolist(), notes) == ([10, 20], [])


@pytest.mark.parametrize("headings", ["distractor,target", "image,stimulus"])
def test_two_columns_of_files_are_refused_but_a_stored_sheet_still_joins(join, tmp_path, headings):
    table, notes = join(f"{headings},rt\n01.npy,00.npy,1\n00.npy,01.npy,2\n", ["00.npy", "01.npy"])
    assert table["rt"].tolist() == [2, 1]
    assert f"'{headings.split(',')[0]}' was used" in notes[0]
    folder_of(tmp_path / "set", 2)
    with pytest.raises(ns.InputError, match=headings.replace(",", ", ")):
        ns.analyze(tmp_path / "set", metadata=tmp_path / "m.csv", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("headings", ["distractor,image", "stimulus,path", "path,file", "id,photo"])
def test_the_surer_heading_decides_between_two_columns_of_files(join, headings):
    table, notes = join(f"{headings},rt\nb.png,a.png,1\na.png,b.png,2\n", ["a.png", "b.png"])
    assert (table["rt"].tolist(), notes) == ([1, 2], [])


def test_two_keys_that_agree_where_both_name_a_file_are_one(join):
    text = "path,filename,rt\nx/a.png,a.png,1\nx/b.png,b.png,2\ny/a.png,a.png,3\n"
    table, notes = join(text, ["x/a.png", "x/b.png"])
    assert (table["rt"].tolist(), len(notes)) == ([1, 2], 1)


def test_a_bare_zero_does_not_make_three_decimals_thousands(join):
    assert join("file,x\na.png,0\nb.png,1.250\n")[0]["x"].tolist()[:2] == [0, 1.25]


def test_errors_among_words_are_missing_and_accents_have_one_spelling(join):
    table, notes = join("file,site\na.png,caf\u00e9\nb.png,cafe\u0301\nñ.png,#N/A\n")
    assert (table["site"].nunique(), table["site"].isna().sum(), notes) == (1, 1, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,site\na.png,wood\nb.png,NA\n", "'NA' counts as a value"),
        ("file,site\na.png,1.1\nb.png,1.10\n", "'1.1' and '1.10', which are one number"),
        ("file,site\ndogs/a.png,1\ndogs/b.png,2\n", "2 metadata rows named another folder"),
    ],
)
def test_a_doubtful_reading_is_named(join, text, cause):
    (note,) = join(text, ["a.png", "b.png"], root="/data/cats")[1]
    assert cause in note


@pytest.mark.parametrize(
    ("frames", "times", "note"),
    [
        ([0, 1, 2], [10, 20, 30], "counts frames from 1"),
        ([0, 1, 2, 3], [np.nan, 10, 20, 30], "no frame 0"),
        ([0, 2], [np.nan, 20], "no frame 0"),
        ([0, 2, 4], [np.nan, 20, np.nan], "no frame 0"),
    ],
)
def test_frames_count_from_one_only_where_that_is_certain(join, frames, times, note):
    text = "file,frame,time\nv.tif,1,10\nv.tif,2,20\nv.tif,3,30\n"
    table, notes = join(text, ["v.tif"] * len(frames), frames)
    np.testing.assert_array_equal(table["time"], times)
    assert note in notes[0]


def test_frames_and_clashing_names(join):
    table, _ = join("file,frame,Alpha\nv.tif,1,5\nv.tif,0,6\n", ["v.tif"] * 2, [0, 1])
    assert table["meta_Alpha"].tolist() == [6, 5]
    assert table["alpha"].tolist() == [2, 2]


def test_a_sheet_of_other_files_says_so(join):
    table, notes = join(CLEAN, ["other.png"])
    assert "rating" not in table
    assert "not joined" in notes[0]
