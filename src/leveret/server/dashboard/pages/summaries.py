"""The pages that count: the overview, a queue, failures and workers."""

from __future__ import annotations

from leveret.admin.attention import NEW_FOR, SHOWN, trouble_of
from leveret.admin.stats import MOST_FAILURE_GROUPS, WINDOWS, QueueSummary
from leveret.core.records import RUNNING
from leveret.core.text import to_name
from leveret.runtime.workers import lost
from leveret.server.dashboard import drawing
from leveret.server.dashboard.view import View, Visit
from leveret.stores.queries import TaskFilter

_TASKS_A_WORKER = 10


def overview(visit: Visit) -> View:
    statistics = visit.admin.statistics
    window = visit.query["window"] if visit.query.get("window") in WINDOWS else "5m"
    points, counted = statistics.throughput(window), statistics.overview()
    times = [point.at for point in points]
    values = {
        "overview": counted,
        "concerns": visit.admin.attention.concerns(counted),
        "shown": SHOWN,
        "queues": visit.slice(counted.queues, 50),
        "window": window,
        "windows": WINDOWS,
        "completed": drawing.chart(times, [point.completed for point in points]),
        "failed": drawing.chart(times, [point.failed for point in points]),
    }
    return View("overview", "Overview", values)


def queue(visit: Visit) -> View:
    name = to_name(visit.query.get("name", ""), "The queue's name")
    counted, keys = visit.admin.statistics.overview(), visit.admin.keys.of(name)
    values = {
        "queue": next((each for each in counted.queues if each.name == name), QueueSummary(name)),
        "as_of": counted.as_of,
        "unserved": visit.slice(
            [g for g in counted.unserved if g.queue_name == name], 20, "unserved"
        ),
        "keys": keys,
        "fair": visit.slice(keys.fair if keys else [], 20, "fair"),
        "limited": visit.slice(keys.limited if keys else [], 20, "limited"),
    }
    return View("queue", f"Queue {name}", values)


def failures(visit: Visit) -> View:
    statistics = visit.admin.statistics
    groups, counted = visit.slice(statistics.failure_groups(), 50), statistics.overview()
    examples = visit.store.endings([group.example_id for group in groups.items])
    values = {
        "groups": groups,
        "is_cut": groups.total >= MOST_FAILURE_GROUPS,
        "new_since": counted.as_of - NEW_FOR,
        "examples": {each.id: each.error for each in examples},
        "spent": [queue for queue in counted.queues if queue.spent],
    }
    return View("failures", "Failures", values)


def workers(visit: Visit) -> View:
    fleet, now, silent = visit.fleet, visit.store.now(), lost(visit.store)
    troubles = {worker.id: trouble_of(worker, fleet, now) for worker in fleet.alive}
    shown = visit.slice([*silent, *sorted(fleet.alive, key=lambda w: not troubles[w.id])], 20)
    values = {
        "workers": shown,
        "lost": {worker.id for worker in silent},
        "troubles": troubles,
        "counts": fleet.running,
        "running": {
            worker.id: visit.admin.tasks(
                TaskFilter(RUNNING, worker_id=worker.id), _TASKS_A_WORKER
            ).records
            for worker in shown.items
            if fleet.running[worker.id]
        },
        "unserved": visit.slice(visit.admin.statistics.overview().unserved, 20, "unserved"),
    }
    return View("workers", "Workers", values)
