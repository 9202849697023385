"""Queues that look nothing like the benchmark's."""

from leveret.core.specs import Catalog
from leveret.runtime import claims
from tests.stores.contract.rig import edge, ids, new, outcome, request, spec


def test_every_one_of_many_queues_and_names_is_served_by_priority(rig):
    tasks = [new(queue_name=f"q{n}", priority=n % 3) for n in range(120)]
    tasks += [new(name=f"n{n}", priority=n % 3) for n in range(60)]
    rig.store.enqueue(tasks)
    catalog = Catalog([spec(), *(spec(f"n{n}") for n in range(60))])
    taken = [claim for _ in range(9) for claim in rig.claim(20, catalog=catalog)]
    assert sorted(ids(taken)) == ids(tasks)
    assert [claim.priority for claim in taken] == [2] * 60 + [1] * 60 + [0] * 60


def test_tasks_for_other_workers_hide_none_of_ours(rig):
    for options in ({}, {"fair_key": "{key}"}):
        rig.add_many(30, "a", name="theirs", **options)
    ours = [rig.add("a"), rig.add("b", fair_key="{key}")]
    assert sorted(ids(rig.drain(ours))) == ids(ours)


def test_an_urgent_task_does_not_wait_for_a_flood_that_fell_due_before_it(rig):
    rig.add_many(4100, delay=0.01)
    urgent, elsewhere = rig.add(delay=0.02, priority=100), rig.add(delay=0.02, queue_name="b")
    rig.let_pass(0.03)
    assert ids(rig.store.claim(request(1)).claims) == [urgent.id]
    assert ids(rig.store.claim(request(1, queues=["b"])).claims) == [elsewhere.id]


def test_a_long_value_reaches_each_child_of_a_wide_fan_out_and_outlives_its_parent(store, rig):
    parent, children = new(), [new(n) for n in range(2100)]
    store.enqueue([parent, *children], [edge(parent, child) for child in children])
    value = f'"{"x" * 5000}"'
    rig.run(parent, result=value)
    assert sum(record.stage == "blocked" for record in store.fetch(ids(children))) == 100
    store.prune({"completed": 0}, 10)
    taken = rig.claim(3000)
    store.prune({"completed": 0}, 10)
    assert {claim.task_name for claim in taken} == {"job"} and len(taken) == 2100
    inputs = store.inputs(ids(children))
    assert {each.value for [each] in inputs.values()} == {value} and len(inputs) == 2100
    assert len({id(each.value) for [each] in inputs.values()}) == 1


def test_inputs_come_with_a_claim_as_far_as_they_fit(store, rig, monkeypatch):
    monkeypatch.setattr(claims, "CLAIM_SIZE", 250)
    parents, children = [new() for _ in range(5)], [new() for _ in range(5)]
    children = [child._replace(extras='{"inputs":0}') for child in children]
    store.enqueue(parents + children, list(map(edge, parents, children)))
    store.settle([outcome(claim, result="1" * 100) for claim in rig.claim()])
    claimed, inputs = claims.claim(store, request())
    assert (ids(claimed.claims), claimed.more) == (ids(children[:3]), True)
    assert [inputs[claim.id][0].value for claim in claimed.claims] == ["1" * 100] * 3
    assert rig.statuses(*children[3:]) == ["pending"] * 2


def test_large_arguments_come_with_a_claim_as_far_as_they_fit(store, rig):
    tasks = [new(), *(new("x" * 3_000_000) for _ in range(7)), new()]
    store.enqueue(tasks)
    claimed, _ = claims.claim(store, request())
    assert [each.args for each in claimed.claims] == [t.args for t in [*tasks[:6], tasks[-1]]]
    assert claimed.more and rig.statuses(*tasks[6:8]) == ["pending"] * 2
