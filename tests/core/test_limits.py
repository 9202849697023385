from bisect import bisect_left

from hypothesis import given
from hypothesis import strategies as st

from leveret.core.limits import LimitState, start_allowance
from tests.core.seeded import seeded

WITHIN = 0.04


@seeded
@given(st.integers(1, 8), st.sampled_from([1, 60, 86400]), st.randoms(use_true_random=False))
def test_no_window_sees_more_starts_than_the_limit(limit, window, random):
    gate, now, starts = LimitState("key", limit), 1.8e9, []
    for _ in range(60):
        now += random.choice([0, 0, 0.01, 0.1, 0.5]) * window
        gate.forget_before(now)
        if gate.is_full() and random.random() < 0.5:
            now = gate.opens_at(now)
            gate.forget_before(now)
            assert not gate.is_full()
        if not gate.is_full():
            gate.count_start(now, window, WITHIN)
            starts.append(now + random.choice([0, start_allowance(window, WITHIN)]))
    starts.sort()
    assert all(bisect_left(starts, at + window) - n <= limit for n, at in enumerate(starts))


def test_a_busy_key_delivers_most_of_its_rate():
    gate, now, started = LimitState("key", 100), 0.0, 0
    while now < 60:
        gate.forget_before(now)
        while not gate.is_full():
            gate.count_start(now, 1, WITHIN)
            started += 1
        now = gate.opens_at(now)
    assert 90 * 60 <= started <= 100 * 60


def test_a_high_limit_keeps_a_short_log():
    gate = LimitState("key", 10**6)
    for second in range(3600):
        gate.count_start(second, 3600, WITHIN)
    assert len(gate.starts) <= 201
    assert sum(count for _, count in gate.starts) == 3600


def test_a_full_concurrency_key_opens_at_no_set_time():
    assert LimitState("key", 2, running=1).opens_at(5.0) == 5.0
    assert LimitState("key", 2, running=2).opens_at(5.0) is None


def test_a_key_is_idle_once_its_starts_have_left_the_window():
    gate = LimitState("key", 2)
    assert gate.idle_at(5.0) == 5.0
    gate.count_start(5.0, 60, WITHIN)
    assert 65 < gate.idle_at(5.0) < 67
