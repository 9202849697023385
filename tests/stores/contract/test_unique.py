import json
from functools import partial

import pytest

from leveret.core.graph import ORDER
from leveret.runtime.maintenance import expire
from tests.stores.contract.rig import HOUR, edge, ids, new, outcome, together
from tests.support import wait_until


def unique(key, value=0, **options):
    return new(key, value, unique="{key}", **options)


def debounced(value, key="k", seconds=0.001):
    return unique(key, value, debounce=seconds)


def test_a_key_is_held_while_its_task_is_pending_running_or_retrying(store, rig):
    first, repeat = unique("k"), unique("k", 1)
    assert store.enqueue([first]) == {}
    assert store.enqueue([repeat]) == {repeat.id: first.id}
    claim = rig.start(first)
    assert store.enqueue([repeat]) == {repeat.id: first.id}
    rig.finish(claim, "pending", delay=HOUR)
    assert store.enqueue([repeat]) == {repeat.id: first.id}
    assert (rig.statuses(repeat), rig.record(first).args) == ([None], first.args)


def test_every_ending_frees_the_key(store, rig):
    for status in ("completed", "failed"):
        rig.run(rig.add(unique=True), status)
    rig.cancel([rig.add(unique=True).id])
    rig.add(unique=True, ttl_seconds=0)
    wait_until(lambda: expire(store, 1))
    rig.start(rig.add(unique=True))


def test_a_bulk_may_repeat_itself_and_what_is_stored(store, rig):
    stored, fresh, plain = unique("a"), unique("b"), new()
    repeats = [unique("a"), unique("b", 1), unique("a"), unique("b", 2)]
    store.enqueue([stored])
    assert store.enqueue([fresh, *repeats, plain]) == dict(
        zip(ids(repeats), ids([stored, fresh] * 2), strict=True)
    )
    assert [(claim.id, claim.args) for claim in rig.claim()] == [
        (task.id, task.args) for task in (stored, fresh, plain)
    ]


def test_a_duplicate_adds_no_edge_to_the_holder(store, rig):
    holder, parent, repeat = unique("k"), new(delay=HOUR), unique("k")
    store.enqueue([holder])
    assert store.enqueue([parent, repeat], [edge(parent, repeat, ORDER)]) == {repeat.id: holder.id}
    rig.start(holder)


def test_a_requeue_does_not_take_a_key_from_its_holder(store, rig):
    old = []
    for _ in range(2):
        old.append(rig.add(unique=True))
        rig.run(old[-1], "failed")
    holder = rig.add(unique=True)
    assert rig.requeue(ids(old)) == []
    rig.run(holder)
    (revived,) = rig.requeue(ids(old))
    assert list(store.enqueue([new(unique=True)]).values()) == [revived]


def test_racing_producers_agree_on_one_task_a_key(store, rig):
    def produce(step):
        tasks = [unique(key) for key in range(40)[::step]]
        duplicates = store.enqueue(tasks)
        return {task.args: duplicates.get(task.id, task.id) for task in tasks}

    store.now()
    answers = together(*(partial(produce, step) for step in (1, -1, 1, -1)))
    assert answers == [{claim.args: claim.id for claim in rig.claim()}] * 4


def test_a_duplicate_always_names_a_task_even_as_the_holder_ends(store, rig):
    def produce():
        tasks = [unique("k") for _ in range(30)]
        return [store.enqueue([task]).get(task.id, task.id) for task in tasks]

    def work():
        for _ in range(30):
            claims = rig.claim()
            assert len(claims) <= 1
            store.settle([outcome(claim) for claim in claims])

    first, second, _ = together(produce, produce, work)
    assert set(ids(store.fetch([*{*first, *second}]))) == {*first, *second}


def test_debouncing_replaces_the_arguments_and_restarts_the_delay(store, rig):
    first, second = debounced(1, seconds=HOUR), debounced(2, seconds=2 * HOUR)
    store.enqueue([first])
    second = second._replace(kwargs='{"a":1}')
    assert store.enqueue([second]) == {second.id: first.id}
    record = rig.record(first)
    assert (record.args, record.kwargs, record.stage) == (second.args, second.kwargs, "scheduled")
    assert record.scheduled_at == pytest.approx(store.now() + 2 * HOUR, abs=60)


def test_debouncing_takes_back_a_task_that_is_due_but_not_claimed(store, rig):
    store.enqueue([debounced(1)])
    wait_until(lambda: rig.ask(free=0).needs_free_slot)
    store.enqueue([debounced(2, seconds=HOUR)])
    assert rig.claim() == []


@pytest.mark.parametrize("limit", [{"concurrency": 1}, {"rate_limit": "1/h"}])
def test_a_debounced_call_brings_its_own_limits(store, rig, limit):
    for key in "ab":
        store.enqueue([debounced(1, key, HOUR)])
        store.enqueue([unique(key, 2, debounce=0.001, **limit)])
    rig.let_pass(0.002)
    assert [claim.args for claim in rig.claim()] == ['["a", 2]']


def test_the_last_of_a_debounced_bulk_wins(store, rig):
    store.enqueue([debounced(0, "a")])
    assert len(store.enqueue([debounced(n, key) for n in (1, 2, 3) for key in "ab"])) == 5
    rig.let_pass(0.002)
    assert sorted(json.loads(claim.args) for claim in rig.claim()) == [["a", 3], ["b", 3]]


@pytest.mark.parametrize("ending", ["completed", "failed"])
def test_one_more_run_follows_a_debounced_task_however_it_ends(store, rig, ending):
    first, second, third, fourth = map(debounced, range(4))
    store.enqueue([first])
    (claim,) = wait_until(rig.claim)
    assert store.enqueue([second]) == {}
    assert store.enqueue([third]) == {third.id: second.id}
    rig.let_pass(0.002)
    assert rig.claim() == []
    rig.finish(claim, "pending", delay=0)
    assert store.enqueue([fourth]) == {fourth.id: second.id}
    rig.let_pass(0.002)
    (claim,) = rig.claim()
    assert (claim.id, claim.args) == (first.id, first.args)
    rig.finish(claim, ending)
    assert rig.start(second).args == fourth.args


def test_a_successor_still_waits_out_its_delay(store, rig):
    store.enqueue([debounced(1)])
    (claim,) = wait_until(rig.claim)
    store.enqueue([debounced(2, seconds=HOUR)])
    rig.finish(claim)
    assert rig.claim() == []


def test_debounced_runs_never_overlap_and_the_last_value_is_never_lost(store, rig):
    holders, runs = [], []

    def produce():
        for task in map(debounced, range(40)):
            holders.append(task._replace(id=store.enqueue([task]).get(task.id, task.id)))

    def work():
        for _ in range(20):
            for claim in rig.claim():
                assert rig.claim(worker="w2") == []
                runs.append(claim)
                rig.finish(claim)

    together(produce, work)
    values = [json.loads(claim.args)[1] for claim in runs + rig.drain(holders)]
    assert values == sorted(set(values))
    assert values[-1] == 39
