import numpy as np
import pytest

import natscene as ns
from tests.reference.fields import dead_leaves


@pytest.fixture
def photos(tmp_path):
    """A grey, a colour and a partly transparent 8-bit picture."""
    folder = tmp_path / "photos"
    folder.mkdir()
    planes = [np.clip(dead_leaves((96, 96), seed, leaves=300), 0, 1) for seed in range(4)]
    opacity = np.hypot(*(np.indices((96, 96)) - 48)) < 44
    ns.write(folder / "grey.png", planes[0] ** 2, bits=8)
    ns.write(folder / "colour.png", np.dstack(planes[1:]), bits=8)
    ns.write(folder / "object.png", np.dstack([planes[1], opacity]), bits=8)
    return folder
