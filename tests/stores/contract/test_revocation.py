from functools import partial

from leveret.core.admission import Dropped
from leveret.core.records import Revocation
from leveret.core.revocation import REVOKED, id_target, task_target
from tests.stores.contract.rig import HOUR, edge, ids, new, together

JOB = task_target("job")


def test_a_revocation_is_replaced_and_restored(store, rig):
    rig.revoke(Revocation(JOB))
    rig.revoke(Revocation(task_target("other")))
    rig.revoke(Revocation(JOB, 4e9 + 0.5, True))
    [stored] = rig.revocations([JOB, task_target("unknown")])
    assert stored._replace(created_at=None) == Revocation(JOB, 4e9 + 0.5, True)
    assert [rig.restore(JOB), rig.restore(JOB), rig.revocations([JOB])] == [True, False, []]


def test_a_revoked_task_ends_when_it_comes_up_and_not_before(store, rig):
    revoked, restored, later, child = new(), new(), new(delay=HOUR), new()
    store.enqueue([revoked, restored, later, child], [edge(revoked, child)])
    for task in (revoked, restored, later):
        rig.revoke(Revocation(id_target(task.id)))
    rig.restore(id_target(restored.id))
    answer = rig.ask(1)
    assert (ids(answer.claims), answer.dropped) == (
        [restored.id],
        [Dropped(revoked.id, "cancelled")],
    )
    assert rig.statuses(revoked, later, child) == ["cancelled", "pending", "cancelled"]
    assert (rig.record(revoked).error, rig.record(revoked).attempts) == (REVOKED, 0)


def test_revoking_by_name_covers_every_such_task_until_its_time(store, rig):
    rig.revoke(Revocation(JOB, until=store.now() + HOUR))
    revoked, other = rig.add_many(300), rig.add(name="other")
    rig.start(other)
    assert set(rig.statuses(*revoked)) == {"cancelled"}
    rig.revoke(Revocation(JOB, until=store.now() - 1))
    rig.start(rig.add())


def test_revoking_once_skips_exactly_one_run_however_many_workers(store, rig):
    for _ in range(5):
        tasks = rig.add_many(12)
        rig.revoke(Revocation(JOB, once=True))
        together(*(partial(rig.drain, tasks, 2, f"w{n}") for n in range(4)))
        assert sorted(rig.statuses(*tasks)) == ["cancelled"] + ["completed"] * 11
        assert rig.revocations([JOB]) == []
