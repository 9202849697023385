"""The soak's workers, and the faults that hit them."""

import signal
import time
from contextlib import contextmanager, suppress

import psutil

from leveret import StoreUnavailable
from leveret.runtime.workers import alive
from tests.soak.evidence import Fault
from tests.support import wait_until

HEARTBEAT = 1.0
FREEZE = 4.5 * HEARTBEAT
DB_TIMEOUT = 3  # behind the proxy. With the second that Leveret adds, a silence outlasts a lease.
# MongoDB's driver tries twice, and a connection that is idle meets its silence only when next used.
SILENCE = 2 * (DB_TIMEOUT + 1) + HEARTBEAT
SHUTDOWN_TIMEOUT = 0.5
SHARED, BEHIND_THE_PROXY, FIRST_RELEASE = 0, (0, 1), 3


class Fleet:
    """Three workers of today's code and one of Leveret 1.0, which has no deadline for a silence."""

    def __init__(self, project, evidence, first_release, proxied_url):
        self.project, self.evidence = project, evidence
        self.first_release, self.proxied_url = first_release, proxied_url
        self.workers, self.leaving = [], []
        project.env |= {"LEVERET_HEARTBEAT_INTERVAL": HEARTBEAT, "LEVERET_LOG_LEVEL": "WARNING"}

    def start(self):
        self.workers = [self.start_worker(index) for index in range(4)]

    def start_worker(self, index):
        arguments, env = ["--shutdown-timeout", SHUTDOWN_TIMEOUT], {}
        if index == SHARED:
            arguments += ["--concurrency", 9, "--processes", 1]
        if index == FIRST_RELEASE:
            arguments, env = [*arguments, "--queues", "default"], self.first_release
        if index in BEHIND_THE_PROXY and self.proxied_url:
            env = {"LEVERET_DATABASE_URL": self.proxied_url, "LEVERET_DB_TIMEOUT": DB_TIMEOUT}
        return self.project.worker(*arguments, env=env, wait=False)

    def wait_for_all(self, store):
        """A worker that starts during an outage says so, and exits."""

        def have_started():
            with suppress(StoreUnavailable):
                return {each.pid for each in alive(store)} >= {each.pid for each in self.workers}
            return False

        wait_until(have_started, 120, what="the workers to start", interval=0.1)

    def inflict(self, kind, dice):
        index, began = dice.randrange(len(self.workers)), time.monotonic()
        worker, lasts = self.workers[index], 0
        if kind == "kill worker":
            worker.kill()
            self.workers[index] = self.start_worker(index)
        elif kind == "stop worker":
            worker.signal(signal.SIGTERM)
            self.leaving.append(worker)
            self.workers[index], lasts = self.start_worker(index), SHUTDOWN_TIMEOUT
        elif kind == "freeze worker":
            worker.freeze()
            time.sleep(FREEZE)
            worker.thaw()
        else:
            executors = sorted(wait_until(worker.children), key=lambda each: each.pid)
            executor = executors[int(dice.random() * len(executors))]
            with suppress(psutil.NoSuchProcess):
                executor.kill() if kind == "kill executor" else executor.suspend()
                time.sleep(0.5)
                executor.resume()
        # A stopped executor only delays its task, so it excuses nothing.
        if kind != "stop executor":
            self.evidence.faults.append(Fault(kind, worker.pid, began, time.monotonic() + lasts))

    @contextmanager
    def without_the_first_release(self):
        """Its sweep can wait out an election, and then it takes all the others for dead."""
        worker, began = self.workers[FIRST_RELEASE], time.monotonic()
        worker.kill()
        self.evidence.faults.append(Fault("kill worker", worker.pid, began, time.monotonic()))
        yield
        self.workers[FIRST_RELEASE] = self.start_worker(FIRST_RELEASE)

    def silence(self, proxy):
        began = time.monotonic()
        proxy.silence()
        for index in BEHIND_THE_PROXY:
            fault = Fault("silence", self.workers[index].pid, began, began + SILENCE)
            self.evidence.faults.append(fault)

    def stop(self):
        for worker in self.workers:
            worker.signal(signal.SIGTERM)
        self.evidence.exits = {each.pid: each.wait(60) for each in self.workers + self.leaving}
