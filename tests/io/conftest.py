import os

import psutil
import pytest


@pytest.fixture
def saved(tmp_path):
    """Put bytes in a file of this name."""

    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.fixture(autouse=True)
def silent_and_closed(capfd, recwarn, tmp_path):
    """No decoder may print, warn or leave a file open."""
    yield
    assert tuple(capfd.readouterr()) == ("", "")
    assert [str(w.message) for w in recwarn if w.category is not DeprecationWarning] == []
    left_open = [file.path for file in psutil.Process().open_files()]
    assert [path for path in left_open if path.startswith(f"{tmp_path}{os.sep}")] == []
