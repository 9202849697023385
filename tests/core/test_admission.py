from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leveret.core.admission import Candidate, ClaimRequest, Dropped, admit
from leveret.core.limits import LimitState
from leveret.core.records import Revocation
from leveret.core.revocation import id_target, task_target
from leveret.core.specs import Catalog
from tests.core.seeded import seeded

NOW = 1000.0
PLAIN = Candidate(0, 0.0, "", "job", 0, False, None, None, None, None, None, None)


def task(task_id, **fields):
    return PLAIN._replace(id=task_id, **fields)


def decide(tasks, *, limit=100, free=100, revocations=(), running=None):
    keys = {key for each in tasks for _, key, _ in each.limits()}
    limits = {key: LimitState(key, 0, (running or {}).get(key, 0)) for key in keys}
    request = ClaimRequest("worker", Catalog(), None, limit, free)
    return admit(sorted(tasks), request, limits, revocations, NOW)


def test_priority_comes_first_and_then_age():
    tasks = [task("new", scheduled_at=2), task("old"), task("urgent", rank=-1, scheduled_at=3)]
    assert decide(tasks, limit=2).started == ["urgent", "old"]


def test_an_expired_task_is_dropped_and_takes_no_slot():
    admission = decide([task("a", expires_at=NOW), task("b", expires_at=NOW + 1)], limit=1)
    assert (admission.dropped, admission.started) == ([Dropped("a", "expired")], ["b"])


@pytest.mark.parametrize(
    ("revocation", "started"),
    [
        (Revocation(id_target("b")), ["a"]),
        (Revocation(task_target("job")), []),
        (Revocation(task_target("job"), once=True), ["b"]),
        (Revocation(task_target("job"), until=NOW), ["a", "b"]),
        (Revocation(task_target("other"), once=True), ["a", "b"]),
    ],
)
def test_revocations(revocation, started):
    admission = decide([task("a"), task("b")], revocations=[revocation])
    assert admission.started == started
    assert admission.dropped == [Dropped(each, "cancelled") for each in "ab" if each not in started]
    assert admission.spent == ([revocation.target] if started == ["b"] else [])


def test_a_full_key_parks_its_tasks_and_holds_up_no_other():
    limited = {"concurrency_key": "k", "concurrency": 2}
    admission = decide([task("a", **limited), task("b", **limited), task("c")], running={"k": 1})
    assert admission.started == ["a", "c"]
    assert (admission.parked, admission.full) == ({"concurrency": ["b"]}, {"concurrency": {"k"}})


def test_waiting_for_one_limit_uses_up_none_of_the_other():
    rate = {"rate_key": "r", "rate_starts": 1, "rate_window": 1}
    tasks = [task("a", concurrency_key="k", concurrency=1, **rate), task("b", **rate)]
    assert decide(tasks, running={"k": 1}).started == ["b"]


@pytest.mark.parametrize(
    "fields",
    [{"crashes": 1}, {"debounced": True}, {"rate_key": "r", "rate_starts": 9, "rate_window": 60}],
)
def test_some_tasks_wait_for_a_free_slot_and_are_not_overtaken(fields):
    tasks = [task("a"), task("b", **fields), task("c")]
    admission = decide(tasks, free=1)
    assert (admission.started, admission.needs_free_slot) == (["a"], True)
    assert decide(tasks, free=2).started == ["a", "b", "c"]


@seeded
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.integers(1, 3)), max_size=20))
def test_every_task_starts_or_waits_at_a_key_that_is_exactly_full(rows):
    tasks = {
        f"{n:02}": task(
            f"{n:02}",
            rank=rank,
            concurrency_key=f"c{permits}",
            concurrency=permits,
            rate_key=f"r{starts}",
            rate_starts=starts,
            rate_window=1,
        )
        for n, (rank, permits, starts) in enumerate(rows)
    }
    admission = decide(list(tasks.values()))
    used = Counter(limit for each in admission.started for limit in tasks[each].limits())
    assert all(count <= capacity for (_, _, capacity), count in used.items())
    parked = {each: stage for stage, ids in admission.parked.items() for each in ids}
    assert sorted([*parked, *admission.started]) == sorted(tasks)
    for each, stage in parked.items():
        (limit,) = (limit for limit in tasks[each].limits() if limit[0] == stage)
        assert used[limit] == limit[2]
