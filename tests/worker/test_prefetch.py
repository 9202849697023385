import pytest

from leveret.worker.prefetch import MOST_AHEAD, MOST_CHARACTERS, Prefetch
from tests.worker.fakes import Clock


def after(count, seconds, size=10):
    """Four slots have worked through tasks that take this long."""
    clock = Clock()
    prefetch = Prefetch(4, clock)
    for _ in range(count):
        clock.now += seconds / 4
        prefetch.finished(1, seconds, size)
    return prefetch, clock


@pytest.mark.parametrize(("seconds", "ahead"), [(1e-6, MOST_AHEAD), (0.005, 39), (1.0, 0)])
def test_it_claims_what_will_start_within_fifty_milliseconds(seconds, ahead):
    assert after(2000, seconds)[0].ahead == ahead


def test_it_grows_with_the_tasks_that_finish():
    assert [after(count, 0)[0].ahead for count in (0, 1, 2, 11)] == [0, 0, 4, 40]


def test_an_idle_worker_hoards_nothing():
    prefetch, clock = after(2000, 1e-6)
    clock.now += 1
    assert prefetch.ahead == 0


def test_large_tasks_are_bounded_in_bytes():
    assert after(2000, 1e-6, size=MOST_CHARACTERS // 10)[0].ahead == 10
