import re
from collections import OrderedDict
from contextlib import closing
from datetime import datetime

import mongo_queue
import pymongo
import pytest
from bson import ObjectId, Regex

from leveret import LeveretError, LockLost, Queue, StoreUnavailable, TaskQueue
from leveret.testing import isolated
from tests.stores.contract.rig import together
from tests.support import wait_until


@pytest.fixture
def make(store_url, request):
    def make(consumer="me", **options):
        queue = Queue(store_url, consumer, **options)
        request.addfinalizer(queue.close)
        return queue

    return make


@pytest.fixture
def database(mongodb_url):
    with pymongo.MongoClient(mongodb_url) as client:
        yield client.get_database()


def story(queue):
    """What a mongo-queue-service program sees."""
    seen = []

    def look(job):
        fields = "payload priority attempts locked_by last_error state progress_count"
        seen.append(job and [getattr(job, name) for name in fields.split()])
        seen.append([queue.size(), queue.pending_count(), queue.running_count()])
        return job

    first = queue.put({"n": 1}, job_id="a")
    seen += [queue.put({"n": 0}, job_id="a"), bool(queue.put({}, channel="mail", job_id="a"))]
    queue.put({"n": 2}, priority=5, depends_on=[first])
    queue.put({"n": 3}, delay=600)
    queue.put({"n": 4}, priority=1)
    seen.append(
        sorted(map(sorted, (c.items() for c in queue.pending_count_by_channels())), key=str)
    )
    job = look(queue.next())
    job.progress(7)
    job.release(state={"page": 2})
    wait_until(lambda: queue.pending_count() == 2)  # Theirs is due only a millisecond later.
    look(job), look(queue.find_job_by_id(job.job_id))
    look(queue.next()).error("broken")
    look(queue.next()).error("again")
    with look(queue.next()) as data:
        seen.append([data[key] for key in ("payload", "job_id", "channel", "attempts")])
    look(queue.next()).complete()
    look(queue.next())
    queue.drop_max_attempts()
    look(queue.find_job_by_id(first))
    queue.clear()
    return [*seen, queue.size()]


def test_a_program_sees_what_it_saw_with_mongo_queue_service(database, store_url):
    expected = story(mongo_queue.Queue(database.theirs, "me"))
    where = database.ours if store_url.startswith("mongodb") else store_url
    with closing(Queue(where, "me")) as queue:
        assert story(queue) == expected


def test_payloads_keep_their_types_and_bad_ones_store_nothing(make):
    queue, payload = make(), {"at": datetime(2027, 1, 1, 9), "id": ObjectId(), "raw": b"\0"}
    job_id = queue.put(payload)
    with pytest.raises(TypeError, match="The payload can't be stored"):
        queue.put(object())
    job = queue.next()
    assert (job.job_id, job.payload, job.attempts, queue.size()) == (job_id, payload, 0, 1)
    assert abs(datetime.now() - job.locked_at).total_seconds() < 30


def test_a_consumer_that_lost_its_lock_changes_nothing(make):
    slow, quick = make("slow", timeout=0), make("quick", stale_hours=0)
    job_id = slow.put("work")
    lost = slow.next()
    slow.repair()
    stale = slow.next()
    current = quick.next()
    assert (stale.attempts, current.attempts, current.locked_by) == (1, 2, "quick")
    for change in (lost.complete, stale.release, stale.error, stale.progress):
        with pytest.raises(LockLost, match="nothing was changed"):
            change()
    seized = slow.find_job_by_id(job_id, lock=True)
    with pytest.raises(LockLost):
        current.complete()
    seized.complete()
    assert slow.size() == 0


def test_dependencies_and_exhausted_jobs(make):
    queue = make(max_attempts=1)
    gone = queue.put("gone")
    queue.next().complete()
    broken = queue.put("broken", job_id=1)
    child = queue.put("child", depends_on=[gone, False, broken])
    with pytest.raises(ZeroDivisionError), queue.next():
        raise ZeroDivisionError
    assert "ZeroDivisionError" in queue.find_job_by_id(broken).last_error
    queue.find_job_by_id(child, lock=True).release(inc_attempt=False)
    assert queue.find_job_by_id(child).depends_on == [broken]
    assert queue.next() is None and queue.put("again", job_id=1) is False
    assert queue.stats() == {"available": 1, "locked": 0, "errors": 1, "total": 2}
    queue.drop_max_attempts("default")
    job = queue.next()
    job.release(sleep=0.2, inc_attempt=False)
    assert job.payload == "child" and job.run_after
    assert wait_until(queue.next).attempts == 0
    queue.clear()
    assert queue.size() == 0


def test_each_job_goes_to_one_consumer(make):
    queue = make()
    for n in range(60):
        queue.put(n)

    def consume(consumer):
        taken = []
        while job := consumer.next():
            taken.append(job.payload)
            job.complete()
        return taken

    shares = together(*(lambda each=each: consume(each) for each in map(make, "abc")))
    assert sorted(n for share in shares for n in share) == list(range(60))


def test_jobs_show_in_commands_and_no_worker_takes_them(project, zoo):
    with closing(Queue(zoo.tasks, "me", name="crawl")) as queue:
        job_id = queue.put("page")
        project.run("worker", "--burst", "--concurrency", 1)
        assert job_id in project.run("tasks", "list", "--queue", "pull:crawl/default").stdout
        job = queue.next()
        zoo.tasks.result(job_id).cancel()
        with pytest.raises(LockLost):
            job.progress(1)
        assert queue.size() == 0


def test_collections_are_separate_queues_on_the_caller_s_own_client(database):
    first, second = Queue(database.first, "me"), Queue(database.second, "me")
    job_id = first.put(1, job_id="same")
    assert second.put(2, job_id="same") and second.find_job_by_id(job_id) is None
    first.clear(), first.close()
    assert (second.next().payload, database.first.count_documents({})) == (2, 0)


def test_an_import_brings_old_jobs_over_once(database, mongodb_url, make_project):
    project, old = make_project(mongodb_url), mongo_queue.Queue(database.jobs, "old")
    parent = old.put({"id": (marker := ObjectId())}, job_id="p")
    child = old.put({"n": 2}, priority=9, depends_on=[parent])
    old.next().release(state="half")
    before = list(database.jobs.find())
    with pytest.warns(UserWarning, match="leveret import mongo-queue URL jobs"):
        Queue(database.jobs, "new")
    assert "Imported 2" in project.run("import", "mongo-queue", mongodb_url, "jobs").stdout
    queue = Queue(database.jobs, "new")
    assert queue.find_job_by_id(str(child)).priority == 9 and not queue.put({}, job_id="p")
    job = queue.next()
    assert (job.payload, job.attempts, job.state) == ({"id": marker}, 1, "half")
    assert queue.next() is None
    job.complete()
    assert "Imported 0" in project.run("import", "mongo-queue", mongodb_url, "jobs").stdout
    assert (queue.next().payload, queue.size()) == ({"n": 2}, 1)
    assert list(database.jobs.find()) == before


def test_a_wrong_place_is_named():
    with pytest.raises(LeveretError, match="names no database"):
        Queue("mongodb://127.0.0.1", "me")
    with pytest.raises(TypeError, match="Collection or Database"):
        Queue(7, "me")


def test_it_takes_what_mongo_queue_service_takes(make):
    queue = make()
    queue.put(OrderedDict(pattern=re.compile("a+", re.ASCII | re.I)), channel="other", delay=-1)
    assert queue.next(None).payload == {"pattern": Regex("a+", re.ASCII | re.I)}
    assert queue.next(None) is None


def test_a_job_with_no_attempts_left_can_be_revived(make):
    strict, lenient = make(max_attempts=1), make(max_attempts=5)
    job_id = strict.put({})
    strict.next().error("no")
    assert lenient.next() is None
    lenient.find_job_by_id(job_id, lock=True).release(inc_attempt=False)
    assert wait_until(lenient.next).attempts == 1


def test_an_import_asks_for_the_limit_where_it_matters(make_project, mongodb_url, database):
    project, old = make_project(mongodb_url), mongo_queue.Queue(database.jobs, "old", 300, 10)
    old.put({})
    database.jobs.update_one({}, {"$set": {"attempts": 4, "priority": None}})
    command = ("import", "mongo-queue", mongodb_url, "jobs")
    assert "--max-attempts" in project.run(*command, check=False).stderr
    project.run(*command, "--max-attempts", 10)
    assert Queue(database.jobs, "new", max_attempts=10).next().attempts == 4


def test_dropping_the_database_lets_no_duplicate_in(database):
    queue = Queue(database, "me")
    queue.put({})
    database.client.drop_database(database)
    assert queue.put({}, job_id="a")
    with pytest.raises(StoreUnavailable, match="dropped"):
        queue.put({}, job_id="a")
    assert queue.put({}, job_id="a") is False


def test_a_queue_made_before_a_test_is_isolated_with_its_app(sqlite_url):
    with TaskQueue(sqlite_url) as tasks:
        queue = Queue(tasks, "me")
        with isolated(tasks):
            assert queue.put({}) and queue.size() == 1
        assert queue.size() == 0
