"""Who wakes the children of a task that another process has just ended."""

import time
from contextlib import closing

import pymongo
import pytest
from bson import ObjectId

from leveret.core.records import ScheduleRecord
from leveret.core.settings import Settings
from leveret.stores import open_store
from leveret.stores.mongodb import transitions
from tests.stores.contract.rig import Rig, edge, ids, new, outcome, request
from tests.support import wait_until


@pytest.fixture
def store(mongodb_url):
    with closing(open_store(mongodb_url, Settings())) as store:
        yield store


@pytest.fixture
def end_elsewhere(store, monkeypatch):
    """Returns a parent and its child. The clock that marks are made by stands still."""

    def end(seconds_ago):
        parent, child, now = new(), new(), int(time.time())
        store.enqueue([parent, child], [edge(parent, child)])
        [claim] = Rig(store).claim()
        monkeypatch.setattr("bson.objectid.time", type("time", (), {"time": lambda: now}))
        foreign = ObjectId((now - seconds_ago).to_bytes(4) + b"stranger")
        with store._open() as db:
            transitions.complete(db, [outcome(claim)])
            db.tasks.update_one({"_id": parent.id}, {"$set": {"news": foreign}})
        return parent, child

    return end


def test_a_mark_is_left_to_its_writer_for_a_moment(store, end_elsewhere, monkeypatch):
    _, child = end_elsewhere(0)
    assert Rig(store).claim() == []
    monkeypatch.undo()
    assert ids(wait_until(Rig(store).claim)) == [child.id]


@pytest.mark.parametrize("seconds_ago", [2, 3600, -3600])
def test_one_that_is_old_or_from_a_wrong_clock_is_anyones(store, end_elsewhere, seconds_ago):
    _, child = end_elsewhere(seconds_ago)
    assert ids(Rig(store).claim()) == [child.id]


def test_a_burst_worker_does_not_leave_before_the_child_has_run(store, end_elsewhere):
    end_elsewhere(0)
    assert store.has_work(request(), 0)


def test_the_parent_can_be_deleted_at_once(store, end_elsewhere):
    parent, child = end_elsewhere(0)
    assert store.queries.delete([parent.id]) == [parent.id]
    assert ids(Rig(store).claim()) == [child.id]


def enqueue_in_a_transaction(store, task, url):
    with pymongo.MongoClient(url) as client, client.start_session() as session:
        session.with_transaction(lambda _: store.enqueue([task], connection=session))


def tick(store, task, url):
    assert store.records.swap(None, ScheduleRecord("job", "rule", 1.0, 2.0), [task])


@pytest.mark.parametrize("write", [enqueue_in_a_transaction, tick])
def test_no_writer_keeps_a_mark_that_it_will_not_work_off(mongodb_replica_url, monkeypatch, write):
    task = new(unique=True, debounce=3600)
    with closing(open_store(mongodb_replica_url, Settings())) as store:
        store.migrate()
        write(store, task, mongodb_replica_url)
        monkeypatch.setattr(ObjectId, "_random", lambda: b"other")  # as in another process
        Rig(store).claim()
        assert [each.stage for each in store.fetch([task.id])] == ["scheduled"]
