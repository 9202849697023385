"""The REST API and the dashboard."""

import json
import statistics
import threading
import time
from contextlib import suppress

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.apps.load import enqueue_rate
from benchmarks.procedures import drain_rate, fill_history
from benchmarks.scenario import RATE, Figure, Target, scenario
from benchmarks.scenarios.recurring import APP, fill_timetable
from benchmarks.systems import LAPINQ, LEVERET

PAGES = [
    *("/dashboard", "/dashboard/tasks", "/dashboard/tasks?status=completed"),
    *("/dashboard/tasks?status=pending", "/dashboard/tasks?search=nowhere", "/dashboard/failures"),
    *("/dashboard/workers", "/dashboard/schedules", "/dashboard/queue?name=default"),
    *("/dashboard/schedules?search=nowhere", "/metrics"),
]


def http_rate(trial, count, module):
    trial.producer.send("each", range(1))
    port = trial.start_server()
    enqueue_rate(port, 64, module)
    return enqueue_rate(port, count, module)


@scenario(Target(LEVERET.name, at_least=3, times="lapinq"))
def http_enqueue(bench):
    """HTTP enqueues from 32 connections."""
    ours = bench.measure(LEVERET, http_rate, bench.size(15_000), "benchmarks.apps.plain")
    yield Figure(LEVERET.name, ours, RATE)
    theirs = bench.measure(LAPINQ, http_rate, bench.size(4000), "benchmarks.peers.lapinq_app")
    yield Figure("lapinq", theirs, RATE)


def slowest_page_ms(trial, count):
    trial.producer.send("bulk", range(count // 10))
    fill_history(trial, count - count // 10)
    fill_timetable(trial, count // 10)
    trial.settle_database()
    with httpx.Client(base_url=f"http://127.0.0.1:{trial.start_server()}", timeout=60) as client:

        def timed(page):
            time.sleep(0.1)
            return 1000 * client.get(page).raise_for_status().elapsed.total_seconds()

        first = max(map(timed, PAGES))
        return first, max(statistics.median(timed(page) for _ in range(5)) for page in PAGES)


def watched_drain_rate(trial, count, is_open):
    trial.producer.send("each", range(1))
    port = trial.start_server()
    if not is_open:
        return drain_rate(trial, count)
    with connect(f"ws://127.0.0.1:{port}/ws") as socket:
        socket.send(json.dumps({"page": "/dashboard"}))
        socket.recv()

        def keep_reading():
            with suppress(ConnectionClosed):
                while socket.recv():
                    pass

        threading.Thread(target=keep_reading, daemon=True).start()
        return drain_rate(trial, count)


@scenario(
    Target("Slowest page, a million tasks", at_most=200),
    Target("Drain, dashboard open", at_least=0.95, times="Drain, dashboard closed"),
)
def dashboard(bench):
    """The dashboard and /metrics."""
    first, later = bench.measure(APP, slowest_page_ms, bench.size(1_000_000))
    yield Figure("Slowest page, a million tasks", later, "ms")
    yield Figure("Slowest first view after the server starts", first, "ms")
    for label, is_open in [("Drain, dashboard closed", False), ("Drain, dashboard open", True)]:
        yield Figure(
            label, bench.measure(LEVERET, watched_drain_rate, bench.size(150_000), is_open), RATE
        )
