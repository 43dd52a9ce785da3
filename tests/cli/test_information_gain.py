import json

import numpy as np
import pandas as pd
import pytest

import natscene as ns
from tests.reference.fields import gaussian_field


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for seed in range(3):
        np.save(tmp_path / "in" / f"{seed}.npy", gaussian_field((70, 80), 2, seed))
    return tmp_path / "in"


def test_tables_figure_and_failures(run, folder):
    np.save(folder / "[red]small.npy", gaussian_field((40, 40), 2, 0))
    out = folder / "out"
    done = run(
        "information-gain", folder, "-o", out, "--crop", 32, "--block", 2, "--window", "kaiser"
    )
    assert done.code == 1
    assert "Left out [red]small.npy: the image is too small" in done.err
    expected = ns.information_gain(folder, crop=32, block=2, window="kaiser")
    assert f"{expected.table.loc['1/f2', 'log']:.3f}" in done.out
    saved = pd.read_csv(out / "information_gain.csv", index_col="model")
    pd.testing.assert_frame_equal(saved, expected.table)
    record = json.loads((out / "information_gain.json").read_text())
    assert (record["count"], record["options"]["block"]) == (3, 2)
    assert (out / "information_gain.png").read_bytes().startswith(b"\x89PNG")


def test_a_users_file_is_not_overwritten(run, folder, tmp_path):
    (tmp_path / "by_alpha.csv").write_text("mine")
    assert run("information-gain", folder, "-o", tmp_path, "--crop", 64).code == 2
    assert (tmp_path / "by_alpha.csv").read_text() == "mine"


def test_nothing_large_enough(run, folder, tmp_path):
    done = run("information-gain", folder, "-o", tmp_path / "out")
    assert done.code == 2
    assert "0.npy (the image is too small" in done.err


def test_a_cluster_gives_the_same_numbers(run, folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    loopback["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, processes=False, **loopback) as cluster:
        address = cluster.scheduler_address
        done = run("information-gain", folder, "-o", tmp_path, "--crop", 64, "--scheduler", address)
        with cluster.get_client() as client:
            mean = ns.mean_spectrum(folder, crop=64, executor=client)
    assert done.code == 0
    saved = pd.read_csv(tmp_path / "by_alpha.csv", index_col="alpha")
    np.testing.assert_allclose(saved, ns.information_gain(folder, crop=64).by_alpha, atol=1e-15)
    np.testing.assert_array_equal(mean.power_2d, ns.mean_spectrum(folder, crop=64).power_2d)
