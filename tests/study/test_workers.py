"""How calls reach local worker processes."""

import os
import sys
from contextlib import closing

import pytest

from natscene.study.running import processes, workers
from natscene.study.running.processes import WorkerCrashed
from natscene.study.running.workers import Workers

pytestmark = pytest.mark.usefixtures("no_idle_workers")


@pytest.fixture
def no_idle_workers():
    processes.end_idle_workers()
    yield
    processes.end_idle_workers()


def test_a_worker_that_cannot_start_fails_its_call(monkeypatch):
    monkeypatch.setattr(processes, "_START", "raise SystemExit")
    with closing(Workers(2)) as pool:
        for future in [pool.submit(os.getpid) for _ in range(3)]:
            with pytest.raises(WorkerCrashed):
                future.result(timeout=60)


def test_no_call_waits_for_a_worker_that_never_gets_ready(monkeypatch):
    with closing(Workers(2)) as pool:
        first = pool.submit(os.getpid).result(timeout=60)
        monkeypatch.setattr(processes, "_START", "import time; time.sleep(600)")
        futures = [pool.submit(os.getpid) for _ in range(20)]
        assert {future.result(timeout=60) for future in futures} == {first}


def test_a_core_is_kept_for_deferred_imports(monkeypatch, tmp_path):
    (tmp_path / "needed_later.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    workers.start_early("needed_later")
    with closing(Workers(2)) as pool:
        for future in [pool.submit(os.getpid) for _ in range(4)]:
            future.result(timeout=60)
        started = len(processes.idle().processes)
        workers.import_deferred()
    assert started == 1
    assert sys.modules.pop("needed_later")
