import json
import threading
from collections import Counter
from functools import partial

import pytest

from leveret.core import outcomes
from leveret.core.outcomes import released
from leveret.core.specs import Catalog
from tests.stores.contract.rig import HOUR, ids, new, outcome, spec, together
from tests.support import wait_until

ONE_A_KEY = {"concurrency": 1, "concurrency_key": "{key}"}


def test_a_limit_holds_across_workers_and_waiting_costs_nothing(rig):
    tasks = rig.add_many(4, concurrency=2)
    first, second = rig.claim(1), rig.claim(worker="w2")
    assert ids(first + second) == ids(tasks[:2])
    assert rig.claim(worker="w3") == []
    record = rig.record(tasks[2])
    assert (record.stage, record.status, record.attempts) == ("concurrency", "pending", 0)
    rig.finish(first[0])
    assert ids(rig.claim()) == [tasks[2].id]


def test_a_permit_comes_back_however_a_run_ends(store, rig):
    endings = [
        outcome,
        lambda claim: outcome(claim, "failed"),
        lambda claim: outcome(claim, "pending", delay=HOUR),
        lambda claim: outcomes.cancelled(claim.key, "No.", 0.1),
        lambda claim: outcomes.after_crash(claim, "SIGSEGV."),
        lambda claim: outcomes.released(claim.key),
        lambda claim: rig.cancel([claim.id]) and outcome(claim),
        outcome,
    ]
    rig.add_many(len(endings), concurrency=1)
    for ending in endings:
        (claim,) = rig.claim()
        settled = [ending(claim)]
        assert rig.claim() == []
        store.settle(settled)
        store.settle(settled)


def test_priority_holds_within_a_key(rig):
    running, low, high = (rig.add(concurrency=1, priority=priority) for priority in (9, 0, 5))
    (claim,) = rig.claim()
    rig.finish(claim)
    latecomer, urgent = rig.add(concurrency=1, priority=1), rig.add(concurrency=1, priority=7)
    assert claim.id == running.id
    for task in (urgent, high, latecomer, low):
        (claim,) = rig.claim()
        assert claim.id == task.id
        rig.finish(claim)


def test_a_long_line_at_one_key_holds_up_no_other(rig):
    blocked = rig.add_many(1500, "busy", priority=1, **ONE_A_KEY)
    others = [rig.add("quiet", **ONE_A_KEY), rig.add()]
    assert ids(rig.claim(10)) == ids([blocked[0], *others])


def test_the_line_moves_on_when_its_head_is_cancelled_expired_or_paused(store, rig):
    running = rig.start(rig.add(concurrency=1))
    cancelled = rig.add(concurrency=1)
    rig.add(concurrency=1, ttl_seconds=0.2)
    rig.add(concurrency=1, queue_name="mail")
    last = rig.add(concurrency=1)
    assert rig.claim() == []
    rig.finish(running)
    rig.cancel([cancelled.id])
    rig.set_paused("mail", True)
    rig.let_pass(0.2)
    assert ids(rig.claim()) == [last.id]


def test_a_group_shares_its_limit_and_no_task_waits_behind_one_that_nobody_runs(rig):
    group = {"concurrency": 1, "limit_group": "partner"}
    running = rig.start(rig.add(**group))
    other, job = rig.add(name="other", **group), rig.add(**group)
    assert rig.claim() == []
    rig.finish(running)
    (claim,) = rig.claim(catalog=Catalog([spec("job")]))
    assert (claim.id, rig.claim()) == (job.id, [])
    rig.finish(claim)
    rig.start(other)


def test_a_raised_limit_applies_to_new_tasks(rig):
    rig.start(rig.add(concurrency=1))
    rig.start(rig.add(concurrency=2))


def test_a_requeued_task_is_still_limited(store, rig):
    task = rig.add(concurrency=1)
    rig.run(task, "failed")
    rig.start(rig.add(concurrency=1))
    rig.requeue([task.id])
    assert rig.claim() == []


def test_a_rate_counts_starts_whatever_becomes_of_them(store, rig):
    tasks = rig.add_many(3, "a", rate_limit="2/h", rate_key="{key}")
    first, second = rig.claim()
    assert first.rate_window == HOUR
    store.settle([outcome(first), outcome(second, "pending", delay=0)])
    store.prune(dict.fromkeys(("completed", "failed", "cancelled", "expired"), 0), 100)
    answer = rig.ask()
    assert (answer.claims, answer.next_in) == ([], pytest.approx(HOUR, abs=120))
    assert rig.record(tasks[2]).stage == "rate"
    rig.start(rig.add("b", rate_limit="2/h", rate_key="{key}"))


def test_a_start_that_did_not_happen_is_not_counted(store, rig):
    tasks = rig.add_many(3, rate_limit="2/h")
    first, second = rig.claim()
    store.settle([released(first.key), released(second.key, seconds=0.1)])
    assert ids(rig.claim()) == [tasks[0].id]


def test_a_rate_opens_again_and_both_limits_hold_together(rig):
    tasks = rig.add_many(3, rate_limit="2/s", concurrency=1)
    for task in tasks:
        (claim,) = wait_until(rig.claim)
        assert (claim.id, rig.claim()) == (task.id, [])
        rig.finish(claim)
    assert rig.record(tasks[2]).started_at - rig.record(tasks[0]).started_at >= 1


def test_racing_workers_share_out_exactly_the_limit(store, rig):
    for limit in (
        {"concurrency": 3, "concurrency_key": "{key}"},
        {"rate_limit": "3/h", "rate_key": "{key}"},
    ):
        store.enqueue([new(n % 5, priority=n % 4, **limit) for n in range(60)])
        answers = together(*(partial(rig.claim, 4, worker=f"w{n}") for n in range(6)))
        claims = [claim for claims in (*answers, rig.claim()) for claim in claims]
        assert Counter(claim.args for claim in claims) == {f"[{key}]": 3 for key in range(5)}


def test_urgent_arrivals_never_let_a_second_task_past_a_limit_of_one(store, rig):
    tasks = [new(n % 2, priority=n, **ONE_A_KEY) for n in range(40)]
    permits = [threading.Lock(), threading.Lock()]

    def run(claim):
        permit = permits[json.loads(claim.args)[0]]
        assert permit.acquire(blocking=False)
        assert rig.statuses(claim) == ["running"]
        permit.release()
        return outcome(claim)

    together(
        lambda: [store.enqueue([task]) for task in tasks],
        *(partial(rig.drain, tasks, 1, f"w{n}", run) for n in range(3)),
    )
    assert set(rig.statuses(*tasks)) == {"completed"}


@pytest.mark.parametrize("key", ["concurrency_key", "rate_key"])
def test_a_task_with_a_key_but_no_limit_fails_alone(store, rig, key):
    bad, good = new()._replace(**{key: "k"}), new()
    store.enqueue([bad, good])
    assert ids(rig.claim()) == [good.id]
    assert rig.statuses(bad) == ["failed"]
    assert "limit" in rig.record(bad).error
