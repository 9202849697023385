from types import SimpleNamespace

from leveret.admin.service import Admin
from leveret.core.records import Pause, Revocation
from leveret.stores.queries import END_OF_TIME, TaskFilter
from tests.stores.contract.rig import edge, ids, new, outcome


def test_listings_filter_and_page_without_gaps(store, rig):
    ended = rig.add_many(30, "ended", queue_name="a")
    errors = ["OSError: Disk 100%_full", "KeyError"]
    claims = rig.claim()
    store.settle([outcome(c, "failed", error=errors[n % 2]) for n, c in enumerate(claims[:10])])
    store.settle([outcome(claim, result='"Needle"') for claim in claims[10:27]])
    pending = rig.add_many(10, "waiting", name="other")
    admin = Admin(SimpleNamespace(store=store))

    def listed(**where):
        found, cursor = [], None
        while True:
            records, cursor = admin.tasks(TaskFilter(**where), 7, cursor)
            found += ids(records)
            if not cursor:
                assert store.queries.count(TaskFilter(**where), 1000) == len(found)
                return found

    assert listed() == ids(ended + pending)[::-1]
    assert listed(status="completed") == listed(text="needle") == ids(ended[10:27])[::-1]
    assert listed(status="running") == ids(ended[27:])[::-1]
    assert listed(status="pending") == listed(task_name="other") == ids(pending)[::-1]
    assert listed(error="disk 100%_") == listed(error_type="OSError") == ids(ended[:10:2])[::-1]
    assert listed(error="1%0") == listed(queue_name="A") == listed(created_before=1.0) == []
    assert len(listed(ended_before=END_OF_TIME)) == 27

    queries = store.queries
    groups = {(each.error_type, each.tasks) for each in queries.failure_groups(10)}
    assert groups == {("OSError", 5), ("KeyError", 5)}
    assert {(t.status, t.tasks) for t in queries.ended(0, END_OF_TIME, END_OF_TIME)} == {
        *(("failed", 10), ("completed", 17))
    }
    [durations] = queries.durations(0, END_OF_TIME, [0.0, 0.25, 1000])[:1]
    assert (durations.run_bucket, durations.run_seconds) == (1, 0.25 * durations.tasks)
    assert {(row.stage, row.tasks) for row in queries.backlog()} == {("running", 3), ("ready", 10)}
    assert sum(admin.apply_to_all("delete", TaskFilter(error="KeyError"))) == 5
    assert sum(admin.apply_to_all("requeue", TaskFilter())) == 5 and listed(status="failed") == []


def test_workflows_pauses_and_revocations_can_be_read(store, rig):
    parent, child = new(), new()
    parent, child = (task._replace(flow_id=parent.id) for task in (parent, child))
    store.enqueue([parent, child], [edge(parent, child)])
    rig.set_paused("a", True), rig.revoke(Revocation("task:job"))
    queries = store.queries
    assert queries.flow(parent.id, 10) == ids([parent, child])
    assert queries.edges(ids([parent, child]), 10) == [edge(parent, child)]
    assert store.records.read(Pause) == [Pause("a")]
    assert [each.target for each in store.records.read(Revocation)] == ["task:job"]
