import multiprocessing
import threading
import time

import pytest

import natscene as ns
from natscene.core.threads import core_count, iter_threads, map_threads, strips, thread_count


def test_strips_cover_the_range_once():
    assert strips(7, 3) == [slice(0, 3), slice(3, 6), slice(6, 7)]


@pytest.mark.parametrize("count", [1, 2, 5])
def test_results_keep_their_order(count):
    with ns.limit_threads(count):
        assert map_threads(lambda n: n * n, range(100)) == [n * n for n in range(100)]
    assert thread_count() == core_count()


def test_pieces_run_at_once_and_nested_calls_serially():
    meeting = threading.Barrier(3, timeout=20)
    with ns.limit_threads(3):
        seen = map_threads(lambda _: (meeting.wait(), thread_count()), range(3))
    assert sorted(seen) == [(0, 1), (1, 1), (2, 1)]


def test_an_error_reaches_the_caller():
    with ns.limit_threads(3), pytest.raises(ZeroDivisionError):
        map_threads(lambda n: 1 / (n - 40), range(100))


def test_no_thread_is_still_at_work_after_an_error():
    meeting, done = threading.Barrier(2, timeout=20), []

    def job(_):
        meeting.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        time.sleep(0.05)
        done.append(True)

    caller = threading.current_thread()
    with ns.limit_threads(2), pytest.raises(KeyboardInterrupt):
        map_threads(job, range(2))
    assert done


def test_no_threads_is_refused():
    with pytest.raises(ns.InputError, match="at least 1"), ns.limit_threads(0):
        pass


def _sum_on_threads():
    with ns.limit_threads(2):
        raise SystemExit(sum(map_threads(abs, range(5))))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_child_has_threads_of_its_own():
    with ns.limit_threads(2):
        map_threads(abs, range(5))
    child = multiprocessing.get_context("fork").Process(target=_sum_on_threads)
    child.start()
    child.join(30)
    assert child.exitcode == 10


def test_outcomes_come_in_order_and_their_user_keeps_its_threads():
    with ns.limit_threads(5):
        outcomes = iter_threads(lambda n: (n, thread_count()), range(50), 3)
        assert [(*outcome, thread_count()) for outcome in outcomes] == [
            (n, 1, 5) for n in range(50)
        ]


def test_nothing_more_is_made_once_the_outcomes_are_dropped():
    made = []
    outcomes = iter_threads(made.append, range(10), 1)
    next(outcomes)
    outcomes.close()
    assert made == [0]
