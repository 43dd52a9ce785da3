import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import natscene as ns
from natscene.report.rows import table_data
from natscene.report.thumbnails import sheets
from natscene.study.outputs import write_file
from tests.reference.fields import gaussian_field


def test_groups_are_compared_unasked_and_failures_listed(page):
    text = page[0].read_text()
    assert text.index("higher in") < text.index("<figure") < text.index('id="table"')
    assert "<td>leaves/broken.npy</td>" in text
    assert "1,999 permutations" in text
    assert "<img src=x" not in text
    assert str(page[0].parent) not in text


def test_an_unread_file_gets_no_verdict(page):
    columns = table_data(page[1])["columns"]
    verdicts = dict(zip(columns["path"], columns["log_poisson"], strict=True))
    assert verdicts.pop("leaves/broken.npy") is None
    assert {type(verdict) for verdict in verdicts.values()} == {bool}


def test_figures_are_saved_as_valid_svg(page):
    files = sorted(page[0].with_name("figures").glob("*.svg"))
    assert {"spectra", "alpha", "beta", "ss-1", "ess-2", "rho-2"} <= {file.stem for file in files}
    assert all(ElementTree.parse(file).getroot().tag.endswith("svg") for file in files)


def test_the_methods_follow_the_settings(tmp_path):
    field = gaussian_field((200, 200), 2, 0) - 1
    field[:9, 50:70] = np.nan
    options = {"window": None, "cycles": (2, 20), "scales": [2, 4, 8], "orders": [1, 3, 4]}
    study = ns.analyze([field], crop=196, resize=(98, 98), **options)
    text = ns.write_report(study, tmp_path / "one.html").read_text()
    for phrase in ("no window", "2 to 20 cycles per shorter side", "2, 4, 8 pixels", "98 x 98"):
        assert phrase in text
    assert (tmp_path / "one-figures/rho.svg").exists()
    assert not re.search(r"\bnan\b", re.sub(r"base64,[^\"]*", "", text), re.I)


def test_a_study_with_nothing_analysed_still_lists_its_failures(tmp_path):
    text = ns.write_report(ns.analyze([np.ones((40, 40))]), tmp_path / "r.html").read_text()
    assert "No image could be analysed" in text
    assert "constant" in text


def test_a_users_file_is_not_replaced(page, tmp_path):
    (tmp_path / "r.html").write_text("mine")
    with pytest.raises(ns.InputError, match="did not write"):
        ns.write_report(page[1], tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text() == "mine"


@pytest.mark.parametrize(("side", "rows"), [(0, 1), (0, 20_000), (200, 20_000)])
def test_a_thumbnail_that_is_none_or_too_large_to_decode_is_refused(side, rows):
    file = io.BytesIO()
    if side:
        Image.new("L", (side, side)).save(file, "JPEG")
    with pytest.raises(ns.InputError, match="thumbnail of the study is damaged"):
        sheets([file.getvalue() or b"no picture"], rows)


def test_a_small_study_shows_its_thumbnails_as_stored(page):
    stored = next(each.thumbnail for each in page[1].details() if each)
    assert base64.b64encode(stored).decode() in page[0].read_text()


def test_sheets_keep_each_thumbnail_in_its_cell_and_within_the_budget():
    files, rng = [io.BytesIO() for _ in range(64)], np.random.default_rng(0)
    for index, file in enumerate(files):
        Image.fromarray((3 * index + rng.integers(0, 60, (96, 96))).astype("u1")).save(file, "JPEG")
    (uri,) = sheets([file.getvalue() for file in files], 20_000)["sheets"]
    sheet = np.asarray(Image.open(io.BytesIO(base64.b64decode(uri.split(",")[1]))))
    means = sheet.reshape(8, len(sheet) // 8, 8, -1).mean((1, 3)).ravel()
    np.testing.assert_allclose(means, 3 * np.arange(64) + 29.5, atol=2)
    assert len(uri) * 20_000 / 64 < 11e6


def test_a_page_takes_its_old_figures_with_it_and_no_others(tmp_path):
    fields = [gaussian_field((64, 64), 2, seed) for seed in range(4)]
    ns.write_report(ns.analyze({"a": fields[:2], "b": fields[2:]}), tmp_path / "report.html")
    folder = tmp_path / "figures"
    (folder / "copy.svg").write_bytes((folder / "ss-1.svg").read_bytes())
    (folder / "ss-2.svg").write_text("edited")
    write_file(folder / "inspected.svg", "by another command")
    ns.write_report(ns.analyze(fields), tmp_path / "report.html")
    kept = {"copy", "ss-2", "inspected"}
    new = {"spectra", "orientation", "alpha", "beta", "ss", "ess", "rho"}
    assert {file.stem for file in folder.glob("*.svg")} == kept | new


def test_the_methods_claim_only_what_was_done(tmp_path):
    fields = [gaussian_field((64, 64), 2, seed) for seed in range(2)]
    groups = {f"{d}": [ns.Image(f, spacing=d, unit="km") for f in fields] for d in (1, 100)}
    study = ns.analyze(groups, orders=[1, 2])
    text = ns.write_report(study, tmp_path / "r.html").read_text()
    assert "2 groups were compared (r.m.s. contrast, exponent τ₂) in 4 images" in text
    for phrase in ("α over", "law was fitted", "law holds", "Bonferroni"):
        assert phrase not in text
    with pytest.raises(ns.InputError, match="this study"):
        ns.write_report(ns.analyze(fields), tmp_path / "r.html", comparison=study.compare())
