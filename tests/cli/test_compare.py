import numpy as np
import pandas as pd
import pytest

import natscene as ns
from tests.reference.fields import gaussian_field


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, alphas = tmp_path_factory.mktemp("study"), np.linspace(1, 3.5, 16)
    sheet = {"file": [f"array_{n:06d}" for n in range(16)], "rating": alphas}
    sheet["kind"] = ["=flat"] * 8 + ["steep"] * 8
    images = [gaussian_field((64, 64), alpha, seed) for seed, alpha in enumerate(alphas)]
    ns.analyze(images, out=folder, metadata=pd.DataFrame(sheet))
    return folder


def test_groups_in_the_order_asked(run, study):
    options = "--groups", "steep, =flat", "--margins", "alpha=0.3", "--no-report"
    done = run("compare", study, "--by", "KIND", *options)
    assert done.code == 0
    assert "higher in “steep”" in done.out
    alpha = pd.read_csv(study / "compare-kind.csv").iloc[0]
    assert (alpha.group_b, alpha.margin) == ("'=flat", 0.3)
    assert alpha.difference < -1


def test_a_rating_gets_its_own_page(run, study, tmp_path):
    done = run("compare", study, "--by", "rating", "-o", tmp_path)
    assert "α rises with “rating”" in done.out
    assert "Spearman correlations" in (tmp_path / "compare-rating.html").read_text()


def test_mistakes_end_in_a_message(run, study, tmp_path):
    for arguments, cause in [
        ([tmp_path], "no study"),
        ([study, "--by", "site"], "no column"),
        ([study, "--margins", "0.1"], "alpha=0.1"),
    ]:
        done = run("compare", *arguments)
        assert done.code == 2
        assert cause in done.err
