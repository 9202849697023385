from functools import partial

from leveret.core import outcomes
from leveret.runtime.maintenance import expire
from tests.stores.contract.rig import HOUR, ids, outcome, together


def test_a_pending_task_ends_at_once_and_an_ended_one_is_left_alone(store, rig):
    done = rig.add()
    rig.run(done)
    pending = [rig.add(), rig.add(delay=HOUR)]
    assert sorted(rig.cancel(ids([done, *pending, pending[0]]))) == ids(pending)
    assert rig.statuses(done, *pending) == ["completed", "cancelled", "cancelled"]
    assert rig.record(pending[0]).error == outcomes.CANCELLED_ON_REQUEST
    assert (rig.cancel(ids(pending)), rig.claim()) == ([], [])


def test_a_running_task_is_asked_to_stop_and_ends_cancelled_whatever_came_of_it(store, rig):
    tasks = rig.add_many(3)
    claims = rig.claim()
    assert rig.cancel(ids(tasks), running=False) == []
    assert not any(rig.held().values())
    assert sorted(rig.cancel(ids(tasks))) == ids(tasks)
    assert rig.statuses(*tasks) == ["running"] * 3
    assert rig.held() == {claim.key: True for claim in claims}
    batch = [
        outcome(claims[0], result="42"),
        outcome(claims[1], "pending", delay=0),
        outcomes.released(claims[2].key),
    ]
    assert store.settle(batch) == set(ids(tasks))
    assert [(each.status, each.result, each.attempts) for each in map(rig.record, tasks)] == [
        ("cancelled", None, 1),
        ("cancelled", None, 1),
        ("cancelled", None, 0),
    ]
    rig.requeue([tasks[0].id])
    rig.run(tasks[0])
    assert rig.statuses(tasks[0]) == ["completed"]


def test_a_cancel_that_races_a_worker_tells_the_truth(store, rig):
    tasks = rig.add_many(60)
    _, cancelled = together(
        partial(rig.drain, tasks, 2),
        lambda: [each for n in range(0, 60, 3) for each in rig.cancel(ids(tasks[n : n + 2]))],
    )
    expected = ["cancelled" if task.id in cancelled else "completed" for task in tasks]
    assert rig.statuses(*tasks) == expected


def test_a_requeued_task_starts_afresh(store, rig):
    task = rig.add(7, priority=3, queue_name="mail", ttl_seconds=HOUR, max_attempts=9)
    store.settle([outcomes.after_crash(rig.start(task), "SIGSEGV.")])
    stale = rig.start(task)
    assert rig.requeue([task.id]) == []
    rig.finish(stale, "failed")
    assert rig.requeue([task.id, task.id]) == [task.id]
    record = rig.record(task)
    assert (record.status, record.attempts, record.crashes) == ("pending", 0, 0)
    assert (record.expires_at, record.completed_at, record.result) == (None, None, None)
    assert rig.requeue([task.id]) == []
    claim = rig.start(task)
    assert claim[2:10] == ("job", "mail", "[7]", "{}", 1, 9, 0, 3)
    assert store.settle([outcome(stale)]) == set()


def test_every_ending_can_be_requeued_and_is_due_at_once(store, rig):
    completed = rig.add()
    rig.run(completed, result="1")
    cancelled, expired = rig.add(delay=HOUR), rig.add(ttl_seconds=0)
    rig.cancel([cancelled.id])
    rig.let_pass(0.002)
    expire(store, 10)
    tasks = ids([completed, cancelled, expired])
    assert sorted(rig.requeue(tasks)) == tasks
    assert sorted(ids(rig.claim())) == tasks


def test_racing_requeues_bring_a_task_back_once(store, rig):
    tasks = ids(rig.add_many(30))
    rig.cancel(tasks)
    first, second = together(partial(rig.requeue, tasks), partial(rig.requeue, tasks[::-1]))
    assert sorted(first + second) == sorted(ids(rig.claim())) == tasks
