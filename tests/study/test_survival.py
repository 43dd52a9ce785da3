"""Runs that lose their parent, or a worker of their cluster."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
import pytest

import natscene as ns
from natscene.study.sources import archives
from tests.study.samples import folder_of

# No __main__ guard, as in a user's script. It says when it has saved ten images, then waits.
SCRIPT = """
import sys, time
import natscene as ns
from natscene.study.store.writing import Store

def save(self, source, done, save=Store.save):
    save(self, source, done)
    if source.name == "09.npy":
        self.commit()
    if source.name == "12.npy":
        print(flush=True)
        time.sleep(60)

Store.save = save
ns.analyze(sys.argv[1], out=sys.argv[2], workers=1)
"""


@pytest.fixture
def images(tmp_path):
    return folder_of(tmp_path / "set", 24)


def table(out, images, **options):
    study = ns.analyze(images, out=out, **options)
    return study.reused, (out / "table.csv").read_bytes()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_run_leaves_no_worker_and_resumes_to_the_same_table(tmp_path, images):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, script, images, tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        (worker,) = psutil.Process(run.pid).children()
        run.kill()
    deadline = time.monotonic() + 20
    while not is_gone(worker) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert is_gone(worker)
    assert ns.open_study(tmp_path / "out").images == 10
    assert table(tmp_path / "out", images) == (10, table(tmp_path / "whole", images)[1])


def test_a_cluster_that_loses_a_worker_gives_the_same_table(tmp_path, images, run):
    distributed = pytest.importorskip("distributed")
    killed = tmp_path / "killed"

    def flat_and_fatal_once(frequency):
        if os.environ.get("IN_CLUSTER") and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return 1 + 0 * frequency

    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            env={"IN_CLUSTER": "1"},
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        remote = table(tmp_path / "a", images, executor=client, calibration=flat_and_fatal_once)
        options = ["--no-report", "--scheduler", cluster.scheduler_address]
        assert run("analyze", images, "-o", tmp_path / "b", *options).code == 0
    assert killed.exists()
    assert remote == table(tmp_path / "c", images, calibration=flat_and_fatal_once)
    assert (tmp_path / "b/table.csv").read_bytes() == table(tmp_path / "d", images)[1]


def _leave_half_read(archive):
    global _half_read
    _half_read = archives.unpacked(archive, "00.npy")
    return Path(_half_read.__enter__()).exists()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_pool_leaves_no_copy_of_a_member_that_it_had_half_read(tmp_path, images, monkeypatch):
    archive = shutil.make_archive(tmp_path / "all", "zip", images)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(_leave_half_read, archive).result()
    assert not list(tmp_path.glob("natscene-*"))
