import os
import signal
import threading
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import natscene as ns
from natscene.core.threads import thread_count
from natscene.io import reading
from natscene.io.options import ReadOptions
from natscene.study.running import backends, memory, tasks
from natscene.study.running.mapping import iter_images, map_images
from natscene.study.running.runner import open_runner
from natscene.study.sources import list_sources
from tests.study.samples import field, folder_of, save, save_stack


@pytest.fixture
def threads():
    with ThreadPoolExecutor(2) as executor:
        yield executor


def corner(image):
    return float(image.pixels[0, 0])


def test_a_crash_costs_only_its_own_image_and_a_stray_kill_costs_nothing(tmp_path):
    fatal, unlucky, killed = field(5)[0, 0], field(7)[0, 0], tmp_path / "killed"

    def fragile(image):
        value = image.pixels[0, 0]
        if value == fatal:
            os.kill(os.getpid(), signal.SIGSEGV)
        if value == unlucky and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return value

    outcomes = list(map_images(fragile, folder_of(tmp_path / "set", 9), workers=1))
    assert [each.value for each in outcomes] == [
        None if n == 5 else field(n)[0, 0] for n in range(9)
    ]
    assert "crashed" in outcomes[5].error
    assert killed.exists()


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("seconds", [0, 60])
def test_frames_come_in_order_however_they_are_cut(tmp_path, monkeypatch, threads, every, seconds):
    monkeypatch.setattr(tasks, "TASK_SECONDS", seconds)
    save_stack(folder_of(tmp_path, 12) / "05.tif", 30)
    expected = [(item.label, corner(item.value)) for item in iter_images(tmp_path, every=every)]
    outcomes = map_images(corner, tmp_path, every=every, executor=threads)
    assert [(each.label, each.value) for each in outcomes] == expected
    assert expected[6:8] == [
        ("05.tif (frame 0)", expected[6][1]),
        (f"05.tif (frame {every})", expected[7][1]),
    ]
    assert len(expected) == 12 + 30 // every


def test_a_long_file_is_shared_out_and_opened_once_by_each_worker(tmp_path, monkeypatch, threads):
    monkeypatch.setattr(tasks, "TASK_SECONDS", 0)
    opened, real = [], reading.frame_loaders
    monkeypatch.setattr(reading, "frame_loaders", lambda *a, **k: opened.append(a) or real(*a, **k))

    def who(image):
        time.sleep(0.002)
        return threading.get_ident()

    outcomes = list(map_images(who, save_stack(tmp_path / "a.tif", 40), executor=threads))
    assert len({each.value for each in outcomes}) == len(opened) == 2


@pytest.mark.parametrize("seconds", [0, 60])
def test_a_file_that_fails_midway_keeps_its_earlier_frames(tmp_path, monkeypatch, threads, seconds):
    def cut_short(path, options, name):
        yield from ((n, lambda n=n: ns.Image(field(n))) for n in range(5))
        raise ns.InputError(f"{name}: truncated")

    monkeypatch.setattr(tasks, "TASK_SECONDS", seconds)
    monkeypatch.setattr(reading, "frame_loaders", cut_short)
    outcomes = map_images(corner, save(tmp_path / "a.png", 0), every=3, executor=threads)
    assert [(o.frame, o.error) for o in outcomes] == [(0, None), (3, None), (6, "truncated")]


def test_a_block_that_is_redone_after_later_ones_loses_no_frame(tmp_path):
    (source,) = list_sources(save_stack(tmp_path / "a.tif", 6))
    job = tasks.Job((corner,), ReadOptions(), token=b"redone")
    for start, frames in [(4, [4, 5]), (8, []), (4, [4, 5]), (0, [0, 1, 2, 3])]:
        (done,), _ = tasks.run_parts(job, [tasks.Part(source, start, start + 4)])
        assert [answer.frame for answer in done.answers] == frames


def test_workers_with_another_version_are_refused(monkeypatch, threads):
    monkeypatch.setattr(ns, "__version__", "0.0.1")
    with pytest.raises(ns.InputError, match=r"workers failed.*they run natscene 0\.0\.1"):
        list(map_images(corner, field(0), executor=threads))


def by_runner(function, arrays, workers=None):
    """The values for arrays, sent where `analyze` would send them."""
    listing = list_sources(arrays)
    with open_runner(
        tasks.Job((function,), ReadOptions()), workers=workers, executor=None
    ) as runner:
        for _, done in runner.run(map(tasks.Part, listing), listing.total):
            yield done.answers[0].value


def by_mapping(function, arrays, workers=None):
    return (each.value for each in map_images(function, arrays, workers=workers))


@pytest.mark.parametrize(("values", "side"), [(by_runner, 48), (by_mapping, 48), (by_mapping, 256)])
def test_an_endless_stream_is_read_only_a_little_ahead(values, side):
    taken = []

    def endless(pixels):
        while True:
            taken.append(None)
            yield pixels

    outcomes = values(corner, endless(field(0, (side, side))), workers=2)
    for _ in range(500):
        next(outcomes)
    outcomes.close()
    assert len(taken) < 1000


def test_arrays_start_here_and_move_to_processes_in_a_long_job(monkeypatch):
    def processes():
        return set(by_runner(lambda _: os.getpid(), [field(0)], workers=2))

    monkeypatch.setattr(backends, "_START_SECONDS", 1000)
    assert processes() == {os.getpid()}
    monkeypatch.setattr(backends, "_START_SECONDS", -1)
    assert os.getpid() not in processes()


def test_large_arrays_share_this_process_between_threads():
    def place(image):
        return os.getpid(), threading.current_thread().name.split("_")[0]

    assert set(by_runner(place, [np.eye(1024)] * 2, workers=2)) == {
        (os.getpid(), "natscene-worker")
    }


@pytest.mark.parametrize("values", [by_runner, by_mapping])
def test_few_images_share_all_cores_and_many_take_one_each(values):
    def counts(images):
        return set(values(lambda _: thread_count(), [np.eye(256)] * images))

    with ns.limit_threads(4):
        assert [counts(1), counts(2), counts(5)] == [{4}, {2}, {1}]


@pytest.mark.parametrize("workers", [1, 3])
def test_arrays_of_mixed_sizes_come_back_in_order(workers):
    sides = [40, 300, 41, 42, 2100, 43, 1100, 1101, 1102, 44, 301]
    arrays = (np.eye(side, dtype=np.uint8) for side in sides)
    assert list(by_mapping(lambda image: image.shape[0], arrays, workers)) == sides


def test_a_huge_array_is_measured_alone_on_every_thread():
    assert list(by_mapping(lambda _: thread_count(), [np.eye(3000, dtype="u1")] * 2, 2)) == [2, 2]


def interval(image):
    start = time.time()
    time.sleep(0.03)
    return start, time.time()


@pytest.mark.parametrize("values", [by_runner, by_mapping])
def test_arrays_too_large_to_share_the_memory_take_turns(monkeypatch, values):
    monkeypatch.setattr(memory, "free_memory", lambda: 1000)
    intervals = values(interval, [np.eye(800)] * 3, workers=2)
    assert np.all(np.diff(np.ravel(sorted(intervals))) >= 0)


@pytest.mark.parametrize("cost", ["_BYTES_PER_PIXEL", "_PROCESS_BYTES"])
def test_images_too_large_to_share_the_memory_take_turns(tmp_path, monkeypatch, cost):
    monkeypatch.setattr(memory, cost, memory.free_memory() // (1 if "PROCESS" in cost else 1000))
    save(folder_of(tmp_path, 4) / "huge.npy", 0, (80, 80))
    *fitting, huge = map_images(interval, tmp_path, workers=2, reading=ReadOptions(max_pixels=5000))
    assert np.all(np.diff(np.ravel(sorted(each.value for each in fitting))) >= 0)
    assert "limit of 0.005 megapixels" in huge.error


def test_a_worker_left_too_large_by_an_image_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 20_000_000)
    monkeypatch.setattr(memory, "_PROCESS_BYTES", 1)
    (outcome,) = map_images(lambda image: os.getpid(), folder_of(tmp_path, 1), workers=2)
    assert not psutil.pid_exists(outcome.value)


def test_the_limit_of_a_container_counts(tmp_path):
    files = {
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/memory.max": "4096\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(memory._group_limits(tmp_path)) == [4096]


def test_local_workers_open_no_socket(tmp_path):
    def sockets(image):
        return len(psutil.Process().net_connections("inet"))

    before = sockets(None)
    for outcome in map_images(sockets, folder_of(tmp_path, 2)):
        assert (outcome.value, sockets(None)) == (0, before)


def test_any_exception_becomes_the_images_error():
    def failing(error):
        def fail(image):
            raise error

        return next(map_images(fail, field(0))).error

    assert failing(ZeroDivisionError("oops")) == "ZeroDivisionError: oops"
    assert "not enough memory" in failing(MemoryError())


def test_bad_ways_to_run_are_refused():
    def broken(call):
        raise BrokenExecutor

    for options, cause in [
        ({"workers": 0}, "workers must be"),
        ({"every": 1.5}, "every must be"),
        ({"executor": "threads"}, "executor must be"),
        ({"executor": SimpleNamespace(submit=broken)}, "the executor broke"),
    ]:
        with pytest.raises(ns.InputError, match=cause):
            list(map_images(corner, field(0), **options))
