import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

COMMAND = [sys.executable, "-m", "natscene"]


def test_a_process_ends_with_its_code_its_whole_output_and_no_leftovers(tmp_path):
    (images := tmp_path / "images").mkdir()
    (scratch := tmp_path / "scratch").mkdir()
    np.save(images / "good.npy", np.random.default_rng(0).random((64, 64)))
    (images / "bad.npy").write_bytes(b"no array")

    def run(*arguments):
        environment = os.environ | {"TMPDIR": str(scratch), "PYTHONUNBUFFERED": ""}
        return subprocess.run([*COMMAND, *arguments], capture_output=True, env=environment)

    done = run("inspect", images / "good.npy", "--json")
    assert (done.returncode, json.loads(done.stdout)["height"]) == (0, 64)
    done = run("analyze", images, "-o", tmp_path / "out", "--no-report")
    assert (done.returncode, b"table.csv" in done.stdout) == (1, True)
    assert not list(scratch.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_terminated_command_removes_its_drafts(tmp_path):
    endless = "synth", "noise", "--shape", "256", "--count", "100000", "-o", tmp_path
    with subprocess.Popen([*COMMAND, *endless], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(tmp_path.glob(".natscene-*/*.png")):
            time.sleep(0.02)
        process.terminate()
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written_is_a_failure():
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "--version"], stdout=full, stderr=subprocess.PIPE, env=environment
        )
    assert done.returncode != 0
    assert b"No space left" in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_closed_stderr_costs_only_the_messages(tmp_path):
    closing = ["sh", "-c", '"$@" 2>&-', "sh"]
    done = subprocess.run([*closing, *COMMAND, "inspect", tmp_path / "no.png"], capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"")
