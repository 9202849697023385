import random
from functools import partial

import pytest

from leveret.core import outcomes
from leveret.core.graph import AFTER, ORDER, VALUE
from tests.stores.contract.rig import edge, ids, new, outcome, together


def test_members_that_finish_together_free_their_callbacks_once(store, rig):
    for _ in range(5):
        members, callbacks = [new() for _ in range(4)], [new(), new()]
        edges = [edge(m, each, position=n) for n, m in enumerate(members) for each in callbacks]
        store.enqueue([*members, *callbacks], edges)
        together(*(partial(rig.finish, claim) for claim in rig.claim()))
        assert sorted(ids(rig.claim())) == ids(callbacks)  # Either may be freed first.
        assert len(store.inputs([callbacks[0].id])[callbacks[0].id]) == 4


def test_a_child_enqueued_just_as_its_parent_ends_is_not_stranded(store, rig):
    for status in ["completed", "failed"] * 10:
        parent, child = rig.add(), new()
        together(
            partial(rig.finish, rig.start(parent), status),
            partial(store.enqueue, [child], [edge(parent, child, ORDER)]),
        )
        rig.drain([child])
        assert rig.statuses(child) == ["completed" if status == "completed" else "cancelled"]


def test_a_member_requeued_just_as_another_ends_leaves_the_count_right(store, rig):
    for _ in range(10):
        a, b, callback = new(), new(), new()
        store.enqueue([a, b, callback], [edge(a, callback), edge(b, callback, position=1)])
        first, second = rig.claim()
        rig.finish(first, "failed")
        together(partial(rig.requeue, [a.id]), partial(rig.finish, second))
        (claim,) = rig.claim()
        rig.finish(claim)
        rig.run(callback)


@pytest.mark.parametrize("seed", range(2))
def test_a_random_graph_reaches_an_end_and_no_step_runs_before_its_parents(store, rig, seed):
    dice = random.Random(seed)
    tasks = [
        new(n, priority=dice.randrange(3), concurrency=dice.choice([None, 2])) for n in range(60)
    ]
    edges = [
        edge(parent, child, dice.choice([VALUE, ORDER, AFTER]), position)
        for n, child in enumerate(tasks)
        for position, parent in enumerate(dice.sample(tasks[:n], min(n, dice.randrange(4))))
    ]
    fates = {task.id: dice.choices(["failed", "crash", "ok"], [1, 2, 12], k=6) for task in tasks}
    doomed = ids(dice.sample(tasks[10:], 4))
    store.enqueue(tasks, edges)

    def run(claim):
        mine = [each for each in edges if each.child_id == claim.id]
        ended = {each.id: each.status for each in store.endings([each.parent_id for each in mine])}
        for each in mine:
            assert (
                ended[each.parent_id]
                if each.kind == AFTER
                else ended[each.parent_id] == "completed"
            )
        fate = fates[claim.id].pop() if fates[claim.id] else "ok"
        if fate == "crash":
            return outcomes.after_crash(claim, "SIGSEGV.")
        return outcome(claim, "failed" if fate == "failed" else "completed")

    together(
        lambda: [rig.cancel([task_id]) for task_id in doomed],
        *(partial(rig.drain, tasks, 3, f"w{n}", run) for n in range(3)),
    )
    # Requeueing what went wrong, for as long as anything has, completes the whole graph.
    while broken := [each.id for each in store.fetch(ids(tasks)) if each.status != "completed"]:
        assert rig.requeue(broken)
        rig.drain(tasks)
