import pytest

from leveret.core.errors import TaskNotFound
from leveret.core.graph import ORDER, Edge
from leveret.core.options import Options
from leveret.core.records import Ending
from leveret.core.specs import Catalog, builder_by_name
from leveret.core.text import new_id
from leveret.core.times import to_timestamp
from leveret.runtime import claims
from leveret.runtime.workers import publish
from tests.stores.contract.rig import HOUR, ids, new, request, spec

AWKWARD = 'it\'s \\ "x" %s %(a)s :name $1 ? {a,b} $set a.b\n\t😀'


def by_name(name, args="[]", **options):
    return builder_by_name(Catalog(), name, "tasks", Options.parse(options)).task(args, "{}")


def test_a_task_is_stored_as_given(store, rig):
    task = new(1, queue_name="video", priority=-3, max_attempts=5, delay=HOUR, ttl_seconds=2 * HOUR)
    task = task._replace(kwargs='{"b":1.10,"a":"\\u0000"}', extras='{"x":1}', flow_id=new_id())
    before = store.now()
    assert store.enqueue([task]) == {}
    record = rig.record(task)
    assert before - 0.01 <= record.created_at <= store.now() + 0.01
    assert record.scheduled_at - record.created_at == pytest.approx(HOUR, abs=0.01)
    assert record.expires_at - record.created_at == pytest.approx(2 * HOUR, abs=0.01)
    assert {name: value for name, value in record._asdict().items() if value} == {
        "id": task.id,
        "queue_name": "video",
        "task_name": "job",
        "module_path": "tasks",
        "args": task.args,
        "kwargs": task.kwargs,
        "stage": "scheduled",
        "max_attempts": 5,
        "priority": -3,
        "extras": task.extras,
        "flow_id": task.flow_id,
        **{name: getattr(record, name) for name in ("created_at", "scheduled_at", "expires_at")},
    }
    assert store.endings([task.id, new_id()]) == [Ending(task.id, "job", None, None, None, None)]


def test_text_stays_text_all_the_way(store, rig):
    options = {"queue_name": AWKWARD, "unique": True, "concurrency": 1, "rate_limit": "1/s"}
    tasks = [new(AWKWARD, name=AWKWARD, **options), new(name=AWKWARD, queue_name=AWKWARD)]
    store.enqueue([task._replace(kwargs=AWKWARD) for task in tasks])
    claims = rig.claim(queues=[AWKWARD], catalog=Catalog([spec(AWKWARD)]), worker=AWKWARD)
    assert [(each.task_name, each.queue_name, each.kwargs) for each in claims] == [
        (AWKWARD,) * 3
    ] * 2
    rig.finish(claims[0], result=AWKWARD)
    rig.finish(claims[1], "failed", error=AWKWARD, failure=f"{AWKWARD}\n")
    assert (rig.record(tasks[0]).result, rig.record(tasks[0]).worker_id) == (AWKWARD, AWKWARD)
    assert store.endings([tasks[1].id])[0][2:] == ("failed", None, AWKWARD, f"{AWKWARD}\n")


def test_the_largest_values_fit(store, rig):
    large, name = f'["{"x" * (4 * 2**20 - 4)}"]', "😀" * 500
    options = {"priority": 2**31 - 1, "max_attempts": 2**31 - 1, "queue_name": name}
    task, last = new(name=name, **options)._replace(args=large), new(scheduled_at="9999-12-31")
    store.enqueue([task, last])
    (claim,) = claims.claim(store, request(catalog=Catalog([spec(name)])))[0].claims
    rig.finish(claim, result=large)
    assert claim.args == rig.record(task).result == large
    assert rig.record(last).scheduled_at == to_timestamp("9999-12-31", "at")


def test_a_bulk_of_mixed_tasks_keeps_each_ones_options(store):
    tasks = [new(n, priority=n % 3, queue_name=f"q{n % 2}") for n in range(2500)]
    assert store.enqueue(tasks) == {}
    assert {each.id: (each.args, each.priority) for each in store.fetch(ids(tasks))} == {
        task.id: (task.args, task.options.priority) for task in tasks
    }


def test_nothing_and_unknown_ids_are_harmless(store, rig):
    assert store.enqueue([]) == {}
    assert store.settle([]) == set()
    store.apply({})
    publish(store, [])
    for given in ([], [new_id()]):
        for method in (store.fetch, store.endings, rig.cancel, rig.requeue, rig.revocations):
            assert method(given) == []


def test_an_unknown_parent_refuses_the_whole_enqueue(store, rig):
    first, child, unknown = new(unique=True), new(), new_id()
    with pytest.raises(TaskNotFound, match=unknown):
        store.enqueue([first, child], [Edge(unknown, child.id, ORDER)])
    assert rig.statuses(first, child) == [None, None]
    assert store.enqueue([new(unique=True)]) == {}


def test_an_unresolved_task_waits_for_a_worker_that_knows_it_and_gets_its_options(store, rig):
    first, second = by_name("later", "[1]", priority=4), by_name("later", "[2]")
    store.enqueue([first, second])
    assert rig.claim() == []
    assert (rig.record(first).stage, rig.record(first).status) == ("unresolved", "pending")
    known = Catalog([spec("later", queue_name="mail", max_attempts=7, priority=1, concurrency=1)])
    (claim,) = rig.claim(catalog=known, queues=["mail"])
    assert (claim.id, claim.priority, claim.max_attempts) == (first.id, 4, 7)


def test_an_unresolved_task_that_proves_unusable_or_a_duplicate_ends(store, rig):
    unusable, first, repeat = by_name("job"), by_name("job", "[1]"), by_name("job", "[1]")
    store.enqueue([unusable, first, repeat])
    assert ids(rig.claim(catalog=Catalog([spec(unique="{key}")]))) == [first.id]
    assert rig.statuses(unusable, repeat) == ["failed", "cancelled"]
    assert "{key}" in rig.record(unusable).error
