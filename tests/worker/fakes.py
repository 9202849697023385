"""A dispatcher with no process, thread or store behind it."""

import marshal
import math
from types import SimpleNamespace

from leveret import TaskQueue
from leveret.core import outcomes
from leveret.core.records import Claim
from leveret.runtime.engine import Engine
from leveret.worker import wire
from leveret.worker.dispatcher import Dispatcher
from leveret.worker.options import WorkerOptions
from leveret.worker.stops import Stops

tasks = TaskQueue("sqlite:///never-opened.db")


@tasks.task(name="sync")
def sync(): ...


@tasks.task(name="async")
async def coroutine(): ...


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


class FakeProcess:
    pid = 1

    def __init__(self, slots, on_messages, on_exit):
        self.say, self.exit = lambda *message: on_messages([message]), on_exit
        self.queued, self.stops = [], []  # what it has been sent, by id
        self.tickets = 0
        self.was_killed = self.orders_ended = False

    def send(self, data):
        self.queued += [job[0][0] for job in marshal.loads(data[4:])]

    def tell(self, message):
        self.stops.append(message[1][0])

    def add_tickets(self, count):
        self.tickets += count

    def take_tickets(self, most):
        taken, self.tickets = self.tickets, 0
        return taken

    def end_orders(self):
        self.orders_ended = True

    def kill(self):
        self.was_killed = True
        return True

    def clear_up_if_dead(self): ...

    def start_next(self):
        self.tickets = max(self.tickets - 1, 0)
        return self.queued.pop(0)

    def complete(self, task_id, seconds=0.0):
        self.say(*outcomes.completed((task_id, 1), "null", seconds))


class Bench:
    spawn_error = None

    def __init__(self, **options):
        self.clock, self.processes, self.outcomes = Clock(), [], []
        self.settler = SimpleNamespace(
            add=self.outcomes.extend, is_full=False, pausing_until=0, wait_for_room=lambda: None
        )
        announcer = SimpleNamespace(announce=lambda *_: None, failed=lambda *_: None)
        options = WorkerOptions("app", **options)
        stops = Stops(Engine.of(tasks), options, self.settler, announcer)
        self.dispatcher = Dispatcher(options, self.settler, None, stops, self._start, self.clock)
        self.advance(0)
        for process in self.processes:
            process.say(wire.IDLE)

    def _start(self, *arguments):
        if self.spawn_error:
            raise self.spawn_error
        self.processes.append(FakeProcess(*arguments))
        return self.processes[-1]

    def add(self, *ids, name="sync", crashes=0):
        blank = Claim._make([None] * len(Claim._fields))
        blank = blank._replace(token=1, task_name=name, attempts=1, crashes=crashes)
        self.dispatcher.add(
            [wire.Job(blank._replace(id=each), (), math.inf, self.clock.now, 10) for each in ids],
            self.clock.now,
        )

    def advance(self, seconds):
        self.clock.now += seconds
        self.dispatcher.monitor()

    def settled(self):
        return [(outcome.id, outcome.transition) for outcome in self.outcomes]
