import numpy as np

from natscene.stimuli import spool
from natscene.synth.layers import split


def test_what_memory_has_no_room_for_waits_in_files(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_HELD_BYTES", 200)
    waiting = spool.Spool(tmp_path / "part")
    for index in range(4):
        waiting[index] = np.full(10, index, float)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["part2.npy", "part3.npy"]
    waiting[0] = waiting[0] + 7
    assert [waiting[index][0] for index in range(4)] == [7, 1, 2, 3]


def test_shelved_images_come_back_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_HELD_BYTES", 10_000)
    shelf, rng = spool.Shelf(tmp_path / "part"), np.random.default_rng(0)
    images = [split(rng.random((32, 32, *bands))) for bands in ((), (), (2,), (3,), (4,))]
    for index, layers in enumerate(images):
        shelf[index] = layers
    assert len(list(tmp_path.iterdir())) == 1 + 3 + 2 + 3
    assert (4 in shelf, 5 in shelf) == (True, False)
    for index, layers in enumerate(images):
        assert np.array_equal(shelf[index].with_moments(1, 2), layers.with_moments(1, 2))
