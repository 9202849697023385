from functools import partial

import pytest

from leveret.core.admission import EXPIRED_ERROR, Dropped
from leveret.core.outcomes import after_crash, released
from leveret.core.specs import Catalog
from leveret.runtime.maintenance import expire
from leveret.runtime.workers import alive
from tests.stores.contract.rig import HOUR, ids, new, request, spec, together
from tests.support import wait_until


def test_a_claim_spends_an_attempt_and_belongs_to_its_worker(store, rig):
    task = new(1, priority=2, max_attempts=4, queue_name="video")._replace(extras="{}")
    store.enqueue([task])
    rig.heartbeat()
    claim, record = rig.start(task), rig.record(task)
    assert claim[2:10] == ("job", "video", "[1]", "{}", 1, 4, 0, 2)
    assert claim[10:] == (
        pytest.approx(record.scheduled_at, abs=0.001),
        "{}",
        None,
        None,
        None,
        5,
        None,
    )
    assert (record.status, record.attempts, record.worker_id) == ("running", 1, "w1")
    assert record.created_at <= record.started_at <= store.now()
    assert record.last_heartbeat == alive(store)[0].heartbeat_at
    assert (rig.held("w1"), rig.held("w2")) == ({claim.key: False}, {})
    assert rig.claim(worker="w2") == []


def test_priority_comes_first_and_then_age_across_queues_and_names(store, rig):
    low = rig.add(priority=-1)
    bulk = [new(name=["job", "other"][n % 2], queue_name=f"q{n % 3}") for n in range(7)]
    store.enqueue(bulk)
    later = rig.add()
    high = rig.add(priority=5, name="other", queue_name="z")
    order = ids([high, *bulk, later, low])
    assert [ids(rig.claim(size)) for size in (1, 4, 9)] == [order[:1], order[1:5], order[5:]]


def test_a_late_urgent_task_overtakes_a_long_queue(rig):
    rig.add_many(300)
    assert len(rig.claim(100)) == len(rig.claim(100)) == 100
    rig.start(rig.add(priority=1))


@pytest.mark.parametrize("how", ["queue_name", "delay", "concurrency"])
def test_an_urgent_task_overtakes_however_it_comes_to_a_worker_with_habits(rig, how):
    if how == "concurrency":
        held = rig.start(rig.add(concurrency=1))
        urgent = rig.add(concurrency=1, priority=1)
        assert rig.claim() == []
    for _ in range(3):
        rig.run(rig.add())
    if how == "concurrency":
        rig.finish(held)
    else:
        urgent = rig.add(priority=1, **{how: "new" if how == "queue_name" else 0.01})
    rig.add()
    rig.let_pass(0.02)
    rig.start(urgent)


def test_a_worker_gets_only_its_queues_and_its_tasks(rig):
    rig.add_many(300, name="unknown", priority=1)
    rig.add(queue_name="mail", priority=1)
    video = rig.add(queue_name="video")
    assert ids(rig.claim(1, queues=["video", "audio"])) == [video.id]
    assert rig.claim(catalog=Catalog()) == []
    assert [claim.queue_name for claim in rig.claim()] == ["mail"]


def test_pull_queues_are_claimed_only_by_name(store, rig):
    task = new()
    store.enqueue([task._replace(options=task.options._replace(queue_name="pull:jobs"))])
    assert rig.claim() == []
    assert ids(rig.claim(queues=["pull:jobs"])) == [task.id]


def test_a_scheduled_task_comes_up_when_it_is_due(store, rig):
    assert rig.ask().next_in is None
    rig.add(delay=HOUR)
    answer = rig.ask()
    assert (answer.claims, answer.next_in) == ([], pytest.approx(HOUR, abs=60))
    soon = rig.add(delay=0.1)
    assert ids(wait_until(rig.claim)) == [soon.id]
    assert rig.record(soon).started_at >= rig.record(soon).scheduled_at
    rig.start(rig.add(scheduled_at="2001-01-01"))


def test_a_paused_queue_gives_nothing_until_it_resumes(store, rig):
    before = rig.add(queue_name="mail")
    rig.set_paused("mail", True)
    rig.set_paused("mail", True)
    during, elsewhere = rig.add(queue_name="mail"), rig.add()
    assert rig.claim(queues=["mail"]) == []
    assert ids(rig.claim()) == [elsewhere.id]
    assert [rig.record(task).paused for task in (before, during, elsewhere)] == [True, True, False]
    assert not store.has_work(request(), 0)
    rig.set_paused("mail", False)
    rig.set_paused("never paused", False)
    assert ids(rig.claim()) == [before.id, during.id]


def test_a_task_past_its_expiry_ends_unrun(store, rig):
    stale, fresh = rig.add(ttl_seconds=0.01), rig.add(ttl_seconds=HOUR)
    rig.let_pass(0.02)
    answer = rig.ask(1)
    assert (ids(answer.claims), answer.dropped) == ([fresh.id], [Dropped(stale.id, "expired")])
    record = rig.record(stale)
    assert (record.status, record.error, record.attempts) == ("expired", EXPIRED_ERROR, 0)


def test_expiry_reaches_tasks_that_never_come_up(store, rig):
    rig.set_paused("mail", True)
    stale = [rig.add(ttl_seconds=0.01, delay=HOUR), rig.add(ttl_seconds=0.01, queue_name="mail")]
    stale.append(rig.add(ttl_seconds=0.01, name="unknown"))
    fresh = rig.add(ttl_seconds=HOUR)
    rig.let_pass(0.02)
    first, second = expire(store, 2), expire(store, 2)
    assert (len(first), sorted(first + second)) == (2, [(each.id, "expired") for each in stale])
    assert rig.statuses(*stale, fresh) == ["expired"] * 3 + ["pending"]


def test_only_a_task_that_started_is_safe_from_expiry(store, rig):
    retried, returned = rig.add(ttl_seconds=HOUR), rig.add(ttl_seconds=HOUR)
    first, second = rig.claim()
    rig.finish(first, "pending", delay=0)
    store.settle([released(second.key)])
    assert rig.record(retried).expires_at is None
    assert rig.record(returned).expires_at is not None


def test_a_task_that_crashed_is_not_claimed_ahead(store, rig):
    task, behind = rig.add(), rig.add()
    store.settle([after_crash(rig.start(task), "SIGSEGV.")])
    answer = rig.ask(free=0)
    assert (answer.claims, answer.needs_free_slot) == ([], True)
    claims = rig.claim(free=1)
    assert [(each.id, each.crashes, each.attempts) for each in claims] == [
        (task.id, 1, 1),
        (behind.id, 0, 1),
    ]


def test_whether_a_worker_has_anything_left_to_wait_for(store, rig):
    rig.add(delay=HOUR)
    rig.add(name="unknown")
    assert not store.has_work(request(), 0)
    task = rig.add()
    assert store.has_work(request(), 0)
    assert not store.has_work(request(queues=["mail"]), 0)
    rig.heartbeat("w1")
    claim = rig.start(task)
    assert not store.has_work(request(worker="w2"), store.now() - HOUR)
    assert store.has_work(request(worker="w2"), store.now() + 1)
    rig.finish(claim)
    rig.add_many(2, name="other", rate_limit="1/h")
    rig.finish(*rig.claim())
    assert store.has_work(request(), 0)
    assert not store.has_work(request(catalog=Catalog([spec("job")])), 0)


def test_racing_workers_get_each_task_once(store, rig):
    tasks = [new(n, priority=n % 3) for n in range(300)]
    store.enqueue(tasks[:200])

    def produce():
        for start in range(200, 300, 10):
            store.enqueue(tasks[start : start + 10])
        return []

    taken = together(produce, *(partial(rig.drain, tasks, 7, f"w{n}") for n in range(4)))
    assert sorted(claim.id for claims in taken for claim in claims) == ids(tasks)
