import pandas as pd


def test_the_demo_ends_with_the_path_of_a_report_on_photographs(run, tmp_path):
    done = run("demo", "-o", tmp_path)
    assert done.code == 0
    assert done.out.splitlines()[-1] == str(tmp_path / "report.html")
    table = pd.read_csv(tmp_path / "table.csv")
    assert table["error"].isna().all()
    assert table["log_poisson"].mean() > 0.75
    assert "higher in “scrambled”" in (tmp_path / "scrambled.html").read_text()
