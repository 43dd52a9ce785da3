import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from natscene.multiscale.variables import HORIZONTAL
from natscene.multiscale.moments import block_sums

pixels = np.random.default_rng(0).random((150, 203))
scales, orders = np.arange(8, 26), np.arange(1.0, 8)
print(block_sums(pixels, (HORIZONTAL,), scales, orders, gain=1.0, gaps=False).records.tolist())
"""


def test_fresh_and_cached_kernels_agree_to_the_last_bit(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment) for _ in range(2)
    )
    assert list(tmp_path.rglob("*.nbc"))
    assert fresh == cached
