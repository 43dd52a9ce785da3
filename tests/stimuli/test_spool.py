import numpy as np

from natscene.stimuli import spool


def test_what_memory_has_no_room_for_waits_in_files(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_HELD_BYTES", 200)
    waiting = spool.Spool(tmp_path / "part")
    for index in range(4):
        waiting[index] = np.full(10, index, float)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["part2.npy", "part3.npy"]
    waiting[0] = waiting[0] + 7
    assert [waiting[index][0] for index in range(4)] == [7, 1, 2, 3]
    assert (3 in waiting, 4 in waiting) == (True, False)
