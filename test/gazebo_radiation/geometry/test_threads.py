import threading

import pytest

from gazebo_radiation.geometry.threads import map_chunks


@pytest.mark.parametrize("threads", [None, 1, 5])
@pytest.mark.parametrize("count", [0, 1, 7, 100])
def test_chunks_cover_the_range_in_order(count, threads):
    parts = map_chunks(lambda part: range(part.start, part.stop), count, 7, threads)
    assert [i for part in parts for i in part] == list(range(count))


def test_chunks_run_at_the_same_time():
    barrier = threading.Barrier(2, timeout=30)
    assert sorted(map_chunks(lambda _: barrier.wait(), 2, 1, threads=2)) == [0, 1]


def test_calls_may_nest_without_deadlock():
    assert map_chunks(lambda _: sum(map_chunks(lambda _: 1, 9, 1, 4)), 9, 1, 4) == [9] * 9


def test_an_error_on_another_thread_reaches_the_caller():
    barrier = threading.Barrier(2, timeout=30)
    caller = threading.current_thread()

    def work(_):
        barrier.wait()
        if threading.current_thread() is not caller:
            raise KeyError("lost")

    with pytest.raises(KeyError, match="lost"):
        map_chunks(work, 2, 1, threads=2)
