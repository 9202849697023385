"""Short ways to play the producer and the worker against a store."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from leveret.core.admission import Claimed, ClaimRequest
from leveret.core.graph import VALUE, Edge
from leveret.core.keys import Parameters
from leveret.core.options import Options
from leveret.core.outcomes import Outcome
from leveret.core.records import WorkerRecord
from leveret.core.specs import Catalog, TaskBuilder, TaskSpec
from leveret.core.transitions import report
from leveret.runtime.gateway import StoreGateway
from leveret.runtime.workers import Presence
from tests.support import wait_until

HOUR = 3600
TRANSITIONS = {"completed": "complete", "failed": "fail", "cancelled": "abort", "pending": "retry"}


def spec(name="job", **options):
    parameters = Parameters(["key", "value"])
    return TaskSpec(name, "tasks", name, (), Options.parse(options), parameters)


CATALOG = Catalog([spec("job"), spec("other")])


def new(*args, name="job", **options):
    """A call of `job(key, value)` that is not stored yet."""
    return TaskBuilder(spec(name, **options)).task(json.dumps(args), "{}")


def edge(parent, child, kind=VALUE, position=0):
    return Edge(parent.id, child.id, kind, position)


def ids(tasks):
    return [task.id for task in tasks]


def request(limit=100, *, worker="w1", queues=None, free=None, catalog=CATALOG):
    """Hinted, since a store must then give the same answers by whatever short cut it takes."""
    free = limit if free is None else free
    return ClaimRequest(worker, catalog, queues, limit, free, hinted=True)


def worker(worker_id="w1", lease=HOUR):
    return WorkerRecord(worker_id, "host", 1, None, ["job"], 4, lease)


def outcome(claim, status="completed", **fields):
    usual = {"result": "null"} if status == "completed" else {"error": "ValueError: no"}
    return Outcome(*claim.key, TRANSITIONS[status], **{"seconds": 0.25, **usual, **fields})


def together(*functions):
    """Call the functions at the same moment, a thread each, and return their results."""
    barrier = threading.Barrier(len(functions))

    def call(function):
        barrier.wait()
        return function()

    with ThreadPoolExecutor(len(functions)) as threads:
        return list(threads.map(call, functions))


class Rig(StoreGateway):
    def __init__(self, store):
        super().__init__(store)
        self.store = store

    def heartbeat(self, worker_id="w1", lease=HOUR):
        Presence(self.store, worker(worker_id)).renew(lease)

    def held(self, worker_id="w1"):
        """Whether a cancel was requested, by claim."""
        return {
            each.key: each.cancel_requested for each in self.store.held("worker_id", [worker_id])
        }

    def report(self, claim, progress):
        self.store.apply({claim.id: partial(report, token=claim.token, progress=progress)})

    def add(self, *args, **options):
        task = new(*args, **options)
        assert self.store.enqueue([task]) == {}
        return task

    def add_many(self, count, *args, **options):
        tasks = [new(*args, n, **options) for n in range(count)]
        assert self.store.enqueue(tasks) == {}
        return tasks

    def ask(self, limit=100, **fields):
        """Claim as a worker does: again, for as long as the store says that there is more."""
        total = Claimed(more=True)
        while total.more and len(total.claims) < limit:
            answer = self.store.claim(request(limit - len(total.claims), **fields))
            answer.claims[:0], answer.dropped[:0] = total.claims, total.dropped
            total = answer
        return total

    def claim(self, limit=100, **fields):
        return self.ask(limit, **fields).claims

    def start(self, task):
        """Claim the task, which must be next."""
        __tracebackhide__ = True
        claims = self.claim(1)
        assert ids(claims) == [task.id]
        return claims[0]

    def finish(self, claim, status="completed", **fields):
        __tracebackhide__ = True
        assert self.store.settle([outcome(claim, status, **fields)]) == {claim.id}

    def run(self, task, status="completed", **fields):
        __tracebackhide__ = True
        self.finish(self.start(task), status, **fields)

    def drain(self, tasks, limit=5, worker="w1", run=outcome):
        """Work, perhaps beside other threads, until these tasks have ended. Returns the claims."""
        taken, wanted = [], list(set(ids(tasks)))

        def done():
            while claims := self.claim(limit, worker=worker):
                taken.extend(claims)
                assert self.store.settle([run(claim) for claim in claims]) == set(ids(claims))
            ended = [ending for ending in self.store.endings(wanted) if ending.status]
            return len(ended) == len(wanted)

        wait_until(done, what="the tasks to end")
        return taken

    def record(self, task):
        (record,) = self.store.fetch([task.id])
        return record

    def statuses(self, *tasks):
        """None for a task that does not exist."""
        found = {record.id: record.status for record in self.store.fetch(ids(tasks))}
        return [found.get(task.id) for task in tasks]

    def let_pass(self, seconds):
        until = self.store.now() + seconds
        wait_until(lambda: self.store.now() > until)
