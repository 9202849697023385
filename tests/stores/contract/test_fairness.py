import json
from collections import Counter

import pytest

from leveret.core import outcomes
from leveret.core.records import Hold
from leveret.runtime import claims
from tests.stores.contract.rig import HOUR, ids, new, outcome

FAIR = {"fair_key": "{key}"}


def keys(claimed):
    return [json.loads(claim.args)[0] for claim in claimed]


def work(rig, count, limit):
    """The keys of the next tasks to run, for a worker that claims `limit` at a time."""
    taken = []
    while len(taken) < count and (claimed := rig.claim(min(limit, count - len(taken)))):
        taken += claimed
        rig.store.settle([outcome(claim) for claim in claimed])
    return taken


@pytest.mark.parametrize("limit", [1, 7])
def test_keys_take_turns_by_weight_and_keep_their_own_order(rig, limit):
    heavy = rig.add_many(60, "heavy", fair_weight=3, **FAIR)
    rig.add_many(60, "light", **FAIR)
    rig.add_many(60, "none")
    taken = work(rig, 50, limit)
    shares = Counter(keys(taken))
    assert all(abs(shares[key] - n) <= 1 for key, n in [("heavy", 30), ("light", 10), ("none", 10)])
    assert [c.id for c in taken if "heavy" in c.args] == ids(heavy[: shares["heavy"]])


def test_a_key_alone_takes_all_and_a_newcomer_gets_its_turn_but_no_credit(rig):
    rig.add_many(100, "first", **FAIR)
    assert keys(rig.claim(40)) == ["first"] * 40
    rig.add_many(20, "late", **FAIR)
    assert keys(rig.claim(10)).count("late") in (5, 6)


def test_functions_share_a_key_and_priority_comes_first(rig):
    mine = [new("a", n, name=["job", "other"][n % 2], **FAIR) for n in range(20)]
    rig.store.enqueue(mine)
    rig.add_many(20, "b", **FAIR)
    urgent = rig.add_many(3, "a", priority=1, **FAIR)
    assert ids(rig.claim(3)) == ids(urgent)
    taken = rig.claim(10)
    assert [claim.id for claim in taken if '"a"' in claim.args] == ids(mine[:5])


@pytest.mark.parametrize("limit", [1, 5, 20])
def test_more_keys_than_a_claim_looks_at_all_get_their_share(rig, limit):
    rig.store.enqueue([new(f"k{n % 25}", **FAIR) for n in range(100)])
    rig.add_many(20, "heavy", fair_weight=3, **FAIR)
    rig.add_many(20, "none")
    shares = Counter(keys(work(rig, 58, limit)))
    assert 5 <= shares.pop("heavy") <= 7 and 1 <= shares.pop("none") <= 3
    assert len(shares) == 25 and max(shares.values()) <= 3


def test_those_that_wait_for_one_limit_take_turns_too(rig):
    options = {"concurrency": 1, **FAIR}
    rig.add_many(30, "first", **options)
    work(rig, 2, 4)
    rig.add_many(5, "late", **options)
    assert keys(work(rig, 8, 4)).count("late") in (4, 5)


def test_a_retry_and_a_delayed_task_join_the_turns_when_they_fall_due(rig):
    retried = rig.add("retried", **FAIR)
    rig.run(retried, "pending", delay=0.01)
    rig.add_many(30, "backlog", **FAIR)
    rig.add("delayed", delay=0.01, **FAIR)
    rig.let_pass(0.02)
    assert sorted(keys(rig.claim(4))) == ["backlog", "backlog", "delayed", "retried"]


def test_a_requeued_task_keeps_its_key(rig):
    rig.run(task := rig.add("mine", **FAIR), "failed")
    rig.add_many(10, "none")
    rig.requeue([task.id])
    assert "mine" in keys(rig.claim(3))


with_and_without_a_key = pytest.mark.parametrize(
    "options", [{"rate_limit": "100/s", "rate_key": "{key}"}, {}]
)


@with_and_without_a_key
def test_a_retry_can_pause_its_rate_key_or_else_its_function(store, rig, options):
    claim = rig.start(rig.add("a", **options))
    rig.add("a", **options)
    other_key = rig.add("b", **options)
    other_function = rig.add(name="other")
    stale = outcomes.snoozed((claim.id, 1), 0.1, delay=HOUR)._replace(pauses_key=True)
    claims.settle(store, [stale])
    assert store.records.read(Hold) == []
    claims.settle(store, [stale._replace(token=claim.token)])
    assert ids(rig.claim()) == ids([other_key, other_function] if options else [other_function])


@with_and_without_a_key
def test_a_paused_key_opens_again_when_the_retry_is_due(store, rig, options):
    claim = rig.start(rig.add("a", **options))
    same, began = rig.add("a", **options), store.now()
    claims.settle(store, [outcomes.snoozed(claim.key, 0.1, delay=0.5)._replace(pauses_key=True)])
    assert same.id in ids(rig.drain([same]))
    assert rig.record(same).started_at - began > 0.49
