"""`/health` and `/metrics`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from itertools import accumulate
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.utils import floatToGoString
from pydantic import BaseModel

from leveret.admin.rollups import BOUNDS, Histograms
from leveret.admin.stats import Overview, Statistics
from leveret.server.api.routing import ERRORS
from leveret.server.context import Context
from leveret.server.errors import Json

VERSION = version("leveret")

router = APIRouter(tags=["monitoring"])


class Health(BaseModel):
    status: str
    database: str


class Exposition(Response):
    media_type = "text/plain; version=0.0.4"


@router.get("/health", response_model=Health, responses={503: {"model": Health}})
async def health(request: Request) -> Json:
    """503 while the database is down. Needs no key, so the cause is only logged."""
    if await Context.of(request).probe.is_up():
        return Json({"status": "ok", "database": "connected"})
    return Json({"status": "error", "database": "unavailable"}, 503)


@router.get("/metrics", response_class=Exposition, responses=ERRORS)
def metrics(request: Request) -> Exposition:
    """In Prometheus's text format."""
    return Exposition(generate_latest(_Collector(Context.of(request).admin.statistics)))


class _Collector:
    def __init__(self, statistics: Statistics) -> None:
        self._statistics = statistics

    def collect(self) -> Iterator[Metric]:
        yield from _gauges(self._statistics.overview())
        histograms = self._statistics.histograms()
        yield _histogram(histograms, "run", "How long the last attempt of each ended task ran.")
        yield _histogram(histograms, "wait", "How long that attempt was due before it started.")


def _gauges(overview: Overview) -> Iterator[Metric]:
    queues = overview.queues
    counts = {(each.name, status): n for each in queues for status, n in each.counts.items()}
    yield _gauge("leveret_tasks", "Stored tasks.", "queue status", counts)
    yield _gauge("lapinq_tasks", "The same as leveret_tasks.", "queue status", counts)
    yield _gauge(
        "leveret_oldest_due_task_age_seconds",
        "How long the oldest task that waits for a worker or a limit has been due.",
        "queue",
        {(each.name,): each.lag for each in queues},
    )
    yield _gauge(
        "leveret_queue_paused",
        "1 while the queue is paused.",
        "queue",
        {(each.name,): each.paused for each in queues},
    )
    yield _gauge(
        "leveret_unserved_tasks",
        "Pending tasks that no live worker would take.",
        "queue",
        {
            (each.name,): sum(row.tasks for row in overview.unserved if row.queue_name == each.name)
            for each in queues
        },
    )
    slots = sum(worker.concurrency for worker in overview.workers)
    yield GaugeMetricFamily("leveret_workers", "Live workers.", len(overview.workers))
    yield GaugeMetricFamily("leveret_worker_slots", "Tasks that they can run at once.", slots)
    yield GaugeMetricFamily(
        "leveret_counted_timestamp_seconds", "When the tasks were counted.", overview.as_of
    )
    yield _gauge("leveret_info", "The server's version.", "version", {(VERSION,): 1})


def _gauge(name: str, meaning: str, labels: str, values: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=labels.split())
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family


def _histogram(histograms: Histograms, kind: str, meaning: str) -> Metric:
    family = HistogramMetricFamily(f"leveret_task_{kind}_seconds", meaning, labels=["queue"])
    bounds = [floatToGoString(bound) for bound in (*BOUNDS, float("inf"))]  # type: ignore[no-untyped-call]
    for (queue, measured), seconds in sorted(histograms.seconds.items()):
        if measured == kind:
            counts = accumulate(histograms.tasks[queue, kind, n] for n in range(len(bounds)))
            family.add_metric([queue], list(zip(bounds, counts, strict=True)), seconds)
    return family
