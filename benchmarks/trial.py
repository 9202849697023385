"""One system on one empty database, with its processes and its stamps."""

import os
import select
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress
from functools import cached_property

import psutil
import psycopg

from benchmarks.stamps import open_slots
from tests.support import wait_until
from tests.support.processes import Process
from tests.support.programs import ROOT
from tests.support.servers import free_port, is_listening

SLOTS = 1_000_000
TIME_LIMIT = 300  # for any one step
POLL = 0.005


class Producer:
    """The harness's end of `benchmarks.producer`."""

    def __init__(self, command, env):
        self.process = subprocess.Popen(
            command, cwd=ROOT, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def order(self, verb, numbers):
        print(verb, numbers.start, numbers.stop, file=self.process.stdin, flush=True)

    def answer(self):
        if not select.select([self.process.stdout], [], [], TIME_LIMIT)[0]:
            raise TimeoutError(f"The producer gave no answer in {TIME_LIMIT} s")
        if not (words := self.process.stdout.readline().split()):
            raise RuntimeError(f"The producer exited with code {self.process.wait()}")
        return words

    def send(self, verb, numbers):
        """Carry out an order; returns when it started and ended."""
        self.order(verb, numbers)
        started, ended = map(float, self.answer())
        return started, ended

    def time(self, verb, numbers):
        started, ended = self.send(verb, numbers)
        return ended - started

    def close(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()


class Trial(ExitStack):
    def __init__(self, system, server, url, folder):
        super().__init__()
        self.system = system
        self.server = server
        self.url = url
        self.processes = []
        stamps = folder / "stamps"
        stamps.touch()
        os.truncate(stamps, 8 * SLOTS)
        self.stamps = open_slots(stamps)
        settings = ("LEVERET_", "LAPINQ_")
        self.env = {key: text for key, text in os.environ.items() if not key.startswith(settings)}
        self.env |= {"DATABASE_URL": url, "BENCH_STAMPS": str(stamps), **system.env}

    def __exit__(self, kind, *exception):
        if kind is not None:
            for process in self.processes:
                print(*process.lines[-30:], sep="\n", file=sys.stderr)
        return super().__exit__(kind, *exception)

    def _command(self, arguments):
        return [self.system.runtime(), *arguments.split()]

    def start_producer(self):
        producer = Producer(self._command(self.system.producer), self.env)
        self.callback(producer.close)
        producer.answer()
        return producer

    @cached_property
    def producer(self):
        return self.start_producer()

    def _start(self, arguments):
        process = Process(self._command(arguments), cwd=ROOT, env=self.env)
        self.callback(process.close)
        self.processes.append(process)
        return process

    def start_worker(self, flags=""):
        return self._start(f"{self.system.worker} {flags}")

    def start_server(self):
        """Returns its port."""
        port = free_port()
        self._start(f"{self.system.server} --port {port}")
        self.wait(lambda: is_listening(port), "the server to listen")
        return port

    @cached_property
    def connection(self):
        if self.system.store == "sqlite":
            return self.enter_context(closing(sqlite3.connect(self.url.removeprefix("sqlite:///"))))
        return self.enter_context(psycopg.connect(self.url, autocommit=True))

    def value(self, query):
        return self.connection.execute(query).fetchall()[0][0]

    def settle_database(self):
        """Give every system the same start: fresh statistics, and nothing left to flush."""
        if self.system.store == "postgres":
            self.connection.execute("ANALYZE")
            self.connection.execute("CHECKPOINT")

    def wait(self, predicate, what, interval=POLL):
        def check():
            if not all(process.alive for process in self.processes):
                raise RuntimeError(f"A process exited during the wait for {what}")
            return predicate()

        wait_until(check, TIME_LIMIT, what=what, interval=interval)

    def wait_for_stamps(self, numbers):
        """Wait until every one of these tasks has run, and return when each started."""
        for number in numbers:
            if not self.stamps[number]:
                self.wait(lambda number=number: self.stamps[number], f"task {number} to run")
        return self.stamps[numbers.start : numbers.stop].tolist()

    def clear_stamps(self, numbers):
        for number in numbers:
            self.stamps[number] = 0

    def wait_for_drain(self, numbers, unfinished=None):
        """Seconds from the first task's start until the last one's outcome is stored."""
        starts = self.wait_for_stamps(numbers)
        query = unfinished or self.system.unfinished
        if query is None:
            return max(starts) - min(starts)
        self.wait(lambda: not self.value(f"SELECT EXISTS ({query})"), "outcomes to be stored")
        return time.monotonic() - min(starts)


def family(process):
    return [psutil.Process(process.pid), *process.children()]


def largest_mb(process):
    """The resident size of the largest among a process and its descendants."""
    sizes = []
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            sizes.append(member.memory_info().rss / 1e6)
    return max(sizes)
