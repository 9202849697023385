from itertools import pairwise

from leveret.core.graph import AFTER, ERROR, NOT_NEEDED, ORDER, VALUE, Input
from leveret.runtime.maintenance import expire
from tests.stores.contract.rig import HOUR, edge, ids, new, outcome
from tests.support import wait_until


def chain(store, length):
    """Steps, each with an edge to one error handler."""
    steps, handler = [new(n) for n in range(length)], new(name="other")
    edges = [edge(*pair) for pair in pairwise(steps)]
    store.enqueue([*steps, handler], edges + [edge(step, handler, ERROR) for step in steps])
    return steps, handler


def test_a_child_waits_for_all_its_parents_and_gets_their_values_in_order(store, rig):
    a, b, c, child = new(), new(name="other"), new(), new()
    store.enqueue(
        [child, a, b, c], [edge(a, child, position=1), edge(b, child), edge(c, child, ORDER)]
    )
    assert (rig.record(child).stage, rig.record(child).waiting) == ("blocked", 3)
    claims = rig.claim()
    store.settle([outcome(claims[0], result='"a"'), outcome(claims[1], result='"b"')])
    store.settle([outcome(claims[0], result='"again"')])
    rig.finish(claims[2], "pending", delay=0)
    assert rig.record(child).waiting == 1
    (retry,) = rig.claim()
    rig.finish(retry)
    rig.start(child)
    assert store.inputs([child.id])[child.id] == [
        Input(b.id, "other", VALUE, "completed", '"b"', None, None),
        Input(a.id, "job", VALUE, "completed", '"a"', None, None),
    ]


def test_one_parent_may_be_linked_to_a_child_in_several_ways(store, rig):
    parent, child = new(), new()
    edges = [edge(parent, child), edge(parent, child, ORDER), edge(parent, child, position=1)]
    store.enqueue([parent, child], edges)
    rig.run(parent, result="1")
    rig.start(child)
    assert [each.value for each in store.inputs([child.id])[child.id]] == ["1", "1"]


def test_a_freed_child_keeps_its_delay_and_its_limit(store, rig):
    rig.start(rig.add(concurrency=1))
    parent, delayed, limited = new(), new(delay=HOUR), new(concurrency=1)
    store.enqueue([parent, delayed, limited], [edge(parent, delayed), edge(parent, limited)])
    rig.run(parent)
    assert rig.claim() == []
    assert [rig.record(each).stage for each in (delayed, limited)] == ["scheduled", "concurrency"]


def test_a_stored_parent_counts_whether_it_is_waiting_running_or_ended(store, rig):
    done, failed, running, waiting = rig.add_many(4)
    rig.run(done, result="1")
    rig.run(failed, "failed")
    claim = rig.start(running)
    free, skipped, after, handler, last = (new(n) for n in range(5))
    edges = [edge(done, free), edge(failed, skipped, ORDER), edge(failed, after, AFTER)]
    edges += [edge(failed, handler, ERROR), edge(running, last, ORDER), edge(waiting, last, ORDER)]
    store.enqueue([free, skipped, after, handler, last], edges)
    claims = rig.claim()
    assert sorted(ids(claims)) == ids([waiting, free, after, handler])
    assert rig.statuses(skipped) == ["cancelled"]
    assert [each.value for each in store.inputs([free.id])[free.id]] == ["1"]
    store.settle([outcome(each) for each in (claim, *claims)])
    rig.start(last)


def test_a_failure_skips_what_follows_and_runs_the_handler_once(store, rig):
    steps, handler = chain(store, 4)
    rig.run(steps[0])
    rig.run(steps[1], "failed")
    for step in steps[2:]:
        assert rig.record(step).status == "cancelled"
        assert f"job ({steps[1].id}) ended failed" in rig.record(step).error
    rig.run(handler)
    assert rig.claim() == []


def test_a_handler_does_not_wait_for_other_members_nor_run_again_for_them(store, rig):
    members, callback, handler = [new(), new()], new(), new()
    edges = [edge(member, callback, position=n) for n, member in enumerate(members)]
    edges += [edge(step, handler, ERROR) for step in (*members, callback)]
    store.enqueue([*members, callback, handler], edges)
    first, second = rig.claim()
    rig.finish(first, "failed", failure="line\n")
    claim = rig.start(handler)
    assert store.inputs([handler.id])[handler.id] == [
        Input(first.id, "job", ERROR, "failed", None, "ValueError: no", "line\n")
    ]
    rig.finish(second, "failed")
    assert rig.claim() == []
    rig.finish(claim)
    assert (rig.statuses(callback, handler), rig.claim()) == (["cancelled", "completed"], [])


def test_a_handler_that_is_not_needed_ends_cancelled(store, rig):
    steps, handler = chain(store, 2)
    rig.run(steps[0])
    assert rig.statuses(handler) == ["pending"]
    rig.run(steps[1])
    assert (rig.record(handler).status, rig.record(handler).error) == ("cancelled", NOT_NEEDED)


def test_a_cancel_or_an_expiry_reaches_the_children(store, rig):
    steps, handler = chain(store, 3)
    rig.cancel([steps[1].id])
    assert rig.statuses(*steps) == ["pending", "cancelled", "cancelled"]
    rig.run(steps[0])
    assert rig.statuses(handler) == ["cancelled"]
    for end in (lambda: expire(store, 5), lambda: rig.ask(free=0, limit=1).dropped):
        stale, child, handler = new(ttl_seconds=0), new(), new(delay=HOUR)
        store.enqueue([stale, child, handler], [edge(stale, child), edge(stale, handler, ERROR)])
        wait_until(end)
        assert rig.statuses(stale, child) == ["expired", "cancelled"]
        assert rig.record(handler).stage == "scheduled"


def test_requeueing_the_failed_step_resumes_the_flow(store, rig):
    steps, handler = chain(store, 4)
    rig.run(steps[0], result="0")
    rig.run(steps[1], "failed")
    rig.run(handler)
    assert rig.requeue([steps[2].id]) == []
    assert rig.requeue([steps[1].id]) == [steps[1].id]
    assert rig.statuses(*steps, handler) == ["completed", *["pending"] * 3, "completed"]
    for n in (1, 2, 3):
        (claim,) = rig.claim()
        assert [each.value for each in store.inputs([claim.id])[claim.id]] == [str(n - 1)]
        rig.finish(claim, result=str(n))
    assert (rig.statuses(*steps), rig.claim()) == (["completed"] * 4, [])


def test_a_whole_flow_can_be_requeued_at_once_and_its_handler_is_armed_again(store, rig):
    steps, handler = chain(store, 3)
    rig.cancel([steps[0].id])
    assert steps[0].id in rig.requeue(ids(steps[::-1]))
    assert rig.statuses(*steps, handler) == ["pending"] * 4
    (claim,) = rig.claim()
    rig.finish(claim)
    rig.run(steps[1], "failed")
    assert ids(rig.claim()) == [handler.id]


def test_a_callback_comes_back_only_with_the_last_of_its_failed_members(store, rig):
    members, callback = [new(n) for n in range(3)], new()
    store.enqueue(
        [*members, callback], [edge(m, callback, position=n) for n, m in enumerate(members)]
    )
    first, second, third = rig.claim()
    store.settle([outcome(first, "failed"), outcome(second, "failed")])
    rig.finish(third, result="2")
    for n in (0, 1):
        assert rig.statuses(callback) == ["cancelled"]
        rig.requeue([members[n].id])
        rig.run(members[n], result=str(n))
    rig.start(callback)
    assert [each.value for each in store.inputs([callback.id])[callback.id]] == ["0", "1", "2"]


def test_a_requeue_revives_no_child_that_was_cancelled_on_request_or_has_run(store, rig):
    parent, unwanted, done = new(), new(), new()
    store.enqueue([parent, unwanted, done], [edge(parent, unwanted), edge(parent, done, AFTER)])
    rig.cancel([unwanted.id])
    rig.run(parent, "failed")
    rig.run(done)
    rig.requeue([parent.id])
    rig.run(parent)
    assert (rig.statuses(unwanted, done), rig.claim()) == (["cancelled", "completed"], [])


def test_a_chain_deeper_than_the_stack_is_skipped_and_revived(store, rig, store_url):
    # MongoDB takes several writes a step, and minutes for the full depth.
    steps = [new() for _ in range(50 if store_url.startswith("mongodb") else 1100)]
    store.enqueue(steps, [edge(*pair) for pair in pairwise(steps)])
    rig.run(steps[0], "failed")
    assert steps[0].id in rig.record(steps[-1]).error
    rig.requeue([steps[0].id])
    assert set(rig.statuses(*steps)) == {"pending"}
