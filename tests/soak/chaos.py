"""One soak: the work, the faults, and the wait for the end."""

import random
import sqlite3
import threading
import time
from contextlib import closing, suppress

import psutil

from leveret import StoreUnavailable, chord, group
from leveret.app.workflow_plan import Plan
from leveret.core.records import ScheduleRecord
from leveret.runtime.scheduler import Scheduler
from leveret.runtime.workers import alive
from leveret.stores.queries import TaskFilter
from tests.soak.checker import Evidence, Fault, uneven_ticks, violations
from tests.support import wait_until

HEARTBEAT = 1.0
FREEZE = 4.5 * HEARTBEAT
FAULTS = ["kill worker", "kill executor", "freeze worker", "stop executor", "crash database"]


class Soak:
    def __init__(self, project, server, seed):
        self.project, self.server, self.seed = project, server, seed
        self.app = project.copy_app("soak")
        self.engine = self.app.tasks._engine
        self.evidence = Evidence()
        project.env |= {"LEVERET_HEARTBEAT_INTERVAL": HEARTBEAT, "LEVERET_LOG_LEVEL": "WARNING"}
        Scheduler(self.engine).tick()
        [self.first_schedule] = self.engine.store.records.read(ScheduleRecord)

    def run(self, count, rounds):
        """Each round has every kind of fault once. Returns the violations."""
        dice, self.workers = random.Random(self.seed), [self.start_worker(n) for n in range(3)]
        faults = [kind for _ in range(rounds) for kind in dice.sample(FAULTS, len(FAULTS))]
        for kind in faults:
            producer = threading.Thread(
                target=self.produce, args=[count // len(faults), dice.random()]
            )
            seen = len(self.project.journal.lines())
            producer.start()
            self.project.journal.wait_for(count=seen + count // len(faults) // 4, timeout=120)
            self.inflict(kind, dice)
            producer.join()
        return self.finish()

    def start_worker(self, index):
        shared = ["--concurrency", 9, "--processes", 1] if index == 0 else []
        return self.project.worker(*shared, wait=False)

    def have_all_started(self):
        with suppress(StoreUnavailable):
            known = {record.pid for record in alive(self.engine.store)}
            return known.issuperset(worker.pid for worker in self.workers)
        return False

    def produce(self, count, seed):
        dice, app = random.Random(seed), self.app
        goal = len(self.evidence.acknowledged) + count
        self.enqueue(group(app.overrunning.s(nap) for nap in (0.01, 3600)))
        while len(self.evidence.acknowledged) < goal:
            members = [app.plain.s(0, dice.choice([0] * 30 + [1, 1, 3])) for _ in range(8)]
            members += [app.keyed.si(dice.randrange(3)) for _ in range(6)] + [app.rated.si()]
            flow = app.plain.s(dice.choice([0, 0.02])).then(chord(members, app.plain.s(0, 0)))
            alone = [app.plain.s(0, dice.choice([0] * 20 + [1])) for _ in range(60)]
            if dice.random() < 0.3:
                self.enqueue_durable()
                self.enqueue_items_and_edit(dice.random())
            for each in (flow, chord(alone, app.plain.s(0, 0))):
                self.enqueue(each)

    def enqueue(self, flow):
        request = Plan(self.engine, flow, None).request
        with suppress(StoreUnavailable):
            self.engine.store.enqueue(request.tasks, request.edges)
            self.evidence.acknowledged.update(task.id for task in request.tasks)
            self.evidence.doomed.update(task.id for task in request.tasks if task.args == "[0,3]")
            self.evidence.edges += [edge[:2] for edge in request.edges]
            return
        time.sleep(0.2)

    def enqueue_durable(self):
        with suppress(StoreUnavailable):
            result = self.app.durable()
            wait_until(lambda: self.has_sent(result), 60)
            self.evidence.durable.add(result.id)

    def enqueue_items_and_edit(self, version):
        app = self.app
        with suppress(StoreUnavailable):
            self.evidence.items.update(each.id for each in app.batched.map(range(20)))
            app.tasks.schedule("edited", app.scheduled.s(version), every=app.TICK, catch_up="all")

    def has_sent(self, result):
        with suppress(StoreUnavailable):
            return result.send("go", result.id, key="once") or True
        return False

    def inflict(self, kind, dice):
        if kind == "crash database":  # A worker that starts during an outage says so, and exits.
            wait_until(self.have_all_started, 60, what="the workers to start")
        index, began = dice.randrange(len(self.workers)), time.monotonic()
        worker = self.workers[index]
        if kind == "kill worker":
            worker.kill()
            self.workers[index] = self.start_worker(index)
        elif kind == "freeze worker":
            worker.freeze()
            time.sleep(FREEZE)
            worker.thaw()
        elif kind == "crash database" and self.server:
            self.server.crash()
        elif kind == "crash database":  # SQLite has no server; its outage is a long write.
            with closing(
                sqlite3.connect(self.engine.store.database.path, timeout=60)
            ) as connection:
                connection.execute("BEGIN IMMEDIATE")
                time.sleep(FREEZE)
        else:
            executor = dice.choice(sorted(wait_until(worker.children), key=lambda each: each.pid))
            with suppress(psutil.NoSuchProcess):
                executor.kill() if kind == "kill executor" else executor.suspend()
                time.sleep(0.5)
                executor.resume()
        # A stopped executor only delays its task, so it excuses nothing.
        if kind != "stop executor":
            culprit = None if kind == "crash database" else worker.pid
            self.evidence.faults.append(Fault(kind, culprit, began, time.monotonic()))

    def finish(self, patience=300):
        store, ids = self.engine.store, sorted(self.evidence.acknowledged | self.evidence.durable)
        ids += self.evidence.items
        with suppress(LookupError):
            self.app.tasks.pause_schedule("edited")

        def is_done():
            # One whose enqueue raised may be stored all the same, and gets no event.
            left = [row for row in store.queries.backlog() if row.tasks > row.never_due]
            waiting = [e for e in store.endings(list(self.evidence.durable)) if not e.status]
            return all(row.task_name == "tasks.tick" for row in left) and not waiting

        with suppress(AssertionError):  # What is left over shows as a violation.
            wait_until(is_done, patience, interval=0.5)
        found = [f"worker {w.pid} exited with {code}" for w in self.workers if (code := w.stop())]
        parts = (ids[start : start + 5000] for start in range(0, len(ids), 5000))
        records = [record for part in parts for record in store.fetch(part)]
        found += violations(self.app, self.evidence, self.project.journal.lines(), records)
        store.prune({}, 1)  # On MongoDB, this finishes a tick that a worker left half stored.
        [schedule] = store.records.read(ScheduleRecord)
        due = round((schedule.next_at - self.first_schedule.next_at) / self.app.TICK)
        if (ticks := store.queries.count(TaskFilter(task_name="tasks.tick"), 10**6)) != due:
            found.append(f"{ticks} ticks were enqueued, and {due} were due")
        edited = store.fetch([each.id for each in self.app.tasks.find(task=self.app.scheduled)])
        return found + list(uneven_ticks(edited, self.app.TICK))
