"""One soak: the work, the faults, and the wait for the end."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from leveret.core.records import ScheduleRecord
from leveret.runtime.scheduler import Scheduler
from leveret.stores.queries import TaskFilter
from tests.soak.checker import violations
from tests.soak.evidence import Evidence, Fault
from tests.soak.fleet import FREEZE, Fleet
from tests.soak.transactions import long_transaction, run_one_beside
from tests.soak.workload import Workload, persist
from tests.support import wait_until
from tests.support.mongod import Mongod
from tests.support.proxy import Proxy
from tests.support.replica_set import ReplicaSet

OF_WORKERS = ["kill worker", "stop worker", "freeze worker", "kill executor", "stop executor"]
STALL = 120  # seconds with no task started


def faults_for(server):
    if server is None:  # SQLite has no connections to lose. Its outage is a long write.
        return [*OF_WORKERS, "long transaction"]
    if isinstance(server, ReplicaSet):
        return [*OF_WORKERS, "silence", "long transaction", "lose primary"]
    if isinstance(server, Mongod):  # Standalone, it has no transactions.
        return [*OF_WORKERS, "silence", "crash database"]
    return [*OF_WORKERS, "silence", "long transaction", "crash database"]


class Soak:
    def __init__(self, project, server, seed, first_release=None):
        self.project, self.server, self.dice = project, server, random.Random(seed)
        self.app = project.copy_app("soak")
        self.store = self.app.tasks._engine.store
        self.evidence, self.records, self.inflicted = Evidence(), [], []
        self.workload = Workload(self.app, self.evidence)
        self.fleet = Fleet(project, self.evidence, first_release, None)
        self.starts = self._journal_read = 0
        if "long transaction" in faults_for(server):
            project.env["SOAK_TRANSACTIONS_URL"] = project.url  # not through the proxy
        Scheduler(self.app.tasks._engine).tick()
        [self.first_schedule] = self.store.records.read(ScheduleRecord)

    def run(self, count, rounds, without=()):
        """Each round has every kind of fault once. Returns the violations."""
        kinds = [kind for kind in faults_for(self.server) if kind not in without]
        portion = count / (rounds * len(kinds))
        with ExitStack() as stack:
            if self.server:
                self.proxy = stack.enter_context(Proxy(self.server))
                self.fleet.proxied_url = self.proxied_url()
            self.fleet.start()
            for _ in range(rounds):
                with ExitStack() as self.open_transaction:
                    for kind in self.dice.sample(kinds, len(kinds)):
                        self.work_through(kind, portion)
            return self.finish()

    def proxied_url(self):
        if isinstance(self.server, ReplicaSet):
            return self.server.url_through(self.proxy)
        return self.proxy.url(self.project.url)

    def work_through(self, kind, portion):
        done = len(self.inflicted) * portion
        # The workers keep up, so that the faults are spread over all of the runs.
        starts = max(self.count_starts() + portion / 4, 0.9 * (done - portion))
        endless = self.workload.start_endless()
        with ThreadPoolExecutor(2) as pool:
            producer = pool.submit(self.workload.produce, done + portion, self.dice.random())
            caller = pool.submit(self.workload.converse, 1 + int(portion / 300), self.dice.random())
            while (seen := self.count_starts()) < starts and not self.has_run_dry(producer):
                wait_until(lambda: self.count_starts() > seen, STALL, what="any task to start")
            self.inflicted.append((kind, time.monotonic()))
            print(f"{time.strftime('%X')} after {self.starts:,} runs: {kind}", flush=True)
            self.inflict(kind)
            self.workload.cancel(endless)
            producer.result()
            caller.result()

    def has_run_dry(self, producer):
        return producer.done() and self.starts >= 0.9 * len(self.evidence.acknowledged)

    def count_starts(self):
        with self.project.journal.path.open("rb") as journal:
            journal.seek(self._journal_read)
            lines = journal.read().rpartition(b"\n")[0]
        self._journal_read += len(lines)
        self.starts += lines.count(b"\nstart ")
        return self.starts

    def inflict(self, kind):
        if kind not in ("kill worker", "freeze worker", "kill executor", "stop executor"):
            self.fleet.wait_for_all(self.store)
        if kind in OF_WORKERS:
            return self.fleet.inflict(kind, self.dice)
        if kind == "silence":
            return self.fleet.silence(self.proxy)
        began = time.monotonic()
        if kind == "long transaction":
            held = long_transaction(self.project.url, self.workload, self.dice)
            if self.server:  # It stays open through the faults that follow, and excuses nothing.
                self.open_transaction.enter_context(held)
                return run_one_beside(self.workload)
            with held:
                time.sleep(FREEZE)
        elif kind == "lose primary":
            self.open_transaction.close()
            with self.fleet.without_the_first_release():
                self.server.lose_primary()
        else:
            self.open_transaction.close()
            self.server.crash()
        return self.evidence.faults.append(Fault(kind, None, began, time.monotonic()))

    def finish(self, patience=300):
        app, evidence, store = self.app, self.evidence, self.store
        if evidence.edits:
            with suppress(AssertionError):  # What is missing or left over shows as a violation.
                wait_until(self.has_ticked_since_the_last_edit, 60, interval=0.1)
            persist(lambda: app.tasks.pause_schedule("edited"))
        with suppress(AssertionError):
            wait_until(lambda: persist(self.is_done), patience, interval=0.25)
        self.fleet.stop()
        store.prune({}, 1)  # On MongoDB, this finishes a tick that a worker left half stored.
        ids = [*evidence.ids(), *(each.id for each in app.tasks.find(task=app.scheduled))]
        parts = (ids[start : start + 5000] for start in range(0, len(ids), 5000))
        self.records = [record for part in parts for record in store.fetch(part)]
        [schedule] = store.records.read(ScheduleRecord)
        due = round((schedule.next_at - self.first_schedule.next_at) / app.TICK)
        evidence.periodic = store.queries.count(TaskFilter(task_name="tasks.tick"), 10**6), due
        return violations(app, evidence, self.project.journal.lines(), self.records)

    def has_ticked_since_the_last_edit(self):
        """A pause forgives the ticks that are owed."""
        [schedule] = persist(lambda: list(self.app.tasks.schedules("edited")))
        return schedule.last_at and schedule.last_at.timestamp() > self.evidence.edits[-1].began

    def is_done(self):
        # A durable task whose enqueue raised may be stored all the same, and gets no event.
        left = [row for row in self.store.queries.backlog() if row.tasks > row.never_due]
        if any(row.task_name != "tasks.tick" for row in left):
            return False
        awaited = [*self.evidence.durable, *self.evidence.cancelled]
        return all(each.status for each in self.store.endings(awaited))
