import importlib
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


def test_a_cached_kernel_follows_a_piece_from_another_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    header = "from natscene.core.kernels import *\n"
    caller = "from {} import {} as used\n@bare_kernel\ndef {}(): return used()"
    (tmp_path / "a_middle.py").write_text(header + caller.format("a_piece", "piece", "middle"))
    (tmp_path / "a_caller.py").write_text(header + caller.format("a_middle", "middle", "whole"))

    def value_and_hits(value):
        (tmp_path / "a_piece.py").write_text(f"{header}@inlined\ndef piece(): return {value}")
        importlib.invalidate_caches()
        whole = importlib.import_module("a_caller").whole
        found = whole()
        del sys.modules["a_caller"], sys.modules["a_middle"], sys.modules["a_piece"]
        return found, whole.stats.cache_hits.total()

    assert [value_and_hits(value) for value in (1, 1, 2)] == [(1, 0), (1, 1), (2, 0)]
