import os
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real images: vanhateren/, formats/, fields/, photos/, expected values."""
    if not os.environ.get("NATSCENE_TEST_DATA"):
        pytest.skip("NATSCENE_TEST_DATA is not set")
    return Path(os.environ["NATSCENE_TEST_DATA"])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


@pytest.fixture
def run(capfd):
    """``run("inspect", path)`` runs the command here and gives its code, out and err."""
    from natscene.cli import app

    def run_command(*arguments):
        with pytest.raises(SystemExit) as stopped:
            app.run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(code=stopped.value.code or 0, out=out, err=err)

    return run_command
