from contextlib import closing
from functools import partial

import pytest

from leveret.core.batches import Batching, BatchKey
from leveret.core.cron import Schedule
from leveret.core.records import CONTROL, DONE, HINTS, WORK, Revocation
from leveret.core.revocation import task_target
from leveret.core.schedules import API, StoredSchedule, dump_rule, put, set_paused
from tests.stores.contract.rig import edge, new
from tests.support import wait_until


@pytest.fixture
def listener(rig, another_store):
    rig.claim()
    with closing(another_store().listen()) as listener:
        assert listener.wait(0) == set(HINTS)
        yield listener


def test_a_quiet_store_gives_no_hints(listener):
    wait_until(lambda: listener.wait(0.1) == set())


@pytest.fixture
def heard(listener):
    def heard(hint, change):
        __tracebackhide__ = True
        while listener.wait(0.03):
            pass
        change()
        wait_until(lambda: hint in listener.wait(0.1), what=f"the hint {hint!r}")

    return heard


def test_each_change_is_heard_from_another_connection(store, rig, heard):
    parent, child = new(), new()
    heard(WORK, lambda: store.enqueue([parent, child], [edge(parent, child)]))
    claim = rig.start(parent)
    heard(WORK, lambda: rig.finish(claim))
    claim = rig.start(child)
    heard(CONTROL, lambda: rig.cancel([child.id]))
    heard(DONE, lambda: rig.finish(claim))
    heard(WORK, lambda: rig.requeue([child.id]))
    heard(CONTROL, lambda: rig.set_paused("default", True))
    heard(WORK, lambda: rig.set_paused("default", False))
    heard(DONE, lambda: rig.cancel([child.id]))
    heard(CONTROL, lambda: rig.revoke(Revocation(task_target("other"))))
    item = new(name="other")._replace(batch_key=str(BatchKey.make(Batching(10, 1.0))))
    heard(WORK, lambda: store.enqueue([item]))

    rig.add_many(2, concurrency=1)
    (claim,) = rig.claim()
    heard(WORK, lambda: rig.finish(claim))


def test_a_schedule_that_may_be_due_sooner_is_heard(store, heard):
    def edit(change, **arguments):
        return lambda: store.schedules.edit("report", partial(change, **arguments))

    def every(seconds):
        return StoredSchedule("report", API, "job", dump_rule(Schedule.parse(every=seconds)))

    heard(WORK, edit(put, given=every(3600)))
    heard(WORK, edit(put, given=every(1)))
    edit(set_paused, paused=True)()
    heard(WORK, edit(set_paused, paused=False))
