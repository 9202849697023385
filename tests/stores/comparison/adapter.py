"""Every call into Leveret. The other files know a task only as "t1", and a claim by its number."""

import json
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain
from unittest.mock import patch

from leveret import LeveretError
from leveret.app.pull import Queue
from leveret.core import outcomes, revocation, transitions
from leveret.core.admission import ClaimRequest
from leveret.core.batches import Batching
from leveret.core.cron import Schedule
from leveret.core.graph import Edge
from leveret.core.keys import Parameters
from leveret.core.options import Options
from leveret.core.records import ENDINGS, STATUSES, LockRecord, Pause, Revocation, WorkerRecord
from leveret.core.schedules import due, dump_rule
from leveret.core.settings import Settings
from leveret.core.specs import Catalog, TaskBuilder, TaskSpec, builder_by_name
from leveret.core.steps import Checkpoint
from leveret.runtime import batching, claims, locks, maintenance, workers
from leveret.runtime.gateway import StoreGateway
from leveret.stores import open_store
from leveret.stores.mongodb.clock import Clock as MongoClock
from leveret.stores.queries import Position, TaskFilter
from tests.stores.comparison.calls import LATER, TASKS, WORKERS
from tests.stores.comparison.names import stored_id

Refusal = LeveretError  # an answer like any other, as long as all stores give it
ALL = 1000
SPECS = {
    name: TaskSpec(name, "tasks", name, (), Options.parse(options), Parameters(["key", "value"]))
    for name, options in TASKS.items()
}
SPECS["batched"] = replace(
    SPECS["plain"], name="batched", function="batched", batching=Batching(3, 6.5)
)
BATCHED = Catalog([SPECS["batched"]])


@contextmanager
def running_on(clock):
    """Make all of Leveret read this clock, down to the caches that stores keep for a moment."""
    for store in ("sqlite", "postgres", "mongodb"):
        import_module(f"leveret.stores.{store}")
    with ExitStack() as patches:
        for name, module in list(sys.modules.items()):
            if name.startswith("leveret.") and vars(module).get("time") is time:
                patches.enter_context(patch.object(module, "time", clock))
        patches.enter_context(patch.multiple(MongoClock, now=clock.time, read=clock.time))
        yield


def migrate(url):
    store = open_store(url, Settings())
    store.migrate()
    store.close()


class Client:
    """Producer, workers and operator of one store. Whatever a method returns is compared."""

    def __init__(self, url, clock):
        self.clock = clock
        self.pull = Queue(url, "consumer", timeout=LATER, max_attempts=2, stale_hours=1.0001)
        self.store = self.pull._store
        self.gateway = StoreGateway(self.store)
        self.claims = {}  # by task and number, as is `jobs`; kept when they go stale
        self.jobs = {}

    def close(self):
        self.store.close()

    def look(self, tasks):
        """What is compared after every operation."""
        store = self.store
        records = store.fetch(_ids(tasks))
        running = [record.id for record in records if record.status == "running"]
        counts = {}
        for group in store.queries.backlog():
            key = f"{group.queue_name} {group.task_name} {_stage(group.stage)}"
            counts[key] = counts.get(key, 0) + group.tasks
        return {
            "tasks": {r.id: r._replace(stage=_stage(r.stage)) for r in records},
            "inputs": {task_id: store.inputs([task_id])[task_id] for task_id in running},
            "counts": counts,
            "revocations": store.records.read(Revocation),
        }

    def survey(self, tasks):
        """The rest of what results, the dashboard and the commands show."""
        store, queries, ids = self.store, self.store.queries, _ids(tasks)
        filters = {status: TaskFilter(status) for status in STATUSES}
        filters |= {"error": TaskFilter(error="NO"), "worker": TaskFilter(worker_id="w1")}
        until = self.clock.now + 1
        return {
            "endings": {ending.id: ending for ending in store.endings(ids)},
            "lists": {k: queries.scan(where, ALL, Position()).ids for k, where in filters.items()},
            "totals": {name: queries.count(where, ALL) for name, where in filters.items()},
            "ended": sorted(queries.ended(0, until, 60)),
            "durations": sorted(queries.durations(0, until, [0.1, 10.1])),
            "failures": sorted(group[:-1] for group in queries.failure_groups(ALL)),
            "edges": sorted(queries.edges(ids, ALL)),
            "steps": {
                i: (sorted(store.steps.load(i)), store.steps.next_event(i, "go", [])) for i in ids
            },
            "paused": store.records.read(Pause),
            "workers": {worker.id: worker for worker in workers.alive(store)},
            "held": {worker: sorted(store.held("worker_id", [worker])) for worker in WORKERS},
            "jobs": [self.pull.stats(), self.pull.pending_count_by_channels()],
        }

    def enqueue(self, calls, edges=()):
        """`calls` by task; an edge is its parent, child and kind."""
        flow_id = stored_id(next(iter(calls))) if edges and len(calls) > 1 else None
        tasks = [
            self._new_task(call)._replace(id=stored_id(task), flow_id=flow_id)
            for task, call in calls.items()
        ]
        links = [
            Edge(stored_id(parent), stored_id(child), kind, position)
            for position, (parent, child, kind) in enumerate(edges)
        ]
        duplicates = self.store.enqueue(tasks, links)
        if edges or any(call.has("debounce") for call in calls.values()):
            self._let_a_worker_look()
        return duplicates

    def _let_a_worker_look(self):
        """A store may leave an edge to a stored parent for any worker's next claim to check."""
        self.store.claim(ClaimRequest("w0", Catalog(), None, 0, 0))

    def _new_task(self, call):
        given = dict(call.options)
        if "scheduled_at" in given:
            given["scheduled_at"] += self.clock.now
        if call.by_name:
            published = Catalog(workers.published(self.store))
            recipe = builder_by_name(published, call.name, "", Options.parse(given))
        else:
            recipe = TaskBuilder(SPECS[call.name], Options.parse(given))
        return recipe.task(json.dumps(call.args), "{}")

    def publish(self, name):
        workers.publish(self.store, [SPECS[name]])

    def heartbeat(self, worker, lease):
        record = WorkerRecord(worker, "host", 1, None, WORKERS[worker], 4, lease)
        workers.Presence(self.store, record).renew(lease)

    def claim(self, number, worker, limit, free, queues):
        """As a worker does: until it is full or the store has nothing more."""
        self.heartbeat(worker, LATER)
        catalog = Catalog(SPECS[name] for name in WORKERS[worker])
        taken, dropped = [], []
        while len(taken) < limit:
            room = (limit - len(taken), max(free - len(taken), 0))
            request = ClaimRequest(worker, catalog, queues, *room, hinted=True, token=number)
            answer = self.store.claim(request)
            taken += answer.claims
            dropped += answer.dropped
            if not (answer.more or answer.dropped):
                break
        self.claims |= {(claim.id, number): claim for claim in taken}
        self._let_a_worker_look()  # It may have resolved a debounced task, which adds an edge.
        return {"claims": taken, "dropped": sorted(dropped)}

    def claim_a_batch(self, number):
        self.heartbeat("w1", LATER)
        batching.ripen(self.store, BATCHED)
        request = ClaimRequest("w1", BATCHED, None, 1, 1, token=number)
        while (claimed := claims.claim(self.store, request)[0]).more and not claimed.claims:
            pass
        items = [*claimed.claims, *chain(*claimed.batches.values())]
        self.claims |= {(claim.id, number): claim for claim in items}
        return items

    def change_schedule(self, name, how):
        within = self.gateway.schedules
        if how in ("pause", "resume"):
            return within.set_paused(name, how == "pause")
        if how == "remove":
            return within.remove(name)
        return within.put(name, "plain", dump_rule(Schedule.parse(every=how, catch_up="all")), "{}")

    def tick(self, tasks):
        """Each schedule that is due enqueues one of these."""
        taken = sorted(self.store.schedules.take(ALL, 5))
        new = TaskBuilder(SPECS["unique"]).task("[1]", "{}")
        moves = [
            (due(each, self.clock.now, 0)[1], [new._replace(id=stored_id(task))])
            for each, task in zip(taken, tasks, strict=False)
        ]
        duplicates = self.store.schedules.advance(moves) if moves else {}
        return duplicates, [
            each._replace(version=0) for each in self.gateway.schedules.page("", "", ALL)
        ]

    def settle(self, runs):
        """Each is a task, the number of its claim, and how the run went."""
        made = [self._outcome(self._claim(task, number), *how) for task, number, how in runs]
        return sorted(self.store.settle(made))

    def _claim(self, task, number):
        return self.claims[stored_id(task), number]

    def _outcome(self, claim, kind, delay=None, state=None):
        match kind:
            case "complete":
                return outcomes.completed(claim.key, str(claim.token), 0.25)
            case "fail":
                delay_after = None if delay is None else lambda attempt: delay
                return outcomes.after_failure(claim, "ValueError: no", "trace", 0.25, delay_after)
            case "snooze":
                return outcomes.snoozed(claim.key, 0.25, delay=delay, state=state)
            case "snooze until":
                return outcomes.snoozed(claim.key, 0.25, until=self.clock.now + delay, state=state)
            case "suspend":
                waits = {"waits": ["it"], "wakes_on": ["go"]}
                return outcomes.suspended(claim.key, 0.25, self.clock.now + delay, waits)
            case "crash":
                return outcomes.after_crash(claim, "SIGSEGV.")
            case "hand back":
                return outcomes.released(claim.key)
            case "cancel":
                return outcomes.cancelled(claim.key, "CancelExecution", 0.25)

    def progress(self, task, number, count):
        claim = self._claim(task, number)
        text = json.dumps({"count": count})
        self.store.apply({claim.id: partial(transitions.report, token=claim.token, progress=text)})

    def checkpoint(self, task, number, name):
        """Of a step that takes the next event, if there is one."""
        claim, steps = self._claim(task, number), self.store.steps
        event = steps.next_event(claim.id, "go", [])
        ending = ("completed", event and event.value, None, 0.0, 0.0, event and event.id)
        step = Checkpoint(claim.id, 0, name, 0, True, len(name), "receive", *ending)
        first = {claim.id: partial(transitions.checkpoint, token=claim.token)}
        return bool(steps.write([(claim.token, step)], first))

    def send(self, task, number, key):
        with patch("uuid_utils.uuid7", return_value=stored_id(f"t{10**6 + number}")):
            return self.gateway.send_event(stored_id(task), "go", str(number), key)

    def rescue(self, observed):
        """End the claims of dead workers."""
        abandoned = sorted(workers.abandoned(self.store, observed))
        crashes = [outcomes.after_crash(claim, f"{claim.worker_id} died.") for claim in abandoned]
        return abandoned, sorted(self.store.settle(crashes)) if crashes else []

    def has_work(self, worker, queues):
        catalog = Catalog(SPECS[name] for name in WORKERS[worker])
        request = ClaimRequest(worker, catalog, queues, 1, 1)
        return self.store.has_work(request, self.clock.now - LATER)

    def cancel(self, tasks, running):
        return sorted(self.gateway.cancel(_ids(tasks), running=running))

    def requeue(self, tasks, from_step=None):
        return sorted(self.gateway.requeue(_ids(tasks), from_step))

    def delete(self, tasks):
        return sorted(self.store.queries.delete(_ids(tasks)))

    def revoke(self, subject, seconds, once):
        until = None if seconds is None else self.clock.now + seconds
        self.gateway.revoke(Revocation(_target(subject), until, once))

    def restore(self, subject):
        return self.gateway.restore(_target(subject))

    def pause(self, queue_name, paused):
        self.gateway.set_paused(queue_name, paused)

    def expire(self):
        return sorted(maintenance.expire(self.store, ALL))

    def prune(self, age, failed_age):
        return maintenance.prune(
            self.store, dict.fromkeys(ENDINGS, age) | {"failed": failed_age}, ALL
        )

    def acquire_lock(self, holder, lease):
        return locks.acquire(
            self.store, LockRecord("lock", holder, expires_at=self.clock.now + lease)
        )

    def acquire_lock_in_task(self, holder, task, number):
        claim = self._claim(task, number)
        return locks.acquire(self.store, LockRecord("lock", holder, *claim.key))

    def release_lock(self, holder):
        return locks.release(self.store, "lock", holder)

    def is_locked(self):
        return locks.is_locked(self.store, "lock")

    def put_job(self, task, depends_on, options):
        with patch("uuid_utils.uuid7", return_value=stored_id(task)):
            job_id = self.pull.put("payload", depends_on=_ids(depends_on), **options)
        if depends_on:
            self._let_a_worker_look()
        return job_id

    def take_job(self, number, task=None):
        """The next job, or else this one from whoever holds it."""
        job = self.pull.find_job_by_id(stored_id(task), lock=True) if task else self.pull.next()
        if job is None:
            return None
        self.jobs[job.job_id, number] = job
        return job.__enter__()

    def use_job(self, task, number, method, args):
        getattr(self.jobs[stored_id(task), number], method)(*args)

    def tend_jobs(self, method):
        getattr(self.pull, method)()


def _ids(tasks):
    return [stored_id(task) for task in tasks]


def _target(subject):
    if subject in TASKS:
        return revocation.task_target(subject)
    return revocation.id_target(stored_id(subject))


def _stage(stage):
    """When a store notices that a task is due, or at its limit, is its own affair."""
    return (
        "queued" if stage in ("ready", "gathering", "scheduled", "concurrency", "rate") else stage
    )
