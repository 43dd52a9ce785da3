from types import SimpleNamespace

import numpy as np

from natscene.spectral import cache


def test_the_cache_drops_what_was_used_longest_ago():
    built = []

    @cache.geometry_cache
    def table(name, share):
        built.append(name)
        return SimpleNamespace(values=np.empty(int(share * cache.BUDGET_BYTES), np.uint8))

    for name in "abacab":
        assert not table(name, 0.4).values.flags.writeable
    assert built == list("abcb")
    for name, share in [("huge", 1.1), ("huge", 1.1), ("b", 0.4)]:
        table(name, share)
    assert built[4:] == ["huge", "huge"]
